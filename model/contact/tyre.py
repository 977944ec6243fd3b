"""What a tyre does: it carries the load, and its carcass deflects, relaxes and slides.

The carcass is a spring and damper in series with the tread. Rolling relaxes it, and friction bounds its force. Its
stiffness grows with the load; the load enters as a square root on both sides of the spring, so that a changing load
pumps no energy into it.
"""

from typing import NamedTuple

from sympy import Abs, sqrt

from singletrack.model.contact.contact import Contact
from singletrack.model.contact.radial import radial
from singletrack.model.contact.tread import CRAWL, Law, Rolling, Tread, shaped_tread
from singletrack.model.contact.wheel_parameters import REFERENCE_LOAD
from singletrack.model.contact.wheel_shape import TINY
from singletrack.model.mechanics.springs import Resistance
from singletrack.model.mechanics.vectors import ZERO, vector
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import clamp, larger, let, smaller

LEAST_SPIN = 1e-6
"""In rad/s. Below it the passivity torque fades, as the surplus that it takes does."""


class TyreForce(NamedTuple):
    """The defaults are those of a tyre that does nothing."""

    force: Vector = ZERO
    """Forward, left and normal."""
    moment: Vector = ZERO
    """In the frame's axes."""
    aligning_moment: Scalar = 0
    carcass_rate: Vector = vector(0, 0)
    energy: Scalar = 0
    loss: Scalar = 0
    fastest: Scalar = 0
    """The highest rate of the tyre's own modes, in 1/s."""
    rim_depth: Scalar = 0


class Tyre:
    def __init__(self, contact: Contact, law: Law = shaped_tread) -> None:
        self._contact, self._law, wheel = contact, law, contact.wheel
        per_load = vector(wheel.slip_stiffness, wheel.cornering_stiffness) / wheel.relaxation_length
        self._stiffness = let("carcass_stiffness", per_load * REFERENCE_LOAD)
        self._spin = let("spin", contact.body.spin.dot(contact.axle))
        self._direction = let("direction", clamp(self._spin * wheel.radius / CRAWL, -1, 1))

    def force(self, carcass: Vector) -> TyreForce:
        contact, damping = self._contact, self._contact.wheel.carcass_damping
        support, rim_depth = radial(contact)
        load = let("load", support.force)
        tread = self._tread(load)

        # The deflection that would carry the force of spring and damper together, were there no limit to friction.
        dragged, yielding = carcass - tread.slip * (tread.coupling * damping), self._yielding(tread)
        trial_deflection = let("trial_deflection", vector(*(dragged[n] / yielding[n] for n in range(2))))
        trial_force = let("trial_force", trial_deflection.multiply_elementwise(self._stiffness))
        scale = tread.coupling * sqrt(trial_force.dot(trial_force) + TINY)
        held = let("held", smaller(tread.friction * load / (scale + TINY), 1))
        force = let("tyre_force", vector(*(trial_force * (held * tread.coupling)), load))
        carcass_rate = let("carcass_rate", (trial_deflection * held - carcass) / damping)

        # Camber thrust and the measured moments need not be passive together. The spin pays for any surplus.
        aligning_moment = let("aligning_moment", tread.aligning_moment(force))
        moment, elastic = self._moment(aligning_moment, load), carcass.multiply_elementwise(self._stiffness)
        on_wheel = force[:2, 0].dot(contact.slip[:2, 0]) + moment.dot(contact.body.spin)
        surplus = let("surplus", on_wheel + elastic.dot(carcass_rate))
        passivity_torque = let("passivity_torque", larger(surplus, 0) * self._spin / (self._spin**2 + LEAST_SPIN**2))
        return TyreForce(
            force=force,
            moment=moment + contact.footing.couple * load - contact.axle * passivity_torque,
            aligning_moment=aligning_moment,
            carcass_rate=carcass_rate,
            energy=support.energy + elastic.dot(carcass) / 2,
            loss=support.loss - surplus + passivity_torque * self._spin,
            fastest=self._fastest(support, tread, smaller(*yielding)),
            rim_depth=rim_depth,
        )

    def moment(self, force: Vector) -> Vector:
        """Of a tyre that carries this force."""
        load = let("load", larger(force[2], 0))
        return self._moment(self._tread(load).aligning_moment(force), load)

    def carcass_for(self, force: Vector) -> Vector:
        """The deflection at which a wheel that does not slip carries this force, as far as friction allows."""
        load = let("load", larger(force[2], 0))
        tread = self._tread(load)
        held = let("held", smaller(tread.friction * load / sqrt(force[0] ** 2 + force[1] ** 2 + TINY), 1))
        trial_deflection = vector(*(force[n] / self._stiffness[n] for n in range(2))) * held / (tread.coupling + TINY)
        dragged = trial_deflection.multiply_elementwise(self._yielding(tread))
        return dragged + tread.slip * (tread.coupling * self._contact.wheel.carcass_damping)

    def _tread(self, load: Expression) -> Tread:
        contact, touch = self._contact, self._contact.touch
        return self._law(
            Rolling(
                wheel=contact.wheel,
                load=load,
                friction=contact.friction(),
                speed=let("speed", Abs(contact.speed)),
                slip=contact.slip[:2, 0],
                tread_speed=let("tread_speed", contact.wheel.radius * Abs(self._spin)),
                direction=self._direction,
                camber_sine=touch.camber_sine,
                yaw_rate=let("yaw_rate", contact.body.spin.dot(touch.normal) - self._spin * touch.camber_sine),
            )
        )

    def _yielding(self, tread: Tread) -> Vector:
        """1, plus the share of its deflection that rolling relaxes in the damper's time."""
        wheel = self._contact.wheel
        relaxed = let("relaxed", Abs(self._contact.speed) * wheel.carcass_damping / wheel.relaxation_length)
        return let("yielding", vector(*(1 + softening * relaxed for softening in tread.softening)))

    def _moment(self, aligning_moment: Scalar, load: Scalar) -> Vector:
        contact, wheel = self._contact, self._contact.wheel
        resisting = let("resisting", self._direction * wheel.rolling_resistance * wheel.radius * load)
        return let("tyre_moment", contact.touch.normal * aligning_moment - contact.axle * resisting)

    def _fastest(self, support: Resistance, tread: Tread, yielding: Scalar) -> Scalar:
        wheel = self._contact.wheel
        mobilities = [1 / wheel.mass + wheel.radius**2 / inertia for inertia in (wheel.Iyy, wheel.Ixx)]
        squared = larger(*(k * mobility for k, mobility in zip(self._stiffness, mobilities, strict=True)))
        tangential = let("tangential", squared * tread.coupling**2)
        ringing = sqrt(larger(tangential, support.stiffness / wheel.mass))
        damped = larger(tangential * wheel.carcass_damping / yielding, support.damping / wheel.mass)
        return larger(larger(ringing, damped), larger(1 / wheel.carcass_damping, tread.turn_damping / wheel.Ixx))
