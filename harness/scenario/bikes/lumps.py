"""Masses that are symmetric about the bicycle's middle plane. A point of that plane is x + iz."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

INERTIAL = ("mass", "com_x", "com_z", "Ixx", "Iyy", "Izz", "Ixz")
"""The parameters of a body."""
THIN_ROD = 12**-0.5
"""A uniform rod's radius of gyration, per length."""


def point_of(parameters: Mapping[str, Any], name: str) -> complex:
    return complex(parameters[f"{name}_x"], parameters[f"{name}_z"])


def coordinates(name: str, point: complex) -> dict[str, float]:
    return {f"{name}_x": point.real, f"{name}_z": point.imag}


class Lump(NamedTuple):
    """With d the step in the plane from the centre to each particle, the means of |d|², d² and y²."""

    mass: float
    centre: complex
    spread: float = 0.0
    skew: complex = 0j
    width: float = 0.0

    def turned(self, turn: complex, old: complex, new: complex) -> "Lump":
        """Moved as a rigid body, so that its point `old` comes to `new`. `turn` is a unit number."""
        return self._replace(centre=new + turn * (self.centre - old), skew=self.skew * turn**2)

    def parameters(self, body: str) -> dict[str, float]:
        xx, zz = (self.spread + self.skew.real) / 2, (self.spread - self.skew.real) / 2
        return {
            f"{body}.mass": self.mass,
            **coordinates(f"{body}.com", self.centre),
            f"{body}.Ixx": self.mass * max(zz + self.width, 0),
            f"{body}.Iyy": self.mass * self.spread,
            f"{body}.Izz": self.mass * max(xx + self.width, 0),
            f"{body}.Ixz": -self.mass * self.skew.imag / 2,
        }


def lump_of(parameters: Mapping[str, Any], body: str) -> Lump:
    mass, centre = parameters[f"{body}.mass"], point_of(parameters, f"{body}.com")
    xx, yy, zz, xz = (parameters[f"{body}.{name}"] / mass if mass else 0.0 for name in INERTIAL[3:])
    return Lump(mass, centre, yy, complex(zz - xx, -2 * xz), (xx + zz - yy) / 2)


def rod(
    mass: float, start: complex, end: complex,
    *, aside: float = 0.0, centre: float = 0.5, across: float = THIN_ROD, along: float = 0.0,
) -> Lump:  # fmt: skip
    """One rod, or a pair that are each `aside` from the middle plane.

    The place of the `centre`, and the radii of gyration `across` and `along` it, are shares of its length.
    """
    span = end - start
    radial = along**2 / 2
    axial = across**2 - radial
    squared = abs(span) ** 2
    return Lump(
        mass, start + centre * span, (axial + radial) * squared, (axial - radial) * span**2, radial * squared + aside**2
    )


def joined(lumps: Iterable[Lump]) -> Lump:
    parts = list(lumps)
    mass = sum(part.mass for part in parts)
    if not mass:
        return Lump(0.0, parts[0].centre)
    centre = sum(part.mass * part.centre for part in parts) / mass
    return Lump(
        mass,
        centre,
        sum(part.mass * (part.spread + abs(part.centre - centre) ** 2) for part in parts) / mass,
        sum(part.mass * (part.skew + (part.centre - centre) ** 2) for part in parts) / mass,
        sum(part.mass * part.width for part in parts) / mass,
    )
