"""The rider's inputs, parameters, outputs and memory."""

from typing import Generic, NamedTuple

from singletrack.model.rider.controls import COMMANDS, CONTROLS, GAINS, normalised
from singletrack.model.rider.tables import Value
from singletrack.model.symbolic.algebra import Expression, Scalar
from singletrack.model.symbolic.records import FileName, Input, Parameter, Record, State, Whole, symbol
from singletrack.model.symbolic.variables import Variable, flag, output, parameter, state

SLOWEST, SPEED_RATIO, SPEED_COUNT = 1.3, 1.2, 16
SPEEDS = [SLOWEST * SPEED_RATIO**node for node in range(SPEED_COUNT)]
"""Where the gains are given. They vary as a power of speed, so the nodes are closer when slow."""
BALANCED_SPEEDS = (2.0, 15.0)
"""Between these the rider is expected to balance, and the stick can ask for any speed."""
SLOTS = 20
"""How many steering commands can be on their way to the arms at once."""
_ANY = (-1e15, 1e15)


class Errors(NamedTuple, Generic[Value]):
    """How far the bicycle is from where the rider wants it."""

    offset: Value
    heading: Value
    roll: Value
    steer: Value
    roll_rate: Value
    steer_rate: Value


OWN_STATES = ("muscle", "muscle_rate", "last_torque", *(f"earlier_torque_{slot:02}" for slot in range(1, SLOTS)))
"""What the rider knows of the torque that is on its way: the arms' state, then its commands from the latest back."""
FEEDBACK = (*Errors._fields, *OWN_STATES)
SCHEDULED = [*(f"path_{name}" for name in FEEDBACK), *(f"turn_{name}" for name in (*FEEDBACK[1:], "curvature"))]
"""The gains at each speed: steer torque per unit of each."""


def gain_name(node: int, gain: str) -> str:
    return f"gains.node_{node:02}.{gain}"


class Senses(Record):
    """Outputs of the bicycle, under its names."""

    yaw = Input("rad", _ANY, "Heading to the left; not wrapped", name="frame.yaw")
    roll = Input("rad", _ANY, "Tilt to the right", name="frame.roll")
    pitch = Input("rad", _ANY, "Nose down", name="frame.pitch")
    yaw_rate = Input("rad/s", _ANY, "Rate of yaw", name="frame.yaw_rate")
    pitch_rate = Input("rad/s", _ANY, "Rate of pitch", name="frame.pitch_rate")
    roll_rate = Input("rad/s", _ANY, "Rate of roll", name="frame.roll_rate")
    speed = Input("m/s", _ANY, "Forward speed of the rear hub, along the ground")
    steer_angle = Input("rad", _ANY, "To the left")
    steer_rate = Input("rad/s", _ANY, "Rate of the steer angle")
    rear_load = Input("N", _ANY, "Of the ground on the wheel", name="rear_wheel.normal_force")
    east = Input("m", _ANY, "Contact point: x", name="rear_wheel.contact_x")
    north = Input("m", _ANY, "Contact point: y", name="rear_wheel.contact_y")
    camber = Input("rad", _ANY, "Tilt to the right, from the ground's normal", name="rear_wheel.camber")
    front_load = Input("N", _ANY, "Of the ground on the wheel", name="front_wheel.normal_force")
    shift = Input("m", _ANY, "The body ahead of its place in the design pose")
    crank_angle = Input("rad", _ANY, "Forward from level")
    drop_ahead = Input("m", _ANY, "How far the ground falls just ahead", name="ground.drop_ahead")


class Habits(Record):
    cruise_speed = Parameter(
        -1.0, "m/s", (-1.0, 30.0), "The speed to hold; if negative, the path's or that of the start", tunable=True
    )
    pace = Parameter(0.5, "1", (0.05, 1.5), "The share of the tyres' grip to use in the corners of a path")
    cadence = Parameter(9.0, "rad/s", (0.0, 30.0), "For which gears are chosen; 0 is no gears and an even torque")
    movement = Parameter(1.0, "1", (0.0, 1.0), "Scales how far the rider shifts and rises unasked", tunable=True)
    delay = Parameter(0.0, "s", (0.0, 0.5), "From what the bicycle does to the steering command that answers it")
    lag = Parameter(0.0, "s", (0.0, 0.5), "By which the arms' torque follows that command")
    arm_damping = Parameter(0.0, "N.m.s/rad", (0.0, 1e3), "With which the arms resist unplanned steering, at once")
    noise = Parameter(0.0, "N.m", (0.0, 100.0), "RMS of the steer torque that the rider does not intend")
    seed = Whole(0, (0, 2**31 - 1), "Chooses that noise")
    file = FileName("Plan or path to follow: an absolute path, or a name in the FMU's resources", name="path.file")


class Limit(Record):
    steer_torque = Parameter(25.0, "N.m", (0.0, 1e3), "The hardest that the rider steers")
    pedal_torque = Parameter(200.0, "N.m", (0.0, 5e3), "The hardest that the rider pedals, at the wheel")
    power = Parameter(1200.0, "W", (0.0, 1e5), "The rider's sprint")
    acceleration = Parameter(3.0, "m/s2", (0.1, 10.0), "The quickest change of speed asked of pedals and brakes")
    roll = Parameter(0.4, "rad", (0.0, 1.0), "The lean of a turn at full stick")
    radius = Parameter(4.0, "m", (1.0, 1e3), "The tightest turn at full stick")


class Bicycle(Record):
    """What the rider knows of the bicycle, besides the gains."""

    mass = Parameter(95.0, "kg", (0.1, 3e3), "Mass of bicycle and rider")
    gravity = Parameter(9.81, "m/s2", (0.01, 30.0), "Acceleration of gravity")
    wheel_radius = Parameter(0.37, "m", (0.05, 1.0), "Radius of the rear wheel")
    steer_inertia = Parameter(0.2, "kg.m2", (0.0, 1e3), "Inertia about the steer axis")
    steer_per_curvature = Parameter(1.3, "m", (0.0, 100.0), "Steer angle per curvature of a wide turn")
    moving_share = Parameter(0.0, "1", (0.0, 1.0), "Of that mass, which shifts with the body")
    reach_back = Parameter(0.0, "m", (0.0, 2.0), "How far back the body can go")
    reach_forward = Parameter(0.0, "m", (0.0, 2.0), "How far forward the body can go")
    reach_up = Parameter(0.0, "m", (0.0, 2.0), "How far up the body can go")
    centre_x = Parameter(0.45, "m", (-5.0, 5.0), "The centre of mass, ahead of the rear contact")
    centre_z = Parameter(1.0, "m", (0.01, 5.0), "Its height")
    ripple = Parameter(0.0, "1", (0.0, 1.0), "In a gear, how far the pedals' torque swings about its mean")
    gears = Whole(12, (2, 30), "Sprockets on the cassette")
    lowest_gear = Parameter(0.63, "1", (0.01, 100.0), "Turns of the wheel for one of the cranks")
    highest_gear = Parameter(3.2, "1", (0.01, 100.0), "Turns of the wheel for one of the cranks")
    friction = Parameter(1.0, "1", (0.0, 3.0), "The tyres' grip where no plan gives it", tunable=True)


class Kept(State):
    """A state of a sampled law. Assigning to it changes it for the rest of the step, and for the next."""

    def __get__(self, record: Record, _: type) -> Expression:
        assert isinstance(record, Memory)
        return record.working[self._name(record)]

    def __set__(self, record: "Memory", value: Scalar) -> None:
        record.change(self._name(record), value)


class Memory(Record):
    steer_torque = Kept("N.m", "The last steer_torque")
    pedal_torque = Kept("N.m", "The last pedal_torque")
    lean_command = Kept("rad", "The last lean_command")
    front_brake_torque = Kept("N.m", "The last front_brake_torque")
    rear_brake_torque = Kept("N.m", "The last rear_brake_torque")
    crouch_command = Kept("m", "The last crouch_command")
    shift_command = Kept("m", "The last shift_command")
    gear = Kept("1", "The last gear")
    target_speed = Kept("m/s", "The last target_speed")
    offset = Kept("m", "The last path.error", name="path.error")
    progress = Kept("m", "The last path.progress", name="path.progress")
    finished = Kept("1", "The last path.finished", name="path.finished")
    speed_change = Kept("m/s", "What the stick has added to the speed")
    effort = Kept("m/s2", "The acceleration that it takes to hold the speed, besides that for the slope")
    curvature = Kept("1/m", "The turn asked for, smoothed")
    turning = Kept("1/m", "The line's curvature, either way, over the last seconds")
    heading_error = Kept("rad", "How far the bicycle has turned beyond that")
    bias = Kept("m", "The offset by which the rider allows for wind, and for what the plan leaves out")
    on_path = Kept("1", "1 once the nearest point of the path has been found")
    steps = Kept("1", "How many have been taken")
    speed = Kept("m/s", "Of bicycle and rider together")
    shift = Kept("m", "The last shift that was felt")
    start_speed = Kept("m/s", "The first speed that the rider has felt")
    felt_speed = Kept("m/s", "The speed, smoothed")
    excess = Kept("1", "The squared speed over the planned one, less 1, smoothed")
    climb = Kept("1", "The sine of the frame's climb, smoothed")
    normal_x = Kept("1", "The ground's normal, smoothed")
    normal_y = Kept("1", "The ground's normal, smoothed")
    drift = Kept("rad", "The direction of travel, less the yaw")
    brace = Kept("m", "The shift that answers pedals and brakes")
    launch = Kept("rad", "The pitch before a drop or a flight")
    front_flight = Kept("s", "For how long the front wheel has been in the air")
    lightness = Kept("1", "The share of the last moments for which the front wheel was in the air")
    dropping = Kept("s", "Since a drop was seen, until the landing")
    muscle = Kept("N.m", "The arms' response to the steering commands")
    muscle_rate = Kept("N.m/s", "Its rate")
    arrived = Kept("N.m", "The command that the arms are following")
    wait = Kept("1", "Steps until the next command")
    tremor = Kept("N.m", "The steer torque that the rider does not intend")

    def __init__(self) -> None:
        super().__init__("")
        self.working: dict[str, Expression] = {}
        """The value of each state as a step goes on."""

    def variables(self) -> list[Variable]:
        queue = [state(f"command_{slot:02}", "N.m", "A steering command on its way") for slot in range(SLOTS)]
        return [*super().variables(), *queue]

    @property
    def commands(self) -> list[Expression]:
        """From the latest back."""
        return [self.working[f"state.command_{slot:02}"] for slot in range(SLOTS)]

    def change(self, name: str, value: Scalar) -> None:
        from singletrack.model.symbolic.procedure import assign  # here, since the table is read without SymPy

        assign(self.working[name], value)


def stick(control: str) -> Expression:
    asked: Expression = symbol(f"stick.{control}")
    return asked


def by_stick(name: str) -> Expression:
    """The command that the stick gives directly."""
    control = next(control for control in CONTROLS if control.name == name)
    command: Expression = control.scaled(stick(name), symbol(f"{name}.gain"))
    return command


senses, habits, limit, bicycle = Senses(""), Habits(""), Limit(), Bicycle()
GEAR = Variable("gear", "output", "1", "From 1, the lowest; 0 is none", 0.0, 0.0, 30.0)
SENSED = tuple(variable.name for variable in senses.variables())
VARIABLES = [
    *normalised("stick"),
    Variable("assist", "input", "", "Balance, and take the stick as a wish; if false, as torques", True),
    *senses.variables(),
    *COMMANDS,
    GEAR,
    output("target_speed", "m/s", "The speed that the rider is holding"),
    output("path.error", "m", "Rear contact to the left of the planned line"),
    output("path.progress", "m", "Distance along that line"),
    flag("path.finished", "The end of the path, or of its first lap, has been reached"),
    *habits.variables(),
    *limit.variables(),
    *GAINS,
    *bicycle.variables(),
    *(
        parameter(gain_name(node, gain), 0.0, "", (-1e6, 1e6), f"Steer torque per {gain} at {speed:.2f} m/s")
        for node, speed in enumerate(SPEEDS)
        for gain in SCHEDULED
    ),
    *Memory().variables(),
]
