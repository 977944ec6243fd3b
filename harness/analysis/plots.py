"""The figures of a ride, of stability and of a linkage."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from singletrack.harness.analysis.modes import LATERAL_MODES, Stability
from singletrack.harness.files.writing import replacing, writable
from singletrack.harness.view.mechanism import mechanism
from singletrack.model.errors import SingletrackError

if TYPE_CHECKING:
    from singletrack.harness.analysis.linkage_curves import Linkage
    from singletrack.harness.runs.simulation import Result

REAR, FRONT, THIRD = "#d9480f", "#1971c2", "#2f9e44"
RIDE_COLUMNS = (
    "frame.x", "frame.y", "speed", "frame.roll", "steer_angle", "lean_angle", "fork.travel", "rear_wheel.travel",
    "rear_wheel.normal_force", "front_wheel.normal_force", "fallen",
)  # fmt: skip


def check_picture(path: Path) -> None:
    """Before the work whose result it is to show."""
    writable(path)
    if path.suffix.lower().lstrip(".") not in FigureCanvasBase.get_supported_filetypes():
        raise SingletrackError(f"{path}: a plot's name ends in .png, .svg or .pdf")


def save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    with replacing(path) as unfinished:
        figure.savefig(unfinished, dpi=110)


def ride_figure(result: "Result") -> Figure:
    figure = Figure((13, 8), layout="constrained")
    axes: Any = figure.subplot_mosaic(
        [["path", name] for name in ("speed", "angles", "travel", "loads")], width_ratios=(2, 3)
    )
    fall = np.flatnonzero(result["fallen"])[:1]
    ride = {name: values[: fall[0] + 1] if fall.size else values for name, values in result.columns.items()}
    axes["path"].plot(ride["frame.x"], ride["frame.y"], color=FRONT)
    axes["path"].plot(ride["frame.x"][0], ride["frame.y"][0], "o", color=THIRD, label="start")
    axes["path"].plot(ride["frame.x"][-1], ride["frame.y"][-1], "X", color=REAR, label="fall" if fall.size else "end")
    axes["path"].set(xlabel="x (m)", ylabel="y (m)", title="Path of the frame")
    axes["path"].set_aspect("equal", "datalim")
    axes["path"].legend(frameon=False)
    panels = {
        "speed": ("Speed (m/s)", 1.0, {"speed": "speed"}),
        "angles": ("Angle (°)", 180 / np.pi, {"roll": "frame.roll", "steer": "steer_angle", "torso": "lean_angle"}),
        "travel": ("Travel (mm)", 1e3, {"rear": "rear_wheel.travel", "front": "fork.travel"}),
        "loads": ("Normal force (N)", 1.0, {"rear": "rear_wheel.normal_force", "front": "front_wheel.normal_force"}),
    }
    for name, (label, factor, curves) in panels.items():
        for (legend, column), colour in zip(curves.items(), (REAR, FRONT, THIRD), strict=False):
            axes[name].plot(ride["time"], ride[column] * factor, color=colour, linewidth=1, label=legend)
        axes[name].set_ylabel(label)
        axes[name].margins(x=0)
        if len(curves) > 1:
            axes[name].legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    axes["loads"].set_xlabel("Time (s)")
    return figure


def stability_figure(result: Stability, title: str) -> Figure:
    figure = Figure((11, 8), layout="constrained")
    growth, frequency = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    for name, colour in zip(LATERAL_MODES, (FRONT, REAR, THIRD, "#9c36b5", "#868e96"), strict=True):
        if modes := [mode for mode in result.modes if mode.name == name]:
            speeds, values = np.array([mode.speed for mode in modes]), np.array([mode.eigenvalue for mode in modes])
            growth.plot(speeds, values.real, ".", color=colour, markersize=4, label=name)
            ringing = values.imag > 0
            frequency.plot(speeds[ringing], values.imag[ringing] / (2 * np.pi), ".", color=colour, markersize=4)
    for number, (low, high) in enumerate(result.self_stable):
        for axes in (growth, frequency):
            axes.axvspan(low, high, color=THIRD, alpha=0.12, linewidth=0, label=None if number else "self-stable")
    growth.axhline(0, color="black", linewidth=0.8)
    growth.set(ylabel="Real part (1/s)", ylim=(max(growth.get_ylim()[0], -30), None))
    growth.set_title(f"{title}: lateral modes. {result.verdict()}", parse_math=False)
    growth.legend(frameon=False, markerscale=3, loc="upper left", bbox_to_anchor=(1, 1))
    frequency.set(xlabel="Speed (m/s)", ylabel="Frequency (Hz)", ylim=(0, None))
    frequency.margins(x=0)
    return figure


def linkage_figure(linkage: "Linkage", title: str) -> Figure:
    figure = Figure((15, 8), layout="constrained")
    rows: Any = [["drawing", "path", "leverage"], ["drawing", "rate", "anti"], ["drawing", "force", "kickback"]]
    axes: Any = figure.subplot_mosaic(rows, width_ratios=(2.2, 1, 1))
    _draw_mechanism(axes["drawing"], linkage)
    axes["drawing"].set_title(f"{title}: extended, and faintly at full travel", parse_math=False)
    panels: Mapping[str, tuple[str, float, tuple[str, ...]]] = {
        "path": ("Axle forward (mm)", 1e3, ("axle_x",)),
        "leverage": ("Leverage ratio", 1, ("leverage",)),
        "rate": ("Wheel rate (N/mm)", 1e-3, ("wheel_rate",)),
        "force": ("Wheel force (N)", 1, ("wheel_force",)),
        "anti": ("Percent", 1, ("anti_squat", "anti_rise")),
        "kickback": ("Pedal kickback (°)", 180 / np.pi, ("pedal_kickback",)),
    }
    for name, (label, factor, columns) in panels.items():
        for column, colour in zip(columns, (FRONT, REAR), strict=False):
            axes[name].plot(
                linkage["travel"] * 1e3, linkage[column] * factor, color=colour, label=column.replace("_", "-")
            )
        axes[name].axvline(linkage.sag * 1e3, color="grey", linestyle=":", label="sag")
        axes[name].set(xlabel="Travel (mm)", ylabel=label)
    axes["anti"].legend(frameon=False)
    return figure


def _draw_mechanism(axes: Any, linkage: "Linkage") -> None:
    setup = linkage.setup
    for row, alpha in ((-1, 0.25), (0, 1.0)):
        pose = mechanism(setup.parameters, {name: values[row] for name, values in linkage.poses.items()})
        for (link, corners), colour in zip(pose.links.items(), ("black", REAR, FRONT, THIRD), strict=False):
            points, label = (
                np.array([*corners, corners[0]]),
                None if row else setup.layers.link_names.get(link, link.replace("_", " ")),
            )
            style = (
                {"linestyle": "", "marker": "^", "markersize": 13, "zorder": 1} if link == "frame" else {"marker": "o"}
            )
            axes.plot(points.real, points.imag, color=colour, linewidth=3, alpha=alpha, label=label, **style)
        eyes = np.array(pose.eyes)
        axes.plot(
            eyes.real, eyes.imag, color="#f59f00", linewidth=7, alpha=alpha, zorder=1.5, label=None if row else "shock"
        )
    radius = setup.number("rear_wheel.radius")
    axes.plot(linkage["axle_x"], radius + linkage["travel"], "k--", linewidth=1, label="axle path")
    crank = setup.number("drivetrain.bottom_bracket_x"), setup.number("drivetrain.bottom_bracket_z")
    for centre, size in ((crank, "chainring"), ((0, radius), "sprocket")):
        axes.add_patch(Circle(centre, setup.number(f"drivetrain.{size}_radius"), fill=False, color="grey"))
    axes.set(xlabel="x (m)", ylabel="z (m)")
    axes.set_aspect("equal", "datalim")
    axes.legend(frameon=False, loc="upper left")
