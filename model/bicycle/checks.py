"""Refusals of parameters that are each within their limits, but impossible together."""

from typing import Any

from sympy import And, Or, sqrt

from singletrack.model.bicycle.bicycle import REAR_HUB, point
from singletrack.model.bicycle.parameters import WHEELS
from singletrack.model.bicycle.symbols import IDEAL, p
from singletrack.model.bicycle.variables import BODIES
from singletrack.model.contact.contact import TIGHT_WAVES
from singletrack.model.contact.ground import check_grid
from singletrack.model.contact.smooth_contact import LEAST_CLEARANCE
from singletrack.model.symbolic.procedure import refuse_if

MEASUREMENT_SLACK = 1.1
"""No principal moment exceeds the sum of the other two, but measured ones do, by a few percent."""
LARGEST_GYRATION = 2.0
"""No part of a bicycle has a radius of gyration beyond this many metres."""


def check() -> None:
    for name in BODIES:
        body = getattr(p, name)
        (_check_wheel if name in WHEELS else _check_inertia)(name, body)
        message = f"{name}.Iyy is impossibly large for {name}.mass; inertias are in kg·m²"
        refuse_if(body.Iyy > body.mass * LARGEST_GYRATION**2, message)
    refuse_if(Or(*(getattr(p.frame, f"I{a}{a}") <= 0 for a in "xyz")), "frame.Ixx, Iyy and Izz must be positive")

    drivetrain = p.drivetrain
    span = point(drivetrain.bottom_bracket_x, drivetrain.bottom_bracket_z) - REAR_HUB
    refuse_if(
        span[0] < drivetrain.chainring_radius + drivetrain.sprocket_radius,
        "drivetrain.bottom_bracket_x is too close to the rear axle for the chainring and the sprocket",
    )
    refuse_if(And(IDEAL, p.initial.height > 0), "initial.height needs tyres: ideal rolling cannot leave the ground")
    refuse_if(
        And(IDEAL, TIGHT_WAVES > 1 - LEAST_CLEARANCE),
        "ideal rolling cannot ride this terrain: its waves curve more tightly than the wheel "
        "(amplitude × wavenumber² × radius = {}); ride on tyres (ideal_rolling = false)",
        TIGHT_WAVES,
    )
    check_grid()


def _check_inertia(name: str, body: Any) -> None:
    spread = sqrt((body.Ixx - body.Izz) ** 2 + 4 * body.Ixz**2)
    refuse_if(
        Or(
            body.Ixz**2 > body.Ixx * body.Izz,
            body.Iyy > MEASUREMENT_SLACK * (body.Ixx + body.Izz),
            spread > body.Iyy + (MEASUREMENT_SLACK - 1) * (body.Ixx + body.Izz),
        ),
        f"{name}.Ixx, Iyy, Izz and Ixz are an impossible inertia: no principal moment can be negative "
        "or exceed the sum of the other two",
    )


def _check_wheel(name: str, wheel: Any) -> None:
    refuse_if(wheel.Iyy > MEASUREMENT_SLACK * 2 * wheel.Ixx, f"{name}.Iyy is an impossible inertia: over twice Ixx")
    refuse_if(wheel.crown_depth > wheel.radius / 2, f"{name}.crown_depth is over half of {name}.radius")
    refuse_if(
        wheel.crown_half_width > 3 * wheel.crown_depth,
        f"{name}.crown_half_width is over three times {name}.crown_depth: so flat a tyre has no single contact point",
    )
