"""The frame: the root of the tree, free in all six directions."""

from typing import TYPE_CHECKING

from sympy import cos, eye, sin, sqrt, zeros

from singletrack.model.bicycle.parts.rigid_body import RigidBody
from singletrack.model.contact.wheel_shape import TINY
from singletrack.model.mechanics.multibody import Body, Mass, Spatial, Tree
from singletrack.model.mechanics.vectors import ZERO, Placement, X, Y, Z, rotation_about, turned_quaternion, vector
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import larger, let, refuse_if
from singletrack.model.symbolic.records import RATE_SCALE, Input, Output, Outputs, Parameter, Point, Record, State

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion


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


LARGEST_SHARE_OF_INERTIA = 0.8
"""A pelvis is placed nearer to the frame than it is given if it would account for more of `frame`'s inertia."""


class Frame(RigidBody):
    """Its parameters are of frame, pelvis and legs together. Its outputs are of the frame's point at `frame.com`."""

    mass = Parameter(40.0, "kg", (0.5, 500.0), "Mass of {what}")
    roll_torque = Input("N.m", (-5e3, 5e3), "Disturbance about the frame's x axis", name="roll_torque")
    share = Parameter(0.625, "1", (0.0, 0.9), "The share of frame.mass that moves with the rider", name="pelvis.share")
    pelvis = Point(0.40, 1.024, "Centre of mass of that share", name="pelvis.com")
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

    def moving_share(self) -> Mass:
        offset = self.pelvis - self.com
        squared, across = offset.dot(offset), Y.cross(offset)
        in_plane = (self.Izz * across[0] ** 2 - 2 * self.Ixz * across[0] * across[2] + self.Ixx * across[2] ** 2) / (
            self.Ixx * self.Izz - self.Ixz**2 + TINY
        )
        share_of_inertia = let("share_of_inertia", self._reduced_mass() * larger(squared / self.Iyy, in_plane))
        nearer = let("nearer", sqrt(LARGEST_SHARE_OF_INERTIA / larger(share_of_inertia, LARGEST_SHARE_OF_INERTIA)))
        return Mass(self.mass * self.share, self.com + let("offset", offset * nearer), zeros(3))

    def rigid_share(self) -> Mass:
        """What remains without the pelvis, by the parallel-axis theorem."""
        whole, offset = self.distribution(), self.moving_share().centre - self.com
        apart = (eye(3) * offset.dot(offset) - offset * offset.T) * self._reduced_mass()
        centre = self.com - offset * (self.share / (1 - self.share))
        return Mass(self.mass * (1 - self.share), let("centre", centre), let("inertia", whole.inertia - apart))

    def _reduced_mass(self) -> Scalar:
        """Times the pelvis's squared distance from `frame.com`, it is the inertia that comes of the two being apart."""
        return self.mass * self.share / (1 - self.share)

    def mount(self, bicycle: "Bicycle") -> Body:
        bicycle.placement = STATE.placement()
        motion = Spatial(bicycle.placement.turned_to_frame(STATE.velocity), STATE.spin)
        bicycle.tree = Tree("frame", self.rigid_share(), free=motion, origin=self.com)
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
        self.accelerometer = motion.specific_force(self.body, at=self.body.position)
