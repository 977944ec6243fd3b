"""The variables of a rear linkage: those of the default FMU's four-bar, and those of any drawn graph."""

from collections.abc import Iterable, Mapping

from singletrack.model.bicycle.layout import FOUR_BAR, LINKS
from singletrack.model.mechanics.linkage import Mechanism, Mount, Pose
from singletrack.model.mechanics.linkage_graph import AXLE, Graph
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import choose, let
from singletrack.model.symbolic.records import Output, Outputs, Parameter, Point, Record, Switch, Whole, symbol


def planar(point: Vector) -> Vector:
    return vector(point[0], point[2])


class JointForce(Record):
    force = Outputs("N", "On the {what}, in the frame's axes", axes="xz", group="reactions", name="{}.f")


class Layout(Record):
    """Which link carries what, by its number in the graph."""

    axle: Mount
    brake: Scalar
    eyes: tuple[Mount, Mount]
    idler: Mount | None = None
    pulley: "Idler"

    def __init__(self, graph: Graph) -> None:
        super().__init__("linkage")
        self.graph, self.hub = graph, vector(0, symbol("rear_wheel.radius"))
        self.joint_forces = {
            (point, link): JointForce(f"pivot.{point}.{graph.links[link].name}", graph.links[link].name)
            for point, link in graph.joints()
        }
        self._hold(self.joint_forces.values())

    def _hold(self, records: Iterable[Record]) -> None:
        vars(self).update({f"{type(record).__name__} {record.name}": record for record in records})

    def mechanism(self) -> Mechanism:
        raise NotImplementedError

    def show(self, pose: Pose, angles: Mapping[int, Scalar]) -> None:
        raise NotImplementedError


def _link_number(start: int, limits: tuple[int, int], what: str, name: str = "") -> Whole:
    choices = ", ".join(f"{number} {LINKS[number]}" for number in range(limits[0], limits[1] + 1))
    return Whole(start, limits, f"The link that carries {what}: {choices}", name=name)


class LinkPose(Record):
    joint = Outputs(
        "m", "Its joint with the link before it, in the frame's design axes", axes="xz", group="poses", name="{}."
    )
    angle = Output("rad", "Rotation about y from the design pose", group="poses")


class FourBar(Layout):
    """Parameters say which link carries what, so one FMU serves for all. A single pivot is a parallelogram's link."""

    main_pivot = Point(0.465, 0.41, "Main pivot, between frame and lower link", name="swingarm.pivot")
    four_bar = Switch(False, "A four-bar linkage instead of a single pivot")
    lower_joint = Point(0.065, 0.36, "Joint between lower link and coupler")
    upper_joint = Point(0.36, 0.6, "Joint between coupler and rocker")
    rocker_pivot = Point(0.47, 0.59, "Pivot between rocker and frame")
    axle_link = _link_number(1, (1, 2), "the rear axle")
    brake_link = _link_number(1, (1, 2), "the rear brake")
    first_eye = Point(0.615, 0.61, "First eye of the shock", name="shock.frame")
    first_eye_link = _link_number(0, (0, 3), "the first eye", name="shock.frame_link")
    second_eye = Point(0.415, 0.58, "Second eye of the shock", name="shock.swingarm")
    second_eye_link = _link_number(1, (1, 3), "the second eye", name="shock.swingarm_link")
    lower_link, coupler, rocker = (LinkPose(link) for link in LINKS[1:])

    def __init__(self) -> None:
        super().__init__(FOUR_BAR)
        self.axle = Mount(self.hub, choose(self.four_bar, self.axle_link, 1))
        self.brake = choose(self.four_bar, self.brake_link, 1)
        self.eyes = (
            Mount(planar(self.first_eye), choose(self.four_bar, self.first_eye_link, 0)),
            Mount(planar(self.second_eye), choose(self.four_bar, self.second_eye_link, 1)),
        )

    def mechanism(self) -> Mechanism:
        main, rise = planar(self.main_pivot), vector(0, 0.3)
        design = {"main": main}
        parallelogram = {"lower_joint": self.hub, "upper_joint": self.hub + rise, "rocker_pivot": main + rise}
        for name, place in parallelogram.items():
            given = planar(getattr(self, name))
            design[name] = let(name, vector(*(choose(self.four_bar, given[n], place[n]) for n in range(2))))
        return Mechanism(self.graph, design)

    def show(self, pose: Pose, angles: Mapping[int, Scalar]) -> None:
        for number, link in enumerate((self.lower_link, self.coupler, self.rocker), 1):
            link.joint, link.angle = pose.points[self.graph.links[number].points[0]], angles[number]


class DrawnPoint(Record):
    design = Point(0.0, 0.0, "A point of the linkage", name="{}")
    place = Outputs("m", "Where it is now, in the frame's design axes", axes="xz", group="poses", name="{}.")


class DrawnLink(Record):
    angle = Output("rad", "Rotation about y from the design pose", group="poses")


class Idler(Record):
    radius = Parameter(0.0283, "m", (0.005, 0.1), "Pitch radius of the idler", name="drivetrain.idler_radius")
    force = Outputs("N", "Of the chain on the idler, in the frame's axes", axes="xz", group="reactions", name="{}.f")


class Drawn(Layout):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._points = {point: DrawnPoint(f"linkage.{point}") for point in graph.points() if point != AXLE}
        self._links = {n: DrawnLink(f"linkage.{link.name}") for n, link in enumerate(graph.links) if n}
        self._hold([*self._points.values(), *self._links.values()])
        self._design = {point: planar(record.design) for point, record in self._points.items()} | {AXLE: self.hub}
        self.axle, self.brake = Mount(self.hub, graph.carrier), graph.brake
        self.eyes = self._mount(graph.shock[0]), self._mount(graph.shock[1])
        if graph.idler:
            self.idler, self.pulley = self._mount(graph.idler), Idler()

    def _mount(self, point: str) -> Mount:
        return Mount(self._design[point], self.graph.owners(point)[0])

    def mechanism(self) -> Mechanism:
        return Mechanism(self.graph, self._design)

    def show(self, pose: Pose, angles: Mapping[int, Scalar]) -> None:
        for point, record in self._points.items():
            record.place = pose.points[point]
        for number, link in self._links.items():
            link.angle = angles[number]
