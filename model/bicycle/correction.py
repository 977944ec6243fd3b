"""After each step: put ideal rolling back on its constraints, and see whether the bicycle has fallen."""

import math
from collections.abc import Mapping

from sympy import Abs, And, Matrix, Not, Or, zeros

from singletrack.model.bicycle.bicycle import Bicycle, speed_of
from singletrack.model.bicycle.motion import contacts_of, rolling_rows
from singletrack.model.bicycle.parameters import WHEELS
from singletrack.model.bicycle.symbols import IDEAL, INPUT_SYMBOLS, p
from singletrack.model.contact.contact import ROUGH, TIGHT_WAVES, Contact
from singletrack.model.contact.ground import HAS_GRID, HAS_WAVES, height_at
from singletrack.model.contact.smooth_contact import LEAST_CLEARANCE
from singletrack.model.mechanics.factors import Constrained
from singletrack.model.symbolic.definition import namespace
from singletrack.model.symbolic.procedure import Scalar, assign, choose, mutable, refuse_if, smaller, when

FALLEN_ROLL = 0.95 * math.pi / 2
LYING = 0.2
"""On rough ground, a wheel whose hub is below this share of its radius has fallen."""
SECOND_CONTACT = 1e-3
"""How deep, in metres, a rigid wheel may seem to cut into the ground elsewhere before that is an error."""


def corrected(state: Mapping[str, Scalar]) -> tuple[dict[str, Scalar], Scalar]:
    """The state, and a margin that is negative once the bicycle has fallen."""
    x, u = namespace(state), namespace(INPUT_SYMBOLS)
    bicycle = Bicycle(x, u)
    margin = mutable("margin", FALLEN_ROLL - Abs(x.roll))
    for body in (bicycle.frame, bicycle.torso, bicycle.handlebar):
        centre = bicycle.placement.to_world(body.centre)
        assign(margin, smaller(margin, centre[2] - height_at(centre)))

    with when(And(Or(HAS_WAVES, HAS_GRID), Not(IDEAL))):
        # On uneven ground a wheel that lies all but flat would touch with its side, which no contact here describes.
        for name in WHEELS:
            hub, wheel = bicycle.placement.to_world(getattr(bicycle, name).position), getattr(p, name)
            lowest = wheel.crown_half_width + wheel.radius * choose(ROUGH, LYING, 2.5 * TIGHT_WAVES)
            assign(margin, smaller(margin, hub[2] - height_at(hub) - lowest))

    result = {name: mutable(name.replace(".", "_"), value) for name, value in state.items()}
    with when(IDEAL):
        rigid = Bicycle(x, u)  # derived anew inside the branch, so that tyres do not pay for it
        contacts = contacts_of(rigid, rough=False)
        for contact in contacts:
            _check_single_contact(contact)
            # Rolling has no solution left once a wheel lies flat, or leans until it is no rounder than the ground.
            assign(
                margin, smaller(margin, smaller(contact.touch.camber_cosine, contact.clearance) - LEAST_CLEARANCE / 2)
            )
        for name, change in _projection(rigid, contacts).items():
            assign(result[name], state[name] + change)
    return result, margin


def _check_single_contact(contact: Contact) -> None:
    with when(And(HAS_GRID, contact.touch.camber_cosine > LYING)):
        refuse_if(
            Or(contact.clearance < LEAST_CLEARANCE, contact.footprint().deepest > contact.depth + SECOND_CONTACT),
            "ideal rolling cannot go on: near x = {} m the ground curves more tightly than the wheel; "
            "ride on tyres (ideal_rolling = false)",
            contact.world_hub[0],
        )


def _projection(bicycle: Bicycle, contacts: list[Contact]) -> dict[str, Scalar]:
    """The smallest changes, by mass, that close both gaps and stop all slip."""
    nothing = zeros(bicycle.tree.size, 1)
    rolling = Constrained(bicycle.factored_mass(), rolling_rows(bicycle, contacts))
    moved, _ = rolling.solve(nothing, Matrix([entry for contact in contacts for entry in (0, 0, -contact.depth)]))
    slowed, _ = rolling.solve(nothing, Matrix([contact.slip for contact in contacts]))

    to_world = bicycle.placement.turned_to_world
    changes = {
        **dict(zip("xyz", to_world(moved[:3, 0]), strict=True)),
        **dict(zip(("yaw", "roll", "pitch"), bicycle.attitude_rates(moved[3:6, 0]), strict=True)),
        **dict(zip(("vx", "vy", "vz", "wx", "wy", "wz"), [*to_world(slowed[:3, 0]), *slowed[3:6]], strict=True)),
    }
    for name, body in bicycle.coordinates().items():
        changes |= {name: moved[speed_of(body)], f"{name}_rate": slowed[speed_of(body)]}
    return changes | {f"{contact.body.name}.spin_rate": slowed[speed_of(contact.body)] for contact in contacts}
