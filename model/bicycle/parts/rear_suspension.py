"""The swingarm, which carries the rear axle along the linkage's path, and the shock that it compresses."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from sympy import Eq, sqrt

from singletrack.model.bicycle.optional.dyno import measured_damper
from singletrack.model.bicycle.parts.linkage import Linkage, table_of, tabulate
from singletrack.model.bicycle.parts.linkage_layouts import Drawn, FourBar, Layout, planar
from singletrack.model.bicycle.parts.rigid_body import Reaction, RigidBody
from singletrack.model.mechanics.linkage import Pose, length, turned
from singletrack.model.mechanics.linkage_graph import Graph
from singletrack.model.mechanics.linkage_loads import Load, joint_forces
from singletrack.model.mechanics.multibody import Body, Spatial, wrench
from singletrack.model.mechanics.strut import Strut
from singletrack.model.mechanics.vectors import Y, point, vector
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import choose, let, refuse_if
from singletrack.model.symbolic.records import Freedom, Output, Parameter

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion


class TopRun(NamedTuple):
    """What the chain does, per newton of its tension."""

    direction: Vector
    """The force on the sprocket."""
    ratio: Scalar
    """The effort on the travel, through an idler that moves."""


class RearSuspension(RigidBody):
    max_stroke = Parameter(0.055, "m", (0.002, 0.2), "Stroke between the end stops", name="shock.max_stroke")
    strut = Strut(
        "shock", stiffness=90e3, preload=0.001, compression_damping=2500, rebound_damping=5000, stop_stiffness=4e6,
        bumper_force=6e3, bumper_damping=1.4,
        air={
            "pressure": 1.3e6, "piston_diameter": 0.04, "rod_diameter": 0.027, "air_volume": 1.1e-4,
            "spacer_volume": 5e-6, "negative_volume": 1.4e-5, "transfer_stroke": 0.006,
        },
    )  # fmt: skip
    rise = Freedom("m", "Rise of the rear axle", settles=0.05, name="rear_travel")

    angle = Output("rad", "Rotation of the axle carrier, in compression", group="motion")
    rate = Output("rad/s", "Rate of that angle", group="motion")
    stroke = Output("m", "Shortening from the design pose", group="motion", name="shock.stroke")
    stroke_rate = Output("m/s", "Rate of the stroke", group="motion", name="shock.rate")
    force = Output("N", "Push of spring, damper and stops, or of the lockout", name="shock.force")
    travel = Output("m", "Rise of the axle along the frame's z axis", group="motion", name="rear_wheel.travel")
    travel_rate = Output("m/s", "Rate of that rise", group="motion", name="rear_wheel.travel_rate")
    axle_x = Output("m", "Advance of the axle along the frame's x axis", group="motion", name="rear_wheel.axle_x")
    reaction = Reaction("swingarm_pivot", "swingarm")

    def __init__(self, graph: Graph | None = None) -> None:
        """With no graph, a single pivot or a four-bar."""
        what = "the axle carrier, with all links"
        super().__init__("swingarm", what, mass=1.6, com=(0.24, 0.42), Ixx=0.015, Iyy=0.04, Izz=0.04, Ixz=-0.005)
        self.layout: Layout = FourBar() if graph is None else Drawn(graph)
        self._idler_force = vector(0, 0)
        self._idler_ratio: Scalar = 0

    def storage(self) -> Mapping[Expression, int]:
        return table_of(self.layout).storage

    def prepare(self, bicycle: "Bicycle") -> None:
        super().prepare(bicycle)
        self.strut.prepare(self.max_stroke)
        tabulate(self.layout, self.max_stroke, self.strut.locked)
        if idler := self.layout.idler:
            drivetrain = bicycle.parts.drivetrain
            stay, lever = planar(drivetrain.bottom_bracket) - self.layout.hub, idler.point - self.layout.hub
            refuse_if(
                -lever.dot(turned(stay)) < drivetrain.chainring_radius * length(stay),
                "the idler must lie higher than the chainring's top, since the chain passes over it",
            )

    def initial(self, bicycle: "Bicycle") -> Mapping[Expression, Scalar]:
        return {self.rise.position: choose(self.strut.locked, 0, self.max_stroke / 2)}

    def mount(self, bicycle: "Bicycle", parent: Body) -> Body:
        self.linkage = Linkage(self.layout, self.rise.position)
        return bicycle.attach(self, parent, self.linkage.joint(self.rise, self.strut.locked))

    def act(self, bicycle: "Bicycle") -> None:
        stroke = self.linkage.stroke
        self._stroke_rate = rate = let("stroke_rate", stroke.slope * self.rise.rate)
        strut = self.strut.resistance(stroke.value, rate, self.max_stroke)
        self._resistance = strut.plus(measured_damper(bicycle, "shock", rate))
        mobility = choose(self.strut.locked, 0, bicycle.suspension_mobility(bicycle.parts.rear_wheel.mass))
        bicycle.resist(self.body, self._resistance, ratio=stroke.slope, mobility=mobility)

    def top_run(self, bicycle: "Bicycle", sprocket_radius: Scalar) -> TopRun:
        """From the sprocket to the chainring, over the idler if there is one."""
        drivetrain, hub = bicycle.parts.drivetrain, bicycle.rear_wheel.position
        bracket = bicycle.frame.locate(drivetrain.bottom_bracket)
        if self.layout.idler is None:
            return TopRun(_tangent(bracket - hub, drivetrain.chainring_radius - sprocket_radius), 0)
        (along, up), radius = self.linkage.idler_path(), self.layout.pulley.radius
        idler = bicycle.frame.locate(point(*self.layout.idler.point)) + point(along.value, up.value)
        behind = _tangent(idler - hub, radius - sprocket_radius)
        self._idler_force = planar(_tangent(bracket - idler, drivetrain.chainring_radius - radius) - behind)
        self._idler_ratio = let("idler_ratio", self._idler_force.dot(vector(along.slope, up.slope)))
        return TopRun(behind, self._idler_ratio)

    def report(self, motion: "Motion") -> None:
        super().report(motion)
        linkage, parts, layout = self.linkage, motion.bicycle.parts, self.layout
        self.angle, self.rate = linkage.carrier.value, linkage.carrier.slope * self.rise.rate
        self.stroke, self.stroke_rate = linkage.stroke.value, self._stroke_rate
        self.travel, self.travel_rate = self.rise
        self.axle_x = linkage.axle_x.value
        mechanism, angles = layout.mechanism(), linkage.angles()
        pose = linkage.pose(mechanism, angles)
        layout.show(pose, angles)

        tension = 0 if layout.idler is None else parts.drivetrain.tension
        held = parts.brakes.effort_on_linkage() + tension * self._idler_ratio - motion.effort(self.body)
        force = let("shock_force", choose(self.strut.locked, held / linkage.stroke.slope, self._resistance.force))
        self.force, frame = force, motion.bicycle.frame
        through_pivots = motion.reactions[self.body].plus(self._shock_on_swingarm(frame), -force)
        main_pivot = mechanism.design[layout.graph.walk()[0][1]]
        self.reaction.show(through_pivots, self.body, about=frame.locate(point(*main_pivot)))
        for joint, joint_force in joint_forces(mechanism, pose, layout.eyes, self._loads(motion, pose)).items():
            layout.joint_forces[joint].force = joint_force

    def _loads(self, motion: "Motion", pose: Pose) -> Iterator[Load]:
        """On the links: those of the wheel and the carrier's own mass, of the brake, and of the chain."""
        layout, parts, carried = self.layout, motion.bicycle.parts, motion.reactions[self.body]
        axle, braking = pose.locate(layout.axle), parts.brakes.torques[0]
        couple = let("couple", braking - carried.moment_about(self.body.position)[1])
        yield Load(layout.axle.link, -planar(carried.linear), axle, couple)
        yield Load(layout.brake, vector(0, 0), axle, -braking)
        if layout.idler is not None:
            layout.pulley.force = force = self._idler_force * parts.drivetrain.tension
            yield Load(layout.idler.link, force, pose.locate(layout.idler))

    def _shock_on_swingarm(self, frame: Body) -> Spatial:
        """Per newton, for a shock between the frame and the axle carrier itself. Any other acts through the links."""
        fixed, moving = self.layout.eyes
        eye = self.body.locate(point(*moving.point))
        line = let("line", eye - frame.locate(point(*fixed.point)))
        direct = Eq(fixed.link, 0) & Eq(moving.link, self.layout.axle.link)
        return wrench(line * let("scale", choose(direct, 1 / length(line), 0)), eye)


def _tangent(span: Vector, taper: Scalar) -> Vector:
    """The direction of a chain over the tops of two wheels, of which the second is larger by `taper`."""
    span = let("span", span)
    squared = let("squared", span.dot(span))
    run: Expression = let("run", sqrt(squared - taper**2))
    return let("top_run", (span * run + span.cross(Y) * taper) / squared)
