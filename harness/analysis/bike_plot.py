"""A bike from the side: at sag with its rider, and faintly unloaded. Millimetres from the rear contact."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Annulus, Circle

from singletrack.harness.analysis.bike_sheet import Sheet
from singletrack.harness.analysis.linkage_plot import draw_chain, draw_linkage
from singletrack.harness.analysis.plots import FRONT, REAR
from singletrack.harness.scenario.bikes import Bike, person
from singletrack.harness.scenario.bikes.lumps import point_of
from singletrack.model.bicycle.layout import WHEELS

Placing = Callable[[complex], complex]
PAINT, DARK = "#ff6a13", "#343a40"
DROPS = (0, -0.02 + 0.01j, -0.1 + 0.01j), (-0.02 + 0.01j, 0.015 - 0.03j, 0.015 - 0.08j, -0.02 - 0.12j, -0.11 - 0.125j)
"""The two curves of a drop bar, from the hoods."""


def bike_figure(sheet: Sheet, title: str) -> Figure:
    figure = Figure((12, 10), layout="constrained")
    axes, bike, rest = figure.subplots(), sheet.bike, sheet.rest
    skeleton = bike.outline.skeleton
    _machine(axes, bike, lambda point: point, (skeleton.rear_hub, skeleton.front_hub), bike.linkage.design, alpha=0.15)
    _machine(axes, bike, rest.placed, rest.hubs, rest.linkage, alpha=1.0)
    if bike["torso.mass"]:
        _rider(axes, bike, rest.placed)
    front_contact, head = rest.hubs[1].real, rest.placed(skeleton.head_top)
    _line(axes, (head, front_contact + sheet.sagged["trail"]), color=DARK, linestyle="-.", linewidth=0.8)
    _line(axes, [rest.mass_centre], color=REAR, marker="P", markersize=14, linestyle="", label="centre of mass")
    axes.axhline(0, color=DARK, linewidth=1)
    for x, load in zip((0, front_contact), rest.loads, strict=True):
        axes.annotate(f"{load:.0f} N", (x * 1e3, 0), (0, -16), textcoords="offset points", ha="center")
    axes.set(xlabel="x (mm)", ylabel="z (mm)", ylim=(-80, None), aspect="equal")
    axes.set_title(f"{title}: at sag, and faintly unloaded", parse_math=False)
    for text in axes.legend(frameon=False, loc="upper right").get_texts():
        text.set_parse_math(False)
    return figure


def _line(axes: Any, points: Iterable[complex], **style: Any) -> None:
    corners = np.array(list(points), complex) * 1e3
    axes.plot(corners.real, corners.imag, solid_capstyle="round", **style)


def _disc(axes: Any, centre: complex, radius: float, **style: Any) -> None:
    axes.add_patch(Circle((centre.real * 1e3, centre.imag * 1e3), radius * 1e3, **style))


def _machine(axes: Any, bike: Bike, placed: Placing, hubs: tuple[complex, complex], linkage: Any, alpha: float) -> None:
    def tube(*points: complex, width: float = 7, colour: str = PAINT) -> None:
        _line(axes, map(placed, points), color=colour, linewidth=width, alpha=alpha, zorder=0.9)

    outline = bike.outline
    (rear_hub, bracket, front_hub, head_top, axis, _), (grip, _, saddle) = outline.skeleton, outline.cockpit
    for wheel, hub in zip(WHEELS, hubs, strict=True):
        radius, height = bike[f"{wheel}.radius"], max(2 * bike[f"{wheel}.crown_depth"], 0.005)
        axes.add_patch(
            Annulus(
                (hub.real * 1e3, hub.imag * 1e3),
                radius * 1e3,
                height * 1e3,
                color="#868e96",
                alpha=alpha / 2,
                zorder=0.5,
            )
        )
    cluster = bracket + (0.72 if outline.rigid_fork else 0.55) * (saddle - bracket)
    tube(cluster, saddle, width=4, colour=DARK)
    tube(saddle - 0.1, saddle + 0.14, colour=DARK)
    tube(bracket, cluster, head_top - 0.02 * axis)
    tube(bracket, outline.crown + 0.03 * axis, width=20 if outline.motor else 9)
    tube(outline.crown, head_top, width=11)
    if outline.motor:
        _disc(axes, placed(bracket + 0.03 + 0.02j), 0.085, color=DARK, alpha=alpha, zorder=0.95)
    tube(head_top, head_top + 0.04 * axis, grip - 0.1 * outline.drop_bar, width=5, colour=DARK)
    for curve in DROPS if outline.drop_bar else ():
        tube(*(grip + step for step in curve), width=5, colour=DARK)

    plunge = (placed(axis) - placed(0)) * 0.3
    leg = front_hub + axis * ((outline.crown - front_hub) / axis).real
    _line(
        axes,
        (hubs[1], placed(outline.crown if outline.rigid_fork else leg)),
        color=DARK if outline.rigid_fork else "#e0b040",
        linewidth=6,
        alpha=alpha,
    )
    if not outline.rigid_fork:
        tube(leg, outline.crown, colour=DARK)
        _line(axes, (hubs[1], hubs[1] + plunge), color=DARK, linewidth=9, alpha=alpha)
    if outline.rigid_rear:
        tube(bracket, rear_hub, cluster, width=5)
        draw_chain(axes, bike, {"sprocket": hubs[0] * 1e3, "chainring": placed(bracket) * 1e3}, 1e3, alpha)
    else:
        draw_linkage(
            axes, bike, {name: placed(at) * 1e3 for name, at in linkage.items()}, placed(bracket) * 1e3, 1e3, alpha
        )


def _rider(axes: Any, bike: Bike, placed: Placing) -> None:
    outline, hip = bike.outline, point_of(bike.parameters, "torso.pivot") - person.HINGE_ABOVE_HIP
    joints = person.joints(outline.rider_height, outline.skeleton.bracket, outline.cockpit.grip, hip)
    style = {"color": FRONT, "alpha": 0.35, "linewidth": 12}
    _line(axes, map(placed, (joints.neck, hip)), **style | {"linewidth": 30})
    _line(axes, map(placed, (joints.shoulder, joints.elbow, outline.cockpit.grip)), **style)
    for leg in joints.legs:
        _line(axes, map(placed, (hip, *leg)), **style)
    _disc(axes, placed(0.4 * joints.neck + 0.6 * joints.crown), 0.055 * outline.rider_height, color=FRONT, alpha=0.35)
