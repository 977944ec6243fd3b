"""A maker's geometry chart, and the points of the design pose that it fixes. A point is x + iz."""

import cmath
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from singletrack.harness.scenario.bikes.lumps import coordinates, point_of
from singletrack.model.errors import SingletrackError

HEAD_TUBE = 0.12
CROWN_CLEARANCE = 0.045
"""Estimates, for a bike with no chart: the head tube's length, and from the tyre at full travel to its lower end."""


class Skeleton(NamedTuple):
    """The points that everything else hangs on."""

    rear_hub: complex
    bracket: complex
    front_hub: complex
    head_top: complex
    steer_axis: complex
    """Upward, of unit length."""
    turn: complex
    """From the chart's axes to these: 1, unless the bike stands on other wheels than its chart's."""


def skeleton_of(parameters: Mapping[str, Any], steerer: float | None = None, turn: complex = 1) -> Skeleton:
    """`steerer` is how far the top of the head tube is above the front hub, along the steer axis."""
    wheelbase, radius = parameters["geometry.wheelbase"], parameters["front_wheel.radius"]
    hub, foot = complex(wheelbase, radius), wheelbase + parameters["geometry.trail"]
    axis = cmath.rect(1, math.pi / 2 + parameters["geometry.steer_axis_tilt"])
    if steerer is None:
        travel = parameters["fork.max_travel"] if parameters["fork.mass"] else 0.0
        steerer = radius + travel + CROWN_CLEARANCE + HEAD_TUBE
    head_top = foot + axis * (((hub - foot) / axis).real + steerer)
    bracket = point_of(parameters, "drivetrain.bottom_bracket")
    return Skeleton(1j * parameters["rear_wheel.radius"], bracket, hub, head_top, axis, turn)


class Chart(NamedTuple):
    """The settings `chart.*` that fix the geometry."""

    head_angle: float
    reach: float
    stack: float
    chainstay: float
    bb_drop: float
    fork_offset: float
    axle_rise: float

    def hubs(self) -> tuple[complex, complex]:
        """The rear and the front one, from the bottom bracket."""
        height, sine = self.bb_drop + self.axle_rise, math.sin(self.head_angle)
        ahead = self.reach + ((self.stack - height) * math.cos(self.head_angle) + self.fork_offset) / sine
        return complex(-math.sqrt(self.chainstay**2 - self.bb_drop**2), self.bb_drop), complex(ahead, height)

    def wheelbase(self) -> float:
        rear, front = self.hubs()
        return (front - rear).real

    def on_wheels(self, rear_radius: float, front_radius: float) -> tuple[dict[str, float], float, complex]:
        """The frame turns as a whole until both wheels stand on the ground.

        Returns the FMU's parameters of the geometry, and the `steerer` and `turn` of its skeleton.
        """
        rear, front = self.hubs()
        span, rise = front - rear, front_radius - rear_radius
        if abs(rise) > abs(span) / 2:
            raise SingletrackError("rear_wheel.radius and front_wheel.radius differ too much for this chart")
        wheelbase = math.sqrt(abs(span) ** 2 - rise**2)
        turn = complex(wheelbase, rise) / span
        tilt = math.pi / 2 - self.head_angle + cmath.phase(turn)
        geometry = {
            "geometry.wheelbase": wheelbase,
            "geometry.steer_axis_tilt": tilt,
            "geometry.trail": (front_radius * math.sin(tilt) - self.fork_offset) / math.cos(tilt),
            **coordinates("drivetrain.bottom_bracket", 1j * rear_radius - turn * rear),
        }
        steerer = (complex(self.reach, self.stack) - front) / cmath.rect(1, math.pi - self.head_angle)
        return geometry, steerer.real, turn


def chart_of(skeleton: Skeleton) -> Chart:
    """As it would be measured on the bike standing in that pose."""
    head, stay = skeleton.head_top - skeleton.bracket, skeleton.rear_hub - skeleton.bracket
    return Chart(
        head_angle=math.pi - cmath.phase(skeleton.steer_axis),
        reach=head.real,
        stack=head.imag,
        chainstay=abs(stay),
        bb_drop=stay.imag,
        fork_offset=((skeleton.head_top - skeleton.front_hub) / skeleton.steer_axis).imag,
        axle_rise=(skeleton.front_hub - skeleton.rear_hub).imag,
    )
