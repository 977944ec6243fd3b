"""The bicycle and its rider, as the surfaces that a camera should see."""

from singletrack.harness.scenario.bikes import Bike
from singletrack.harness.view.bicycle_figure import BicycleFigure
from singletrack.harness.view.meshes import Surface, capsules
from singletrack.harness.view.poses import Poses
from singletrack.harness.view.rider_figure import RiderFigure, has_rider
from singletrack.harness.view.wheel_figure import WheelFigure
from singletrack.model.bicycle.layout import WHEELS


class Figure:
    def __init__(self, bike: Bike) -> None:
        self.poses = Poses(bike.unsprung)
        self._bicycle = BicycleFigure(bike, self.poses)
        self._wheels = [WheelFigure(wheel, bike.unsprung, self.poses) for wheel in WHEELS]
        self.rider, self._has_rider = RiderFigure(bike, self.poses, self._bicycle), has_rider(bike)
        self.bracket = bike.outline.skeleton.bracket

    def surfaces(self, camera: str) -> tuple[list[Surface], list[Surface]]:
        """Those that cast a shadow, and the spokes, which are too thin to. What would block the view is left out."""
        parts = self._bicycle.capsules()
        if self._has_rider and camera != "linkage":
            parts += self.rider.limbs()
            if camera != "first-person":
                parts += self.rider.trunk()
        spokes = capsules([spoke for wheel in self._wheels for spoke in wheel.spokes()], sides=3)
        shafts = Surface(spokes.points[:, 2:4], spokes.normals[:, 2:4], spokes.colours)
        return [capsules(parts), *(wheel.tyre() for wheel in self._wheels)], [shafts]
