"""A part that is fixed to a point of any body."""

from typing import TYPE_CHECKING

from singletrack.model.bicycle.part import Part
from singletrack.model.mechanics.multibody import Body
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Vector
from singletrack.model.symbolic.records import Parameter

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle


class Mounted(Part):
    """Its name begins with the body's, as `fork_imu` does."""

    offset_x, offset_y, offset_z = (
        Parameter(0.0, "m", (-5.0, 5.0), f"From the body's centre of mass, along its {axis} axis") for axis in "xyz"
    )

    def mounting(self, bicycle: "Bicycle") -> tuple[Body, Vector]:
        """The body, and where the point is now."""
        solid = next(solid for solid in bicycle.solids() if solid.name == self.name.rpartition("_")[0])
        offset = vector(self.offset_x, self.offset_y, self.offset_z)
        return solid.body, solid.body.locate(solid.distribution().centre + offset)
