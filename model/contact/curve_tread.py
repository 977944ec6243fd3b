"""A tyre law from any steady curves, such as a user's Magic Formula."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from sympy import asin, atan, sqrt

from singletrack.model.contact.tread import WALK, Rolling, Tread
from singletrack.model.contact.wheel_parameters import REFERENCE_LOAD, WheelParameters
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Expression, Scalar
from singletrack.model.symbolic.procedure import choose, clamp, larger, let, refuse_if

LEAST_LOAD = 1.0
"""In N. Under it a law is scaled down, so that it may divide by the load."""
LEAST_SLIP = 1e-7
"""A law's stiffness at no slip is its slope to here."""
SMALL_SLIP = 1e-3
"""At which the signs of a law are checked: far below any peak."""
SOFTENINGS = (0.05, 1e4)
"""From a law twenty times stiffer than the wheel's own figure, to one whose force no longer grows with slip."""


class Slip(NamedTuple):
    """How a tyre rolls, with the signs of the wheel's outputs."""

    wheel: WheelParameters
    load: Scalar
    friction: Scalar
    """Of the ground here."""
    ratio: Scalar = 0
    angle: Scalar = 0
    camber: Scalar = 0
    turn: Scalar = 0
    """The yaw rate over the speed, in rad/m."""


Curves: TypeAlias = Callable[[Slip], tuple[Scalar, Scalar, Scalar]]
"""The longitudinal force, the lateral force and the aligning moment."""


def check_signs(steady: Curves, wheel: WheelParameters, name: str) -> None:
    slip = Slip(wheel, REFERENCE_LOAD, friction=1, ratio=SMALL_SLIP, angle=SMALL_SLIP)
    forces, opposite = (vector(*steady(each)) for each in (slip, slip._replace(ratio=-SMALL_SLIP, angle=-SMALL_SLIP)))
    driving, sliding, _ = forces - opposite
    refuse_if(driving <= 0, f"{name}: a positive slip ratio must give a positive longitudinal force")
    refuse_if(sliding >= 0, f"{name}: a positive slip angle must give a negative lateral force")


def curve_tread(steady: Curves, rolling: Rolling) -> Tread:
    wheel, speed = rolling.wheel, let("speed", larger(rolling.speed, WALK))
    load = let("load", larger(rolling.load, LEAST_LOAD))
    along, across = (let("slip", entry / speed + choose(entry < 0, -1, 1) * LEAST_SLIP) for entry in rolling.slip)
    slip = Slip(
        wheel=wheel,
        load=load,
        friction=rolling.friction,
        ratio=-along,
        angle=let("angle", atan(across)),
        camber=let("camber", asin(clamp(rolling.camber_sine, -1, 1))),
        turn=let("turn", rolling.yaw_rate / speed),
    )
    forward, sideways, moment = let("steady", vector(*steady(slip)))

    def axis(relative: Scalar, stiffness: Scalar, force: Scalar, thrust: Scalar) -> tuple[Expression, Expression]:
        """The softening, and the slip that is worth the `thrust` which remains with no slip along this axis."""
        thrust, linear = let("thrust", thrust), stiffness * load
        secant = let("secant", (thrust - force) / (linear * relative))
        softening = let("softening", 1 / clamp(secant, 1 / SOFTENINGS[1], 1 / SOFTENINGS[0]))
        return softening, -rolling.tread_speed * thrust * softening / linear

    softenings, thrusts = zip(
        axis(along, wheel.slip_stiffness, forward, steady(slip._replace(ratio=0))[0]),
        axis(across, wheel.cornering_stiffness, sideways, steady(slip._replace(angle=0))[1]),
        strict=True,
    )
    return Tread(
        coupling=let("coupling", sqrt(rolling.load / REFERENCE_LOAD)),
        slip=let("tread_slip", rolling.slip + vector(*thrusts)),
        softening=vector(*softenings),
        friction=rolling.friction,
        aligning_moment=lambda _: moment * rolling.direction * rolling.load / load,
    )
