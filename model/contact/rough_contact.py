"""Where a wheel touches ground that is rougher than the wheel: along its whole rim, at any number of places.

The ground is sampled under the rim, and each sample gives a penetration towards the hub. The tyre's elastic energy
is ½ k Σ ± penetration², with plus at every peak of that profile and minus at every penetrating hollow between two
peaks. So a second contact grows from nothing, and the force, which is the gradient of that energy, creates none.
Camber and crown are taken against the lie of the land around the wheel, which makes the result exact on any plane.
All vectors are in world axes.
"""

from typing import NamedTuple

from sympy import Abs, And, Matrix, Or, floor, pi, sqrt, zeros

from singletrack.model.contact.ground import GRID, HAS_GRID, WAVENUMBER, bounds_near, height_at, patch_at
from singletrack.model.contact.wheel_shape import TINY, tangency
from singletrack.model.mechanics.vectors import Z
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import (
    assign,
    choose,
    clamp,
    larger,
    leave_if,
    let,
    mutable,
    otherwise,
    repeat,
    smaller,
    subroutine,
    when,
    whole,
)

LIE_SPAN = 0.25
"""The lie of the land is measured this far to each side of the hub, in metres."""
FINEST_DETAIL = smaller(choose(HAS_GRID, smaller(GRID.cell_x, GRID.cell_y) / 2, 1), pi / 4 / (WAVENUMBER + TINY))
"""The spacing of samples. One to a cell finds a new peak late, and its energy then appears as a jump."""
SAMPLES_PER_RADIUS = (10, 200)
PLACE_TOLERANCE = 1e-6
MOST_ITERATIONS = 24


class Footprint(NamedTuple):
    """All contacts of a wheel, summed. Force, moment and energy are per unit of radial stiffness."""

    force: Vector
    moment: Vector
    """About the hub."""
    energy: Scalar
    deepest: Scalar
    offset: Vector
    """Of the contact point, weighted by load, from where it would be on the lie of the land."""
    hardening: Scalar
    """How much stiffer the tyre is here than on a plane."""


@subroutine
def lie_of_land(hub: Vector) -> tuple[Vector]:
    steps = [Matrix([LIE_SPAN, 0, 0]), Matrix([0, LIE_SPAN, 0])]
    return (Matrix([clamp((height_at(hub + step) - height_at(hub - step)) / (2 * LIE_SPAN), -1, 1) for step in steps]),)


class _Rim:
    """The wheel's plane, with `ahead` measured level from the hub and `below` down the plane."""

    def __init__(self, shape: Vector, hub: Vector, axle: Vector, lie: Vector) -> None:
        self.hub, self.axle, self.lie, self.radius = hub, axle, lie, shape[0]
        level = let("level", sqrt(larger(axle[0] ** 2 + axle[1] ** 2, 1e-6)))
        self.forward: Vector = let("forward", axle.cross(Z) / level)
        self.up: Vector = let("up", self.forward.cross(axle))
        self.touch = tangency(shape, axle, lie)
        self.support = let("support", -self.touch.arm.dot(lie))
        self.uprightness = let("uprightness", larger(lie.dot(self.up), 0.05))
        self.stretch = let("stretch", lie[2] / self.uprightness)
        """Distance in the wheel's plane per height."""
        self._least_drop = let("least_drop", self.radius / 10)

    def drop(self, ahead: Scalar) -> Scalar:
        drop: Scalar = sqrt(larger(self.radius**2 - ahead**2, self._least_drop**2))
        return let("drop", drop)

    def drop_derivatives(self, ahead: Scalar, drop: Scalar) -> tuple[Scalar, Scalar]:
        inverse = let("per_drop", choose(drop > 1.001 * self._least_drop, 1 / drop, 0))
        return let("drop_slope", -ahead * inverse), let("drop_bend", -(self.radius**2) * inverse**3)

    def arm(self, ahead: Scalar, below: Scalar) -> Vector:
        return let("arm", self.forward * ahead - self.up * below)

    def ground_below(self, drop: Scalar, overlap: Scalar) -> Scalar:
        return let("below", larger(drop - overlap * self.stretch, 0))

    def penetration(self, distance: Scalar) -> Scalar:
        return let("penetration", self.support - self.touch.camber_cosine * distance)


@subroutine
def footprint(shape: Vector, hub: Vector, axle: Vector, lie: Vector, slack: Scalar) -> Footprint:
    """`lie` is the normal of the land. `deepest` also sees ground that is up to `slack` away from the tyre."""
    rim = _Rim(shape, hub, axle, lie)
    total = Footprint(
        mutable("force", zeros(3, 1)),
        mutable("moment", zeros(3, 1)),
        mutable("energy"),
        mutable("deepest", -rim.radius),
        mutable("offset", zeros(3, 1)),
        mutable("hardening"),
    )
    load = mutable("load")
    coarsest, finest = (rim.radius / count for count in SAMPLES_PER_RADIUS)
    spacing = let("spacing", clamp(FINEST_DETAIL, finest, coarsest))
    touching = let("touching", rim.support / rim.touch.camber_cosine)
    first, count = _samples(rim, spacing, (touching - rim.radius + slack) / rim.stretch)

    before, middle = mutable("before"), mutable("middle")
    with repeat("sample", count) as number:
        ahead = let("ahead", first + number * spacing)
        drop = rim.drop(ahead)
        probe = let("probe", hub + rim.arm(ahead, drop))
        after = let("squared_distance", ahead**2 + rim.ground_below(drop, height_at(probe) - probe[2]) ** 2)
        peak = And(middle <= before, middle < after, middle < (touching + spacing + slack) ** 2)
        hollow = And(middle > before, middle >= after, middle < touching**2)
        with when(And(number > 1, Or(peak, hollow))):
            sign = let("sign", choose(middle < after, 1, -1))
            vertex = ahead - spacing * (1 + (after - before) / (2 * (after + before - 2 * middle)))
            _add_contact(rim, total, load, sign, *_refine(rim, sign, vertex, ahead - 2 * spacing, ahead))
        assign(before, middle)
        assign(middle, after)

    # Heading and camber are all that the energy knows of the wheel's attitude, so there is no moment about the axle.
    moment = rim.forward * total.moment.dot(rim.forward) + rim.up * total.moment[2] / rim.up[2]
    return total._replace(moment=moment, offset=total.offset / (load + TINY))


def _samples(rim: _Rim, spacing: Scalar, margin: Scalar) -> tuple[Scalar, Scalar]:
    """The first sample's place and how many there are. They stay put in the world, so that none flickers."""
    ceiling, steepest = bounds_near(let("centre", rim.hub - rim.up * rim.radius / 2), 1.15 * rim.radius)
    # The rim is clear where it is above the ceiling, and has no peak where it is steeper than any ground nearby.
    least_drop = let("least_drop", larger((rim.hub[2] - ceiling - margin) / rim.up[2], 0))
    slope = let("slope", steepest * rim.stretch)
    tangent_reach = (1.05 * rim.radius + margin) * slope / larger(1 - 2.5 * slope * Abs(rim.axle[2]), 1e-3)
    reach = let("reach", smaller(sqrt(larger(rim.radius**2 - least_drop**2, 0)), tangent_reach) + spacing)
    along_x = Abs(rim.forward[0]) > Abs(rim.forward[1])
    lowest = let("lowest", rim.hub - rim.up * rim.radius)
    travelled = let("travelled", choose(along_x, lowest[0], lowest[1]) / choose(along_x, *rim.forward[:2]))
    first = let("first", spacing * floor((travelled - reach) / spacing) - travelled)
    count = clamp((reach - first) / spacing + 2, 0, 2 * SAMPLES_PER_RADIUS[1] + 8)
    return first, whole("count", choose(least_drop < rim.radius, count, 0))


def _refine(
    rim: _Rim, sign: Scalar, guess: Scalar, start: Scalar, end: Scalar
) -> tuple[Scalar, Scalar, Scalar, Vector]:
    """The nearest (sign 1) or farthest (−1) ground in a bracket, by Newton's method guarded by bisection."""
    following, low, high = mutable("following", guess), mutable("low", start), mutable("high", end)
    ahead, drop, overlap, slope = mutable("ahead"), mutable("drop"), mutable("overlap"), mutable("slope", zeros(2, 1))
    with repeat("iteration", MOST_ITERATIONS):
        assign(ahead, following)
        assign(drop, rim.drop(ahead))
        probe = let("probe", rim.hub + rim.arm(ahead, drop))
        ground = patch_at(probe)
        assign(overlap, ground.height - probe[2])
        assign(slope, ground.slope)

        drop_slope, drop_bend = rim.drop_derivatives(ahead, drop)
        tangent, upward = rim.arm(1, drop_slope), Matrix([*(-ground.slope), 1])
        hollowness = tangent[:2, 0].dot(ground.curvature * tangent[:2, 0])
        below = rim.ground_below(drop, overlap)
        below_slope = let("below_slope", drop_slope + rim.stretch * upward.dot(tangent))
        below_bend = drop_bend * (1 - rim.stretch * upward.dot(rim.up)) - rim.stretch * hollowness
        gradient = let("gradient", ahead + below * below_slope)
        # On a wall, above the hub's level, Newton's step would crawl. One that leaves the bracket makes it bisect.
        step = let("step", choose(below > 0, -gradient / (1 + below_slope**2 + below * below_bend), rim.radius))
        with when(sign * gradient > 0):
            assign(high, ahead)
        with otherwise():
            assign(low, ahead)
        leave_if(Or(Abs(step) < PLACE_TOLERANCE, high - low < PLACE_TOLERANCE))
        assign(following, choose(And(ahead + step > low, ahead + step < high), ahead + step, (low + high) / 2))
    return ahead, drop, overlap, slope


def _add_contact(
    rim: _Rim, total: Footprint, load: Scalar, sign: Scalar, ahead: Scalar, drop: Scalar, overlap: Scalar, slope: Vector
) -> None:
    touch, below = rim.touch, rim.ground_below(drop, overlap)
    distance = let("distance", sqrt(ahead**2 + below**2 + TINY))
    penetration = rim.penetration(distance)
    assign(total.deepest, larger(total.deepest, penetration))
    with when(penetration > 0):
        per_overlap = let("per_overlap", touch.camber_cosine * rim.stretch * below / distance)
        push = let("push", Matrix([*(-slope), 1]) * per_overlap)
        radial = let("radial", (rim.lie - rim.axle * touch.camber_sine) / touch.camber_cosine)
        crown = let("crown", touch.arm + radial * distance)
        lever = let("lever", rim.up * per_overlap * overlap / rim.uprightness + crown)
        share = let("share", sign * penetration)
        assign(total.force, total.force + push * share)
        assign(total.moment, total.moment + (rim.arm(ahead, drop).cross(push) + lever.cross(rim.lie)) * share)
        assign(total.energy, total.energy + share * penetration / 2)
        assign(total.offset, total.offset + (rim.arm(ahead, below) + radial * distance + rim.lie * penetration) * share)
        assign(total.hardening, larger(total.hardening, push.dot(push)))
        assign(load, load + share)
