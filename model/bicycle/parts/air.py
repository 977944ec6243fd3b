"""Drag, in still or moving air."""

from typing import TYPE_CHECKING

from sympy import sqrt

from singletrack.model.bicycle.part import Part
from singletrack.model.bicycle.parts.frame import STATE
from singletrack.model.mechanics.multibody import wrench
from singletrack.model.mechanics.vectors import ZERO, vector
from singletrack.model.symbolic.procedure import let
from singletrack.model.symbolic.records import Input, Parameter

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle


class Air(Part):
    drag = Parameter(0.25, "kg/m", (0.0, 10.0), "Drag per squared air speed: ½ ρ Cd A", tunable=True)
    wind_x = Input("m/s", (-100.0, 100.0), "Wind along the world's x axis", name="wind_x")
    wind_y = Input("m/s", (-100.0, 100.0), "Wind along the world's y axis", name="wind_y")

    def act(self, bicycle: "Bicycle") -> None:
        wind = vector(self.wind_x, self.wind_y, 0)
        through_air = let("air", STATE.velocity - wind)
        drag = let("drag", -through_air * let("air_damping", self.drag * sqrt(through_air.dot(through_air))))
        bicycle.air_velocity = bicycle.placement.turned_to_frame(through_air)
        bicycle.frame.apply(wrench(bicycle.placement.turned_to_frame(drag), ZERO))
        bicycle.power_input += drag.dot(wind)
        bicycle.power_loss -= drag.dot(through_air)
