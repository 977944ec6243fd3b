"""The settled start: both wheels roll without slip, and no spring is about to move.

One set of equations serves both contact laws. The ground's forces are unknowns that must keep the wheels rolling;
tyres are then deflected so as to carry just those forces.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sympy import Abs, atan, cos, sin

from singletrack.model.bicycle.bicycle import Bicycle
from singletrack.model.bicycle.geometry import GEOMETRY, INITIAL
from singletrack.model.bicycle.parts.frame import STATE
from singletrack.model.bicycle.parts.wheel import Wheel
from singletrack.model.bicycle.solving.motion import rolling_rows, slip_accelerations
from singletrack.model.bicycle.solving.table import continuous_states
from singletrack.model.contact.ground import height_at, patch_at
from singletrack.model.mechanics.multibody import Body
from singletrack.model.mechanics.vectors import X, Y, Z, rotation_about, vector
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import assign, bound, choose, larger, let, repeat
from singletrack.model.symbolic.records import symbol
from singletrack.model.symbolic.variables import Variable

UNSETTLED = (
    "there is no settled start: the wheels cannot both roll on the ground at this initial.roll, initial.steer and "
    "initial.speed, the ground there is too rough for ideal rolling, or the springs cannot carry the bicycle"
)
ROUGHNESS = symbol("start.roughness")
"""The greatest curvature of the ground under the bicycle."""
GENTLE = 0.15
"""Up to this curvature, in 1/m, the start follows the ground's curve. Beyond it, stones would throw it off."""
_PROBES, _OVERHANG = 64, 0.25
"""The roughness is sampled at so many places, from this share of the wheelbase behind the bicycle to as much ahead."""
_YAW_RATE, _PITCH_RATE = symbol("unknown.yaw_rate"), symbol("unknown.pitch_rate")


def _ground_force(wheel: Wheel) -> Vector:
    return vector(*(symbol(f"unknown.{wheel.name}.force_{axis}") for axis in "xyz"))


def _at_rest(body: Body, accelerations: Vector) -> Scalar:
    joint = body.joint
    return (
        accelerations[body.speed]
        if joint.locked is None
        else choose(joint.locked, joint.position, accelerations[body.speed])
    )


class Start:
    """A state that is an unknown stands for itself."""

    def __init__(self, bicycle: Bicycle, variables: Sequence[Variable]) -> None:
        self._bicycle = bicycle
        self._states = [symbol(variable.name) for variable in variables if variable.role == "state"]
        self._inputs = {symbol(v.name): float(v.start) for v in variables if v.role == "input"}
        self._settling = {symbol(variable.name): variable.settles for variable in variables if variable.settles}
        self.scales: dict[Expression, float] = {
            STATE.z: 0.1,
            STATE.pitch: 0.1,
            **self._settling,
            **dict.fromkeys([*STATE.velocity, _YAW_RATE, _PITCH_RATE], 10.0),
            bicycle.parts.front_wheel.spin: 30.0,
            **{force: 1000.0 for wheel in bicycle.wheels for force in _ground_force(wheel)},
        }
        """Each unknown, and how large it may be."""

    def guess(self) -> list[Scalar]:
        bicycle, frame, wheelbase = self._bicycle, self._bicycle.parts.frame.com, GEOMETRY.wheelbase
        heading = let("heading", vector(cos(INITIAL.yaw), sin(INITIAL.yaw), 0))
        aside = Z.cross(heading) * frame[2] * sin(INITIAL.roll)
        rear = let("rear", vector(INITIAL.x, INITIAL.y, 0) + aside - heading * frame[0])
        assign(ROUGHNESS, 0)
        with repeat("place", _PROBES) as place:
            along = place * (1 + 2 * _OVERHANG) / (_PROBES - 1) - _OVERHANG
            curvature = patch_at(rear + heading * wheelbase * along).curvature
            assign(ROUGHNESS, larger(ROUGHNESS, Abs(curvature[0, 0]) + Abs(curvature[1, 1])))

        rear_height, front = height_at(rear), bicycle.parts.front_wheel
        rise = let("rise", (height_at(rear + heading * wheelbase) - rear_height) / wheelbase)
        masses = [solid.distribution().mass for solid in bicycle.solids() if solid is not bicycle.parts.pelvis]
        half_weight = sum(masses) * GEOMETRY.gravity / 2
        guesses = self._given() | {
            STATE.z: rear_height + rise * frame[0] + frame[2] * cos(INITIAL.roll),
            STATE.pitch: -atan(rise),
            STATE.vx: INITIAL.speed * heading[0],
            STATE.vy: INITIAL.speed * heading[1],
            front.spin: INITIAL.speed / front.radius * cos(INITIAL.steer),
            **{_ground_force(wheel)[2]: half_weight for wheel in bicycle.wheels},
        }
        return [guesses.get(unknown, 0) for unknown in self.scales]

    def residuals(self) -> list[Scalar]:
        with self._trial() as (bicycle, _):
            gaps = [wheel.carry(_ground_force(wheel)) for wheel in bicycle.wheels]
            accelerations = bicycle.factored_mass().solve(bicycle.tree.forces())
            springs = [
                _at_rest(body, accelerations) for body in bicycle.tree.bodies if body.joint.position in self._settling
            ]
            slips = [entry for wheel in bicycle.wheels for entry in wheel.contact.slip]
            slipping = vector(*(row.dot(accelerations) for row in rolling_rows(bicycle))) + slip_accelerations(bicycle)
            return list(let("residual", vector(*gaps, *springs, *slips, *slipping)))

    def first_state(self) -> list[Scalar]:
        with self._trial() as (bicycle, state):
            state[STATE.z] += bicycle.start_lift
            for wheel in bicycle.wheels:
                state |= wheel.states_carrying(_ground_force(wheel))
        for variable in continuous_states(bicycle):
            state[symbol(variable.name)] += symbol(variable.name.replace("state.", "offset.", 1))
        for joint in (body.joint for body in bicycle.tree.bodies):
            if joint.locked is not None:
                state |= {name: choose(joint.locked, 0, state[name]) for name in (joint.position, joint.rate)}
        return list(state.values())

    def _given(self) -> dict[Scalar, Scalar]:
        bicycle = self._bicycle
        return {state: value for part in bicycle.all_parts() for state, value in part.initial(bicycle).items()}

    @contextmanager
    def _trial(self) -> Iterator[tuple[Bicycle, dict[Scalar, Scalar]]]:
        """The bicycle in the state that the unknowns stand for, with no inputs."""
        bicycle, rear = self._bicycle, self._bicycle.parts.rear_wheel
        rolled = X * INITIAL.roll_rate + rotation_about(X, INITIAL.roll).T * Z * _YAW_RATE
        spin = let("spin", rotation_about(Y, STATE.pitch).T * rolled + Y * _PITCH_RATE)
        known = self._given() | {
            STATE.x: INITIAL.x,
            STATE.y: INITIAL.y,
            STATE.yaw: INITIAL.yaw,
            STATE.roll: INITIAL.roll,
            rear.spin: INITIAL.speed / rear.radius,
            **dict(zip(STATE.spin, spin, strict=True)),
        }
        state = {name: name if name in self.scales else known.get(name, 0) for name in self._states}
        with bound(state | self._inputs):
            bicycle.assemble()
            for wheel in bicycle.wheels:
                wheel.touch(bicycle, bicycle.on_rough_ground & (ROUGHNESS > GENTLE), settling=True)
            yield bicycle, state
