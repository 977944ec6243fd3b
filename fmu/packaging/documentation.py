"""What an FMU carries for people: its page of variables, its icon and its notices."""

import html
import io
import math
from collections.abc import Iterable, Iterator, Mapping
from importlib import resources

from PIL import Image, ImageDraw

from singletrack.fmu.interface import Interface
from singletrack.fmu.packaging.description import literal
from singletrack.model.symbolic.variables import Value, Variable

COLUMNS = ("name", "unit", "start", "limits", "description")
SECTIONS = {
    "input": "Inputs",
    "output": "Outputs",
    "parameter": "Parameters",
    "state": "States (local)",
    "local": "Other local variables",
}


def sections(variables: Iterable[Variable], values: Mapping[str, Value]) -> Iterator[tuple[str, list[list[str]]]]:
    """The title and the rows of each table on a reference page."""
    variables = list(variables)
    for role, title in SECTIONS.items():
        if rows := [_row(variable, values) for variable in variables if variable.role == role]:
            yield title, rows


def _row(variable: Variable, values: Mapping[str, Value]) -> list[str]:
    start = literal(values.get(variable.name, variable.start)) if variable.settable else ""
    limits = (
        f"{variable.minimum:g} to {variable.maximum:g}" if variable.settable and math.isfinite(variable.maximum) else ""
    )
    description = f"{variable.description} (tunable)" if variable.tunable else variable.description
    return [variable.name, variable.unit, start, limits, description]


def documents(interface: Interface, values: Mapping[str, Value], fmi: int) -> dict[str, bytes]:
    icon = "model.png" if fmi == 2 else "terminalsAndIcons/icon.png"
    return {
        "documentation/index.html": _page(interface, values, icon).encode(),
        "documentation/licenses/license.txt": (
            resources.files("singletrack.fmu.packaging") / "notices.txt"
        ).read_bytes(),
        icon: _icon(),
    }


def _page(interface: Interface, values: Mapping[str, Value], icon: str) -> str:
    def row(cells: Iterable[str], tag: str = "td") -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    tables = "".join(
        f"<h2>{title}</h2>\n<table>\n{row(COLUMNS, 'th')}{''.join(map(row, rows))}</table>\n"
        for title, rows in sections(interface.variables, values)
    )
    coupling = "" if interface.exchange else "Inputs are held over each step, and no output feeds through."
    return f"""<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><title>{interface.name}</title>
<style>body {{font-family: sans-serif; margin: 2em}} td, th {{padding: 2px 12px; text-align: left}}
tr:nth-child(even) {{background: #f0f0f0}}</style>
<h1>{interface.name}</h1><img src="../{icon}" alt="" width="160">
<p>{html.escape(interface.summary)}. Made by singletrack.</p>
<p>SI units and radians; x forward, y left, z up. Positive yaw and steer turn left, positive roll and lean tilt right,
positive pitch is nose down, and positive travel is compression. {coupling}
<a href="licenses/license.txt">Third-party notices</a>.</p>
{tables}</html>
"""


def _icon() -> bytes:
    image = Image.new("RGBA", (1024, 1024))
    pen = ImageDraw.Draw(image)
    for hub in ((230, 760), (800, 760)):
        pen.circle(hub, 190, outline="#22272e", width=34)
    pen.line([(230, 760), (450, 770), (380, 500), (400, 600), (230, 760)], "#e8590c", 26, "curve")
    pen.line([(450, 770), (705, 530), (400, 600)], "#e8590c", 30, "curve")
    pen.line([(800, 760), (675, 450)], "#57606a", 26)
    pen.line([(470, 780), (520, 590), (370, 450), (530, 230), (600, 370), (675, 450)], "#1971c2", 52, "curve")
    pen.circle((595, 130), 66, "#1971c2")
    stream = io.BytesIO()
    image.resize((256, 256), Image.Resampling.LANCZOS).save(stream, "PNG")
    return stream.getvalue()
