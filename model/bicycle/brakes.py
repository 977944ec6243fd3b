"""Brakes as dry friction: each gives the torque that holds its wheel, up to the most that it can."""

from collections.abc import Callable

from sympy import Matrix, Or, zeros

from singletrack.model.bicycle.bicycle import Bicycle, speed_of
from singletrack.model.symbolic.procedure import Scalar, Vector, assign, clamp, let, mutable, when

GRAB_RATE = 250.0
"""A brake with torque to spare lets the last of its wheel's spin decay at this rate, in 1/s. Then nothing creeps."""
AT_REST = 0.01
"""In rad/s."""


class Brakes:
    def __init__(self, bicycle: Bicycle) -> None:
        x, linkage = bicycle.x, bicycle.linkage
        # The rear calliper may sit on another link than the axle does.
        self.link_ratio = let("link_ratio", linkage.carrier.slope - linkage.brake.slope)
        self._rows = zeros(2, bicycle.tree.size)
        self._rows[0, speed_of(bicycle.rear_wheel)] = self._rows[1, speed_of(bicycle.front_wheel)] = 1
        self._rows[0, speed_of(bicycle.swingarm)] = self.link_ratio
        self._rubbing = Matrix([x.rear_wheel.spin_rate + self.link_ratio * x.rear_travel_rate, x.front_wheel.spin_rate])
        self._bias = Matrix([(linkage.carrier.bend - linkage.brake.bend) * x.rear_travel_rate**2, 0])
        self._limits = bicycle.u.rear_brake_torque, bicycle.u.front_brake_torque
        self.applied = Or(*(limit > 0 for limit in self._limits))
        self.torques = mutable("brake_torque", zeros(2, 1))
        self.loss = -self.torques.dot(self._rubbing)

    def act(self, solution: Vector, respond: Callable[[Vector], Vector]) -> None:
        """Adds their effect to `solution`, which begins with the accelerations. `respond` solves for more forces."""
        with when(self.applied):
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
