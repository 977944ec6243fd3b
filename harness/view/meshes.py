"""Meshes that are shaded here and drawn unlit, which is what software OpenGL is quick at."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyvista
from numpy.typing import NDArray
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper

from singletrack.model.analysis.state_space import Array

Colour = tuple[int, int, int]
SUN = np.array([-0.35, -0.45, 0.82])
HAZE = (0.80, 0.87, 0.93)
_SIDES = 8
# Each ring of a capsule: which end it is at, and the sine and cosine of its latitude there.
_RINGS = np.array([(0, -1, 0), (0, -0.7, 0.7), (0, 0, 1), (1, 0, 1), (1, 0.7, 0.7), (1, 1, 0)])


class Capsule(NamedTuple):
    start: Array
    end: Array
    radius: float
    colour: Colour
    end_radius: float | None = None


class Surface(NamedTuple):
    """Sheets of quadrilaterals, indexed by sheet, row and column."""

    points: Array
    normals: Array
    colours: Array


def capsules(parts: Sequence[Capsule], sides: int = _SIDES) -> Surface:
    ends = np.array([(part.start, part.end) for part in parts])
    radii = np.array([(part.radius, part.radius if part.end_radius is None else part.end_radius) for part in parts])
    along = _unit(ends[:, 1] - ends[:, 0] + (0, 0, 1e-9))
    across = _unit(np.cross(along, (0.21, 0.93, 0.3)))
    angles = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    around = across[:, None] * np.cos(angles) + np.cross(along, across)[:, None] * np.sin(angles)
    normals = along[:, None, None] * _RINGS[:, 1, None, None] + around[:, None] * _RINGS[:, 2, None, None]
    which = _RINGS[:, 0].astype(int)
    points = ends[:, which, None] + normals * radii[:, which, None, None]
    return Surface(points, normals, np.array([part.colour for part in parts], float)[:, None, None])


@functools.lru_cache(maxsize=16)
def quads(sheets: int, rows: int, columns: int) -> NDArray[np.int64]:
    index = np.arange(sheets * rows * columns).reshape(sheets, rows, columns)
    return np.stack([index[:, :-1, :-1], index[:, :-1, 1:], index[:, 1:, 1:], index[:, 1:, :-1]], -1).reshape(-1, 4)


def lit(normals: Array) -> Array:
    """By the sun, and by the sky from above."""
    return np.asarray(0.42 + 0.5 * np.maximum(normals @ SUN, 0) + 0.16 * normals[..., 2])


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


class Layer:
    """One actor, whose points and colours are replaced in place."""

    def __init__(self, plotter: Any, hazy: bool = False) -> None:
        self.mesh, mapper, self.actor = pyvista.PolyData(), vtkPolyDataMapper(), vtkActor()
        mapper.SetInputData(self.mesh)  # not by `add_mesh`, whose filters would run again for every frame
        self.actor.SetMapper(mapper)
        self.actor.GetProperty().LightingOff()
        plotter.renderer.AddActor(self.actor)
        self._shapes: object = None
        if hazy:
            blend = f"mix(vec3{HAZE}, gl_FragData[0].rgb, exp(-0.00011 / (gl_FragCoord.w * gl_FragCoord.w)))"
            marker = "//VTK::Coincident::Impl"
            self.actor.GetShaderProperty().AddFragmentShaderReplacement(
                marker, True, f"{marker}\ngl_FragData[0].rgb = {blend};", False
            )

    def show(self, points: Array, colours: Array, faces: NDArray[np.int64] | None = None) -> None:
        if len(points) != self.mesh.n_points:
            self.mesh.point_data.clear()
            self.mesh.points = np.zeros((len(points), 3), np.float32)
            self.mesh.point_data["colour"] = np.zeros((len(points), 3), np.uint8)
        self.mesh.points[:] = points
        self.mesh.point_data["colour"][:] = np.minimum(colours, 255)
        if faces is not None:
            self.mesh.SetPolys(pyvista.CellArray.from_regular_cells(faces, deep=True))

    def show_surfaces(self, surfaces: Sequence[Surface], colour: Colour | None = None) -> None:
        """Shaded, or all in one flat `colour`."""
        shapes, faces = [surface.points.shape[:3] for surface in surfaces], None
        if shapes != self._shapes:
            starts = np.cumsum([0, *map(np.prod, shapes)])
            self._shapes, faces = (
                shapes,
                np.concatenate([quads(*shape) + start for shape, start in zip(shapes, starts, strict=False)]),
            )
        points = np.concatenate([surface.points.reshape(-1, 3) for surface in surfaces])
        shaded = ((s.colours * lit(s.normals)[..., None]).reshape(-1, 3) for s in surfaces)
        self.show(points, np.array(colour) if colour else np.concatenate(list(shaded)), faces)
