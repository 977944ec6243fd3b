"""The report: a table of figures and the plots, in one file that needs no network."""

import os
from collections.abc import Sequence
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from singletrack.harness.analysis.reporting.charts import COLOURS, charts
from singletrack.harness.analysis.reporting.rides import Ride, read_ride
from singletrack.harness.files.writing import claim, guarded, replacing
from singletrack.harness.runs.suspension_figures import FIGURES, UNITS
from singletrack.model.errors import SingletrackError

_LABELS = {
    "duration": "Duration",
    **{name: figure.label for name, figure in FIGURES.items()},
    "balance": "Balance: the front's share of the speed",
}
_FORMATS = {"m": ("mm", 1e3, 1), "1": ("%", 100, 1), "": ("", 1, 0), "m/s2": ("m/s²", 1, 2)}
"""How a unit is shown: as what, by which factor, and to how many decimals."""


@guarded
def report(rides: str | Path | Sequence[str | Path], output: str | Path) -> dict[str, dict[str, float]]:
    """Writes a page on results and telemetry logs, and returns each ride's figures by its name."""
    paths = [Path(ride) for ride in ([rides] if isinstance(rides, str | Path) else rides)]
    if not 1 <= len(paths) <= len(COLOURS):
        raise SingletrackError(f"a report takes from 1 to {len(COLOURS)} rides, not {len(paths)}")
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise SingletrackError(f"{output}: a report's name ends in .html")
    claim(output)
    read = [read_ride(path, name) for path, name in zip(paths, _names(paths), strict=True)]
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = templates.get_template("page.html").render(
        rides=list(zip(read, COLOURS, strict=False)), rows=_rows(read), charts=charts(read), plotly=get_plotlyjs()
    )
    with replacing(Path(output)) as unfinished:
        unfinished.write_text(page, "utf-8", "replace")
    return {ride.name: ride.figures for ride in read}


def _names(paths: Sequence[Path]) -> list[str]:
    """As short as tells them apart."""
    if len({path.stem for path in paths}) == len(paths):
        return [path.stem for path in paths]
    if len(whole := dict.fromkeys(path.resolve() for path in paths)) < len(paths):
        raise SingletrackError("a ride is named twice")
    return [str(path.relative_to(os.path.commonpath(list(whole)))) for path in whole]


def _rows(rides: Sequence[Ride]) -> list[tuple[str, str, list[str]]]:
    rows = []
    for name, label in _LABELS.items():
        unit = UNITS.get(name, "s")
        unit, factor, decimals = _FORMATS.get(unit, (unit, 1, 2))
        if any(name in ride.figures for ride in rides):
            cells = [f"{ride.figures[name] * factor:.{decimals}f}" if name in ride.figures else "–" for ride in rides]
            rows.append((label, unit, cells))
    return rows
