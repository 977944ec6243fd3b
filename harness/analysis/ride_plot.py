"""The figure of a ride: the route on its ground, and the ride along it."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import LightSource, LinearSegmentedColormap
from matplotlib.figure import Figure

from singletrack.harness.analysis.plots import FRONT, REAR, THIRD
from singletrack.harness.scenario.paths import read_path
from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.model.analysis.state_space import Array

if TYPE_CHECKING:
    from singletrack.harness.runs.simulation import Result

RIDE_COLUMNS = (
    "rear_wheel.contact_x", "rear_wheel.contact_y", "speed", "frame.roll", "steer_angle", "lean_angle", "fork.travel",
    "rear_wheel.travel", "rear_wheel.normal_force", "front_wheel.normal_force", "fallen",
)  # fmt: skip
RIDER_COLUMNS = ("rider.target_speed", "rider.path.error")
"""Drawn if the ride has them."""
_PANELS = {
    "Elevation (m)": (1.0, {"elevation": "elevation"}),
    "Speed (m/s)": (1.0, {"ridden": "speed", "planned": "rider.target_speed"}),
    "Off the line (m)": (1.0, {"to the left": "rider.path.error"}),
    "Angle (°)": (180 / np.pi, {"roll": "frame.roll", "steer": "steer_angle", "torso": "lean_angle"}),
    "Travel (mm)": (1e3, {"rear": "rear_wheel.travel", "front": "fork.travel"}),
    "Normal force (N)": (1.0, {"rear": "rear_wheel.normal_force", "front": "front_wheel.normal_force"}),
}
_MAP_SHAPES = (0.5, 1.45)
"""The least and the most of the map's height over its width."""
_CONTOURED = 2.0
"""On less relief than this, in metres, contours would only trace the roughness."""
_MAP_NODES = 400
_EARTH = LinearSegmentedColormap.from_list("earth", ["#b5c99a", "#e9e2c6", "#d8c3a5"])


def ride_figure(result: "Result") -> Figure:
    """Against distance on a path, and else against time."""
    fall = np.flatnonzero(result["fallen"])[:1]
    ride = {name: values[: fall[0] + 1] if fall.size else values for name, values in result.columns.items()}
    ground, track = Ground(result.parameters), ride["rear_wheel.contact_x"] + 1j * ride["rear_wheel.contact_y"]
    route = read_path(result.path)[1][:, :2] @ [1, 1j] if result.path else track[:0]
    if np.ptp(elevation := ground.height(track.real, track.imag)) > 0:
        ride["elevation"] = elevation
    if "rider.target_speed" in ride:  # there is none before the rider's first step
        ride["rider.target_speed"] = np.append(np.nan, ride["rider.target_speed"][1:])
    if not route.size:
        ride.pop("rider.path.error", None)
    along = np.append(0, np.cumsum(np.abs(np.diff(track)))) if route.size else ride["time"]

    panels = [label for label, (_, curves) in _PANELS.items() if ride.keys() & curves.values()]
    figure = Figure((14, 9), layout="constrained")
    rows: Any = [["map", label] for label in panels]
    axes: Any = figure.subplot_mosaic(rows, width_ratios=(5, 7))
    _draw_map(axes["map"], ground, route, track, fell=bool(fall.size))
    for label in panels:
        panel, (factor, curves) = axes[label], _PANELS[label]
        for (legend, column), colour in zip(curves.items(), (REAR, FRONT, THIRD), strict=False):
            if column in ride:
                panel.plot(along, ride[column] * factor, color=colour, linewidth=1, label=legend)
        panel.set_ylabel(label)
        panel.margins(x=0)
        if len(panel.lines) > 1:
            panel.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    axes[panels[-1]].set_xlabel("Distance (m)" if route.size else "Time (s)")
    return figure


def _draw_map(axes: Any, ground: Ground, route: Any, track: Any, fell: bool) -> None:
    x, y = _around(np.concatenate([route, track]))
    heights = np.broadcast_to(ground.height(x[None, :], y[:, None]), (len(y), len(x)))
    if np.ptp(heights) > 0:
        shaded = LightSource(315, 50).shade(heights, _EARTH, blend_mode="soft", dx=x[1] - x[0], dy=y[0] - y[1])
        axes.imshow(shaded, extent=(x[0], x[-1], y[0], y[-1]), origin="lower")
    if np.ptp(heights) > _CONTOURED:
        axes.clabel(axes.contour(x, y, heights, 10, colors="#7a6a53", linewidths=0.4), fontsize=7, fmt="%g")
    if route.size:
        axes.plot(route.real, route.imag, color="#495057", linewidth=4, alpha=0.35, label="route")
    axes.plot(track.real, track.imag, color=FRONT, linewidth=1.2, label="rear wheel")
    axes.plot(track.real[0], track.imag[0], "o", color=THIRD, label="start")
    axes.plot(track.real[-1], track.imag[-1], "X", color=REAR, label="fall" if fell else "end")
    axes.set(xlabel="x (m)", ylabel="y (m)", xlim=x[[0, -1]], ylim=y[[0, -1]], aspect="equal")
    axes.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)


def _around(points: Any) -> tuple[Array, Array]:
    """The coordinates of a grid of the map's shape that holds the points with a margin."""
    low, high = (np.array([extreme(points.real), extreme(points.imag)]) for extreme in (np.min, np.max))
    width, height = 1.1 * (high - low) + 4
    shape = float(np.clip(height / width, *_MAP_SHAPES))
    half = np.array([1, shape]) * max(width, height / shape) / 2
    first, last = (low + high) / 2 - half, (low + high) / 2 + half
    return np.linspace(first[0], last[0], _MAP_NODES), np.linspace(first[1], last[1], round(_MAP_NODES * shape))
