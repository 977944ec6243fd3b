"""The frame: the root of the tree, free in all six directions."""

from typing import TYPE_CHECKING

from sympy import cos, sin

from singletrack.model.bicycle.rigid_body import RigidBody
from singletrack.model.mechanics.multibody import Body, Spatial, Tree
from singletrack.model.mechanics.vectors import ZERO, Placement, X, Y, Z, rotation_about, turned_quaternion, vector
from singletrack.model.symbolic.algebra import Vector
from singletrack.model.symbolic.procedure import let, refuse_if
from singletrack.model.symbolic.records import RATE_SCALE, Input, Output, Outputs, Parameter, Record, State

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.motion import Motion


class FrameState(Record):
    x, y, z = (State("m", "Centre of mass of the frame") for _ in range(3))
    yaw, roll, pitch = (State("rad", f"The {angle} angle") for angle in ("yaw", "roll", "pitch"))
    vx, vy, vz = (State("m/s", "World velocity of the frame", scale=RATE_SCALE) for _ in range(3))
    wx, wy, wz = (State("rad/s", "Angular velocity of the frame, in its axes", scale=RATE_SCALE) for _ in range(3))

    @property
    def position(self) -> Vector:
        return vector(self.x, self.y, self.z)

    @property
    def angles(self) -> Vector:
        return vector(self.yaw, self.roll, self.pitch)

    @property
    def velocity(self) -> Vector:
        return vector(self.vx, self.vy, self.vz)

    @property
    def spin(self) -> Vector:
        return vector(self.wx, self.wy, self.wz)

    def placement(self) -> Placement:
        leaned = let("attitude", rotation_about(Z, self.yaw) * rotation_about(X, self.roll))
        return Placement(self.position, let("attitude", leaned * rotation_about(Y, self.pitch)))

    def quaternion(self) -> Vector:
        quaternion = vector(1, 0, 0, 0)
        for axis, angle in zip((Z, X, Y), self.angles, strict=True):
            quaternion = turned_quaternion(quaternion, axis, angle)
        return quaternion

    def angle_rates(self, spin: Vector) -> Vector:
        """Of yaw, roll and pitch, for this angular velocity."""
        level = let("level", rotation_about(Y, self.pitch) * spin)
        yaw_rate = let("yaw_rate", level[2] / cos(self.roll))
        return vector(yaw_rate, level[0], let("pitch_rate", level[1] - sin(self.roll) * yaw_rate))


STATE = FrameState("")


class Frame(RigidBody):
    mass = Parameter(40.0, "kg", (0.5, 500.0), "Mass of {what}")
    roll_torque = Input("N.m", (-5e3, 5e3), "Disturbance about the frame's x axis", name="roll_torque")
    state = STATE

    centre = Outputs("m", "Centre of mass", group="motion", name="frame.")
    yaw = Output("rad", "Heading to the left; not wrapped", group="motion")
    roll = Output("rad", "Tilt to the right", group="motion")
    pitch = Output("rad", "Nose down; not wrapped", group="motion")
    yaw_rate = Output("rad/s", "Rate of yaw", group="motion")
    roll_rate = Output("rad/s", "Rate of roll", group="motion")
    pitch_rate = Output("rad/s", "Rate of pitch", group="motion")
    roll_acceleration = Output("rad/s2", "Second derivative of roll")
    velocity = Outputs("m/s", "World velocity of the centre of mass", group="motion", name="frame.v")
    accelerometer = Outputs("m/s2", "Accelerometer at the frame's centre of mass", name="imu.a")
    gyroscope = Outputs("rad/s", "Gyroscope on the frame", group="motion", name="imu.g")

    def __init__(self) -> None:
        what = "the frame with the rider's pelvis and legs"
        super().__init__("frame", what, com=(0.43, 0.85), Ixx=2.6, Iyy=3.2, Izz=1.5, Ixz=0.4)

    def prepare(self, bicycle: "Bicycle") -> None:
        super().prepare(bicycle)
        refuse_if((self.Ixx <= 0) | (self.Iyy <= 0) | (self.Izz <= 0), "frame.Ixx, Iyy and Izz must be positive")

    def mount(self, bicycle: "Bicycle") -> Body:
        bicycle.placement = STATE.placement()
        motion = Spatial(bicycle.placement.turned_to_frame(STATE.velocity), STATE.spin)
        bicycle.tree = Tree("frame", self.distribution(), free=motion)
        self.body = bicycle.tree.root
        return self.body

    def act(self, bicycle: "Bicycle") -> None:
        bicycle.push(self.body, ZERO, moment=X * self.roll_torque)

    def report(self, motion: "Motion") -> None:
        super().report(motion)
        rates = motion.rates
        self.yaw, self.roll, self.pitch = STATE.angles
        self.yaw_rate, self.roll_rate, self.pitch_rate = (rates[angle] for angle in STATE.angles)
        self.roll_acceleration = (
            cos(STATE.pitch) * rates[STATE.wx]
            + sin(STATE.pitch) * rates[STATE.wz]
            + rates[STATE.pitch] * rates[STATE.yaw] * cos(STATE.roll)
        )
        self.velocity, self.gyroscope = STATE.velocity, STATE.spin
        self.accelerometer = motion.specific_force(self.body)
