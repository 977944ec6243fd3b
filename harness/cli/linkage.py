"""`singletrack linkage`."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from singletrack.harness.cli._options import BikeOptions, Output, Plot, claim_results
from singletrack.model.errors import SingletrackError

if TYPE_CHECKING:
    from singletrack.harness.analysis.linkage_curves import Linkage

MOST_CURVES = 100


@Parameter(name="*", group=Group("The bicycles", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Bikes(BikeOptions):
    bike: Annotated[tuple[str, ...], Parameter(metavar="PRESET|FILE", show_default=False)] = ()  # type: ignore[assignment]
    """A preset such as trail (the default), enduro or downhill, or a .toml file. Repeat it to compare several."""


def linkage(
    *,
    gears: Annotated[str | None, Parameter(metavar="TEETH,TEETH")] = None,
    loads: Annotated[Path | None, Parameter(metavar="RIDE.csv")] = None,
    output: Output = None,
    plot: Plot = None,
    bikes: Bikes = Bikes(),
) -> None:
    """The rear suspension's curves, or the peak loads in its pivots.

    Parameters
    ----------
    gears
        Compare these sprockets.
    loads
        Instead, the load cases of this recorded ride, for a stress analysis.
    """
    from singletrack.harness.analysis.linkage_curves import load_cases
    from singletrack.harness.files.csv_writing import write_csv
    from singletrack.model.analysis.suspension_loads import LoadRow

    claim_results(output, plot)
    if loads:
        if plot or gears or replace(bikes, part=()) != Bikes():
            raise SingletrackError("--loads takes its bike from the ride, and no other options than -o and --part")
        write_csv(output or Path("-"), LoadRow._fields, load_cases(loads, bikes.part))
        return

    linkages = _linkages(bikes, gears)
    _print(linkages)
    if output:
        several = len(linkages) > 1
        rows = (
            [name, *row] if several else list(row)
            for name, each in linkages.items()
            for row in zip(*(column.tolist() for column in each.columns.values()), strict=True)
        )
        header = list(next(iter(linkages.values())).columns)
        write_csv(output, ["bike", *header] if several else header, rows)
    if plot:
        from singletrack.harness.analysis import linkage_plot, plots

        plots.save(linkage_plot.linkage_figure(linkages), plot)


def _linkages(bikes: Bikes, gears: str | None) -> dict[str, "Linkage"]:
    from singletrack.harness.analysis.linkage_curves import linkage_of
    from singletrack.harness.scenario.scenario import resolve

    choices, sprockets = bikes.bike or ("trail",), [teeth.strip() for teeth in gears.split(",")] if gears else []
    if len(choices) * max(len(sprockets), 1) > MOST_CURVES:
        raise SingletrackError(f"at most {MOST_CURVES} bikes and gears can be compared")
    stems, linkages = [Path(choice).stem for choice in choices], {}
    for choice, stem in zip(choices, stems, strict=True):
        name = stem if stems.count(stem) == 1 else choice
        scenario = resolve(**bikes.choices() | {"bike": choice})
        if not sprockets:
            linkages[name] = linkage_of(scenario.bike)
        for teeth in sprockets:
            geared = scenario.variant({"drivetrain.sprocket_teeth": teeth}, "--gears")
            linkages[f"{name}, {teeth} teeth"] = linkage_of(geared.bike)
    return linkages


def _print(linkages: dict[str, "Linkage"]) -> None:
    columns = [({"": name} if len(linkages) > 1 else {}) | _summary(each) for name, each in linkages.items()]
    for row in columns[0]:
        cells = (column[row].ljust(max(map(len, column.values())) + 3) for column in columns)
        print(f"{row:14}{''.join(cells)}".rstrip())


def _summary(linkage: "Linkage") -> dict[str, str]:
    bike, travel = linkage.bike.parameters, linkage["travel"][-1]
    pressure, stiffness = float(bike["shock.pressure"]), float(bike["shock.stiffness"])
    return {
        "travel": f"{travel * 1e3:.1f} mm, of which {linkage.sag / travel:.0%} is sag",
        "leverage": f"{linkage['leverage'][0]:.2f} to {linkage['leverage'][-1]:.2f}",
        "progression": f"{linkage['progression'][-1]:z.0f}%",
        "spring": f"{pressure / 1e5:.1f} bar" if bike["shock.air"] else f"{stiffness / 1e3:.1f} N/mm",
        "anti-squat": f"{linkage.at_sag('anti_squat'):.0f}% at sag",
        "anti-rise": f"{linkage.at_sag('anti_rise'):.0f}% at sag",
        "chain growth": f"{linkage['chain_growth'][-1] * 1e3:z.1f} mm",
        "kickback": f"{math.degrees(linkage['pedal_kickback'][-1]):z.1f}°",
    }
