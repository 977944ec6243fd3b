"""What a picture of a bike needs besides the FMU's parameters. A point is x + iz, in the design pose."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from singletrack.harness.scenario.bikes.chart import HEAD_TUBE, Skeleton, skeleton_of
from singletrack.harness.scenario.bikes.lumps import point_of
from singletrack.harness.scenario.bikes.masses import Cockpit, cockpit
from singletrack.harness.scenario.bikes.person import USUAL_HEIGHT
from singletrack.harness.scenario.bikes.shaping import Shape

HIP_ABOVE_SADDLE = 0.13


class Outline(NamedTuple):
    skeleton: Skeleton
    cockpit: Cockpit
    rider_height: float
    drop_bar: bool
    motor: bool
    rigid_fork: bool
    rigid_rear: bool
    """The bike has no such suspension. One that is only locked out has."""

    @property
    def crown(self) -> complex:
        """The lower end of the head tube: above the tyre, however short that makes the tube."""
        axis, hub = self.skeleton.steer_axis, self.skeleton.front_hub
        steerer = ((self.skeleton.head_top - hub) / axis).real
        return self.skeleton.head_top - axis * (max(steerer - hub.imag - 0.04, 0.05) if self.rigid_fork else HEAD_TUBE)


def pictured(shape: Shape) -> dict[str, Any]:
    """The settings `picture.*` of a reshaped bike. With them its parameters alone give the same picture."""
    skeleton, hands = shape.skeleton, shape.cockpit
    return {
        "picture.steerer": ((skeleton.head_top - skeleton.front_hub) / skeleton.steer_axis).real,
        "picture.saddle_x": hands.saddle.real,
        "picture.saddle_z": hands.saddle.imag,
        "picture.rider_height": shape.given.get("person.height", USUAL_HEIGHT),
        "picture.drop_bar": bool(shape.given.get("chart.drop_bar", shape.given.get("picture.drop_bar"))),
        "picture.motor": bool(shape.given.get("chart.motor_mass") or shape.given.get("picture.motor")),
    }


def outline_of(values: Mapping[str, Any]) -> Outline:
    """From the parameters, and those of `picture.*` that there are."""
    skeleton, drop_bar = skeleton_of(values, values.get("picture.steerer")), values.get("picture.drop_bar", False)
    height = values.get("picture.rider_height", USUAL_HEIGHT)
    hands = cockpit(skeleton, {"chart.drop_bar": drop_bar}, height)
    if "picture.saddle_x" in values and "picture.saddle_z" in values:
        hands = hands._replace(saddle=point_of(values, "picture.saddle"))
    else:
        hands = hands._replace(saddle=point_of(values, "torso.pivot") - 1j * HIP_ABOVE_SADDLE)
    return Outline(
        skeleton,
        hands,
        height,
        drop_bar,
        motor=values.get("picture.motor", False),
        rigid_fork=values["fork.locked"] and not values["fork.mass"],
        rigid_rear=values["shock.locked"] and not values["swingarm.mass"],
    )
