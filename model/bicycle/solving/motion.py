"""The bicycle on its ground: accelerations under either contact law, and from them the derivative of the state."""

from functools import cached_property

from sympy import Abs, Matrix, zeros

from singletrack.model.bicycle.bicycle import Bicycle
from singletrack.model.bicycle.geometry import GEOMETRY
from singletrack.model.bicycle.parts.frame import STATE
from singletrack.model.contact.wheel_parameters import IDEAL
from singletrack.model.mechanics.factors import Constrained
from singletrack.model.mechanics.multibody import Body, Spatial
from singletrack.model.mechanics.vectors import ZERO, X, Y, Z, turned_quaternion, vector
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import assign, choose, let, mutable, otherwise, smaller, when
from singletrack.model.symbolic.records import Parameter, Record

STABLE_STEP = 2.2
"""Step × fastest rate. Classical Runge–Kutta is stable up to 2.6 in any direction."""
ROUGH_STRIDE = 0.1
"""On rough ground a step covers at most this share of the wheel's radius, so that it skips no stone."""


class Solver(Record):
    max_step = Parameter(0.005, "s", (1e-6, 0.1), "Upper bound on the internal step", tunable=True)
    min_step = Parameter(
        0.0, "s", (0.0, 0.01), "Above 0, no step is shorter, whatever the error: bounds the work for real time",
        tunable=True,
    )  # fmt: skip
    tolerance = Parameter(
        1e-5, "1", (1e-10, 1e-3), "Error allowed per step, in m and rad; ideal rolling takes a ten-thousandth of it",
        tunable=True,
    )  # fmt: skip


SOLVER = Solver()


def rolling_rows(bicycle: Bicycle) -> list[Vector]:
    """How each speed moves each tyre's material forward, left and off the ground."""
    return [
        bicycle.tree.efforts_of(wheel.body, wheel.contact.load(direction).named("unit_load"))
        for wheel in bicycle.wheels
        for direction in (X, Y, Z)
    ]


def slip_accelerations(bicycle: Bicycle) -> Vector:
    """Along the same rows, while the tree's own accelerations are zero."""
    return vector(*(entry for wheel in bicycle.wheels for entry in wheel.contact.slip_acceleration(bicycle.gravity)))


class Motion:
    def __init__(self, bicycle: Bicycle) -> None:
        self.bicycle, brakes = bicycle, bicycle.parts.brakes
        bicycle.assemble()
        for wheel in bicycle.wheels:
            wheel.touch(bicycle, bicycle.on_rough_ground)
            wheel.roll_on_tyre(bicycle)
        brakes.grip(bicycle)
        mass, forces = bicycle.factored_mass(), bicycle.tree.forces()

        self.accelerations: Vector = mutable("acceleration", zeros(bicycle.tree.size, 1))
        self.rolling_forces = {wheel: mutable("multiplier", ZERO) for wheel in bicycle.wheels}
        """The ground's forces in ideal rolling."""
        with when(IDEAL):
            rolling = Constrained(mass, rolling_rows(bicycle))
            solution = Matrix([self.accelerations, *self.rolling_forces.values()])
            assign(solution, Matrix(rolling.solve(forces, slip_accelerations(bicycle))))
            brakes.hold(solution, lambda more: Matrix(rolling.solve(more, zeros(6, 1))))
        with otherwise():
            assign(self.accelerations, mass.solve(forces))
            brakes.hold(self.accelerations, mass.solve)
        self.rates = self._rates()
        """The derivative of each state."""
        self._quaternions: dict[Body, Vector] = {}

    def _rates(self) -> dict[Scalar, Scalar]:
        bicycle, accelerations = self.bicycle, self.accelerations
        linear = bicycle.placement.attitude * accelerations[:3, 0] - Z * GEOMETRY.gravity
        states = [*STATE.position, *STATE.angles, *STATE.velocity, *STATE.spin]
        changes = [*STATE.velocity, *STATE.angle_rates(STATE.spin), *linear, *accelerations[3:6]]
        rates: dict[Scalar, Scalar] = dict(zip(states, changes, strict=True))
        for body in bicycle.tree.bodies[1:]:
            joint = body.joint
            rates[joint.position] = joint.rate
            rates[joint.rate] = accelerations[body.speed] if joint.driven is None else joint.driven
        return rates | bicycle.own_rates

    def longest_step(self) -> Scalar:
        """From an estimate of the fastest mode. The solver's error control covers what the estimate misses."""
        bicycle, (rear, front) = self.bicycle, self.bicycle.wheels
        stride = Abs(rear.contact.speed) * STABLE_STEP / ROUGH_STRIDE / front.radius
        bicycle.follow(choose(bicycle.on_rough_ground, stride, 0))
        return smaller(STABLE_STEP / bicycle.fastest_rate, SOLVER.max_step)

    @cached_property
    def reactions(self) -> dict[Body, Spatial]:
        """The wrench of each parent on its child."""
        for wheel, force in self.rolling_forces.items():
            wheel.body.apply(wheel.contact.load(force))
        return self.bicycle.tree.reactions(self._gained)

    @cached_property
    def _gained(self) -> dict[Body | None, Spatial]:
        return self.bicycle.tree.gained(self.accelerations)

    def effort(self, body: Body) -> Scalar:
        """The force or torque along a body's joint: that of its lock, if it is locked."""
        return body.unit_motion.dot(self.reactions[body])

    def power_input(self) -> Scalar:
        """That of the forces, and that which joints with a prescribed motion take."""
        driven = [body for body in self.bicycle.tree.bodies if body.joint.driven is not None]
        return self.bicycle.power_input + sum(self.effort(body) * body.joint.rate for body in driven)

    def specific_force(self, body: Body, at: Vector | None = None) -> Vector:
        """What an accelerometer reads at a point of a body, by default its centre of mass. In the frame's axes."""
        at, gained = body.centre if at is None else at, self._gained[body]
        return let("specific_force", body.acceleration_at(at) + gained.linear + gained.angular.cross(at))

    def quaternion(self, body: Body) -> Vector:
        """Of its rotation from the design pose."""
        if body not in self._quaternions:
            carried = self.quaternion(body.parent) if body.parent else STATE.quaternion()
            self._quaternions[body] = turned_quaternion(carried, *body.joint.turn) if body.joint.turn else carried
        return self._quaternions[body]
