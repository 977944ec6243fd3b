"""Where a wheel touches ground that is rougher than the wheel: along its whole tread, at any number of places.

The ground is sampled under the tread, and each sample gives a penetration towards the hub. The tyre's elastic energy
is ½ k Σ ± penetration², with plus at every peak of that profile and minus at every penetrating hollow between two
peaks. So a second contact grows from nothing, and the force, which is the gradient of that energy, creates none.
docs/contact.md derives it. All vectors are in world axes.
"""

from typing import NamedTuple

from sympy import Abs, sqrt

from singletrack.model.contact.branching import branched
from singletrack.model.contact.footing import Footing, PlacedWheel
from singletrack.model.contact.ground import height_at, patch_at
from singletrack.model.contact.wheel_plane import WheelPlane
from singletrack.model.contact.wheel_shape import TINY, normal_of
from singletrack.model.mechanics.vectors import ZERO, X, Y, vector
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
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
    subroutine,
    when,
)

MEAN_PLANE_SPAN = 0.25
"""The mean plane's slope is measured this far to each side of the hub, in metres: wider than a stone or a kerb's
edge, and narrower than a berm."""
STEEPEST_MEAN_PLANE = 1.0
"""Anything steeper is a wall that the wheel runs into, not ground that it stands on."""
PLACE_TOLERANCE = 1e-6
"""Of a peak, in metres. The penetration is stationary there, so its error is near the square of this."""
MOST_ITERATIONS = 24
"""Enough for bisection alone to reach that tolerance."""


class Footprint(NamedTuple):
    """All contacts of a wheel, summed. Force, moment and energy are per unit of radial stiffness."""

    force: Vector
    moment: Vector
    """About the hub."""
    energy: Scalar
    deepest: Expression
    offset: Vector
    """Of the contact point, weighted by load, from where it would be on the mean plane."""
    hardening: Scalar


class Extremum(NamedTuple):
    """A peak or a hollow of the penetration."""

    ahead: Scalar
    drop: Scalar
    overlap: Scalar
    slope: Vector
    """Of the ground there."""


def rough_footing(wheel: PlacedWheel) -> Footing:
    """The contacts act as their resultant: one force, where the tyre is square to it, and a couple."""
    slope, normal = _mean_plane(wheel)
    found = Footprint(*footprint(wheel.shape, wheel.hub, wheel.world_axle, normal, 0))
    depth, mean = let("depth", sqrt(found.force.dot(found.force))), wheel.tangent_to(normal)
    in_flight = Footing(slope, normal, mean, mean, depth, found.energy, found.offset)

    def loaded() -> Footing:
        per_depth = let("per_depth", 1 / (depth + TINY))
        touch = wheel.tangent_to(found.force * per_depth)
        couple = wheel.placement.turned_to_frame(found.moment) * per_depth - touch.arm.cross(touch.normal)
        return in_flight._replace(touch=touch, couple=couple, hardening=larger(found.hardening, 1))

    return branched(in_flight, (depth > 0, loaded))


def resting_footing(wheel: PlacedWheel) -> Footing:
    """For the start: on the mean plane, lifted to the highest stone. The depth has a slope even in the air."""
    slope, normal = _mean_plane(wheel)
    found = Footprint(*footprint(wheel.shape, wheel.hub, wheel.world_axle, normal, wheel.shape[0]))
    mean = wheel.tangent_to(normal)
    return Footing(slope, normal, mean, mean, found.deepest, found.energy, found.offset)


def _mean_plane(wheel: PlacedWheel) -> tuple[Vector, Vector]:
    """Its slope and its normal. Camber and crown are taken against it, which makes the result exact on any plane."""
    (slope,) = _mean_slope(wheel.hub)
    return slope, normal_of(slope)


@subroutine
def _mean_slope(hub: Vector) -> tuple[Vector]:
    rises = [height_at(hub + axis * MEAN_PLANE_SPAN) - height_at(hub - axis * MEAN_PLANE_SPAN) for axis in (X, Y)]
    return (
        vector(*(clamp(rise / (2 * MEAN_PLANE_SPAN), -STEEPEST_MEAN_PLANE, STEEPEST_MEAN_PLANE) for rise in rises)),
    )


@subroutine
def footprint(shape: Vector, hub: Vector, axle: Vector, mean_normal: Vector, slack: Scalar) -> Footprint:
    """`deepest` also sees ground that is up to `slack` away from the tyre."""
    plane = WheelPlane(shape, hub, axle, mean_normal)
    total = Footprint(
        force=mutable("force", ZERO),
        moment=mutable("moment", ZERO),
        energy=mutable("energy"),
        deepest=mutable("deepest", -plane.radius),
        offset=mutable("offset", ZERO),
        hardening=mutable("hardening"),
    )
    load, (first, spacing, count) = mutable("load"), plane.samples(slack)

    # Three samples in a row, each as the squared distance from the hub to the ground: a peak is nearest.
    before, middle = mutable("before"), mutable("middle")
    with repeat("sample", count) as number:
        ahead = let("ahead", first + number * spacing)
        drop = plane.drop(ahead)
        probe = let("probe", hub + plane.arm(ahead, drop))
        after = let("squared_distance", ahead**2 + plane.ground_below(drop, height_at(probe) - probe[2]) ** 2)
        peak = (middle <= before) & (middle < after) & (middle < (plane.touching_distance + spacing + slack) ** 2)
        hollow = (middle > before) & (middle >= after) & (middle < plane.touching_distance**2)
        with when((number > 1) & (peak | hollow)):
            sign = let("sign", choose(middle < after, 1, -1))
            vertex = ahead - spacing * (1 + (after - before) / (2 * (after + before - 2 * middle)))
            _add_contact(plane, total, load, sign, _refined(plane, sign, vertex, ahead - 2 * spacing, ahead))
        assign(before, middle)
        assign(middle, after)

    # Heading and camber are all that the energy knows of the wheel's attitude, so there is no moment about the axle.
    moment = plane.forward * total.moment.dot(plane.forward) + plane.up * total.moment[2] / plane.up[2]
    return total._replace(moment=moment, offset=total.offset / (load + TINY))


def _refined(plane: WheelPlane, sign: Scalar, guess: Scalar, start: Scalar, end: Scalar) -> Extremum:
    """The nearest (sign 1) or farthest (−1) ground in a bracket, by Newton's method guarded by bisection."""
    following, low, high = mutable("following", guess), mutable("low", start), mutable("high", end)
    ahead, drop, overlap, slope = mutable("ahead"), mutable("drop"), mutable("overlap"), mutable("slope", vector(0, 0))
    with repeat("iteration", MOST_ITERATIONS):
        assign(ahead, following)
        assign(drop, plane.drop(ahead))
        probe = let("probe", plane.hub + plane.arm(ahead, drop))
        ground = patch_at(probe)
        assign(overlap, ground.height - probe[2])
        assign(slope, ground.slope)

        # Half the squared distance is (ahead² + below²) / 2. These are its first two derivatives by `ahead`.
        drop_slope, drop_bend = plane.drop_derivatives(ahead, drop)
        tangent, upward = plane.arm(1, drop_slope), vector(*(-ground.slope), 1)
        hollowness = tangent[:2, 0].dot(ground.curvature * tangent[:2, 0])
        below = plane.ground_below(drop, overlap)
        below_slope = let("below_slope", drop_slope + plane.stretch * upward.dot(tangent))
        below_bend = drop_bend * (1 - plane.stretch * upward.dot(plane.up)) - plane.stretch * hollowness
        gradient, bend = let("gradient", ahead + below * below_slope), 1 + below_slope**2 + below * below_bend

        # On a wall, above the hub's level, Newton's step would crawl. One that leaves the bracket makes it bisect.
        step = let("step", choose(below > 0, -gradient / bend, plane.radius))
        with when(sign * gradient > 0):
            assign(high, ahead)
        with otherwise():
            assign(low, ahead)
        leave_if((Abs(step) < PLACE_TOLERANCE) | (high - low < PLACE_TOLERANCE))
        assign(following, choose((ahead + step > low) & (ahead + step < high), ahead + step, (low + high) / 2))
    return Extremum(ahead, drop, overlap, slope)


def _add_contact(plane: WheelPlane, total: Footprint, load: Expression, sign: Scalar, place: Extremum) -> None:
    """Adds ± penetration × its gradient, by the hub's place for the force and by the attitude for the moment."""
    touch, normal, below = plane.touch, plane.mean_normal, plane.ground_below(place.drop, place.overlap)
    distance = let("distance", sqrt(place.ahead**2 + below**2 + TINY))
    penetration = plane.penetration(distance)
    assign(total.deepest, larger(total.deepest, penetration))
    with when(penetration > 0):
        per_overlap = let("per_overlap", touch.camber_cosine * plane.stretch * below / distance)
        push = let("push", vector(*(-place.slope), 1) * per_overlap)

        # A change of camber also changes the stretch and the crown, as if a unit force along the normal had a lever.
        radial = let("radial", (normal - plane.axle * touch.camber_sine) / touch.camber_cosine)
        crown = let("crown", touch.arm + radial * distance)
        lever = let("lever", plane.up * per_overlap * place.overlap / plane.uprightness + crown)
        moment = plane.arm(place.ahead, place.drop).cross(push) + lever.cross(normal)

        share = let("share", sign * penetration)
        offset = plane.arm(place.ahead, below) + radial * distance + normal * penetration
        assign(total.force, total.force + push * share)
        assign(total.moment, total.moment + moment * share)
        assign(total.energy, total.energy + share * penetration / 2)
        assign(total.offset, total.offset + offset * share)
        assign(total.hardening, larger(total.hardening, push.dot(push)))
        assign(load, load + share)
