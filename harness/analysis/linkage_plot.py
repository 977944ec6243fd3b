"""The figure of one or several rear suspensions: the first one's mechanism, and the curves of all."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from singletrack.harness.analysis.linkage_curves import Linkage
from singletrack.harness.analysis.plots import FRONT, REAR, THIRD
from singletrack.harness.scenario.bikes import Bike
from singletrack.harness.scenario.bikes.lumps import point_of

COLOURS = (FRONT, REAR, THIRD, "#9c36b5", "#0c8599", "#e64980", "#5c940d", "#495057", "#f08c00")
SHOCK = "#f59f00"
PANELS = {
    "axle_x": ("Axle forward (mm)", 1e3),
    "leverage": ("Leverage ratio", 1),
    "progression": ("Progression (%)", 1),
    "wheel_force": ("Wheel force (N)", 1),
    "wheel_rate": ("Wheel rate (N/mm)", 1e-3),
    "anti_rise": ("Anti-rise (%)", 1),
    "anti_squat": ("Anti-squat (%)", 1),
    "chain_growth": ("Chain growth (mm)", 1e3),
    "pedal_kickback": ("Pedal kickback (°)", 180 / np.pi),
}


def linkage_figure(linkages: Mapping[str, Linkage]) -> Figure:
    figure = Figure((17, 8.5), layout="constrained")
    rows: Any = [["drawing", *list(PANELS)[first : first + 3]] for first in (0, 3, 6)]
    axes: Any = figure.subplot_mosaic(rows, width_ratios=(2.6, 1, 1, 1))
    lines = []
    for number, linkage in enumerate(linkages.values()):
        colour = COLOURS[number % len(COLOURS)]
        for name, (label, factor) in PANELS.items():
            (line,) = axes[name].plot(linkage["travel"] * 1e3, (linkage[name] * factor).round(6), color=colour)
            axes[name].plot(linkage.sag * 1e3, round(linkage.at_sag(name) * factor, 6), "o", color=colour)
            axes[name].set(xlabel="Travel (mm)", ylabel=label)
        lines.append(line)
    legend = figure.legend(
        lines, [f"{name} (dot: sag)" for name in linkages], loc="outside lower right", ncols=4, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    title, first = next(iter(linkages.items()))
    _draw_travel(axes["drawing"], first)
    axes["drawing"].set_title(f"{title}: extended, and faintly at full travel", parse_math=False)
    return figure


def _draw_travel(axes: Any, linkage: Linkage) -> None:
    bike = linkage.bike
    bracket = point_of(bike.parameters, "drivetrain.bottom_bracket")
    for row, alpha in ((-1, 0.25), (0, 1.0)):
        places = linkage.geometry.places({name: values[row] for name, values in linkage.poses.items()})
        draw_linkage(axes, bike, {name: (place - bracket) * 1e3 for name, place in places.items()}, 0j, 1e3, alpha)
    path = (linkage.geometry.places(linkage.poses)["axle"] - bracket) * 1e3
    axes.plot(path.real, path.imag, "k--", linewidth=1, label="axle path")
    centre = (linkage["instant_centre_x"] + 1j * linkage["instant_centre_z"]) * 1e3
    near = np.where(np.abs(centre) < 700, centre, complex(np.nan, np.nan))
    if np.isfinite(near).any():
        axes.plot(near.real, near.imag, ":", color="black", marker="x", markevery=[0], label="instant centre")
    axes.set(xlabel="Ahead of the bottom bracket (mm)", ylabel="Above it (mm)")
    axes.set_aspect("equal", "datalim")
    for text in axes.legend(frameon=False, loc="upper left").get_texts():
        text.set_parse_math(False)


def draw_linkage(
    axes: Any, bike: Bike, places: Mapping[str, complex], bracket: complex, per_metre: float, alpha: float = 1.0
) -> None:
    """The links, the shock and the chain, at these places."""
    graph, names = bike.linkage.graph, bike.rear.link_names()

    def draw(points: list[str], label: str | None = None, **style: Any) -> None:
        corners = np.array([places[point] for point in points])
        axes.plot(corners.real, corners.imag, alpha=alpha, label=label if alpha == 1 else None, **style)

    guides = {end for slider in graph.sliders for end in (slider.start, slider.end)}
    mounts = [point for point in graph.links[0].points if point not in guides]
    draw(mounts, "frame", color="black", linestyle="", marker="^", markersize=12, zorder=1)
    for link, colour in zip(graph.links[1:], COLOURS, strict=False):
        label = names.get(link.name, link.name).replace("_", " ")
        draw([*link.points, link.points[0]], label, color=colour, linewidth=3, marker="o")
    for slider in graph.sliders:
        draw([slider.start, slider.end], color="grey", linewidth=9, zorder=0.8)
    draw(list(graph.shock), "shock", color=SHOCK, linewidth=7, zorder=1.5)
    draw_chain(
        axes,
        bike,
        {"sprocket": places["axle"], "idler": places.get(graph.idler or ""), "chainring": bracket},
        per_metre,
        alpha,
    )


def draw_chain(
    axes: Any, bike: Bike, centres: Mapping[str, complex | None], per_metre: float, alpha: float = 1.0
) -> None:
    wheels = [
        (centre, bike[f"drivetrain.{name}_radius"] * per_metre)
        for name, centre in centres.items()
        if centre is not None
    ]
    for centre, radius in wheels:
        axes.add_patch(Circle((centre.real, centre.imag), radius, fill=False, color="grey", alpha=alpha))
    for (start, first), (end, second) in pairwise(wheels):
        up = 1j * np.exp(1j * (np.angle(end - start) + np.arcsin((second - first) / abs(end - start))))
        run = np.array([start + up * first, end + up * second])
        axes.plot(run.real, run.imag, color="grey", linewidth=1, alpha=alpha)
