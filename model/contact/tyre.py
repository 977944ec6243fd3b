"""What a tyre does: it carries the load, and its carcass deflects, relaxes and slides.

The carcass is a spring and damper in series with the tread. Rolling relaxes it over `relaxation_length`, and friction
bounds its force. Its stiffness grows with the load; the load enters as a square root on both sides of the spring,
so that a changing load pumps no energy into it.
"""

from dataclasses import dataclass

from sympy import Abs, Matrix, sqrt

from singletrack.model.contact.contact import Contact
from singletrack.model.contact.radial import radial
from singletrack.model.contact.wheel_shape import TINY
from singletrack.model.mechanics.springs import Resistance
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import clamp, larger, let, smaller

REFERENCE_LOAD = 500.0
"""The carcass states are the deflections that would store the same energy at this load, in newtons."""
CRAWL = 0.1
"""Below this speed, in m/s, the moments of rolling fade out."""


@dataclass
class TyreForce:
    force: Vector
    """Forward, left and normal."""
    moment: Vector
    """In the frame's axes."""
    carcass_rate: Vector
    energy: Scalar
    loss: Scalar
    fastest: Scalar
    """The highest rate of the tyre's own modes, in 1/s."""
    rim_depth: Scalar


class Tyre:
    def __init__(self, contact: Contact) -> None:
        self._contact, wheel = contact, contact.wheel
        per_load = Matrix([wheel.slip_stiffness, wheel.cornering_stiffness]) / wheel.relaxation_length
        self._stiffness = let("carcass_stiffness", per_load * REFERENCE_LOAD)
        self._spin = let("spin", contact.body.spin.dot(contact.axle))
        self._relaxation = let("relaxation", Abs(contact.speed) / wheel.relaxation_length)
        self._yielding: Scalar = let("yielding", 1 + wheel.carcass_damping * self._relaxation)
        camber_share = wheel.camber_stiffness / wheel.cornering_stiffness
        self._camber_slip: Vector = Matrix(
            [0, camber_share * wheel.radius * Abs(self._spin) * contact.touch.camber_sine]
        )

    def force(self, carcass: Vector) -> TyreForce:
        contact, wheel, stiffness = self._contact, self._contact.wheel, self._stiffness
        support, rim_depth = radial(contact)
        load = support.force
        coupling = let("coupling", sqrt(load / REFERENCE_LOAD))

        drag = (contact.slip[:2, 0] + self._camber_slip) * coupling * wheel.carcass_damping
        stuck = let("stuck", (carcass - drag) * let("firmness", 1 / self._yielding))
        demand = let("demand", stuck.multiply_elementwise(stiffness))
        available = contact.friction() * REFERENCE_LOAD * coupling
        grip = let("grip", smaller(available / sqrt(demand.dot(demand) + TINY), 1))
        force = let("tyre_force", Matrix([*(demand * grip * coupling), load]))
        carcass_rate = let("carcass_rate", (stuck * grip - carcass) / wheel.carcass_damping)

        # Camber thrust and the measured moments need not be passive together. Any surplus is paid for by the spin.
        moment = self.moment(force, grip)
        stored = let("stored", carcass.multiply_elementwise(stiffness))
        gain = let(
            "gain", force[:2, 0].dot(contact.slip[:2, 0]) + moment.dot(contact.body.spin) + stored.dot(carcass_rate)
        )
        toll = let("toll", larger(gain, 0) * self._spin / (self._spin**2 + 1e-12))
        return TyreForce(
            force,
            moment + contact.footing.couple * load - contact.axle * toll,
            carcass_rate,
            energy=support.energy + stored.dot(carcass) / 2,
            loss=support.loss - gain + toll * self._spin,
            fastest=self._fastest(support),
            rim_depth=rim_depth,
        )

    def moment(self, force: Vector, grip: Scalar = 1) -> Vector:
        """Of pneumatic trail, twisting and rolling resistance."""
        contact, wheel = self._contact, self._contact.wheel
        camber_load = let("camber_load", force[2] * contact.touch.camber_sine)
        rolling = let("rolling", clamp(self._spin * wheel.radius / CRAWL, -1, 1))
        from_slip = force[1] + wheel.camber_stiffness * camber_load
        turning = let(
            "turning", rolling * grip * (wheel.pneumatic_trail * from_slip + wheel.twisting_torque * camber_load)
        )
        resisting = let("resisting", rolling * wheel.rolling_resistance * wheel.radius * force[2])
        return let("tyre_moment", -contact.touch.normal * turning - contact.axle * resisting)

    def carcass_for(self, force: Vector) -> Vector:
        """The deflection at which a wheel that does not slip carries this force, as far as friction allows."""
        load = let("load", larger(force[2], 0))
        coupling: Scalar = let("coupling", sqrt(load / REFERENCE_LOAD))
        grip = let("grip", smaller(self._contact.friction() * load / sqrt(force[0] ** 2 + force[1] ** 2 + TINY), 1))
        stuck: Vector = Matrix([force[axis] / self._stiffness[axis] for axis in range(2)]) * grip / (coupling + TINY)
        return stuck * self._yielding + self._camber_slip * coupling * self._contact.wheel.carcass_damping

    def _fastest(self, support: Resistance) -> Scalar:
        wheel = self._contact.wheel
        inertias = (wheel.Iyy, wheel.Ixx)
        per_load = [k * (1 / wheel.mass + wheel.radius**2 / i) for k, i in zip(self._stiffness, inertias, strict=True)]
        tangential = let("tangential", larger(*per_load) * support.force / REFERENCE_LOAD)
        ringing = sqrt(larger(tangential, support.stiffness / wheel.mass))
        damped = larger(tangential * wheel.carcass_damping / self._yielding, support.damping / wheel.mass)
        return larger(larger(ringing, damped), 1 / wheel.carcass_damping)
