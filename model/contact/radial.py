"""What carries the load: the air in the tyre and, once that is squeezed out, the rim behind it."""

from typing import NamedTuple

from sympy import sqrt

from singletrack.model.contact.contact import Contact
from singletrack.model.contact.wheel_parameters import WheelParameters
from singletrack.model.mechanics.springs import Resistance, unilateral_force
from singletrack.model.symbolic.algebra import Expression, Scalar
from singletrack.model.symbolic.procedure import assign, larger, let, mutable, when

RIM_DAMPING = 0.002
"""The rim's damping divided by its stiffness, in seconds: an estimate for the rubber that it pinches."""


class Radial(NamedTuple):
    resistance: Resistance
    """Its force is the load."""
    rim_depth: Expression
    """How far a strike has pressed the rim in."""


def radial(contact: Contact) -> Radial:
    wheel, footing, depth = contact.wheel, contact.footing, larger(contact.depth, 0)
    sinking = let("sinking", -contact.slip[2] - footing.couple.dot(contact.body.spin))
    load = mutable("load", unilateral_force(depth, sinking, wheel.radial_stiffness, wheel.radial_damping))
    elastic = mutable("elastic", wheel.radial_stiffness * depth)
    stiffness, damping = mutable("stiffness", wheel.radial_stiffness), mutable("damping", wheel.radial_damping)

    # On rough ground, only a force that follows from the tyre's energy is sure to make none. So the rim goes by the
    # deflection that would store that energy on a plane.
    rim_depth = mutable("rim_depth")
    with when(footing.energy_per_stiffness > wheel.rim_clearance**2 / 2):
        on_plane = let("on_plane", sqrt(2 * footing.energy_per_stiffness))
        assign(rim_depth, on_plane - wheel.rim_clearance)
        pressed, rim_damping = let("pressed", rim_depth * depth / on_plane), wheel.rim_stiffness * RIM_DAMPING
        assign(load, load + unilateral_force(pressed, sinking, wheel.rim_stiffness, rim_damping))
        assign(elastic, elastic + wheel.rim_stiffness * pressed)
        assign(stiffness, stiffness + wheel.rim_stiffness)
        assign(damping, damping + rim_damping)

    resistance = Resistance(
        force=load,
        energy=wheel.radial_stiffness * footing.energy_per_stiffness + wheel.rim_stiffness * rim_depth**2 / 2,
        loss=(load - elastic) * sinking,
        stiffness=stiffness * footing.hardening,
        damping=damping,
    )
    return Radial(resistance, rim_depth)


def deflection_under(wheel: WheelParameters, load: Scalar) -> Expression:
    """At rest on a plane."""
    by_air = larger(load, 0) / wheel.radial_stiffness
    rim_share = wheel.rim_stiffness / (wheel.rim_stiffness + wheel.radial_stiffness)
    return by_air - larger(by_air - wheel.rim_clearance, 0) * rim_share
