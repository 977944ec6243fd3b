"""The bicycle: seven bodies, and every force on them but those of the ground and the brakes.

    ground ─ free ─ frame ─┬─ hinge about x, driven ─ torso
                           ├─ steer axis ─ handlebar ─ slide ─ fork ─ axle ─ front wheel
                           └─ linkage ─ swingarm ─ axle ─ rear wheel

Gravity is left out: the tree is solved in free fall, and the frame's acceleration is what an accelerometer reads.
"""

from typing import Any

from sympy import Matrix, cos, diag, sin, sqrt

from singletrack.model.bicycle.linkage import Linkage
from singletrack.model.bicycle.symbols import ZERO, X, Y, Z, p
from singletrack.model.contact.contact import Placement
from singletrack.model.mechanics.factors import Factors
from singletrack.model.mechanics.multibody import Body, Mass, Spatial, Tree, axle, hinge, rotation_about, slide, wrench
from singletrack.model.mechanics.springs import Resistance, linear_damper, stops, suspension
from singletrack.model.symbolic.procedure import Scalar, Vector, choose, larger, let


def point(x: Scalar, z: Scalar) -> Vector:
    return Matrix([x, 0, z])


STEER_AXIS = point(-sin(p.geometry.steer_axis_tilt), cos(p.geometry.steer_axis_tilt))
_STEER_FOOT = point(p.geometry.wheelbase + p.geometry.trail, 0)
HEADSET = _STEER_FOOT + STEER_AXIS * STEER_AXIS.dot(point(p.handlebar.com_x, p.handlebar.com_z) - _STEER_FOOT)
"""The point of the steer axis nearest to the handlebar's centre of mass."""
SADDLE = point(p.torso.pivot_x, p.torso.pivot_z)
REAR_HUB, FRONT_HUB = point(0, p.rear_wheel.radius), point(p.geometry.wheelbase, p.front_wheel.radius)


class Bicycle:
    """The machine at one state `x`, under the inputs `u`."""

    def __init__(self, x: Any, u: Any) -> None:
        self.x, self.u = x, u
        attitude = let("attitude", rotation_about(Z, x.yaw) * rotation_about(X, x.roll)) * rotation_about(Y, x.pitch)
        self.placement = Placement(Matrix([x.x, x.y, x.z]), let("attitude", attitude))
        self.gravity = self.placement.turned_to_frame(-Z * p.gravity)
        self.linkage = Linkage(x.rear_travel)
        self.stored_energy: Scalar = 0
        self.power_input: Scalar = 0
        self.power_loss: Scalar = 0
        self._assemble()
        self._suspend()
        self._steer()
        self._pedal()
        self._disturb()

    def _assemble(self) -> None:
        x, bandwidth = self.x, p.torso.lean_bandwidth
        motion = Spatial(self.placement.turned_to_frame(Matrix([x.vx, x.vy, x.vz])), Matrix([x.wx, x.wy, x.wz]))
        self.lean_acceleration = let("lean", bandwidth * (bandwidth * (self.u.lean_command - x.lean) - 2 * x.lean_rate))
        self.tree = Tree("frame", _mass(p.frame), free=motion)
        self.frame, attach = self.tree.root, self.tree.attach

        lean = hinge(SADDLE, X, x.lean, x.lean_rate, driven=self.lean_acceleration)
        self.torso = attach("torso", self.frame, lean, _mass(p.torso))

        steer = hinge(HEADSET, STEER_AXIS, x.steer, x.steer_rate)
        self.handlebar = attach("handlebar", self.frame, steer, _mass(p.handlebar))
        plunge = slide(FRONT_HUB, STEER_AXIS, x.fork_travel, x.fork_travel_rate)
        self.fork = attach("fork", self.handlebar, plunge, _mass(p.fork))
        spin = axle(FRONT_HUB, Y, x.front_wheel.spin_rate)
        self.front_wheel = attach("front_wheel", self.fork, spin, _wheel_mass(p.front_wheel, FRONT_HUB))

        self.swingarm = attach("swingarm", self.frame, self.linkage.joint(x.rear_travel_rate), _mass(p.swingarm))
        spin = axle(REAR_HUB, Y, x.rear_wheel.spin_rate)
        self.rear_wheel = attach("rear_wheel", self.swingarm, spin, _wheel_mass(p.rear_wheel, REAR_HUB))

    def _suspend(self) -> None:
        x, stroke = self.x, self.linkage.stroke
        self.stroke_rate = let("stroke_rate", stroke.slope * x.rear_travel_rate)
        self.shock_unit = suspension(p.shock, stroke.value, self.stroke_rate, p.shock.max_stroke)
        self.fork_unit = suspension(p.fork, x.fork_travel, x.fork_travel_rate, p.fork.max_travel)
        self._resist(self.swingarm, self.shock_unit, ratio=stroke.slope)
        self._resist(self.fork, self.fork_unit)

    def _steer(self) -> None:
        x, steering = self.x, p.steering
        stop = stops(x.steer, x.steer_rate, -steering.stop_angle, steering.stop_angle, steering.stop_stiffness)
        self.steering = stop.plus(linear_damper(x.steer_rate, steering.damping))
        self._resist(self.handlebar, self.steering)
        self.handlebar.effort += self.u.steer_torque
        self.power_input += self.u.steer_torque * x.steer_rate

    def _pedal(self) -> None:
        """The chain pulls along its top run. Cranks and chain have no mass, so all reacts on the frame."""
        drivetrain, hub, chain = p.drivetrain, self.rear_wheel.position, p.drivetrain.chain > 0
        span = let("span", self.frame.locate(point(drivetrain.bottom_bracket_x, drivetrain.bottom_bracket_z)) - hub)
        taper, squared = drivetrain.chainring_radius - drivetrain.sprocket_radius, let("squared", span.dot(span))
        run = let("top_run", (span * let("run", sqrt(squared - taper**2)) + span.cross(Y) * taper) / squared)
        pull = let("pull", run * choose(chain, 1 / drivetrain.sprocket_radius, 0))
        torque = let("drive", choose(chain, larger(self.u.pedal_torque, 0), self.u.pedal_torque))
        drive = wrench(let("tension", pull * torque), hub, Y * torque).named("drive")
        self.rear_wheel.apply(drive)
        self.frame.apply(Spatial(-drive.linear, -drive.angular))

        axle_motion = self.swingarm.joint.direction * self.x.rear_travel_rate
        turning = let("driven_rate", pull.dot(axle_motion) + (self.rear_wheel.spin - self.frame.spin).dot(Y))
        self.crank_rate = choose(torque > 0, turning * drivetrain.sprocket_radius / drivetrain.chainring_radius, 0)
        self.power_input += torque * turning

    def _disturb(self) -> None:
        x, u = self.x, self.u
        wind = Matrix([u.wind_x, u.wind_y, 0])
        air = let("air", Matrix([x.vx, x.vy, x.vz]) - wind)
        self.air_damping = let("air_damping", p.aero.drag * sqrt(air.dot(air)))
        drag = let("drag", -air * self.air_damping)
        self.frame.apply(wrench(self.placement.turned_to_frame(drag), ZERO, X * u.roll_torque))
        self.power_input += drag.dot(wind) + u.roll_torque * x.wx
        self.power_loss -= drag.dot(air)

    def _resist(self, body: Body, resistance: Resistance, ratio: Scalar = 1) -> None:
        body.effort -= resistance.force * ratio
        self.stored_energy += resistance.energy
        self.power_loss += resistance.loss

    def factored_mass(self) -> Factors:
        locks = {speed_of(self.swingarm): p.shock.locked > 0, speed_of(self.fork): p.fork.locked > 0}
        return Factors(self.tree.mass_matrix(), held=locks)

    def coordinates(self) -> dict[str, Body]:
        """The states that are a free joint's coordinate, and the body on each joint."""
        return {"steer": self.handlebar, "rear_travel": self.swingarm, "fork_travel": self.fork}

    def attitude_rates(self, spin: Vector) -> Vector:
        """Of yaw, roll and pitch, for this angular velocity of the frame."""
        level = let("level", rotation_about(Y, self.x.pitch) * spin)
        yaw_rate = let("yaw_rate", level[2] / cos(self.x.roll))
        return Matrix([yaw_rate, level[0], let("pitch_rate", level[1] - sin(self.x.roll) * yaw_rate)])


def speed_of(body: Body) -> int:
    """The number of the speed of a body's joint."""
    return min(body.motions)


def _mass(body: Any) -> Mass:
    inertia = Matrix([[body.Ixx, 0, body.Ixz], [0, body.Iyy, 0], [body.Ixz, 0, body.Izz]])
    return Mass(body.mass, point(body.com_x, body.com_z), inertia)


def _wheel_mass(wheel: Any, hub: Vector) -> Mass:
    return Mass(wheel.mass, hub, diag(wheel.Ixx, wheel.Iyy, wheel.Ixx))
