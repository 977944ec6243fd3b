"""Motors in the steering and in the hubs."""

from typing import TYPE_CHECKING, NamedTuple

from singletrack.model.bicycle.part import Part
from singletrack.model.mechanics.multibody import Body
from singletrack.model.symbolic.records import Input

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle


class _Place(NamedTuple):
    body: str
    description: str


_PLACES = {
    "steer_motor": _Place("handlebar", "the steering, added to steer_torque"),
    "front_motor": _Place("front_wheel", "the front hub"),
    "rear_motor": _Place("rear_wheel", "the rear hub"),
}


class Motor(Part):
    """Ideal: its torque is its input. It reacts on what carries it."""

    command = Input("N.m", (-1e3, 1e3), "Torque of the motor in {what}", name="{}_torque")

    def __init__(self, name: str) -> None:
        super().__init__(name, _PLACES[name].description)

    def driven(self, bicycle: "Bicycle") -> Body:
        body: Body = getattr(bicycle, _PLACES[self.name].body)
        return body

    def act(self, bicycle: "Bicycle") -> None:
        bicycle.drive(self.driven(bicycle), self.command)
