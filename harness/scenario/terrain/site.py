"""Where on Earth, or in a survey, a ride's coordinates lie; and routes brought into them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from singletrack.model.analysis.state_space import Array

FAR_ORIGIN = 10_000.0
"""Coordinates beyond this are a survey's, and are moved to the origin to keep their precision."""
DEGREES = "EPSG:4326"


@dataclass(frozen=True)
class Site:
    """A ride's x and y are a place's coordinates in `plane`, times `metres`, less `origin`."""

    plane: Any = None
    """A map projection, if one is known."""
    metres: float = 1.0
    origin: tuple[float, float] = (0.0, 0.0)
    survey: Any = None
    """The system that the user's file is in, if that is not `plane`."""

    def from_survey(self, points: Array) -> Array:
        return self._from(self.survey, points)

    def from_degrees(self, points: Array) -> Array:
        return self._from(DEGREES, points)

    def moved_to(self, x: float, y: float) -> "Site":
        return replace(self, origin=(self.origin[0] + x, self.origin[1] + y))

    def _from(self, system: Any, points: Array) -> Array:
        if system is not None:
            from pyproj import Transformer

            points = np.column_stack(Transformer.from_crs(system, self.plane, always_xy=True).transform(*points.T))
        return np.asarray(points * self.metres - self.origin)


def local_plane(longitude: float, latitude: float) -> str:
    """A projection in metres that is true to scale around a place, with north along y there."""
    return f"+proj=aeqd +lon_0={longitude:.9f} +lat_0={latitude:.9f} +datum=WGS84 +units=m"
