"""Where the bodies are. Figures are designed in the middle plane of the design pose, in which a point is x + iz."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from singletrack.harness.view.meshes import Capsule, Colour
from singletrack.model.analysis.state_space import Array
from singletrack.model.bicycle.layout import BODIES, WHEELS

SIDES = (1, -1)
"""Left and right."""
BLACK, STEEL, WHITE = (38, 38, 42), (205, 210, 218), (255, 255, 255)


class Poses:
    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.centres = {
            body: complex(parameters[f"{body}.com_x"], parameters[f"{body}.com_z"])
            for body in BODIES
            if body not in WHEELS
        }
        for wheel, x in zip(WHEELS, (0, parameters["geometry.wheelbase"]), strict=True):
            self.centres[wheel] = complex(x, parameters[f"{wheel}.radius"])
        self.outputs: Mapping[str, float] = {}
        self.rotations: dict[str, Array] = {}
        self.shifts: dict[str, Array] = {}

    def update(self, outputs: Mapping[str, float]) -> None:
        self.outputs = outputs
        for body, centre in self.centres.items():
            w, x, y, z = (outputs[f"{body}.q{part}"] for part in "wxyz")
            turn = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
            self.rotations[body] = rotation = np.eye(3) + 2 * (w * turn + turn @ turn)
            place = np.array([outputs[f"{body}.{axis}"] for axis in "xyz"])
            self.shifts[body] = place - rotation @ (centre.real, 0, centre.imag)

    def at(self, body: str, point: complex, left: float = 0.0) -> Array:
        """Where a point of the design pose is now."""
        return np.asarray(self.rotations[body] @ (point.real, left, point.imag) + self.shifts[body])

    def axis(self, body: str, number: int) -> Array:
        return self.rotations[body][:, number]

    def tube(
        self, body: str, start: complex, end: complex, radius: float, colour: Colour, left: float = 0.0
    ) -> Capsule:
        return Capsule(self.at(body, start, left), self.at(body, end, left), radius, colour)

    def axle(self, body: str, point: complex, half_length: float, radius: float, colour: Colour) -> Capsule:
        return Capsule(self.at(body, point, half_length), self.at(body, point, -half_length), radius, colour)
