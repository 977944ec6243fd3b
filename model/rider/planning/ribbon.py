"""The strip of ground along a line, without its roughness and its steps. Vectors have x, y and z as their rows."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.ndimage import median_filter

from singletrack.model.analysis.state_space import Array
from singletrack.model.rider.planning.line import SPACING, Points, blurred, smoothed

HALF_WIDTH = 0.3
"""How far to each side the bank is measured, in metres."""
STEP_SLOPE = 0.35
"""Ground that is steeper by this than the ground around it is a step, a stone or a drop, and no slope."""
DROP, FLIGHT = 0.2, (1.75, 2.5)
"""A step down of more than the first is a drop. Taking it lasts from so far before its edge to so far after."""
UP = np.array([[0.0], [0.0], [1.0]])


class Ground(Protocol):
    def height(self, x: Array, y: Array) -> Array: ...

    def friction(self, x: Array, y: Array) -> Array: ...


class Ribbon(NamedTuple):
    position: Array
    forward: Array
    left: Array
    normal: Array
    bend: Array
    """The curvature vector."""
    length: Array
    """Of each row, along the ground."""
    friction: Array
    airborne: Array
    """1 around a drop, where the brakes can do nothing, and else 0."""

    def rows(self, part: slice) -> "Ribbon":
        return Ribbon(*(values[..., part] for values in self))


def dot(one: Array, other: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", one, other))


def cross(one: Array, other: Array) -> Array:
    """Three times as quick as NumPy's on this layout."""
    return np.array([one[i] * other[j] - one[j] * other[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def unit(vector: Array) -> Array:
    return np.asarray(vector / np.sqrt(dot(vector, vector) + 1e-18))


def ribbon_along(points: Points, ground: Ground) -> Ribbon:
    across = 1j * np.exp(1j * np.angle(np.gradient(points)))
    right, middle, left = (
        ground.height(p.real, p.imag) for p in (points + n * HALF_WIDTH * across for n in (-1, 0, 1))
    )
    stepped = np.diff((left + middle + right) / 3) / SPACING
    slope = _without_steps(stepped)
    edges = blurred(slope - stepped, SPACING) * SPACING * np.sqrt(2 * np.pi) > DROP
    before, after = (round(reach / SPACING) for reach in FLIGHT)
    airborne = np.convolve(edges, np.ones(before + after))[before : before + len(points)].clip(0, 1)
    bank = smoothed(_without_steps((left - right) / (2 * HALF_WIDTH)))
    position = np.array([points.real, points.imag, smoothed(np.append(0, np.cumsum(slope)) * SPACING)])
    tangent = np.gradient(position, axis=1)
    length = np.sqrt(dot(tangent, tangent))
    forward = tangent / length
    normal = unit(cross(forward, np.array([across.real, across.imag, bank])))
    bend = np.gradient(forward, axis=1) / length
    friction = ground.friction(points.real, points.imag)
    return Ribbon(position, forward, cross(normal, forward), normal, bend, length, friction, airborne)


def _without_steps(slope: Array) -> Array:
    usual = blurred(median_filter(slope, 9, mode="nearest"), SPACING)
    return np.where(np.abs(slope - usual) > STEP_SLOPE, usual, slope)
