"""A wheel on its axle, and what the ground does to it."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from sympy import Abs, atan2, diag

from singletrack.model.bicycle.geometry import INITIAL
from singletrack.model.bicycle.layout import WHEELS
from singletrack.model.bicycle.part import Part
from singletrack.model.bicycle.parts.rigid_body import MEASUREMENT_SLACK, Reaction, Solid
from singletrack.model.contact.branching import branched
from singletrack.model.contact.contact import GUESS_RECOVERY, Contact
from singletrack.model.contact.curve_tread import Slip, check_signs, curve_tread
from singletrack.model.contact.footing import Plane
from singletrack.model.contact.radial import deflection_under
from singletrack.model.contact.tread import CRAWL, Law, shaped_tread
from singletrack.model.contact.tyre import Tyre, TyreForce
from singletrack.model.contact.wheel_parameters import IDEAL, WheelParameters
from singletrack.model.mechanics.joints import axle
from singletrack.model.mechanics.multibody import Body, Mass
from singletrack.model.mechanics.vectors import Y, point, vector
from singletrack.model.symbolic.algebra import Condition, Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import choose, larger, let, refuse_if
from singletrack.model.symbolic.records import (
    RATE_SCALE,
    UNWATCHED,
    Coordinate,
    Flag,
    Memory,
    Output,
    Outputs,
    State,
    WholeOutput,
)

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion


class Wheel(Solid, WheelParameters):
    angle = State("rad", "Rotation on its axle", scale=UNWATCHED)
    spin = State(
        "rad/s", "Rate of that rotation", scale=3 * RATE_SCALE, name="{}.spin_rate",
    )  # fmt: skip
    striking = Memory("1", "1 while the rim strikes")
    strikes = Memory("1", "Rim strikes so far")

    spin_rate = Output("rad/s", "Relative to the swingarm or the fork, forward", group="motion")
    normal_force = Output("N", "Of the ground on the wheel, along the normal")
    longitudinal_force = Output("N", "Of the ground on the wheel, forward")
    lateral_force = Output("N", "Of the ground on the wheel, to the left")
    aligning_moment = Output("N.m", "Of the tyre, about the normal, to the left")
    contact_point = Outputs("m", "Contact point; in flight, the tyre's nearest to the ground", name="{}.contact_")
    in_contact = Flag("The wheel touches the ground")
    deflection = Output("m", "Radial deflection of the tyre")
    rim_depth = Output("m", "How far the deflection exceeds rim_clearance, while the rim strikes")
    rim_strikes = WholeOutput("How often the rim has struck", group="motion")
    slip_ratio = Output("1", "Positive when driving; −1 when locked")
    slip_angle = Output("rad", "Positive when the contact slides to the left")
    camber = Output("rad", "Tilt to the right, from the ground's normal")
    ground_force = Outputs("N", "Force of the ground, at the hub, in world axes", group="reactions", name="{}.ground_f")
    ground_moment = Outputs(
        "N.m", "Moment of the ground, at the hub, in world axes", group="reactions", name="{}.ground_m"
    )

    def __init__(self, end: str, hub_x: Scalar, **starts: float) -> None:
        super().__init__(f"{end}_wheel", "", **starts)
        self.hub = point(hub_x, self.radius)
        self.reaction = Reaction(f"{end}_axle", f"{end} wheel")
        self.law: Law = shaped_tread
        self.plane: Plane | None = None

    def distribution(self) -> Mass:
        return Mass(self.mass, self.hub, diag(self.Ixx, self.Iyy, self.Ixx))

    def prepare(self, bicycle: "Bicycle") -> None:
        name = self.name
        refuse_if(self.Iyy > MEASUREMENT_SLACK * 2 * self.Ixx, f"{name}.Iyy is an impossible inertia: over twice Ixx")
        refuse_if(self.crown_depth > self.radius / 2, f"{name}.crown_depth is over half of {name}.radius")
        refuse_if(
            self.crown_half_width > 3 * self.crown_depth,
            f"{name}.crown_half_width is over three times {name}.crown_depth: "
            "so flat a tyre has no single contact point",
        )
        super().prepare(bicycle)

    def mount(self, bicycle: "Bicycle", parent: Body) -> Body:
        return bicycle.attach(self, parent, axle(self.hub, Y, Coordinate(self.angle, self.spin)))

    def touch(self, bicycle: "Bicycle", rough: Condition, settling: bool = False) -> Contact:
        self.contact = Contact(self.body, self, bicycle.placement, rough, settling, None if settling else self.plane)
        return self.contact

    def roll_on_tyre(self, bicycle: "Bicycle") -> None:
        """In ideal rolling the tyre is idle, and constraints take its place."""
        carcass = vector(self.carcass_x, self.carcass_y)
        self.tyre = tyre = branched(TyreForce(), (~IDEAL, lambda: Tyre(self.contact, self.law).force(carcass)))
        self.body.apply(self.contact.load(tyre.force, tyre.moment))
        bicycle.stored_energy += tyre.energy
        bicycle.power_loss += tyre.loss
        bicycle.follow(larger(tyre.fastest, GUESS_RECOVERY))
        states, rates = [*carcass, self.slope_x, self.slope_y], [*tyre.carcass_rate, *self.contact.guess_rate()]
        bicycle.own_rates |= dict(zip(states, rates, strict=True))

    def carry(self, force: Vector) -> Expression:
        """At the start: applies this force of the ground, and gives how much too deep the wheel stands for it."""
        self.body.apply(self.contact.load(force, Tyre(self.contact, self.law).moment(force) * choose(IDEAL, 0, 1)))
        return self.contact.depth - choose(IDEAL, 0, deflection_under(self, force[2]))

    def states_carrying(self, force: Vector) -> dict[Scalar, Scalar]:
        """The tyre's states at that start."""
        carcass, idle = Tyre(self.contact, self.law).carcass_for(force), IDEAL | (INITIAL.height > 0)
        values = [*(let("carcass", choose(idle, 0, entry)) for entry in carcass), *self.contact.footing.slope]
        return dict(zip((self.carcass_x, self.carcass_y, self.slope_x, self.slope_y), values, strict=True))

    def observe(self, motion: "Motion") -> Sequence[Scalar]:
        return [self.tyre.rim_depth]

    def remember(self, observed: Sequence[Expression], step: Expression) -> Mapping[Expression, Scalar]:
        (rim_depth,) = observed
        striking = choose(rim_depth > 0, 1, 0)
        return {self.striking: striking, self.strikes: self.strikes + larger(striking - self.striking, 0)}

    def report(self, motion: "Motion") -> None:
        super().report(motion)
        contact, to_world = self.contact, motion.bicycle.placement.turned_to_world
        force = let("force", self.tyre.force + motion.rolling_forces[self])
        load = contact.load(force, self.tyre.moment).named("load")
        speed = let("speed", larger(Abs(contact.speed), CRAWL))
        self.spin_rate = self.spin
        self.longitudinal_force, self.lateral_force, self.normal_force = force
        self.aligning_moment = self.tyre.aligning_moment
        self.contact_point = contact.world_point()
        self.in_contact = IDEAL | (contact.depth > 0)
        self.deflection = choose(IDEAL, 0, larger(contact.depth, 0))
        self.rim_depth, self.rim_strikes = self.tyre.rim_depth, self.strikes
        self.slip_ratio, self.slip_angle = -contact.slip[0] / speed, atan2(contact.slip[1], speed)
        self.camber = atan2(contact.touch.camber_sine, contact.touch.camber_cosine)
        self.ground_force, self.ground_moment = to_world(load.linear), to_world(load.moment_about(self.body.position))
        self.reaction.show(motion.reactions[self.body], self.body)


class TyreLaw(Part):
    """A user's steady curves in place of the built-in ones. The carcass stays the wheel's own: it lags those curves,
    holds at standstill, and keeps within friction × load."""

    wheels: Sequence[str] = WHEELS

    def steady(self, slip: Slip) -> tuple[Scalar, Scalar, Scalar]:
        """The longitudinal force, the lateral force and the aligning moment."""
        raise NotImplementedError(f"{type(self).__name__} must define steady(self, slip)")

    def equip(self, bicycle: "Bicycle") -> None:
        for name in self.wheels:
            getattr(bicycle.parts, name).law = partial(curve_tread, self.steady)

    def prepare(self, bicycle: "Bicycle") -> None:
        for name in self.wheels:
            check_signs(self.steady, getattr(bicycle.parts, name), self.name)
