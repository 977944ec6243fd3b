"""The figure of a ride."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from singletrack.harness.analysis.plots import FRONT, REAR, THIRD

if TYPE_CHECKING:
    from singletrack.harness.runs.simulation import Result

RIDE_COLUMNS = (
    "frame.x", "frame.y", "speed", "frame.roll", "steer_angle", "lean_angle", "fork.travel", "rear_wheel.travel",
    "rear_wheel.normal_force", "front_wheel.normal_force", "fallen",
)  # fmt: skip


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
