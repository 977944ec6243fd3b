"""What ends a ride."""

import math
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

from sympy import Abs

from singletrack.model.bicycle.parts.anatomy import FLESH, HALF_BAR, HEAD, along_spine, on_bar
from singletrack.model.bicycle.parts.frame import STATE
from singletrack.model.contact.contact import tightness
from singletrack.model.contact.ground import HAS_GRID, HAS_WAVES
from singletrack.model.contact.wheel_parameters import IDEAL
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import assign, choose, mutable, smaller, when

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle

FALLEN_ROLL = 0.95 * math.pi / 2
OVERTURNED = -0.3
"""How far the frame's z axis points up once it has pitched well past the vertical, from where there is no way back."""
LYING = 0.2
"""On rough ground, a wheel whose hub is below this share of its radius has fallen."""
LYING_PER_TIGHTNESS = 2.5
"""The same on smooth waves, per their tightness: from there on the wheel is no rounder than they are."""


class Margins(NamedTuple):
    """Each is negative once the bicycle has fallen in that way. `fall_cause` counts them from 1."""

    roll: Scalar
    somersault: Scalar
    frame: Scalar
    head: Scalar
    hands: Scalar
    pelvis: Scalar
    grip: Scalar
    wheel: Scalar


def margins(bicycle: "Bicycle", rolling: Scalar) -> Margins:
    """`rolling` is the margin of ideal rolling. A rigid rider is only masses, with no head or hands to hit."""
    pelvis = bicycle.parts.pelvis

    def clearance(*positions: Vector) -> Scalar:
        return reduce(smaller, (_height(bicycle, position) for position in positions))

    masses = clearance(bicycle.frame.position, bicycle.torso.centre, bicycle.handlebar.centre)
    bracket, head, hands, hip = (mutable("clearance", 1) for _ in range(4))
    with when(~pelvis.is_rigid):
        assign(bracket, clearance(bicycle.frame.locate(bicycle.parts.drivetrain.bottom_bracket)))
        assign(head, clearance(along_spine(bicycle, HEAD)) - FLESH * pelvis.size)
        assign(hands, clearance(on_bar(bicycle, HALF_BAR), on_bar(bicycle, -HALF_BAR)))
        assign(hip, clearance(along_spine(bicycle, 0)) - FLESH * pelvis.size)
    return Margins(
        roll=FALLEN_ROLL - Abs(STATE.roll),
        somersault=bicycle.up[2] - OVERTURNED,
        frame=smaller(masses, bracket),
        head=head,
        hands=hands,
        pelvis=hip,
        grip=pelvis.grip_margin(),
        wheel=smaller(_lying(bicycle), rolling),
    )


def _height(bicycle: "Bicycle", position: Vector) -> Scalar:
    place = bicycle.placement.to_world(position)
    return place[2] - bicycle.ground_height(place)


def _lying(bicycle: "Bicycle") -> Expression:
    """On uneven ground a wheel that lies all but flat would touch with its side, which no contact here describes."""
    margin = mutable("margin", 1)
    with when((HAS_WAVES | HAS_GRID) & ~IDEAL):
        share = choose(bicycle.on_rough_ground, LYING, LYING_PER_TIGHTNESS * tightness(bicycle.largest_radius))
        for wheel in bicycle.wheels:
            lowest = wheel.crown_half_width + wheel.radius * share
            assign(margin, smaller(margin, _height(bicycle, wheel.body.position) - lowest))
    return margin
