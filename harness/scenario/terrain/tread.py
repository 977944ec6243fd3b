"""A rideable way along a route: level from side to side and smooth along, cut into whatever ground is there."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from singletrack.harness.files.schemas import Schema
from singletrack.harness.scenario.paths.line import Line
from singletrack.harness.scenario.terrain.elevation import smooth_profile
from singletrack.harness.scenario.terrain.layers import Layer
from singletrack.harness.scenario.terrain.shapes import Metres, eased
from singletrack.model.analysis.state_space import Array
from singletrack.model.contact.surface import PATCH_NODES

Heights = Callable[[Array, Array], Array]
_RUN_OUT = 6.0
"""The tread goes on this far beyond both ends of the route."""
_LONG_ROUTE = 2000.0
"""From this length on the cells are doubled, to save time and memory."""
_GPS_SMOOTHING, _GPS_GRADES, _GPS_REACH = 15.0, (-0.3, 0.2), 8.0
"""A receiver's heights wander by metres. The grades are those that a fit rider can hold, down and up."""
_SURVEY_SMOOTHING, _SURVEY_REACH = 2.0, 3.0
_MOST_FITS, _CLOSE_FIT = 4, 5.0
_EASY_GRADE, _HILLSIDE = 0.25, 20.0
"""A tread is steeper than this grade only where the ground stays so for about this many metres."""


class Tread(Schema):
    width: Annotated[Metres, Field(ge=0, le=20)] = 3.0
    """0 leaves the ground as it is."""
    shoulder: Annotated[Metres, Field(ge=0.5, le=10)] = 2.0
    """The width of the banks that join it to the ground."""
    smoothing: Annotated[Metres, Field(ge=0.5, le=100)] | None = None
    """Bumps shorter than about this are graded away."""


@dataclass(frozen=True)
class Profile:
    points: Array
    """Evenly spaced along the route and its run-outs."""
    heights: Array


def profile_on_ground(line: Line, ground: Heights, smoothing: float) -> Profile:
    points, _ = _with_run_outs(line, 1.0)
    measured = ground(*points.T)
    hillside = np.abs(np.diff(smooth_profile(points, measured, _HILLSIDE))) / math.dist(*points[:2])
    steepest = np.maximum(_EASY_GRADE, 1.25 * hillside + 0.05)
    return Profile(points, smooth_profile(points, measured, smoothing, (-steepest, steepest)))


def profile_of_route(line: Line, from_gps: bool, smoothing: float | None) -> Profile:
    """From the line's own elevations."""
    from scipy import ndimage

    assert line.elevation is not None
    points, rows = _with_run_outs(line, 2.0 if from_gps else 1.0)
    inside = (rows >= 0) & (rows < len(line.elevation))
    before, after = int(np.argmax(inside)), int(np.argmax(inside[::-1]))
    measured = np.pad(line.elevation[rows[inside]], (before, after), "reflect", reflect_type="odd")
    if not from_gps:
        return Profile(points, smooth_profile(points, measured, smoothing or _SURVEY_SMOOTHING, reach=_SURVEY_REACH))
    measured = ndimage.median_filter(measured, 15, mode="nearest")
    # A fit far from its data strains the crossings apart, so it is fitted again, to itself.
    for _ in range(_MOST_FITS):
        given, measured = (
            measured,
            smooth_profile(points, measured, smoothing or _GPS_SMOOTHING, _GPS_GRADES, _GPS_REACH),
        )
        if np.abs(measured - given).max() < _CLOSE_FIT:
            break
    return Profile(points, measured)


def _with_run_outs(line: Line, spacing: float) -> tuple[Array, NDArray[np.integer]]:
    """Points about `spacing` apart, and the line's row of each. A loop runs on into itself."""
    count, extra, stride = len(line.points), round(_RUN_OUT / line.spacing), round(spacing / line.spacing)
    rows = np.arange(-extra, count + extra, stride)
    ends = rows.clip(0, count - 1)
    if math.dist(line.points[0], line.points[-1]) < line.spacing / 2:
        return line.points[rows % (count - 1)], rows
    onward = (rows - ends) * line.spacing * np.array([np.cos(line.heading[ends]), np.sin(line.heading[ends])])
    return line.points[ends] + onward.T, rows


def cut(profile: Profile, ground: Heights, tread: Tread, place: str) -> Layer:
    """What to add to the ground.

    The tread's height at a node is the mean of the profile's, weighted by a Gaussian of the distance. That is level
    across a single pass, and passes that meet merge without a step. The sum of the weights gives the distance.
    """
    from scipy import spatial
    from scipy.interpolate import CubicSpline

    step = math.dist(*profile.points[:2])
    cell = 0.25 if step * len(profile.points) < _LONG_ROUTE else 0.5
    layer, deviation, outermost = Layer(cell, place), 2 * cell, tread.width / 2 + tread.shoulder
    along = step * np.arange(len(profile.points))
    finer, spacing = np.linspace(0, along[-1], round(along[-1] / cell), retstep=True)
    points, heights = CubicSpline(along, profile.points)(finer), CubicSpline(along, profile.heights)(finer)
    on_line = math.sqrt(2 * math.pi) * deviation / spacing
    tree, reach = spatial.KDTree(points), PATCH_NODES * cell / 2 + outermost + 4 * deviation

    def difference(x: Array, y: Array) -> Array:
        sums = np.zeros((2, *x.shape))
        middles = np.column_stack([x[:, 0].mean(1), y[:, :, 0].mean(1)])
        for patch, near in enumerate(tree.query_ball_point(middles, reach, p=np.inf)):
            east = np.exp(-0.5 * ((x[patch, 0, :, None] - points[near, 0]) / deviation) ** 2)
            north = np.exp(-0.5 * ((y[patch, :, 0, None] - points[near, 1]) / deviation) ** 2)
            sums[:, patch] = north @ east.T, (north * heights[near]) @ east.T
        distance = deviation * np.sqrt(-2 * np.log(np.clip(sums[0] / on_line, 1e-300, 1)))
        share, change = eased((outermost - distance) / tread.shoulder), np.zeros(x.shape)
        cut = share > 0
        change[cut] = share[cut] * (sums[1, cut] / sums[0, cut] - ground(x[cut], y[cut]))
        return change

    layer.add(layer.near(points[:, 0], points[:, 1], outermost + cell), difference)
    return layer
