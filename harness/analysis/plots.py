"""What all figures share: their colours, their style and their files."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from singletrack.harness.files.writing import replacing
from singletrack.harness.view.mechanism import mechanism
from singletrack.model.errors import SingletrackError

if TYPE_CHECKING:
    from singletrack.harness.analysis.linkage_curves import Linkage

REAR, FRONT, THIRD = "#d9480f", "#1971c2", "#2f9e44"


def check_picture(path: Path) -> None:
    """Before the work whose result it is to show."""
    if path.suffix.lower().lstrip(".") not in FigureCanvasBase.get_supported_filetypes():
        raise SingletrackError(f"{path}: a plot's name ends in .png, .svg or .pdf")


def save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    with replacing(path) as unfinished:
        figure.savefig(unfinished, dpi=110)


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
