"""The built-in tyre law: a force that bends over, peaks and falls to sliding, and the moments of the contact patch.

A law says only what the tread does in steady rolling. `tyre.py` puts the carcass in series with it, which gives the
lag, the spring at standstill and the energy balance. docs/tyres.md derives both.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from sympy import sqrt

from singletrack.model.contact.wheel_parameters import REFERENCE_LOAD, WheelParameters
from singletrack.model.contact.wheel_shape import TINY
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import clamp, larger, let, smaller

CRAWL = 0.1
"""Below this speed, in m/s, the moments of rolling fade out."""
WALK = 1.0
"""Slip is measured against at least this speed, in m/s. So friction falls only in a real skid, and a wheel that comes
to rest does not chatter between sticking and sliding."""
PEAK_DEMAND = 2.0
"""The demand x is the force of a linear tyre over the peak force. The curve x / (1 + x² / 4) peaks at this x."""
HALF_FALLEN_DEMAND = 5.0
"""Where friction has gone half the way from its peak to sliding: an estimate, about 40% of slip on a dry road."""
FULL_SLIDE_DEMAND = 1e3
PATCH_RADIUS = 2.0
"""The mean lever of friction in a patch that pivots, in pneumatic trails. The patch's half-length is three."""


class Rolling(NamedTuple):
    """What a tyre law is given."""

    wheel: WheelParameters
    load: Expression
    friction: Scalar
    """Of the ground here."""
    speed: Expression
    """Of the hub, whichever way."""
    slip: Vector
    """The velocity of the tyre's material over the ground, forward and to the left."""
    tread_speed: Expression
    """Radius × spin, whichever way."""
    direction: Expression
    """1 when rolling forward and −1 backward, fading through a crawl."""
    camber_sine: Scalar
    yaw_rate: Expression
    """Of the wheel's heading."""


class Tread(NamedTuple):
    """What a tyre law gives. In steady rolling, force = −stiffness × coupling² × slip / (speed × softening)."""

    coupling: Scalar
    """The square root of the stiffness, as a share of that at the reference load."""
    slip: Vector
    """With the slip that is worth the thrust of camber and of turning."""
    softening: Vector
    """The force of a linear tyre over the true one. It is positive, which makes any law passive."""
    friction: Scalar
    """The most force per load."""
    aligning_moment: Callable[[Vector], Scalar]
    """About the normal, given the force that the carcass carries."""
    turn_damping: Scalar = 0
    """That moment per yaw rate, for the choice of step."""


Law: TypeAlias = Callable[[Rolling], Tread]


def shaped_tread(rolling: Rolling) -> Tread:
    wheel, load = rolling.wheel, rolling.load
    loading = let("loading", load / REFERENCE_LOAD)
    overloading = let("overloading", 1 + wheel.stiffness_load_sensitivity * (loading - 1))
    coupling: Expression = let("coupling", sqrt(loading / overloading))
    peak = let("peak", rolling.friction * (1 - wheel.friction_load_sensitivity * loading**2 / (1 + loading**2)))
    trail = let("trail", wheel.pneumatic_trail * coupling)  # a patch grows with the square root of its load

    # The slip counts where its force acts, a trail behind the centre. So a turning patch is pushed into its turn.
    by_camber = wheel.camber_stiffness / wheel.cornering_stiffness * overloading * rolling.camber_sine
    sideways = by_camber * rolling.tread_speed - rolling.direction * trail * rolling.yaw_rate
    slip = let("tread_slip", rolling.slip + vector(0, sideways))

    linear = slip.multiply_elementwise(vector(wheel.slip_stiffness, wheel.cornering_stiffness))
    at_peak = let("at_peak", overloading * peak * larger(rolling.speed, WALK))
    squared_demand = let("squared_demand", smaller(linear.dot(linear) / (at_peak**2 + TINY), FULL_SLIDE_DEMAND**2))
    softening = let("softening", 1 + smaller(squared_demand / PEAK_DEMAND**2, 1))
    beyond = let("beyond", larger(squared_demand - PEAK_DEMAND**2, 0) ** 2)
    fallen = beyond / (beyond + (HALF_FALLEN_DEMAND**2 - PEAK_DEMAND**2) ** 2)
    friction = let("friction", peak * (1 - (1 - wheel.sliding_friction) * fallen))
    turn_damping = let("turn_damping", wheel.turn_slip_stiffness * load * trail**2 / larger(rolling.speed, CRAWL))

    def aligning_moment(force: Vector) -> Scalar:
        """Each of its three parts needs a patch that sticks, so all fall to nothing as the force nears its limit."""
        limit = let("limit", friction * load)
        adhesion = larger(1 - (force[0] ** 2 + force[1] ** 2) / (limit**2 + TINY), 0)
        camber_load = let("camber_load", load * rolling.camber_sine)
        slip_force = force[1] + wheel.camber_stiffness * camber_load / softening
        pivoting = let("pivoting", limit * trail * PATCH_RADIUS)
        turning = clamp(turn_damping * rolling.yaw_rate, -pivoting, pivoting)
        return -adhesion * (rolling.direction * (trail * slip_force + wheel.twisting_torque * camber_load) + turning)

    return Tread(coupling, slip, vector(softening, softening), friction, aligning_moment, turn_damping)
