"""The bicycle's inputs, outputs and states, and the whole table with its parameters."""

import math
from dataclasses import replace

from singletrack.model.bicycle.parameters import LINKS, PARAMETERS, WHEELS
from singletrack.model.symbolic.variables import Variable, flag, output, signal, state

BODIES = ("frame", "torso", "handlebar", "fork", "swingarm", "rear_wheel", "front_wheel")
JOINTS = {
    "saddle": "torso",
    "headset": "handlebar",
    "fork": "fork",
    "front_axle": "front_wheel",
    "swingarm_pivot": "swingarm",
    "rear_axle": "rear_wheel",
}
"""Each joint, and the body that hangs on it."""

INPUTS = [
    signal("steer_torque", "N.m", (-1e3, 1e3), "Between frame and handlebar, to the left"),
    signal("pedal_torque", "N.m", (-5e3, 5e3), "Driving torque at the rear wheel; a chain passes no negative one"),
    signal("lean_command", "rad", (-math.pi / 2, math.pi / 2), "Torso angle asked for, to the right of the frame"),
    signal("front_brake_torque", "N.m", (0.0, 1e5), "The most that the front brake can hold"),
    signal("rear_brake_torque", "N.m", (0.0, 1e5), "The most that the rear brake can hold"),
    signal("roll_torque", "N.m", (-5e3, 5e3), "Disturbance about the frame's x axis"),
    signal("wind_x", "m/s", (-100.0, 100.0), "Wind along the world's x axis"),
    signal("wind_y", "m/s", (-100.0, 100.0), "Wind along the world's y axis"),
]


def _vector(prefix: str, unit: str, what: str, group: str, parts: str = "xyz") -> list[Variable]:
    return [output(prefix + part, unit, f"{what}: {part}", group) for part in parts]


def _wrench(prefix: str, what: str, group: str) -> list[Variable]:
    return _vector(f"{prefix}f", "N", f"Force {what}", group) + _vector(f"{prefix}m", "N.m", f"Moment {what}", group)


def _wheel_outputs(wheel: str) -> list[Variable]:
    return [
        output(f"{wheel}.spin_rate", "rad/s", "Relative to the swingarm or the fork, forward", "motion"),
        output(f"{wheel}.normal_force", "N", "Of the ground on the wheel, along the normal", "forces"),
        output(f"{wheel}.longitudinal_force", "N", "Of the ground on the wheel, forward", "forces"),
        output(f"{wheel}.lateral_force", "N", "Of the ground on the wheel, to the left", "forces"),
        *_vector(f"{wheel}.contact_", "m", "Contact point; in flight, the tyre's nearest to the ground", "forces"),
        flag(f"{wheel}.in_contact", "The wheel touches the ground", "forces"),
        output(f"{wheel}.deflection", "m", "Radial deflection of the tyre", "forces"),
        output(f"{wheel}.slip_ratio", "1", "Positive when driving; −1 when locked", "forces"),
        output(f"{wheel}.slip_angle", "rad", "Positive when the contact slides to the left", "forces"),
        output(f"{wheel}.camber", "rad", "Tilt to the right, from the ground's normal", "forces"),
        *_wrench(f"{wheel}.ground_", "of the ground, at the hub, in world axes", "reactions"),
    ]


OUTPUTS = [
    *(
        variable
        for body in BODIES
        for variable in _vector(f"{body}.", "m", "Centre of mass", "motion" if body == "frame" else "poses")
        + _vector(f"{body}.q", "1", "Quaternion of the rotation from the design pose", "poses", "wxyz")
    ),
    output("frame.yaw", "rad", "Heading to the left; not wrapped", "motion"),
    output("frame.roll", "rad", "Tilt to the right", "motion"),
    output("frame.pitch", "rad", "Nose down; not wrapped", "motion"),
    *(output(f"frame.{angle}_rate", "rad/s", f"Rate of {angle}", "motion") for angle in ("yaw", "roll", "pitch")),
    output("frame.roll_acceleration", "rad/s2", "Second derivative of roll", "forces"),
    *_vector("frame.v", "m/s", "World velocity of the centre of mass", "motion"),
    output("speed", "m/s", "Forward speed of the rear hub, along the ground", "motion"),
    output("steer_angle", "rad", "To the left", "motion"),
    output("steer_rate", "rad/s", "Rate of the steer angle", "motion"),
    output("steer_acceleration", "rad/s2", "Second derivative of the steer angle", "forces"),
    output("lean_angle", "rad", "Torso to the right of the frame", "motion"),
    output("lean_rate", "rad/s", "Rate of the lean angle", "motion"),
    output("crank_angle", "rad", "Forward; the cranks rest while there is no pedal torque", "motion"),
    output("swingarm.angle", "rad", "Rotation of the axle carrier, in compression", "motion"),
    output("swingarm.rate", "rad/s", "Rate of that angle", "motion"),
    output("shock.stroke", "m", "Shortening from the design pose", "motion"),
    output("shock.rate", "m/s", "Rate of the stroke", "motion"),
    output("shock.force", "N", "Push of spring, damper and stops, or of the lockout", "forces"),
    output("fork.travel", "m", "Shortening from the design pose", "motion"),
    output("fork.rate", "m/s", "Rate of the travel", "motion"),
    output("fork.force", "N", "Push of spring, damper and stops, or of the lockout", "forces"),
    output("rear_wheel.travel", "m", "Rise of the axle along the frame's z axis", "motion"),
    output("rear_wheel.travel_rate", "m/s", "Rate of that rise", "motion"),
    output("rear_wheel.axle_x", "m", "Advance of the axle along the frame's x axis", "motion"),
    *(
        variable
        for link in LINKS[1:]
        for variable in (
            *_vector(f"{link}.", "m", "Its joint with the link before it, in the frame's design axes", "poses", "xz"),
            output(f"{link}.angle", "rad", "Rotation about y from the design pose", "poses"),
        )
    ),
    *(variable for wheel in WHEELS for variable in _wheel_outputs(wheel)),
    *(
        variable
        for joint, child in JOINTS.items()
        for variable in _wrench(f"reaction.{joint}.", f"on the {child.replace('_', ' ')}, parent's axes", "reactions")
    ),
    *_vector("imu.a", "m/s2", "Accelerometer at the frame's centre of mass", "forces"),
    *_vector("imu.g", "rad/s", "Gyroscope on the frame", "motion"),
    output("energy", "J", "Kinetic, gravitational from z = 0, and elastic", "reactions"),
    output("power.input", "W", "Of steering, pedalling, leaning, the roll torque and the wind", "reactions"),
    output("power.loss", "W", "In dampers, stops, brakes, tyres and the air", "reactions"),
    flag("fallen", "The bicycle has fallen, and its state is frozen", "motion"),
]

# An error in a rate matters as much as the displacement that it causes in the time of a wheel's bounce.
RATE_SCALE = 100.0
UNWATCHED = math.inf

STATES = [
    *(state(axis, "m", "Centre of mass of the frame") for axis in "xyz"),
    *(state(angle, "rad", f"The {angle} angle") for angle in ("yaw", "roll", "pitch", "steer", "lean")),
    state("rear_travel", "m", "Rise of the rear axle"),
    state("fork_travel", "m", "Shortening of the fork"),
    *(state(f"v{axis}", "m/s", "World velocity of the frame", RATE_SCALE) for axis in "xyz"),
    *(state(f"w{axis}", "rad/s", "Angular velocity of the frame, in its axes", RATE_SCALE) for axis in "xyz"),
    *(state(f"{name}_rate", "rad/s", f"Rate of {name}", RATE_SCALE) for name in ("steer", "lean")),
    *(state(f"{name}_rate", "m/s", f"Rate of {name}", RATE_SCALE) for name in ("rear_travel", "fork_travel")),
    state("crank_angle", "rad", "Rotation of the cranks", UNWATCHED),
    *(
        variable
        for wheel in WHEELS
        for variable in (
            state(f"{wheel}.angle", "rad", "Rotation on its axle", UNWATCHED),
            state(f"{wheel}.spin_rate", "rad/s", "Rate of that rotation", 3 * RATE_SCALE),
            *(state(f"{wheel}.carcass_{axis}", "m", f"Deflection along the contact's {axis} axis") for axis in "xy"),
            *(state(f"{wheel}.slope_{axis}", "1", "First guess of the ground's slope", UNWATCHED) for axis in "xy"),
        )
    ),
]

_PER_SECOND = {"m": "m/s", "m/s": "m/s2", "rad": "rad/s", "rad/s": "rad/s2", "1": "1/s"}

# With these two, any FMI tool can start from any state and read its derivative: all that a linearisation takes.
OFFSETS = [
    Variable(
        variable.name.replace("state.", "offset."), "parameter", variable.unit,
        f"Added to {variable.name} at the start", 0.0, -100.0, 100.0, after_settling=True,
    )
    for variable in STATES
]  # fmt: skip
RATES = [
    replace(
        variable, name=variable.name.replace("state.", "rate."), role="local", unit=_PER_SECOND[variable.unit],
        description=f"Derivative of {variable.name}", group="forces",
    )
    for variable in STATES
]  # fmt: skip

VARIABLES = [*INPUTS, *OUTPUTS, *PARAMETERS, *OFFSETS, *STATES, *RATES]
