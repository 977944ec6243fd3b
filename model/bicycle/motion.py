"""The bicycle on its ground: accelerations under either contact law, and from them the derivative of the state."""

from typing import Any

from sympy import Abs, Matrix, Not, eye, sqrt, zeros

from singletrack.model.bicycle.bicycle import FRONT_HUB, HEADSET, STEER_AXIS, Bicycle, point, speed_of
from singletrack.model.bicycle.brakes import GRAB_RATE, Brakes
from singletrack.model.bicycle.parameters import WHEELS
from singletrack.model.bicycle.symbols import IDEAL, ZERO, p
from singletrack.model.contact.contact import GUESS_RECOVERY, ROUGH, Contact
from singletrack.model.contact.tyre import Tyre, TyreForce
from singletrack.model.mechanics.factors import Constrained
from singletrack.model.mechanics.springs import Resistance
from singletrack.model.symbolic.procedure import (
    Condition,
    Scalar,
    Vector,
    assign,
    choose,
    larger,
    let,
    mutable,
    otherwise,
    smaller,
    when,
)

STABLE_STEP = 2.2
"""Step × fastest rate. Classical Runge–Kutta is stable up to 2.6 in any direction."""
ROUGH_STRIDE = 0.1
"""On rough ground a step covers at most this share of the wheel's radius, so that it skips no stone."""


def contacts_of(bicycle: Bicycle, rough: Condition = ROUGH, settling: bool = False) -> list[Contact]:
    return [
        Contact(getattr(bicycle, name), getattr(p, name), getattr(bicycle.x, name), bicycle.placement, rough, settling)
        for name in WHEELS
    ]


def rolling_rows(bicycle: Bicycle, contacts: list[Contact]) -> list[Vector]:
    """How each speed moves each tyre's material forward, left and off the ground."""
    return [
        bicycle.tree.efforts_of(contact.body, contact.load(eye(3)[:, axis]).named("unit_load"))
        for contact in contacts
        for axis in range(3)
    ]


def steer_inertia() -> Scalar:
    """Of all that steers, about the steer axis."""

    def carried(mass: Scalar, centre: Vector) -> Scalar:
        arm = (centre - HEADSET).cross(STEER_AXIS)
        return mass * arm.dot(arm)

    across, _, along = STEER_AXIS
    return p.front_wheel.Ixx + carried(p.front_wheel.mass, FRONT_HUB) + sum(
        body.Ixx * across**2 + 2 * body.Ixz * across * along + body.Izz * along**2
        + carried(body.mass, point(body.com_x, body.com_z))
        for body in (p.handlebar, p.fork)
    )  # fmt: skip


class Motion:
    def __init__(self, x: Any, u: Any) -> None:
        self.bicycle = bicycle = Bicycle(x, u)
        self.contacts = contacts_of(bicycle)
        self.tyres = [
            self._tyre(contact, getattr(x, name)) for contact, name in zip(self.contacts, WHEELS, strict=True)
        ]
        self.brakes = Brakes(bicycle)
        mass, forces, size = bicycle.factored_mass(), bicycle.tree.forces(), bicycle.tree.size

        self.accelerations = mutable("acceleration", zeros(size, 1))
        self.multipliers = mutable("multiplier", zeros(6, 1))
        """The ground's forces in ideal rolling."""
        with when(IDEAL):
            rolling = Constrained(mass, rolling_rows(bicycle, self.contacts))
            bias = Matrix([contact.slip_acceleration(bicycle.gravity) for contact in self.contacts])
            solution = Matrix([self.accelerations, self.multipliers])
            assign(solution, Matrix(rolling.solve(forces, bias)))
            self.brakes.act(solution, lambda more: Matrix(rolling.solve(more, zeros(6, 1))))
        with otherwise():
            assign(self.accelerations, mass.solve(forces))
            self.brakes.act(self.accelerations, mass.solve)

    @staticmethod
    def _tyre(contact: Contact, state: Any) -> TyreForce:
        idle = TyreForce(ZERO, ZERO, zeros(2, 1), 0, 0, 0)
        tyre = TyreForce(**{name: mutable(f"tyre_{name}", value) for name, value in vars(idle).items()})
        with when(Not(IDEAL)):
            for name, value in vars(Tyre(contact).force(Matrix([state.carcass_x, state.carcass_y]))).items():
                assign(getattr(tyre, name), value)
        contact.body.apply(contact.load(tyre.force, tyre.moment))
        return tyre

    def rates(self) -> dict[str, Scalar]:
        """The derivative of each state."""
        bicycle, x, accelerations = self.bicycle, self.bicycle.x, self.accelerations
        linear = bicycle.placement.attitude * accelerations[:3, 0] - Matrix([0, 0, p.gravity])
        rates = {
            **dict(zip("xyz", (x.vx, x.vy, x.vz), strict=True)),
            **dict(zip(("yaw", "roll", "pitch"), bicycle.attitude_rates(bicycle.frame.spin), strict=True)),
            **dict(zip(("vx", "vy", "vz", "wx", "wy", "wz"), [*linear, *accelerations[3:6]], strict=True)),
            "lean": x.lean_rate,
            "lean_rate": bicycle.lean_acceleration,
            "crank_angle": bicycle.crank_rate,
        }
        for name, body in bicycle.coordinates().items():
            rates |= {name: body.joint.rate, f"{name}_rate": accelerations[speed_of(body)]}
        for name, contact, tyre in zip(WHEELS, self.contacts, self.tyres, strict=True):
            rates |= {
                f"{name}.angle": contact.body.joint.rate,
                f"{name}.spin_rate": accelerations[speed_of(contact.body)],
            }
            for axis, carcass, slope in zip("xy", tyre.carcass_rate, contact.guess_rate, strict=True):
                rates |= {f"{name}.carcass_{axis}": carcass, f"{name}.slope_{axis}": slope}
        return rates

    def longest_step(self) -> Scalar:
        """From an estimate of the fastest mode. The solver's error control covers what the estimate misses."""
        bicycle = self.bicycle

        def mode(resistance: Resistance, mobility: Scalar) -> Scalar:
            mobility = let("mobility", mobility)
            return larger(sqrt(resistance.stiffness * mobility), resistance.damping * mobility)

        def unsprung(unit: Any, mass: Scalar) -> Scalar:
            return choose(unit.locked > 0, 0, choose(IDEAL, 0, 1 / mass) + 1 / p.frame.mass)

        fastest = larger(p.torso.lean_bandwidth, GUESS_RECOVERY)
        for rate in (
            mode(bicycle.fork_unit, unsprung(p.fork, p.fork.mass + p.front_wheel.mass)),
            mode(bicycle.shock_unit, unsprung(p.shock, p.rear_wheel.mass) * bicycle.linkage.stroke.slope**2),
            mode(bicycle.steering, 1 / steer_inertia()),
            choose(self.brakes.applied, GRAB_RATE, 0),
            choose(ROUGH, Abs(self.contacts[0].speed) * STABLE_STEP / ROUGH_STRIDE / p.front_wheel.radius, 0),
            *(tyre.fastest for tyre in self.tyres),
        ):
            fastest = let("fastest", larger(fastest, rate))
        return smaller(STABLE_STEP / fastest, p.solver.max_step)
