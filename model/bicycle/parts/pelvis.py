"""The rider's pelvis, and with it the torso, carried on arms and legs. docs/body.md explains the law."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from sympy import sqrt, zeros

from singletrack.model.bicycle.geometry import GEOMETRY
from singletrack.model.bicycle.layout import POSTURES, RIGID, SEATED, STANDING, USUAL_LEG
from singletrack.model.bicycle.parts.rigid_body import Solid
from singletrack.model.mechanics.joints import slide
from singletrack.model.mechanics.multibody import Body, Mass
from singletrack.model.mechanics.springs import stops
from singletrack.model.mechanics.vectors import X, Z
from singletrack.model.symbolic.algebra import Expression, Scalar
from singletrack.model.symbolic.procedure import choose, clamp, larger, let
from singletrack.model.symbolic.records import Coordinate, Freedom, Input, Output, Outputs, Parameter, Record, Whole

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle, StandardParts
    from singletrack.model.bicycle.solving.motion import Motion


LEAST_RIDER = 5.0
"""With fewer kilograms to move there is no rider, and the limbs are locked."""
OVERREACH = 6.0
"""A crouch beyond reach asks for a harder push, as in a hop. The error counts as at most this many times the reach
that is left, so that the push fades as the limb straightens."""
STRETCHED, SQUASHED = 300.0, 1400.0
"""The stiffness of the body beyond its reach, in N/m for each kg: hanging on its arms, and crouched on the saddle."""
END_DAMPING = 0.03
"""Its damping there over its stiffness, in seconds."""


class Posture(Record):
    """Forces are for each kg of the body that moves. The seated vertical mode is Fairley and Griffin's (1989, at
    second hand); all else is an estimate."""

    vertical_frequency = Parameter(1.5, "Hz", (0.5, 30.0), "Of the {what} body on a fixed frame")
    vertical_damping_ratio = Parameter(0.7, "1", (0.0, 5.0), "Of that mode")
    fore_aft_frequency = Parameter(2.0, "Hz", (0.5, 30.0), "Of the {what} body on a fixed frame")
    fore_aft_damping_ratio = Parameter(0.6, "1", (0.0, 5.0), "Of that mode")
    push = Parameter(43.0, "m/s2", (10.0, 1e4), "The most upward force on the {what} body, per mass")
    pull = Parameter(4.3, "m/s2", (0.0, 1e4), "The most downward force, per mass")
    fore_aft_strength = Parameter(8.6, "m/s2", (1.0, 1e4), "The most force either way, per mass")
    reach_down = Parameter(0.30, "m", (0.01, 1.0), "How far a {what} rider of 1.78 m can crouch")
    reach_up = Parameter(0.15, "m", (0.01, 1.0), "How far the rider can rise")
    reach_back = Parameter(0.35, "m", (0.01, 1.0), "How far the rider can shift back")
    reach_forward = Parameter(0.20, "m", (0.01, 1.0), "How far the rider can shift forward")


class Limb(NamedTuple):
    """One direction in which the body moves. Forces are per mass, and positive along the coordinate."""

    coordinate: Coordinate
    command: Scalar
    frequency: Scalar
    damping_ratio: Scalar
    support: Scalar
    """What holds the body at rest."""
    strength: tuple[Scalar, Scalar]
    reach: tuple[Scalar, Scalar]
    end_stiffness: Scalar

    def force(self, power: Scalar) -> Expression:
        """A spring and damper towards the command, as far as strength and power allow."""
        (position, rate), natural = self.coordinate, let("natural", 2 * math.pi * self.frequency)
        error = clamp(self.command - position, *(OVERREACH * (end - position) for end in self.reach))
        wanted = clamp(self.support + natural**2 * error - 2 * self.damping_ratio * natural * rate, *self.strength)
        wanted = let("wanted", wanted)
        return let("limb_force", wanted * power / larger(wanted * rate, power))

    def fastest_rate(self, mass_ratio: Scalar) -> Scalar:
        """`mass_ratio` is that of the body to what the limb feels, which is mostly the light frame."""
        natural = 2 * math.pi * self.frequency
        return natural * larger(sqrt(OVERREACH * mass_ratio), 2 * self.damping_ratio * mass_ratio)


class Pelvis(Solid):
    """A point mass. It does not turn on the frame, so its own inertia may as well stay the frame's."""

    posture = Whole(STANDING, (RIGID, STANDING), "0 rigid, 1 seated, 2 standing", choices=POSTURES, name="posture")
    standing = Posture("standing")
    seated = Posture(
        "seated", vertical_frequency=5, vertical_damping_ratio=0.475, fore_aft_damping_ratio=0.5, push=1e4,
        reach_down=0.1, reach_back=0.15, reach_forward=0.15,
    )  # fmt: skip
    power = Parameter(35.0, "W/kg", (1.0, 1e4), "The most that arms or legs give, per mass", name="limbs.power")
    grip = Parameter(
        22.0, "m/s2", (1.0, 1e4), "The pull of a limb at full reach that tears the rider off, per mass",
        name="limbs.grip",
    )  # fmt: skip
    crouch_command = Input("m", (-1.0, 1.0), "How far down the rider asks the body to go", name="crouch_command")
    shift_command = Input("m", (-1.0, 1.0), "How far forward the rider asks the body to go", name="shift_command")
    down = Freedom("m", "The body below its place in the design pose", settles=0.05, name="crouch")
    forward = Freedom("m", "The body ahead of its place in the design pose", settles=0.05, name="shift")

    crouch = Output("m", "The body below its place in the design pose", group="motion", name="crouch")
    shift = Output("m", "The body ahead of its place in the design pose", group="motion", name="shift")
    accelerometer = Outputs("m/s2", "Accelerometer on the rider", name="pelvis.a")

    def fit(self, parts: "StandardParts") -> None:
        """To the bicycle and the torso."""
        self._distribution = parts.frame.moving_share()
        self.moving_mass = self._distribution.mass + parts.torso.mass
        self.is_rigid = (self.posture < SEATED) | (self.moving_mass < LEAST_RIDER)
        self.is_seated = self.posture < STANDING
        self.hip = parts.torso.pivot
        leg = self.hip - parts.drivetrain.bottom_bracket
        self.size = clamp(sqrt(leg.dot(leg)) / USUAL_LEG, 0.4, 1.3)
        """Against the usual rider."""

    def distribution(self) -> Mass:
        return self._distribution

    def mount(self, bicycle: "Bicycle", parent: Body) -> Body:
        centre = self._distribution.centre
        along = slide(centre, X, self.forward, locked=self.is_rigid)
        self._carriage = bicycle.tree.attach("carriage", parent, along, Mass(0, centre, zeros(3)))
        return bicycle.attach(self, self._carriage, slide(centre, -Z, self.down, locked=self.is_rigid))

    def act(self, bicycle: "Bicycle") -> None:
        mass = choose(self.is_rigid, 0, self.moving_mass)
        mobility = choose(self.is_rigid, 0, 1 / self.moving_mass + 1 / bicycle.parts.frame.rigid_share().mass)
        for body, limb in zip((self._carriage, self.body), self.limbs(), strict=True):
            force = let("muscle", mass * limb.force(self.power))
            bicycle.drive(body, force)
            bicycle.limb_power += force * limb.coordinate.rate
            bicycle.follow(limb.fastest_rate(mass * mobility))
            ends = stops(*limb.coordinate, *limb.reach, mass * limb.end_stiffness, END_DAMPING)
            bicycle.resist(body, ends, mobility=mobility)

    def limbs(self) -> tuple[Limb, Limb]:
        """Fore and aft, and up and down."""

        def chosen(pick: Callable[[Posture], Scalar]) -> Expression:
            return choose(self.is_seated, pick(self.seated), pick(self.standing))

        strength = chosen(lambda posture: posture.fore_aft_strength)
        back = self.size * chosen(lambda posture: posture.reach_back)
        forward = self.size * chosen(lambda posture: posture.reach_forward)
        fore_aft = Limb(
            coordinate=self.forward,
            command=clamp(self.shift_command, -back, forward),
            frequency=chosen(lambda posture: posture.fore_aft_frequency),
            damping_ratio=chosen(lambda posture: posture.fore_aft_damping_ratio),
            support=0,
            end_stiffness=STRETCHED,
            strength=(-strength, strength),
            reach=(-back, forward),
        )
        vertical = Limb(
            coordinate=self.down,
            command=self.crouch_command,
            frequency=chosen(lambda posture: posture.vertical_frequency),
            damping_ratio=chosen(lambda posture: posture.vertical_damping_ratio),
            support=-GEOMETRY.gravity,
            end_stiffness=choose(self.down.position > 0, SQUASHED, STRETCHED),
            strength=(-chosen(lambda posture: posture.push), chosen(lambda posture: posture.pull)),
            reach=(
                -self.size * chosen(lambda posture: posture.reach_up),
                self.size * chosen(lambda posture: posture.reach_down),
            ),
        )
        return fore_aft, vertical

    def grip_margin(self) -> Expression:
        """In metres of stretch beyond full reach. A rider who runs out of crouch lands on the saddle, and stays on."""
        fore_aft, vertical = self.limbs()
        (back, forward), up = fore_aft.reach, vertical.reach[0]
        shift, crouch = self.forward.position, self.down.position
        return self.grip / STRETCHED - larger(larger(shift - forward, back - shift), up - crouch)

    def report(self, motion: "Motion") -> None:
        super().report(motion)
        self.crouch, self.shift = self.down.position, self.forward.position
        self.accelerometer = motion.specific_force(self.body)
