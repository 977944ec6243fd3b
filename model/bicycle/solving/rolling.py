"""Ideal rolling after a step: put back on its constraints, or refused where the ground allows none."""

from sympy import zeros

from singletrack.model.bicycle.bicycle import Bicycle
from singletrack.model.bicycle.geometry import INITIAL
from singletrack.model.bicycle.parts.frame import STATE
from singletrack.model.bicycle.solving.motion import rolling_rows
from singletrack.model.contact.contact import Contact, tightness
from singletrack.model.contact.ground import HAS_GRID
from singletrack.model.contact.smooth_contact import LEAST_CLEARANCE
from singletrack.model.contact.wheel_parameters import IDEAL
from singletrack.model.mechanics.factors import Constrained
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Scalar
from singletrack.model.symbolic.procedure import refuse_if, smaller, when

SECOND_CONTACT = 1e-3
"""How deep, in metres, a rigid wheel may seem to cut into the ground elsewhere before that is an error."""
UPRIGHT_ENOUGH = 0.2
"""The cosine of the camber beyond which a wheel is falling anyway, so that a second contact is no error."""


def check_ideal_rolling(bicycle: Bicycle) -> None:
    refuse_if(IDEAL & (INITIAL.height > 0), "initial.height needs tyres: ideal rolling cannot leave the ground")
    refuse_if(
        IDEAL & (tightness(bicycle.largest_radius) > 1 - LEAST_CLEARANCE),
        "ideal rolling cannot ride this terrain: its waves curve more tightly than the wheel "
        "(amplitude × wavenumber² × radius = {}); ride on tyres (ideal_rolling = false)",
        tightness(bicycle.largest_radius),
    )


def rolling_margin(contact: Contact) -> Scalar:
    """Negative once a wheel lies flat, or leans until it is no rounder than the ground, and so cannot roll."""
    if plane := contact.plane:  # level ground is let through, since linear models are made on it
        refuse_if(
            plane.point[2] ** 2 + plane.slope.dot(plane.slope) > 0,
            "host_ground needs tyres: ideal rolling cannot follow ground that changes in steps",
        )
    with when(HAS_GRID & (contact.touch.camber_cosine > UPRIGHT_ENOUGH)):
        refuse_if(
            (contact.clearance < LEAST_CLEARANCE) | (contact.footprint().deepest > contact.depth + SECOND_CONTACT),
            "ideal rolling cannot go on: near x = {} m the ground curves more tightly than the wheel; "
            "ride on tyres (ideal_rolling = false)",
            contact.world_hub[0],
        )
    return smaller(contact.touch.camber_cosine, contact.clearance) - LEAST_CLEARANCE / 2


def projection(bicycle: Bicycle) -> dict[Scalar, Scalar]:
    """The smallest changes of the states, by mass, that close both gaps and stop all slip."""
    no_force, contacts = zeros(bicycle.tree.size, 1), [wheel.contact for wheel in bicycle.wheels]
    rolling = Constrained(bicycle.factored_mass(), rolling_rows(bicycle))
    moved, _ = rolling.solve(no_force, vector(*(entry for contact in contacts for entry in (0, 0, -contact.depth))))
    slowed, _ = rolling.solve(no_force, vector(*(entry for contact in contacts for entry in contact.slip)))

    to_world = bicycle.placement.turned_to_world
    states = [*STATE.position, *STATE.angles, *STATE.velocity, *STATE.spin]
    of_frame = [*to_world(moved[:3, 0]), *STATE.angle_rates(moved[3:6, 0]), *to_world(slowed[:3, 0]), *slowed[3:6]]
    changes: dict[Scalar, Scalar] = dict(zip(states, of_frame, strict=True))
    for body in bicycle.tree.bodies[1:]:
        if body.joint.driven is None:
            changes[body.joint.rate] = slowed[body.speed]
            if not body.joint.rotor:
                changes[body.joint.position] = moved[body.speed]
    return changes
