"""What ends a ride. Each margin is negative once the bicycle has fallen in that way."""

import math

from sympy import Abs

from singletrack.model.bicycle.bicycle import Bicycle
from singletrack.model.bicycle.frame import STATE
from singletrack.model.contact.contact import tightness
from singletrack.model.contact.ground import HAS_GRID, HAS_WAVES, height_at
from singletrack.model.contact.wheel_parameters import IDEAL
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import assign, choose, mutable, smaller, when

FALLEN_ROLL = 0.95 * math.pi / 2
LYING = 0.2
"""On rough ground, a wheel whose hub is below this share of its radius has fallen."""
LYING_PER_TIGHTNESS = 2.5
"""The same on smooth waves, per their tightness: from there on the wheel is no rounder than they are."""


def margins(bicycle: Bicycle) -> list[Scalar]:
    bodies = bicycle.frame, bicycle.torso, bicycle.handlebar
    return [FALLEN_ROLL - Abs(STATE.roll), *(_clearance(bicycle, body.centre) for body in bodies), _lying(bicycle)]


def _clearance(bicycle: Bicycle, position: Vector) -> Scalar:
    place = bicycle.placement.to_world(position)
    return place[2] - height_at(place)


def _lying(bicycle: Bicycle) -> Scalar:
    """On uneven ground a wheel that lies all but flat would touch with its side, which no contact here describes."""
    margin = mutable("margin", 1)
    with when((HAS_WAVES | HAS_GRID) & ~IDEAL):
        share = choose(bicycle.on_rough_ground, LYING, LYING_PER_TIGHTNESS * tightness(bicycle.largest_radius))
        for wheel in bicycle.wheels:
            lowest = wheel.crown_half_width + wheel.radius * share
            assign(margin, smaller(margin, _clearance(bicycle, wheel.body.position) - lowest))
    return margin
