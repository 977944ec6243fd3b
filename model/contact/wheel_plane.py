"""The wheel's own plane, in which rough ground is a profile, and which stretch of that profile can touch the tyre.

`ahead` is measured level from the hub, and `below` down the plane. All vectors are in world axes.
"""

from typing import NamedTuple

from sympy import Abs, floor, pi, sqrt

from singletrack.model.contact.ground import HAS_GRID, WAVENUMBER, bounds_near, finest_cell_near
from singletrack.model.contact.wheel_shape import TINY, tangency
from singletrack.model.mechanics.vectors import Z
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import choose, clamp, larger, let, smaller, whole

SAMPLES_PER_CELL, SAMPLES_PER_WAVE = 2, 8
"""One sample to a cell finds a new peak late, and its energy then appears as a jump."""
FEWEST_PER_RADIUS, MOST_PER_RADIUS = 10, 200
MOST_SAMPLES = 2 * MOST_PER_RADIUS + 8
"""A diameter's worth, and a few beyond each end."""
LEAST_UPRIGHTNESS = 0.05
"""The cosine of a camber at which the bicycle has long fallen. It only keeps the numbers finite."""
LEAST_DROP = 0.1
"""The tread is followed up to this share of the radius below the hub, and level from there: at the hub's height its
slope would be infinite."""
BOUNDS_REACH = 1.15
"""From half a radius below the hub, the lower half of the wheel reaches √1.25 radii, and its crown a little more."""
PEAK_REACH = 1.05
"""At a peak the ground is square to the spoke, so it lies `slope` radii ahead at the most. This adds a twentieth."""
CAMBER_STEEPENING = 2.5
"""A leaning wheel's plane cuts a side slope at an angle, which steepens the profile by about 1 / (1 − slope × sine of
the camber). This factor on that product errs on the side of more samples."""


class Samples(NamedTuple):
    first: Expression
    """How far ahead."""
    spacing: Expression
    number: Expression


class WheelPlane:
    def __init__(self, shape: Vector, hub: Vector, axle: Vector, mean_normal: Vector) -> None:
        self.hub, self.axle, self.mean_normal, self.radius = hub, axle, mean_normal, shape[0]
        level = let("level", sqrt(larger(axle[0] ** 2 + axle[1] ** 2, 1e-6)))
        self.forward: Vector = let("forward", axle.cross(Z) / level)
        self.up: Vector = let("up", self.forward.cross(axle))
        self.touch = tangency(shape, axle, mean_normal)
        self.hub_height = let("hub_height", -self.touch.arm.dot(mean_normal))
        """Over the mean plane, when the tyre just touches that."""
        self.touching_distance = let("touching_distance", self.hub_height / self.touch.camber_cosine)
        """Ground that is nearer to the hub than this, in the wheel's plane, presses the tyre."""
        self.uprightness = let("uprightness", larger(mean_normal.dot(self.up), LEAST_UPRIGHTNESS))
        self.stretch = let("stretch", mean_normal[2] / self.uprightness)
        """Distance in the wheel's plane per height."""
        self._least_drop = let("least_drop", self.radius * LEAST_DROP)

    def drop(self, ahead: Scalar) -> Scalar:
        """How far below the hub the tread is."""
        drop: Scalar = sqrt(larger(self.radius**2 - ahead**2, self._least_drop**2))
        return let("drop", drop)

    def drop_derivatives(self, ahead: Scalar, drop: Scalar) -> tuple[Scalar, Scalar]:
        on_circle = drop > self._least_drop * (1 + 1e-3)
        inverse = let("per_drop", choose(on_circle, 1 / drop, 0))
        return let("drop_slope", -ahead * inverse), let("drop_bend", -(self.radius**2) * inverse**3)

    def arm(self, ahead: Scalar, below: Scalar) -> Vector:
        return let("arm", self.forward * ahead - self.up * below)

    def ground_below(self, drop: Scalar, overlap: Scalar) -> Scalar:
        """`overlap` is the height of the ground over the tread's point."""
        return let("below", larger(drop - overlap * self.stretch, 0))

    def penetration(self, distance: Scalar) -> Scalar:
        return let("penetration", self.hub_height - self.touch.camber_cosine * distance)

    def samples(self, slack: Scalar) -> Samples:
        """They cover all ground within `slack` of the tyre, and stay put in the world, so that none flickers."""
        radius, centre = self.radius, let("centre", self.hub - self.up * self.radius / 2)
        by_grid = choose(HAS_GRID, finest_cell_near(centre) / SAMPLES_PER_CELL, 1)
        detail = smaller(by_grid, 2 * pi / SAMPLES_PER_WAVE / (WAVENUMBER + TINY))
        spacing = let("spacing", clamp(detail, radius / MOST_PER_RADIUS, radius / FEWEST_PER_RADIUS))
        margin = (self.touching_distance - radius + slack) / self.stretch
        ceiling, steepest = bounds_near(centre, BOUNDS_REACH * radius)

        # The tread is clear where it is above the ceiling, and has no peak where it is steeper than any ground nearby.
        clear_drop = let("clear_drop", larger((self.hub[2] - ceiling - margin) / self.up[2], 0))
        under_ceiling = sqrt(larger(radius**2 - clear_drop**2, 0))
        slope = let("slope", steepest * self.stretch)
        flattening = larger(1 - CAMBER_STEEPENING * slope * Abs(self.axle[2]), 1e-3)
        reach = let("reach", smaller(under_ceiling, (PEAK_REACH * radius + margin) * slope / flattening) + spacing)

        along_x, lowest = Abs(self.forward[0]) > Abs(self.forward[1]), let("lowest", self.hub - self.up * radius)
        travelled = let("travelled", choose(along_x, lowest[0], lowest[1]) / choose(along_x, *self.forward[:2]))
        first = let("first", spacing * floor((travelled - reach) / spacing) - travelled)
        count = clamp((reach - first) / spacing + 2, 0, MOST_SAMPLES)
        return Samples(first, spacing, whole("count", choose(clear_drop < radius, count, 0)))
