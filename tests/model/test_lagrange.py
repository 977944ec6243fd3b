"""The multibody layer against Lagrange's equations: five worked systems (Rengifo 2012), then the bicycle itself."""

import numpy as np
import pytest
import sympy
from support import BODIES, THESIS, inertia, ride, within
from sympy import Matrix, cos, eye, sin, symbols

from singletrack.model.bicycle.bicycle import Bicycle
from singletrack.model.mechanics.joints import hinge, slide
from singletrack.model.mechanics.multibody import Mass, Tree, wrench
from singletrack.model.mechanics.vectors import ZERO, X, Y, Z
from singletrack.model.symbolic.interpreter import interpret
from singletrack.model.symbolic.procedure import Program
from singletrack.model.symbolic.records import Coordinate, symbol
from singletrack.model.symbolic.specialising import specialised

q1, q2, v1, v2, g, m1, m2, j1, j2, force = symbols("q1 q2 v1 v2 g m1 m2 j1 j2 force", real=True)


def lump(mass, centre=ZERO, moment=0):
    return Mass(mass, centre, moment * eye(3))


def fixed_tree():
    return Tree("ground", lump(0))


def assert_equations(tree, mass_matrix, forces, gravity=g):
    for body in tree.bodies:
        body.apply(wrench(-Y * gravity * body.inertia.mass, body.centre))
    assert sympy.simplify(tree.mass_matrix() - Matrix(mass_matrix)).is_zero_matrix
    assert sympy.simplify(tree.forces() - Matrix(forces)).is_zero_matrix


def test_mass_spring_damper():
    stiffness, damping, rest = symbols("k b l0")
    tree = fixed_tree()
    block = tree.attach("block", tree.root, slide(ZERO, X, Coordinate(q1, v1)), lump(m1))
    block.apply(wrench(X * (force - stiffness * (block.centre[0] - rest) - damping * block.velocity[0]), block.centre))
    assert_equations(tree, [[m1]], [force - stiffness * (q1 - rest) - damping * v1])


def test_orbit():
    attraction, tree = symbols("GM"), fixed_tree()
    ray = tree.attach("ray", tree.root, hinge(ZERO, Z, Coordinate(q1, v1)), lump(0))
    planet = tree.attach("planet", ray, slide(ZERO, X, Coordinate(q2, v2)), lump(m1))
    planet.apply(wrench(-planet.centre * attraction * m1 / q2**3, planet.centre))
    forces = [-2 * m1 * q2 * v2 * v1, m1 * q2 * v1**2 - attraction * m1 / q2**2]
    assert_equations(tree, [[m1 * q2**2, 0], [0, m1]], forces, gravity=0)


def test_scara():
    """The notes square a length in the first gravity term, which is a slip."""
    length, c1, c2, t1, t2 = symbols("l1 c1 c2 t1 t2")
    tree = fixed_tree()
    upper = tree.attach("upper", tree.root, hinge(ZERO, Z, Coordinate(q1, v1)), lump(m1, X * c1, j1))
    lower = tree.attach("lower", upper, hinge(X * length, Z, Coordinate(q2, v2)), lump(m2, X * (length + c2), j2))
    upper.effort, lower.effort = t1, t2
    outer, cross, swirl = j2 + m2 * c2**2, m2 * length * c2 * cos(q2), m2 * length * c2 * sin(q2)
    mass_matrix = [[j1 + m1 * c1**2 + m2 * length**2 + outer + 2 * cross, outer + cross], [outer + cross, outer]]
    hanging = m2 * g * c2 * cos(q1 + q2)
    first = t1 + swirl * (2 * v1 * v2 + v2**2) - (m1 * c1 + m2 * length) * g * cos(q1) - hanging
    assert_equations(tree, mass_matrix, [first, t2 - swirl * v1**2 - hanging])


def test_pendulum_on_a_cart():
    arm, tree = symbols("a"), fixed_tree()
    cart = tree.attach("cart", tree.root, slide(ZERO, X, Coordinate(q1, v1)), lump(m1))
    tree.attach("rod", cart, hinge(ZERO, Z, Coordinate(q2, v2)), lump(m2, X * arm, j2))
    cart.effort, coupling = force, -m2 * arm * sin(q2)
    forces = [force + m2 * arm * cos(q2) * v2**2, -m2 * arm * g * cos(q2)]
    assert_equations(tree, [[m1 + m2, coupling], [coupling, m2 * arm**2 + j2]], forces)


def test_block_on_a_tilting_rail():
    offset, tree = symbols("r"), fixed_tree()
    rail = tree.attach("rail", tree.root, hinge(ZERO, Z, Coordinate(q1, v1)), lump(m1, ZERO, j1))
    tree.attach("block", rail, slide(ZERO, X, Coordinate(q2, v2)), lump(m2, Y * offset))
    rail.effort = force
    mass_matrix = [[m2 * (q2**2 + offset**2) + j1, -m2 * offset], [-m2 * offset, m2]]
    forces = [
        force - 2 * m2 * q2 * v1 * v2 - m2 * g * (q2 * cos(q1) - offset * sin(q1)),
        m2 * q2 * v1**2 - m2 * g * sin(q1),
    ]
    assert_equations(tree, mass_matrix, forces)


# The naive bicycle: world positions and rotation matrices of twelve coordinates, differentiated numerically.
COORDINATES = ("x", "y", "z", "yaw", "roll", "pitch", "steer", "fork", "front_spin", "swing", "rear_spin", "lean")


def turn(axis, angle):
    cross = np.cross(np.eye(3), axis)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def poses(p, q):
    """Each body's rotation and centre, and the shock's length. Complex numbers pass through, for exact derivatives."""
    x, y, z, yaw, roll, pitch, steer, fork, front_spin, swing, rear_spin, lean = q
    ex, ey, ez = np.eye(3)
    tilt = p["geometry.steer_axis_tilt"]
    axis, foot = np.array([-np.sin(tilt), 0, np.cos(tilt)]), ex * (p["geometry.wheelbase"] + p["geometry.trail"])

    def at(name):
        return np.array([p[f"{name}_x"], 0, p[f"{name}_z"]])

    def about(point, rotation, moved):
        return point + rotation @ (moved - point)

    steered, swung, leant, pivot = turn(axis, steer), turn(ey, swing), turn(ex, lean), at("swingarm.pivot")
    front_hub = ex * p["geometry.wheelbase"] + ez * p["front_wheel.radius"]
    local = {
        "frame": (np.eye(3), at("frame.com")),
        "torso": (leant, about(at("torso.pivot"), leant, at("torso.com"))),
        "handlebar": (steered, about(foot, steered, at("handlebar.com"))),
        "fork": (steered, about(foot, steered, at("fork.com")) + axis * fork),
        "swingarm": (swung, about(pivot, swung, at("swingarm.com"))),
        "rear_wheel": (swung @ turn(ey, rear_spin), about(pivot, swung, ez * p["rear_wheel.radius"])),
        "front_wheel": (steered @ turn(ey, front_spin), about(foot, steered, front_hub) + axis * fork),
    }
    frame, shock = (
        turn(ez, yaw) @ turn(ex, roll) @ turn(ey, pitch),
        about(pivot, swung, at("shock.swingarm")) - at("shock.frame"),
    )
    world = {
        body: (frame @ rotation, (x, y, z) + frame @ (centre - at("frame.com")))
        for body, (rotation, centre) in local.items()
    }
    return world, np.sqrt(shock @ shock)


def naive_mass_matrix(p, q):
    here, moved, matrix = poses(p, q)[0], [poses(p, q + 1e-30j * step)[0] for step in np.eye(12)], 0
    for body in BODIES:
        linear = np.array([pose[body][1].imag for pose in moved]).T * 1e30
        angular = np.array([(here[body][0].T @ pose[body][0].imag)[[2, 0, 1], [1, 2, 0]] for pose in moved]).T * 1e30
        matrix += p[f"{body}.mass"] * linear.T @ linear + angular.T @ inertia(p, body) @ angular
    return matrix


def naive_forces(p, q, rates):
    """−(Ṁ q̇ − ∂T/∂q + ∂U/∂q)"""

    def potential(q):
        bodies, shock = poses(p, q)
        springs = {"shock": poses(p, np.zeros(12))[1] - shock, "fork": q[7]}
        elastic = sum(
            p[f"{unit}.stiffness"] * (stroke + p[f"{unit}.preload"]) ** 2 / 2 for unit, stroke in springs.items()
        )
        return elastic + p["gravity"] * sum(p[f"{body}.mass"] * bodies[body][1][2] for body in BODIES)

    weights, step = {1: 2 / 3, -1: -2 / 3, 2: -1 / 12, -2: 1 / 12}, 1e-3
    slopes = np.array(
        [sum(w * naive_mass_matrix(p, q + n * step * e) for n, w in weights.items()) / step for e in np.eye(12)]
    )
    pulls = np.array([potential(q + 1e-30j * e).imag * 1e30 for e in np.eye(12)])
    return slopes @ rates @ rates / 2 - np.tensordot(rates, slopes, 1) @ rates - pulls


def random_flight(seed):
    """The FMU at a random state in the air, with nothing but gravity and the springs acting."""
    random = np.random.default_rng(seed)
    values = {"ideal_rolling": False, "aero.drag": 0, "initial.height": 5, "steer_torque": random.normal(0, 5)}
    values |= {f"{unit}.{way}_damping": 0 for unit in ("fork", "shock") for way in ("compression", "rebound")}
    values |= {f"offset.{name}": random.uniform(-1, 1) for name in ("yaw", "roll", "pitch", "steer", "lean")}
    values |= {f"offset.{name}": random.uniform(0, 0.08) for name in ("rear_travel", "fork_travel")}
    speeds = ("vx", "vy", "vz", "wx", "wy", "wz", "steer_rate", "lean_rate", "rear_travel_rate", "fork_travel_rate")
    values |= {f"offset.{name}": random.normal(0, 2) for name in speeds} | {"lean_command": random.uniform(-1, 1)}
    r = ride(2e-5, values, step=1e-5, bike=THESIS)
    names = [f"frame.{name}" for name in COORDINATES[:6]] + ["steer_angle", "fork.travel", "state.front_wheel.angle"]
    q = [r[name][1] for name in (*names, "swingarm.angle", "state.rear_wheel.angle", "lean_angle")]
    names = [f"frame.{name}" for name in ("vx", "vy", "vz", "yaw_rate", "roll_rate", "pitch_rate")] + [
        "steer_rate",
        "fork.rate",
    ]
    rates = np.array(
        [r[name] for name in (*names, "front_wheel.spin_rate", "swingarm.rate", "rear_wheel.spin_rate", "lean_rate")]
    )
    return r, np.array(q), rates[:, 1], (rates[:, 2] - rates[:, 0]) / 2e-5


@pytest.mark.parametrize("seed", range(4))
def test_the_fmus_accelerations_satisfy_lagranges_equations(seed):
    r, q, rates, accelerations = random_flight(seed)
    forces = naive_forces(r.parameters, q, rates)
    forces[COORDINATES.index("steer")] += r["steer_torque"][1]
    forces[COORDINATES.index("lean")] += r["reaction.saddle.mx"][1]
    residual = naive_mass_matrix(r.parameters, q) @ accelerations - forces
    within(residual / np.abs(forces).max(), 1e-6, "Lagrange's forces, relative")


def test_the_mass_matrix_is_lagranges():
    program = Program([])
    with program.procedure("mass") as procedure:
        bicycle = Bicycle()
        bicycle.assemble()
        procedure.results = list(bicycle.tree.mass_matrix())
    errors = []
    for seed in range(4):
        r, q, _, _ = random_flight(seed)
        p, swing = r.parameters, q[COORDINATES.index("swing")]
        values = {symbol(name): value for name, value in p.items()}
        values |= {symbol(name): r[name][1] for name in r if name.startswith("state.")}
        # The single pivot in closed form, in place of the linkage's table.
        arm = turn(np.eye(3)[1], swing) @ (-p["swingarm.pivot_x"], 0, p["rear_wheel.radius"] - p["swingarm.pivot_z"])
        linkage = bicycle.parts.rear_suspension.linkage
        values |= {linkage.carrier.value: swing, linkage.carrier.slope: -1 / arm[0]}
        values |= {linkage.axle_x.value: p["swingarm.pivot_x"] + arm[0], linkage.axle_x.slope: -arm[2] / arm[0]}

        # The tree's speeds per coordinate rate: the frame's own axes, and the axle's rise for the swingarm's angle.
        frame, speeds, pitched = poses(p, q)[0]["frame"][0], np.eye(11), turn(np.eye(3)[1], q[5])
        speeds[:3, :3], speeds[3:6, 3:6] = frame.T, np.column_stack([frame[2], pitched[0], np.eye(3)[1]])
        speeds[9, 9] = -arm[0]
        numbers = {name: float(value) for name, value in values.items() if not isinstance(value, str)}
        whole = np.reshape(interpret(program, specialised(procedure, numbers), [], {}), (bicycle.tree.size, -1))
        limbs = [bicycle.pelvis.parent.speed, bicycle.pelvis.speed]  # which a rigid rider locks
        ours = speeds.T @ np.delete(np.delete(whole, limbs, 0), limbs, 1) @ speeds
        errors.append(ours - naive_mass_matrix(p, q)[:11, :11])
    within(errors, 1e-11, "Lagrange's mass matrix")
