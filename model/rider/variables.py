"""The rider's inputs, parameters, outputs and memory."""

from typing import Any, NamedTuple

from singletrack.model.rider.controls import COMMANDS, GAINS, normalised
from singletrack.model.symbolic.variables import Variable, file_name, flag, output, parameter, signal, state

SLOWEST, SPEED_RATIO, SPEED_COUNT = 1.3, 1.2, 16
SPEEDS = [SLOWEST * SPEED_RATIO**node for node in range(SPEED_COUNT)]
"""Where the gains are given. They vary as a power of speed, so the nodes are closer when slow."""
PREVIEW_SPACING, PREVIEW_COUNT = 0.15, 16
"""The rider reads the path's curvature at this many moments ahead, so many seconds apart."""

FEEDBACK = ("offset", "heading", "roll", "steer", "roll_rate", "steer_rate", "last_torque")
SCHEDULED = [
    *(f"path_{name}" for name in FEEDBACK),
    *(f"turn_{name}" for name in (*FEEDBACK[1:], "curvature")),
    *(f"preview_{moment:02}" for moment in range(PREVIEW_COUNT)),
]
"""The gains at each speed: steer torque per unit of each."""


def gain_name(node: int, gain: str) -> str:
    return f"gains.node_{node:02}.{gain}"


PATH_KIND = 2
PATH_COLUMNS = ("x", "y", "heading", "curvature", "speed")


class PathHeader(NamedTuple):
    """The head of a path's table. Rows of `PATH_COLUMNS` follow, evenly spaced; a speed of 0 means none is given."""

    kind: Any
    rows: Any
    spacing: Any
    lap: Any
    """The length of the loop with which the path ends, or 0."""
    stops: Any = 0
    """1 if the rider is to stop at the last row."""


_SENSES = [
    signal(name, unit, (-1e15, 1e15), description)
    for name, unit, description in (
        ("frame.yaw", "rad", "Heading to the left; not wrapped"),
        ("frame.roll", "rad", "Tilt to the right"),
        ("frame.yaw_rate", "rad/s", "Rate of yaw"),
        ("frame.roll_rate", "rad/s", "Rate of roll"),
        ("speed", "m/s", "Forward speed of the rear hub, along the ground"),
        ("steer_angle", "rad", "To the left"),
        ("steer_rate", "rad/s", "Rate of the steer angle"),
        ("rear_wheel.normal_force", "N", "Of the ground on the wheel"),
        ("rear_wheel.contact_x", "m", "Contact point"),
        ("rear_wheel.contact_y", "m", "Contact point"),
        ("front_wheel.normal_force", "N", "Of the ground on the wheel"),
    )
]
SENSED = tuple(variable.name for variable in _SENSES)
"""The bicycle's outputs that the rider reads, as inputs of the same names."""

_OUTPUTS = [
    *COMMANDS,
    output("target_speed", "m/s", "The speed that the rider is holding"),
    output("path.error", "m", "Rear contact to the left of the path"),
    output("path.progress", "m", "Distance along the path"),
    flag("path.finished", "The end of the path, or of its first lap, has been reached"),
]

VARIABLES = [
    *normalised("stick"),
    Variable("assist", "input", "", "Balance, and take the stick as a wish; if false, as torques", True),
    *_SENSES,
    *_OUTPUTS,
    parameter("cruise_speed", 5.0, "m/s", (0.0, 30.0), "The speed to hold until the stick changes it", tunable=True),
    file_name("path.file", "Path to follow: an absolute path, or a name in the FMU's resources"),
    parameter("limit.steer_torque", 25.0, "N.m", (0.0, 1e3), "The hardest that the rider steers"),
    parameter("limit.pedal_torque", 100.0, "N.m", (0.0, 5e3), "The hardest that the rider pedals, at the wheel"),
    parameter("limit.power", 1200.0, "W", (0.0, 1e5), "The rider's sprint"),
    parameter("limit.acceleration", 3.0, "m/s2", (0.1, 10.0), "The most asked of pedals and brakes"),
    parameter("limit.roll", 0.4, "rad", (0.0, 1.0), "The lean of a turn at full stick"),
    parameter("limit.radius", 4.0, "m", (1.0, 1e3), "The tightest turn at full stick"),
    *GAINS,
    parameter("bicycle.mass", 95.0, "kg", (0.1, 3e3), "Mass of bicycle and rider"),
    parameter("bicycle.wheel_radius", 0.37, "m", (0.05, 1.0), "Radius of the rear wheel"),
    parameter("bicycle.steer_inertia", 0.2, "kg.m2", (0.0, 1e3), "Inertia about the steer axis"),
    *(
        parameter(gain_name(node, gain), 0.0, "", (-1e6, 1e6), f"Steer torque per {gain} at {speed:.2f} m/s")
        for node, speed in enumerate(SPEEDS)
        for gain in SCHEDULED
    ),
    *(state(variable.name, variable.unit or "1", f"The last {variable.name}") for variable in _OUTPUTS),
    state("speed_change", "m/s", "What the stick has added to the speed"),
    state("effort", "m/s2", "The acceleration that it takes to hold the speed"),
    state("curvature", "1/m", "The turn asked for, smoothed"),
    state("heading_error", "rad", "How far the bicycle has turned beyond that"),
    state("bias", "m", "The offset by which the rider allows for a side slope or wind"),
    state("on_path", "1", "1 once the nearest point of the path has been found"),
]
