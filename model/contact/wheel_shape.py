"""A tyre as a torus of elliptical section, and the point where it meets a plane."""

from typing import NamedTuple

from sympy import Matrix, sqrt

from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Scalar, Tensor, Vector
from singletrack.model.symbolic.procedure import larger, let

TINY = 1e-60
"""Keeps a quotient finite where its numerator and denominator both vanish, as on a knife edge."""


def normal_of(slope: Vector) -> Vector:
    upright: Scalar = let("upright", 1 / sqrt(1 + slope.dot(slope)))
    return let("normal", vector(-slope[0], -slope[1], 1) * upright)


class Tangency(NamedTuple):
    """The tyre's point whose outward normal is opposite to `normal`. It has a closed form."""

    normal: Vector
    forward: Vector
    left: Vector
    camber_sine: Scalar
    camber_cosine: Scalar
    arm: Vector
    """From the hub to the point."""
    rolling_radius: Scalar
    """The tyre's radius of curvature along `forward`."""
    crown_radius: Scalar
    """And along `left`."""

    @property
    def axes(self) -> Tensor:
        axes: Tensor = Matrix.hstack(self.forward, self.left, self.normal)
        return axes

    def migration(self, turn: Vector) -> Vector:
        """How the point moves over the tyre when the normal turns by this much, relative to the wheel."""
        rolled = let("rolled", self.rolling_radius * self.forward.dot(turn))
        tipped = let("tipped", self.crown_radius * self.left.dot(turn))
        return -self.forward * rolled - self.left * tipped


def tangency(shape: Vector, axle: Vector, normal: Vector) -> Tangency:
    radius, depth, half_width = shape
    sine = let("camber_sine", normal.dot(axle))
    cosine = let("camber_cosine", sqrt(larger(1 - sine**2, 1e-12)))
    secant = let("secant", 1 / cosine)
    forward = let("forward", axle.cross(normal) * secant)
    per_section = let("per_section", 1 / sqrt((depth * cosine) ** 2 + (half_width * sine) ** 2 + TINY))
    rolling_radius = let("rolling_radius", (radius - depth) * secant + depth**2 * per_section)
    sideways = let("sideways", sine * (rolling_radius - half_width**2 * per_section))
    return Tangency(
        normal=normal,
        forward=forward,
        left=let("left", normal.cross(forward)),
        camber_sine=sine,
        camber_cosine=cosine,
        arm=let("arm", axle * sideways - normal * rolling_radius),
        rolling_radius=rolling_radius,
        crown_radius=let("crown_radius", (depth * half_width) ** 2 * per_section**3),
    )
