"""Features onto a grid: into its own nodes where those are fine enough, and else into a layer."""

import math
from typing import Literal

import numpy as np

from singletrack.harness.scenario.terrain.features import Patch, Placed, Rollers, Step
from singletrack.harness.scenario.terrain.grid import Grid
from singletrack.harness.scenario.terrain.layers import Keys, Layer
from singletrack.model.analysis.state_space import Array
from singletrack.model.contact.surface import MOST_LAYERS, PATCH, TILE_REACH
from singletrack.model.errors import SingletrackError

SHARP_CELL, FRICTION_CELL, SMOOTH_CELL = 0.02, 0.05, 0.1
_FINEST_CELL = 0.005


class Drawing:
    def __init__(self, grid: Grid, place: str, friction: float, on_nodes: bool, cell: float | None) -> None:
        """`on_nodes` says that the grid was laid out for the features. `cell` is any that the user asked for."""
        self._grid, self._place, self._friction, self._on_nodes, self._cell = grid, place, friction, on_nodes, cell
        self._layers: dict[object, Layer] = {}

    def add(self, feature: Placed) -> None:
        grid = self._grid
        if self._on_nodes and (min(grid.cell) <= feature.coarsest_cell() or grid.repeats):
            self._on_grid(feature)
            return
        layer = self._layer_for(feature)
        for x, y, patches in layer.batches(_patches_under(feature, layer)):
            if isinstance(feature, Patch):
                for patch, inside in zip(patches, feature.holds(*feature.axes(x, y)), strict=True):
                    patch[inside] = self._share(feature) - 1
            else:
                for patch, heights in zip(patches, feature.heights(*feature.axes(x, y), layer.cell), strict=True):
                    patch += heights

    def _on_grid(self, feature: Placed) -> None:
        grid, (x, y) = self._grid, self._grid.coordinates()
        rows = columns = slice(None)
        if feature.sides() and not isinstance(feature, Step):
            east, north = _outline(feature, math.inf)
            margin = 2 * max(grid.cell)
            columns, rows = (
                slice(*np.searchsorted(nodes.ravel(), [edge.min() - margin, edge.max() + margin]))
                for nodes, edge in ((x, east), (y, north))
            )
        ahead, left = feature.axes(x[:, columns], y[rows])
        if isinstance(feature, Patch):
            grid.friction[rows, columns][feature.holds(ahead, left)] = self._share(feature)
        elif ahead.size:
            grid.heights[rows, columns] += feature.heights(ahead, left, min(grid.cell))

    def _share(self, patch: Patch) -> float:
        return patch.friction / max(self._friction, 1e-6)

    def _layer_for(self, feature: Placed) -> Layer:
        """A feature without end lies along the rows of its layer, whose last nodes continue."""
        is_friction, coarsest = isinstance(feature, Patch), feature.coarsest_cell()
        cell = FRICTION_CELL if is_friction else SHARP_CELL
        if feature.is_smooth or (isinstance(feature, Rollers) and coarsest >= SMOOTH_CELL):
            cell = SMOOTH_CELL
        cell = self._cell if self._cell and self._cell <= coarsest else max(min(cell, coarsest), _FINEST_CELL)
        endless = isinstance(feature, Step) or not feature.sides()
        heading = feature.heading if endless else 0.0
        key = (cell, is_friction, endless, heading, id(feature) if isinstance(feature, Step) else None)
        if key not in self._layers:
            if len(self._grid.layers) == MOST_LAYERS:
                raise SingletrackError(
                    f"{self._place}: too many steps, or features with no width at different headings; "
                    "give them a width, or give the grid its x and y"
                )
            beyond: Literal["continues", "nothing"] = "continues" if endless else "nothing"
            self._layers[key] = Layer(cell, self._place, heading, beyond, is_friction)
            self._grid.layers.append(self._layers[key])
        return self._layers[key]


def _patches_under(feature: Placed, layer: Layer) -> Keys:
    spacing = PATCH * layer.cell / 2
    (back, front), (right, left) = feature.span(), feature.sides() or (0, 0)
    layer.check_size((front - back) * (left - right) / (PATCH * layer.cell) ** 2)
    # A layer's last patches continue, so they must be out of reach of any slope, or all beyond would count as rough.
    margin = TILE_REACH + 5 * spacing if layer.beyond == "continues" else spacing
    keys = layer.near(*_outline(feature, spacing), margin)
    return keys if feature.sides() else np.unique(keys * (1, 0), axis=0)


def _outline(feature: Placed, spacing: float) -> tuple[Array, Array]:
    """x and y of points all over its rectangle, corners included."""
    assert feature.x is not None
    ahead, left = (
        np.linspace(low, high, math.ceil((high - low) / spacing) + 2)
        for low, high in (feature.span(), feature.sides() or (0, 0))
    )
    places = complex(feature.x, feature.y) + (ahead + 1j * left[:, None]) * np.exp(1j * feature.heading)
    return places.real, places.imag
