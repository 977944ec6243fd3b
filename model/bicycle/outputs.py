"""What the bicycle reports. To add a sensor, declare it in `bicycle_variables` and give its formula here."""

from collections.abc import Iterable

from sympy import Abs, Eq, Matrix, Or, Quaternion, atan2, cos, sin, sqrt

from singletrack.model.bicycle.bicycle import HEADSET, STEER_AXIS, Bicycle, point
from singletrack.model.bicycle.linkage import AXLE_LINK, EYE_LINKS, EYES
from singletrack.model.bicycle.motion import Motion
from singletrack.model.bicycle.symbols import IDEAL, X, Y, Z, p
from singletrack.model.bicycle.variables import JOINTS
from singletrack.model.contact.contact import ROUGH
from singletrack.model.contact.tyre import CRAWL
from singletrack.model.mechanics.multibody import Body, Spatial, wrench
from singletrack.model.symbolic.definition import HALTED
from singletrack.model.symbolic.procedure import Scalar, Vector, choose, larger, let


def outputs(motion: Motion) -> dict[str, Scalar]:
    rates = motion.rates()
    ground = _ground(motion)
    return {
        **{f"rate.{name}": rate for name, rate in rates.items()},
        **_poses(motion.bicycle),
        **_movement(motion, rates),
        **ground,
        **_reactions(motion),
    }


def _parts(prefix: str, vector: Iterable[Scalar], parts: Iterable[str] = "xyz") -> dict[str, Scalar]:
    return {prefix + part: value for part, value in zip(parts, vector, strict=True)}


def _poses(bicycle: Bicycle) -> dict[str, Scalar]:
    def turned(base: Vector, axis: Vector, angle: Scalar) -> Vector:
        half = Quaternion(let("cosine", cos(angle / 2)), *(axis * let("sine", sin(angle / 2))))
        return let("quaternion", (Quaternion(*base) * half).to_Matrix())

    x = bicycle.x
    frame = turned(turned(turned(Matrix([1, 0, 0, 0]), Z, x.yaw), X, x.roll), Y, x.pitch)
    steered, swung = turned(frame, STEER_AXIS, x.steer), turned(frame, Y, bicycle.linkage.carrier.value)
    attitudes = {
        bicycle.frame: frame,
        bicycle.torso: turned(frame, X, x.lean),
        bicycle.handlebar: steered,
        bicycle.fork: steered,
        bicycle.swingarm: swung,
        bicycle.rear_wheel: turned(swung, Y, x.rear_wheel.angle),
        bicycle.front_wheel: turned(steered, Y, x.front_wheel.angle),
    }
    values: dict[str, Scalar] = {}
    for body, attitude in attitudes.items():
        values |= _parts(f"{body.name}.", bicycle.placement.to_world(body.centre))
        values |= _parts(f"{body.name}.q", attitude, "wxyz")
    for link, pose in bicycle.linkage.link_poses().items():
        values |= _parts(f"{link}.", pose, ("x", "z", "angle"))
    return values


def _movement(motion: Motion, rates: dict[str, Scalar]) -> dict[str, Scalar]:
    bicycle, x, linkage = motion.bicycle, motion.bicycle.x, motion.bicycle.linkage
    roll_acceleration = cos(x.pitch) * rates["wx"] + sin(x.pitch) * rates["wz"]
    return {
        **{f"frame.{name}": getattr(x, name) for name in ("yaw", "roll", "pitch", "vx", "vy", "vz")},
        **{f"frame.{angle}_rate": rates[angle] for angle in ("yaw", "roll", "pitch")},
        "frame.roll_acceleration": roll_acceleration + rates["pitch"] * rates["yaw"] * cos(x.roll),
        "speed": _speed(motion),
        "steer_angle": x.steer,
        "steer_rate": x.steer_rate,
        "steer_acceleration": rates["steer_rate"],
        "lean_angle": x.lean,
        "lean_rate": x.lean_rate,
        "crank_angle": x.crank_angle,
        "swingarm.angle": linkage.carrier.value,
        "swingarm.rate": linkage.carrier.slope * x.rear_travel_rate,
        "shock.stroke": linkage.stroke.value,
        "shock.rate": bicycle.stroke_rate,
        "fork.travel": x.fork_travel,
        "fork.rate": x.fork_travel_rate,
        "rear_wheel.travel": x.rear_travel,
        "rear_wheel.travel_rate": x.rear_travel_rate,
        "rear_wheel.axle_x": linkage.axle_x.value,
        **_parts("imu.a", motion.accelerations[:3]),
        **_parts("imu.g", bicycle.frame.spin),
        "fallen": HALTED,
    }


def _speed(motion: Motion) -> Scalar:
    """Along the ground under the rear wheel; on rough ground, whose slope is noise, along the line of both wheels."""
    rear, front = motion.bicycle.rear_wheel, motion.bicycle.front_wheel
    line = let("line", front.position - rear.position - Z * (p.front_wheel.radius - p.rear_wheel.radius))
    along_wheels = (rear.velocity[0] * line[0] + rear.velocity[2] * line[2]) / sqrt(line[0] ** 2 + line[2] ** 2)
    return choose(ROUGH, along_wheels, rear.velocity.dot(motion.contacts[0].on_lie.forward))


def _ground(motion: Motion) -> dict[str, Scalar]:
    values, to_world = dict[str, Scalar](), motion.bicycle.placement.turned_to_world
    for number, (contact, tyre) in enumerate(zip(motion.contacts, motion.tyres, strict=True)):
        rigid = motion.multipliers[3 * number : 3 * number + 3, 0]
        contact.body.apply(contact.load(rigid))  # for the reactions
        force, touch = let("force", tyre.force + rigid), contact.touch
        load = contact.load(force, tyre.moment).named("load")
        speed = let("speed", larger(Abs(contact.speed), CRAWL))
        wheel = {
            "spin_rate": contact.body.joint.rate,
            **_parts("", force, ("longitudinal_force", "lateral_force", "normal_force")),
            **_parts("contact_", contact.world_point()),
            "in_contact": choose(Or(IDEAL, contact.depth > 0), 1, 0),
            "deflection": choose(IDEAL, 0, larger(contact.depth, 0)),
            "slip_ratio": -contact.slip[0] / speed,
            "slip_angle": atan2(contact.slip[1], speed),
            "camber": atan2(touch.camber_sine, touch.camber_cosine),
            **_parts("ground_f", to_world(load.linear)),
            **_parts("ground_m", to_world(_moment_about(load, contact.body.position))),
        }
        values |= {f"{contact.body.name}.{name}": value for name, value in wheel.items()}
    return values


def _reactions(motion: Motion) -> dict[str, Scalar]:
    bicycle, linkage, tree = motion.bicycle, motion.bicycle.linkage, motion.bicycle.tree
    reactions = tree.reactions(motion.accelerations)

    def carried(body: Body) -> Scalar:
        (direction,) = body.motions.values()
        return direction.dot(reactions[body])

    locked_shock = (
        motion.brakes.torques[0] * motion.brakes.link_ratio - carried(bicycle.swingarm)
    ) / linkage.stroke.slope
    shock_force = let("shock_force", choose(p.shock.locked > 0, locked_shock, bicycle.shock_unit.force))
    leaning = X.dot(_moment_about(reactions[bicycle.torso], bicycle.torso.position)) * bicycle.x.lean_rate
    heights = [body.inertia.mass * bicycle.placement.to_world(body.centre)[2] for body in tree.bodies]
    elastic = bicycle.stored_energy + sum(tyre.energy for tyre in motion.tyres)
    values = {
        "shock.force": shock_force,
        "fork.force": choose(p.fork.locked > 0, -carried(bicycle.fork), bicycle.fork_unit.force),
        "energy": tree.kinetic_energy() + p.gravity * sum(heights) + elastic,
        "power.input": bicycle.power_input + leaning,
        "power.loss": bicycle.power_loss + motion.brakes.loss + sum(tyre.loss for tyre in motion.tyres),
    }

    reactions[bicycle.swingarm] = reactions[bicycle.swingarm].plus(_shock_on_swingarm(bicycle), -shock_force)
    centres = {
        bicycle.swingarm: bicycle.frame.locate(point(p.swingarm.pivot_x, p.swingarm.pivot_z)),
        bicycle.fork: bicycle.handlebar.locate(HEADSET),
    }
    for joint, child in JOINTS.items():
        body = getattr(bicycle, child)
        load, to_parent = reactions[body].named("reaction"), body.parent.rotation.T
        values |= _parts(f"reaction.{joint}.f", to_parent * load.linear)
        values |= _parts(f"reaction.{joint}.m", to_parent * _moment_about(load, centres.get(body, body.position)))
    return values


def _moment_about(load: Spatial, position: Vector) -> Vector:
    return let("moment", load.angular - position.cross(load.linear))


def _shock_on_swingarm(bicycle: Bicycle) -> Spatial:
    """Per newton, for a shock between the frame and the axle carrier itself. Any other acts through the links."""
    eye = bicycle.swingarm.locate(point(*EYES[1]))
    line = let("line", eye - bicycle.frame.locate(point(*EYES[0])))
    direct = Eq(EYE_LINKS[0], 0) & Eq(EYE_LINKS[1], AXLE_LINK)
    return wrench(line * let("scale", choose(direct, 1 / sqrt(line.dot(line)), 0)), eye)
