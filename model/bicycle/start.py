"""The settled start: both wheels roll without slip, and neither suspension nor tyre is about to move.

One set of equations serves both contact laws. The ground's forces are unknowns that must keep the wheels rolling;
tyres are then deflected so as to carry just those forces.
"""

from typing import Any

from sympy import Abs, And, Matrix, Symbol, atan, cos, sin

from singletrack.model.bicycle.bicycle import Bicycle, speed_of
from singletrack.model.bicycle.motion import contacts_of, rolling_rows
from singletrack.model.bicycle.parameters import WHEELS
from singletrack.model.bicycle.symbols import IDEAL, INPUT_SYMBOLS, PARAMETER_SYMBOLS, STATE_SYMBOLS, X, Y, Z, p
from singletrack.model.bicycle.variables import BODIES
from singletrack.model.contact.contact import ROUGH, Contact
from singletrack.model.contact.ground import height_at, patch_at
from singletrack.model.contact.tyre import Tyre
from singletrack.model.mechanics.multibody import rotation_about
from singletrack.model.symbolic.definition import namespace
from singletrack.model.symbolic.procedure import Scalar, Vector, assign, choose, larger, let, repeat

UNKNOWN_SCALES = {
    "z": 0.1, "pitch": 0.1, "rear_travel": 0.05, "fork_travel": 0.05,
    "vx": 10.0, "vy": 10.0, "vz": 10.0, "yaw_rate": 10.0, "pitch_rate": 10.0, "front_spin": 30.0,
    **{f"{wheel}_{axis}": 1000.0 for wheel in WHEELS for axis in "xyz"},
}  # fmt: skip
UNKNOWNS = {name: Symbol(f"unknown.{name}") for name in UNKNOWN_SCALES}
UNSETTLED = (
    "there is no settled start: the wheels cannot both roll on the ground at this initial.roll, initial.steer and "
    "initial.speed, the ground there is too rough for ideal rolling, or the springs cannot carry the bicycle"
)

ROUGHNESS = Symbol("start.roughness")
"""The greatest curvature of the ground under the bicycle."""
GENTLE = 0.15
"""Up to this curvature, in 1/m, the start follows the ground's curve. Beyond it, stones would throw it off."""


def guess() -> list[Scalar]:
    initial, wheelbase = p.initial, p.geometry.wheelbase
    heading = let("heading", Matrix([cos(initial.yaw), sin(initial.yaw), 0]))
    aside = Z.cross(heading) * p.frame.com_z * sin(initial.roll)
    rear = let("rear", Matrix([initial.x, initial.y, 0]) + aside - heading * p.frame.com_x)
    assign(ROUGHNESS, 0)
    with repeat("place", 64) as place:
        curvature = patch_at(rear + heading * wheelbase * (place / 42 - 0.25)).curvature
        assign(ROUGHNESS, larger(ROUGHNESS, Abs(curvature[0, 0]) + Abs(curvature[1, 1])))

    rear_height = height_at(rear)
    rise = let("rise", (height_at(rear + heading * wheelbase) - rear_height) / wheelbase)
    half_weight = sum(getattr(p, body).mass for body in BODIES) * p.gravity / 2
    guesses = {
        "z": rear_height + rise * p.frame.com_x + p.frame.com_z * cos(initial.roll),
        "pitch": -atan(rise),
        "rear_travel": choose(p.shock.locked > 0, 0, p.shock.max_stroke / 2),
        "fork_travel": choose(p.fork.locked > 0, 0, p.fork.max_travel / 5),
        "vx": initial.speed * heading[0],
        "vy": initial.speed * heading[1],
        "front_spin": initial.speed / p.front_wheel.radius * cos(initial.steer),
        **{f"{wheel}_z": half_weight for wheel in WHEELS},
    }
    return [guesses.get(name, 0) for name in UNKNOWNS]


def residuals() -> list[Scalar]:
    _, bicycle, contacts = _trial()
    gaps = []
    for contact in contacts:
        force = _ground_force(contact)
        contact.body.apply(contact.load(force, Tyre(contact).moment(force) * choose(IDEAL, 0, 1)))
        gaps.append(contact.depth - choose(IDEAL, 0, larger(force[2], 0) / contact.wheel.radial_stiffness))
    accelerations = bicycle.factored_mass().solve(bicycle.tree.forces())
    slipping = Matrix([row.dot(accelerations) for row in rolling_rows(bicycle, contacts)])
    slipping += Matrix([contact.slip_acceleration(bicycle.gravity) for contact in contacts])
    return [
        *gaps,
        choose(p.shock.locked > 0, UNKNOWNS["rear_travel"], accelerations[speed_of(bicycle.swingarm)]),
        choose(p.fork.locked > 0, UNKNOWNS["fork_travel"], accelerations[speed_of(bicycle.fork)]),
        *(entry for contact in contacts for entry in contact.slip),
        *slipping,
    ]


def first_state() -> list[Scalar]:
    state, _, contacts = _trial()
    state["z"] += p.initial.height
    for contact in contacts:
        carcass = Tyre(contact).carcass_for(_ground_force(contact))
        for axis, deflection, slope in zip("xy", carcass, contact.slope, strict=True):
            state[f"{contact.body.name}.carcass_{axis}"] = choose(IDEAL | (p.initial.height > 0), 0, deflection)
            state[f"{contact.body.name}.slope_{axis}"] = slope
    state = {name: value + PARAMETER_SYMBOLS[f"offset.{name}"] for name, value in state.items()}
    for unit, travel in ((p.shock, "rear_travel"), (p.fork, "fork_travel")):
        state |= {name: choose(unit.locked > 0, 0, state[name]) for name in (travel, f"{travel}_rate")}
    return list(state.values())


def _ground_force(contact: Contact) -> Vector:
    return Matrix([UNKNOWNS[f"{contact.body.name}_{axis}"] for axis in "xyz"])


def _trial() -> tuple[dict[str, Scalar], Bicycle, list[Contact]]:
    """The state that the unknowns stand for."""
    initial, unknown = p.initial, namespace(UNKNOWNS)
    rolled = X * initial.roll_rate + rotation_about(X, initial.roll).T * Z * unknown.yaw_rate
    spin = let("spin", rotation_about(Y, unknown.pitch).T * rolled + Y * unknown.pitch_rate)
    state: dict[str, Any] = {name: UNKNOWNS.get(name, 0) for name in STATE_SYMBOLS}
    state |= {name: getattr(initial, name) for name in ("x", "y", "yaw", "roll", "steer", "steer_rate")}
    state |= dict(zip(("wx", "wy", "wz"), spin, strict=True))
    state |= {"rear_wheel.spin_rate": initial.speed / p.rear_wheel.radius, "front_wheel.spin_rate": unknown.front_spin}
    bicycle = Bicycle(namespace(state), namespace(dict.fromkeys(INPUT_SYMBOLS, 0)))
    return state, bicycle, contacts_of(bicycle, And(ROUGH, ROUGHNESS > GENTLE), settling=True)
