"""`singletrack bike`."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from singletrack.harness.cli._options import BikeOptions, Plot, claim_results

if TYPE_CHECKING:
    from singletrack.harness.analysis.bike_sheet import Sheet

Row = tuple[str, ...]
PSI = 6894.757
POUND_PER_INCH = 175.127
_FIXED_BY = {
    "head_angle": "geometry.steer_axis_tilt",
    "seat_angle": "",
    "reach": "",
    "stack": "",
    "chainstay": "drivetrain.bottom_bracket_x",
    "bb_drop": "drivetrain.bottom_bracket_z",
    "bb_height": "drivetrain.bottom_bracket_z",
    "fork_offset": "geometry.trail",
    "wheelbase": "geometry.wheelbase",
    "trail": "geometry.trail",
}
"""For each row of the geometry: the parameter that says as much as the chart does."""


def bike(*, plot: Plot = None, bike: BikeOptions = BikeOptions()) -> None:
    """Geometry unloaded and at sag, masses, weight split and spring rates."""
    from singletrack.harness.analysis.bike_sheet import bike_sheet

    claim_results(None, plot)
    sheet = bike_sheet(**bike.choices())
    for table in (_geometry(sheet), _masses(sheet), _springs(sheet)):
        if rows := list(table):
            print(*("".join(cell.ljust(20) for cell in row).rstrip() for row in rows), "", sep="\n")
    print("~ is an estimate: neither your file nor --set gives it, and no measured preset.")
    if plot:
        from singletrack.harness.analysis import bike_plot, plots

        plots.save(bike_plot.bike_figure(sheet, bike.title), plot)


def _marked(sheet: "Sheet", text: str, *settings: str) -> str:
    """Any one of the settings makes it known."""
    return f"{' ' if sheet.bike.known.intersection(settings) else '~'}{text}"


def _geometry(sheet: "Sheet") -> Iterator[Row]:
    known = sheet.bike.known
    follows = "chart.head_angle" if {f"chart.{name}" for name in ("reach", "stack", "fork_offset")} <= known else ""
    yield "", " unloaded", "at sag"
    for name, parameter in _FIXED_BY.items():
        static, sagged = (
            f"{math.degrees(value):.1f}°" if name.endswith("angle") else f"{value * 1e3:z.1f} mm"
            for value in (sheet.static[name], sheet.sagged[name])
        )
        setting = {"bb_height": "chart.bb_drop", "wheelbase": follows, "trail": follows}.get(name, f"chart.{name}")
        yield name.replace("bb", "BB").replace("_", " "), _marked(sheet, static, setting, parameter), sagged


def _masses(sheet: "Sheet") -> Iterator[Row]:
    p, rest = sheet.bike.parameters, sheet.rest
    masses = {name.removesuffix(".mass"): float(value) for name, value in p.items() if name.endswith(".mass")}
    yield "", " mass", " centre x, z"
    for body, mass in masses.items():
        if mass:
            centre = (
                f"{float(p[f'{body}.com_x']) * 1e3:.0f}, {float(p[f'{body}.com_z']) * 1e3:.0f} mm"
                if f"{body}.com_x" in p
                else ""
            )
            name = "frame and legs" if body == "frame" and p["pelvis.share"] else body.replace("_", " ")
            yield (
                name,
                _marked(sheet, f"{mass:.2f} kg", f"{body}.mass"),
                centre and _marked(sheet, centre, f"{body}.com_x"),
            )
    centre = f" {rest.mass_centre.real * 1e3:.0f}, {rest.mass_centre.imag * 1e3:.0f} mm at sag"
    yield "all", f" {sum(masses.values()):.2f} kg", centre
    if weight := sum(rest.loads):
        yield "weight split", f" {rest.loads[0] / weight:.1%} rear", f" {rest.loads[1] / weight:.1%} front"


def _springs(sheet: "Sheet") -> Iterator[Row]:
    from singletrack.model.analysis.suspension import STROKES

    p = sheet.bike.parameters
    for unit, spring in sheet.rest.springs.items():
        longest, pressure, stiffness = (
            float(p[n]) for n in (STROKES[unit].longest, f"{unit}.pressure", f"{unit}.stiffness")
        )
        if p[f"{unit}.air"]:
            fitted = f"{pressure / 1e5:.1f} bar, {pressure / PSI:.0f} psi"
        else:
            fitted = f"{stiffness / 1e3:.1f} N/mm, {stiffness / POUND_PER_INCH:.0f} lbf/in"
        yield f"{unit} spring", _marked(sheet, fitted, *(f"{unit}.{name}" for name in ("sag", "stiffness", "pressure")))
        yield "  sag", f" {spring.stroke * 1e3:z.1f} of {longest * 1e3:.0f} mm, {spring.stroke / longest:z.0%}"
        yield "  rate at sag", f" {spring.rate / 1e3:.1f} N/mm"
        if unit == "shock":
            yield "  at the wheel", f" {spring.wheel_rate / 1e3:.1f} N/mm, at {spring.wheel_travel * 1e3:z.1f} mm"
