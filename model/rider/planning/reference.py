"""The motion that keeps a bicycle on a ribbon at given speeds, by inverse dynamics. docs/rider.md derives it.

The rear wheel rolls along the line. Given its camber, the front wheel's track and the steer angle follow from the
geometry, and the forces from Newton and Euler. The camber is the one that leaves no moment about the line between the
two contacts. That is a boundary-value problem, which is why the bicycle leans before a turn begins.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_banded

from singletrack.model.analysis.state_space import Array
from singletrack.model.rider.planning.line import SPACING, blurred
from singletrack.model.rider.planning.machine import Machine, Wheel
from singletrack.model.rider.planning.ribbon import UP, Ribbon, cross, dot, unit
from singletrack.model.rider.tables import Reference

ROUNDS = 6
LIGHTEST = 0.3
"""The least share of the weight that is taken to press on the ground, so that a flight leaves the solution bounded."""
MOST_CAMBER, MOST_STEER, MOST_SLIP, MOST_PITCH = 1.0, 1.0, 0.15, 0.5
"""In radians. They only act where the line cannot be ridden."""


class Motion(NamedTuple):
    reference: Reference[Array]
    """Its yaw is counted from the line's heading."""
    drive: Array
    """The force along the line, per mass, that pedals or brakes must give."""
    heading_per_yaw: Array
    heading_per_roll: Array
    """How errors of yaw and roll turn the direction of travel."""


class _Pose(NamedTuple):
    """Unit vectors and points of the bicycle, in the world."""

    forward: Array
    axle: Array
    up: Array
    steer_axis: Array
    ahead_of_axis: Array
    """Square to the steer axis in the rear frame's plane."""
    fork_forward: Array
    front_axle: Array
    front_hub: Array
    front_crown: Array
    """The centre of the front tyre's section, where it touches."""
    centre: Array


def motion_along(ribbon: Ribbon, machine: Machine, speed: Array, shift: Array) -> Motion:
    solution = _Solution(ribbon, machine, speed, shift)
    for _ in range(ROUNDS):
        solution.improve()
    return solution.motion()


class _Solution:
    def __init__(self, ribbon: Ribbon, machine: Machine, speed: Array, shift: Array) -> None:
        self.ribbon, self.machine = ribbon, machine
        self.speed = speed
        """Of the rear contact."""
        self.rows_per_second = speed / ribbon.length
        rows = np.arange(len(speed))
        ahead = rows + machine.wheelbase / ribbon.length
        self.front_ground, normal = (
            np.array([np.interp(ahead, rows, row) for row in vectors]) for vectors in (ribbon.position, ribbon.normal)
        )
        self.front_normal = unit(normal)

        apparent = machine.gravity * UP + speed**2 * ribbon.bend
        self.lightest = LIGHTEST * max(machine.gravity, 1.0)
        sideways, load = dot(apparent, ribbon.left), np.maximum(dot(apparent, ribbon.normal), self.lightest)
        self.camber = np.clip(blurred(-np.arctan2(sideways, load), 1.5), -MOST_CAMBER, MOST_CAMBER)
        self.steer = np.arctan(machine.wheelbase * dot(ribbon.bend, ribbon.left) / math.cos(machine.tilt))
        self.pitch, self.rear_slip, self.front_slip = np.zeros((3, len(speed)))
        self.centre_x = machine.centre_x + machine.moving_share * shift
        self.hub_speed = speed - machine.moving_share * self._rate(shift)
        for _ in range(2):
            self._roll_front_wheel(self._pose())

    def improve(self) -> None:
        pose = self._pose()
        self._keep_hub_speed(pose)
        force, moment = self._needs(pose)
        self._balance(pose, force, moment)
        front_force = self._front_force(pose, force, moment)
        self.rear_slip = self._slip(self.machine.rear, force - front_force, pose.axle, self.ribbon.normal)
        self.front_slip = self._slip(self.machine.front, front_force, pose.front_axle, self.front_normal)
        self._roll_front_wheel(self._pose())

    def motion(self) -> Motion:
        pose, ribbon = self._pose(), self.ribbon
        roll = np.arcsin(pose.axle[2])
        level = unit(np.array([pose.axle[1], -pose.axle[0], np.zeros_like(roll)]))
        yaw = np.arctan2(cross(ribbon.forward, level)[2], dot(ribbon.forward, level))
        force, moment = self._needs(pose)
        torque = self._steer_torque(pose, self._front_force(pose, force, moment))
        power = dot(force, self._rate(pose.centre))
        resistance = self.machine.rear.rolling_resistance * np.maximum(dot(force, ribbon.normal), 0)
        # The wheel rolls along axle × normal. Yaw turns the axle about the vertical, and roll about `level`.
        upright = np.cos(self.camber)
        return Motion(
            Reference(yaw, roll, self.steer, self._spin(pose)[0], self._rate(self.steer), blurred(torque, SPACING)),
            drive=blurred(power / self.speed + resistance, SPACING) / self.machine.mass,
            heading_per_yaw=cross(ribbon.forward, pose.axle)[2] / upright,
            heading_per_roll=dot(level, cross(ribbon.forward, pose.axle)) / upright,
        )

    def _rate(self, values: Array) -> Array:
        return np.asarray(np.gradient(values, axis=-1) * self.rows_per_second)

    def _pose(self) -> _Pose:
        ribbon, machine, front = self.ribbon, self.machine, self.machine.front
        rolling, left = _turned(ribbon.forward, ribbon.left, -self.rear_slip)
        axle, upright = _turned(left, ribbon.normal, self.camber)
        forward, up = _turned(rolling, upright, self.pitch)
        ahead_of_axis, steer_axis = _turned(forward, up, machine.tilt)
        fork_forward, front_axle = _turned(ahead_of_axis, axle, self.steer)

        rear_crown = ribbon.position + machine.rear.crown * ribbon.normal
        swung = fork_forward - ahead_of_axis
        hub = rear_crown + machine.wheelbase * forward + (front.radius - machine.rear.crown) * up
        hub += machine.fork_offset * swung
        front_up = unit(self.front_normal - front_axle * dot(self.front_normal, front_axle))
        centre = rear_crown + self.centre_x * forward + (machine.centre_z - machine.rear.crown) * up
        centre += machine.steered_moment / machine.mass * swung
        crown = hub - (front.radius - front.crown) * front_up
        return _Pose(forward, axle, up, steer_axis, ahead_of_axis, fork_forward, front_axle, hub, crown, centre)

    def _keep_hub_speed(self, pose: _Pose) -> None:
        """The speed that is asked for is the hub's. Leaning into a turn, the contact takes a longer way."""
        ribbon, rear = self.ribbon, self.machine.rear
        arm = rear.crown * ribbon.normal + (rear.radius - rear.crown) * cross(ribbon.forward, pose.axle)
        self.speed = self.hub_speed / np.clip(blurred(1 - dot(ribbon.bend, arm), SPACING), 0.7, 1.3)
        self.rows_per_second = self.speed / ribbon.length

    def _roll_front_wheel(self, pose: _Pose) -> None:
        """Puts it on the ground, and points it along its own track."""
        normal, machine = self.front_normal, self.machine
        gap = dot(pose.front_crown - self.front_ground, normal) - machine.front.crown
        lever = machine.wheelbase * np.maximum(dot(pose.up, normal), 0.3)
        self.pitch = np.clip(self.pitch - gap / lever, -MOST_PITCH, MOST_PITCH)
        track = np.gradient(pose.front_crown - pose.up * (gap * machine.wheelbase / lever), axis=1)
        track = unit(track - normal * dot(track, normal))
        rolling, _ = _turned(track, cross(normal, track), -self.front_slip)
        steer = np.arctan2(dot(pose.axle, rolling), dot(pose.ahead_of_axis, rolling))
        self.steer = np.clip(self.steer + blurred(steer - self.steer, SPACING), -MOST_STEER, MOST_STEER)

    def _needs(self, pose: _Pose) -> tuple[Array, Array]:
        """The force that the ground must give, and its moment about the rear contact."""
        machine, ribbon = self.machine, self.ribbon
        force = machine.mass * (self._rate(self._rate(pose.centre)) + machine.gravity * UP)
        force += machine.drag * self.speed**2 * ribbon.forward
        rolling, pitching, yawing = self._spin(pose)
        momentum = (
            (machine.Ixx * rolling + machine.Ixz * yawing) * pose.forward
            + (machine.Iyy * pitching + self._spin_momentum(machine.rear)) * pose.axle
            + (machine.Ixz * rolling + machine.Izz * yawing) * pose.up
            + self._spin_momentum(machine.front) * pose.front_axle
        )
        return force, cross(pose.centre - ribbon.position, force) + self._rate(momentum)

    def _spin(self, pose: _Pose) -> tuple[Array, Array, Array]:
        turning = self._rate(pose.forward)
        return dot(self._rate(pose.axle), pose.up), -dot(turning, pose.up), dot(turning, pose.axle)

    def _spin_momentum(self, wheel: Wheel) -> Array:
        return wheel.spin_inertia / wheel.radius * self.speed

    def _front_contact(self, pose: _Pose) -> Array:
        return pose.front_crown - self.machine.front.crown * self.front_normal

    def _balance(self, pose: _Pose, force: Array, moment: Array) -> None:
        """A step of Newton's method, with the inverted pendulum's equation as the Jacobian."""
        machine = self.machine
        unbalanced = dot(moment, unit(self._front_contact(pose) - self.ribbon.position))
        inertia = (machine.Ixx + machine.mass * machine.centre_z**2) * self.rows_per_second**2
        toppling = machine.centre_z * np.maximum(dot(force, pose.up), machine.mass * self.lightest) / inertia
        bands = np.array([-np.ones_like(inertia), 2 + toppling, -np.ones_like(inertia)])
        bands[1, [0, -1]] -= 1
        change = solve_banded((1, 1), bands, blurred(unbalanced, SPACING) / inertia)
        self.camber = np.clip(self.camber + change, -MOST_CAMBER, MOST_CAMBER)

    def _front_force(self, pose: _Pose, force: Array, moment: Array) -> Array:
        """The moment settles all of it but the part along the bicycle, where the brakes share as the loads do."""
        span, normal = self._front_contact(pose) - self.ribbon.position, self.front_normal
        across = cross(moment, span) / dot(span, span)
        rolling, load = unit(cross(pose.front_axle, normal)), np.maximum(dot(across, normal), 0)
        total = np.maximum(dot(force, self.ribbon.normal), self.machine.mass * self.lightest)
        resistance = self.machine.front.rolling_resistance
        braking = load * np.clip(dot(force, unit(span)) / total, -1, -resistance)
        return np.asarray(across + span * (braking - dot(across, rolling)) / np.maximum(dot(span, rolling), 0.1))

    def _slip(self, wheel: Wheel, force: Array, axle: Array, normal: Array) -> Array:
        load = np.maximum(dot(force, normal), self.machine.mass * self.lightest / 2)
        from_slip = _from_slip(wheel, force, axle, normal) / load
        return blurred(np.clip(-from_slip / wheel.cornering_stiffness, -MOST_SLIP, MOST_SLIP), 1.0)

    def _steer_torque(self, pose: _Pose, force: Array) -> Array:
        machine, wheel, normal = self.machine, self.machine.front, self.front_normal
        on_axis = pose.front_hub - machine.fork_offset * pose.fork_forward
        twisting = wheel.twisting_torque * dot(force, normal) * dot(pose.front_axle, normal)
        aligning = wheel.pneumatic_trail * _from_slip(wheel, force, pose.front_axle, normal)
        apparent = self._rate(self._rate(pose.front_hub)) + machine.gravity * UP
        outside = cross(self._front_contact(pose) - on_axis, force) - (twisting + aligning) * normal
        outside -= machine.steered_moment * cross(pose.fork_forward, apparent)

        rolling, _, yawing = self._spin(pose)
        steer_rate = self._rate(self.steer)
        turning = steer_rate + yawing * math.cos(machine.tilt) - rolling * math.sin(machine.tilt)
        gyroscopic = self._rate(self._spin_momentum(wheel) * pose.front_axle)
        inertial = machine.steer_inertia * self._rate(turning) + machine.steer_damping * steer_rate
        return dot(gyroscopic - outside, pose.steer_axis) + inertial


def _from_slip(wheel: Wheel, force: Array, axle: Array, normal: Array) -> Array:
    """The force to the left that camber does not give."""
    camber_sine = dot(axle, normal)
    return dot(force, unit(axle - normal * camber_sine)) + wheel.camber_stiffness * camber_sine * dot(force, normal)


def _turned(first: Array, second: Array, angle: Array | float) -> tuple[Array, Array]:
    """Both axes, turned from the first towards the second."""
    cosine, sine = np.cos(angle), np.sin(angle)
    return first * cosine + second * sine, second * cosine - first * sine
