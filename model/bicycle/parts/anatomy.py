"""Where the rider's head and hands are, as estimated from the hip, the torso's centre of mass and the rider's size."""

from typing import TYPE_CHECKING

from sympy import sqrt

from singletrack.model.bicycle.geometry import STEER_AXIS, STEER_FOOT
from singletrack.model.mechanics.vectors import Y, vector
from singletrack.model.symbolic.algebra import Vector

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle


NECK, HEAD = 0.5, 0.67
"""How far along the spine they are from the hip, in metres for a rider of 1.78 m, as are the next two."""
HALF_BAR = 0.33
FLESH = 0.1
"""The radius of the head and of the pelvis."""
_UPRIGHT = vector(0.02, 0, 0.02)
"""Gives the spine a direction even if the torso's centre of mass is at its hinge."""


def along_spine(bicycle: "Bicycle", distance: float) -> Vector:
    torso = bicycle.parts.torso
    spine = torso.com - torso.pivot + _UPRIGHT
    return bicycle.torso.locate(torso.pivot + spine * (distance * bicycle.parts.pelvis.size / sqrt(spine.dot(spine))))


def on_bar(bicycle: "Bicycle", left: float = 0.0) -> Vector:
    """The bar is on the steer axis, level with the hip."""
    pelvis = bicycle.parts.pelvis
    middle = STEER_FOOT + STEER_AXIS * (pelvis.hip[2] / STEER_AXIS[2])
    return bicycle.handlebar.locate(middle + Y * (left * pelvis.size))
