"""Ground that the host owns, such as a game engine's: under each wheel, a plane that comes as inputs."""

from typing import TYPE_CHECKING

from singletrack.model.bicycle.geometry import INITIAL
from singletrack.model.bicycle.part import Part
from singletrack.model.contact.footing import Plane
from singletrack.model.contact.ground import HAS_GRID, HAS_WAVES, TERRAIN
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import choose, larger, let, refuse_if
from singletrack.model.symbolic.records import Input, Parameter, Record

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle


_FAR = (-1e7, 1e7)
STEEPEST = 0.05
"""The least upward share of a normal. A wall is no plane to stand on."""


class UnderWheel(Record):
    x, y = (Input("m", _FAR, "Where the ground under the {what} was sampled") for _ in range(2))
    height = Input("m", _FAR, "Of the ground there")
    normal_x, normal_y = (Input("1", (-1.0, 1.0), "Of the ground there") for _ in range(2))
    normal_z = Input("1", (0.0, 1.0), "Of the ground there", start=1.0)
    friction = Input("1", (0.0, 3.0), "Multiplies terrain.friction under the {what}", start=1.0)

    def plane(self) -> Plane:
        slope = -vector(self.normal_x, self.normal_y) / larger(self.normal_z, STEEPEST)
        return Plane(vector(self.x, self.y, self.height), slope, self.friction * TERRAIN.friction)


class HostGround(Part):
    """The start is settled before any input is known, on a plane with the terrain's slopes."""

    start_height = Parameter(0.0, "m", _FAR, "Of the ground at initial.x and initial.y")
    rear, front = UnderWheel("host_ground.rear", "rear wheel"), UnderWheel("host_ground.front", "front wheel")

    def equip(self, bicycle: "Bicycle") -> None:
        bicycle.parts.rear_wheel.plane, bicycle.parts.front_wheel.plane = self.rear.plane(), self.front.plane()
        bicycle.ground_height = self._height
        own_height = TERRAIN.slope_x * INITIAL.x + TERRAIN.slope_y * INITIAL.y
        bicycle.start_lift += self.start_height - own_height

    def prepare(self, bicycle: "Bicycle") -> None:
        refuse_if(HAS_GRID | HAS_WAVES, "host_ground replaces the terrain, so that may have only slopes and friction")

    def _height(self, place: Vector) -> Scalar:
        """On the plane that was sampled nearer."""
        distances, heights = [], []
        for plane in (self.rear.plane(), self.front.plane()):
            away = let("away", (place - plane.point)[:2, 0])
            distances.append(away.dot(away))
            heights.append(plane.point[2] + plane.slope.dot(away))
        return choose(distances[0] < distances[1], *heights)
