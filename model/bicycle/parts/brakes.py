"""Brakes as dry friction: each gives the torque that holds its wheel, up to the most that it can."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sympy import Matrix, zeros

from singletrack.model.bicycle.part import Part
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import assign, choose, clamp, let, mutable, when
from singletrack.model.symbolic.records import Input

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle

GRAB_RATE = 250.0
"""A brake with torque to spare lets the last of its wheel's spin decay at this rate, in 1/s. Then nothing creeps."""
AT_REST = 0.01
"""In rad/s."""


class Brakes(Part):
    front = Input("N.m", (0.0, 1e5), "The most that the front brake can hold", name="front_brake_torque")
    rear = Input("N.m", (0.0, 1e5), "The most that the rear brake can hold", name="rear_brake_torque")

    def limits(self, bicycle: "Bicycle") -> tuple[Expression, Expression]:
        """Rear and front."""
        return self.rear, self.front

    def grip(self, bicycle: "Bicycle") -> None:
        """Once the tree is whole."""
        rear, front, swingarm = bicycle.rear_wheel, bicycle.front_wheel, bicycle.swingarm
        linkage, travel_rate = bicycle.parts.rear_suspension.linkage, swingarm.joint.rate
        # The rear calliper may sit on another link than the axle does.
        self._link_ratio = let("link_ratio", linkage.carrier.slope - linkage.brake.slope)
        self._rows = zeros(2, bicycle.tree.size)
        self._rows[0, rear.speed] = self._rows[1, front.speed] = 1
        self._rows[0, swingarm.speed] = self._link_ratio
        self._rubbing = vector(rear.joint.rate + self._link_ratio * travel_rate, front.joint.rate)
        self._bias = vector((linkage.carrier.bend - linkage.brake.bend) * travel_rate**2, 0)
        self._limits = self.limits(bicycle)
        self._applied = (self._limits[0] > 0) | (self._limits[1] > 0)
        self.torques = mutable("brake_torque", vector(0, 0))
        bicycle.power_loss -= self.torques.dot(self._rubbing)
        bicycle.follow(choose(self._applied, GRAB_RATE, 0))

    def effort_on_linkage(self) -> Scalar:
        return self.torques[0] * self._link_ratio

    def hold(self, solution: Vector, respond: Callable[[Vector], Vector]) -> None:
        """Adds their effect to `solution`, which begins with the accelerations. `respond` solves for more forces."""
        with when(self._applied):
            size = self._rows.cols
            responses = Matrix.hstack(*(respond(self._rows[n, :].T) for n in range(2)))
            mobility = let("mobility", self._rows * responses[:size, :])
            wanted = let("wanted", -GRAB_RATE * self._rubbing - self._bias - self._rows * solution[:size, 0])

            # With ideal rolling the two brakes can hold the same motion. The small term then shares the load.
            shared = 1e-9 * mobility[0, 0] * mobility[1, 1]
            both = (mobility[1, 1] * wanted[0] - mobility[0, 1] * wanted[1]) / (mobility.det() + shared)
            assign(self.torques[0], self._bounded(0, both))
            # From that start, one sweep each way solves a bounded problem of two unknowns exactly.
            for one, other in ((1, 0), (0, 1)):
                best = (wanted[one] - mobility[one, other] * self.torques[other]) / mobility[one, one]
                assign(self.torques[one], self._bounded(one, best))
            assign(solution, solution + responses * self.torques)

    def _bounded(self, wheel: int, torque: Scalar) -> Scalar:
        """Either way on a wheel at rest, but only against one that turns."""
        turning, limit = let("turning", self._rubbing[wheel] / AT_REST), self._limits[wheel]
        return clamp(torque, -limit * clamp(1 + turning, 0, 1), limit * clamp(1 - turning, 0, 1))
