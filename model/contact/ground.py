"""The ground under a point: two sine waves, a constant slope and an optional height grid with its layers."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sympy import Abs, And, Dummy, Eq, Matrix, Ne, Not, Or, Symbol, floor, horner, sin, sqrt

from singletrack.model.contact import surface
from singletrack.model.contact.surface import TILE_REACH, Entry, GridHeader, LayerHeader, Stencil
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Condition, Scalar, Vector
from singletrack.model.symbolic.definition import TABLE_LENGTH
from singletrack.model.symbolic.procedure import (
    assign,
    choose,
    clamp,
    larger,
    let,
    mutable,
    refuse_if,
    repeat,
    sample,
    smaller,
    subroutine,
    when,
    whole,
)
from singletrack.model.symbolic.records import FileName, Parameter, Record


class Terrain(Record):
    amplitude_x = Parameter(0.0, "m", (-100.0, 100.0), "Height of the sine wave along x")
    wavenumber_x = Parameter(0.0, "rad/m", (0.0, 300.0), "2π over its wavelength")
    slope_x = Parameter(0.0, "1", (-1.0, 1.0), "Constant rise per metre along x")
    amplitude_y = Parameter(0.0, "m", (-100.0, 100.0), "Height of the sine wave along y")
    wavenumber_y = Parameter(0.0, "rad/m", (0.0, 300.0), "2π over its wavelength")
    slope_y = Parameter(0.0, "1", (-1.0, 1.0), "Constant rise per metre along y")
    friction = Parameter(1.0, "1", (0.0, 3.0), "Friction coefficient of the tyres", tunable=True)
    file = FileName("Height grid added to the ground: an absolute path, or a name in the FMU's resources")


TERRAIN = Terrain()
GRID = GridHeader(*(Symbol(f"grid.{name}") for name in GridHeader._fields))
HAS_GRID: Condition = TABLE_LENGTH > 0

_AXES = [(TERRAIN.amplitude_x, TERRAIN.wavenumber_x), (TERRAIN.amplitude_y, TERRAIN.wavenumber_y)]
WAVE_CURVATURE = larger(*(Abs(amplitude) * wavenumber**2 for amplitude, wavenumber in _AXES))
WAVENUMBER = larger(*(choose(Eq(amplitude, 0), 0, wavenumber) for amplitude, wavenumber in _AXES))
HAS_WAVES = WAVE_CURVATURE > 0

FINEST_CELL = smaller(smaller(GRID.cell_x, GRID.cell_y), choose(GRID.layer_cell > 0, GRID.layer_cell, GRID.cell_x))

_HAS_LAYERS = GRID.layers > 0
_NO_BOUND = 1e9
"""Above any height or slope that a table may hold."""
_ORDERS = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]
"""Derivatives by x and y: the height, two slopes and three curvatures."""


class Patch(NamedTuple):
    """The ground near a point, to second order."""

    height: Scalar
    slope: Vector
    curvature: Any


def patch_at(point: Vector) -> Patch:
    (values,) = _ground_patch(point[0], point[1])
    return Patch(values[0], values[1:3, 0], Matrix([[values[3], values[4]], [values[4], values[5]]]))


def height_at(point: Vector) -> Scalar:
    height: Vector = _ground_height(point[0], point[1])[0]
    return height[0]


def friction_at(point: Vector) -> Scalar:
    share = mutable("share", 1)
    with when(GRID.has_friction > 0):
        assign(share, _on_grid(point[0], point[1], surface.friction_start(GRID), _ORDERS[:1])[0])
    with when(_HAS_LAYERS), _each_layer(point[0], point[1], of_friction=True) as (layer, entry):
        _add_layer(vector(share), layer, entry, _ORDERS[:1])
    return let("friction", TERRAIN.friction * larger(share, 0))


def bounds_near(point: Vector, reach: Scalar) -> Vector:
    """A height and a slope that the ground does not exceed within `reach` of the point."""
    height, slope_x, slope_y = _waves(point[0], point[1], _ORDERS[:3])
    steepest = let("steepest", Abs(slope_x) + Abs(slope_y) + reach * WAVE_CURVATURE)
    bounds: Vector = mutable("bound", Matrix([height + reach * steepest, steepest]))
    with when(HAS_GRID):
        along_x, along_y = surface.grid_position(GRID, point[0], point[1], _SYMBOLIC)
        column = whole("column", clamp(along_x / GRID.tile_x, 0, GRID.tile_columns - 1))
        row = whole("row", clamp(along_y / GRID.tile_y, 0, GRID.tile_rows - 1))
        tile = whole("tile", GRID.columns * GRID.rows + 2 * (row * GRID.tile_columns + column))
        beyond_tile = reach > TILE_REACH
        assign(bounds, bounds + Matrix([choose(beyond_tile, _NO_BOUND, sample(tile + n)) for n in range(2)]))
        with when(_HAS_LAYERS), _each_layer(point[0], point[1], of_friction=False) as (_, entry):
            assign(bounds, bounds + Matrix([sample(entry.position + 1), sample(entry.position + 2)]))
    return bounds


def finest_cell_near(point: Vector) -> Scalar:
    """Of the grid, and of those layers that are not level within `TILE_REACH` of the point."""
    cell = mutable("cell", smaller(GRID.cell_x, GRID.cell_y))
    with when(_HAS_LAYERS), _each_layer(point[0], point[1], of_friction=False) as (layer, entry):
        own = larger(1 / sqrt(layer.cosine**2 + layer.sine**2), GRID.layer_cell)
        assign(cell, choose(sample(entry.position + 2) > 0, smaller(cell, own), cell))
    return cell


def check_grid() -> None:
    """What every index into the table relies on."""
    with when(HAS_GRID):
        refuse_if(Ne(GRID.kind, surface.GRID_KIND), "terrain.file is not a height grid")
        counts = [
            *((count, surface.ONE_NODE) for count in (GRID.columns, GRID.rows)),
            *((count, 1) for count in (GRID.tile_columns, GRID.tile_rows)),
            (GRID.layers, 0),
        ]
        beyond_grid = TABLE_LENGTH - surface.layers_start(GRID)
        refuse_if(
            Or(
                *(Or(count < least, Ne(count, floor(count))) for count, least in counts),
                Ne(GRID.has_friction * (1 - GRID.has_friction), 0),
                GRID.layers > surface.MOST_LAYERS,
                And(_HAS_LAYERS, beyond_grid < surface.SECTION),
                And(Not(_HAS_LAYERS), Ne(beyond_grid, 0)),
                FINEST_CELL < surface.LEAST_CELL,
                smaller(GRID.tile_x, GRID.tile_y) < 1,
            ),
            "terrain.file is damaged: its header does not describe its contents",
        )


@subroutine
def _ground_patch(x: Scalar, y: Scalar) -> tuple[Vector]:
    return (_ground(x, y, _ORDERS),)


@subroutine
def _ground_height(x: Scalar, y: Scalar) -> tuple[Vector]:
    return (_ground(x, y, _ORDERS[:1]),)


def _ground(x: Scalar, y: Scalar, orders: list[tuple[int, int]]) -> Vector:
    values = _waves(x, y, orders)
    with when(HAS_GRID):
        with when(surface.has_nodes(GRID)):
            assign(values, values + _on_grid(x, y, 0, orders))
        with when(_HAS_LAYERS), _each_layer(x, y, of_friction=False) as (layer, entry):
            _add_layer(values, layer, entry, orders)
    return values


def _waves(x: Scalar, y: Scalar, orders: list[tuple[int, int]]) -> Vector:
    def derivatives(sine: Any) -> Vector:
        east, north = Dummy(), Dummy()
        height = surface.waves(TERRAIN, east, north, sine)
        return vector(*(height.diff(east, i).diff(north, j).xreplace({east: x, north: y}) for i, j in orders))

    values: Vector = mutable("ground", derivatives(lambda _: 0))
    with when(HAS_WAVES):
        assign(values, derivatives(sin))
    return values


def _changed_if(condition: Condition, values: list[Scalar], change: Callable[[list[Any]], list[Any]]) -> list[Scalar]:
    changing = [mutable("along", value) for value in values]
    with when(condition):
        for target, value in zip(changing, change(changing), strict=True):
            assign(target, value)
    return list(changing)


_SYMBOLIC = surface.Arithmetic(let, whole, floor, clamp, smaller, _changed_if, sample, TABLE_LENGTH)


def _on_grid(x: Scalar, y: Scalar, start: Scalar, orders: list[tuple[int, int]]) -> Vector:
    per_cell = _spline(surface.grid_stencil(GRID, x, y, start, _SYMBOLIC), orders)
    return vector(*(per_cell[i, j] / (GRID.cell_x**i * GRID.cell_y**j) for i, j in orders))


@contextmanager
def _each_layer(x: Scalar, y: Scalar, of_friction: bool) -> Iterator[tuple[LayerHeader, Entry]]:
    with repeat("layer", whole("layers", GRID.layers)) as number:
        layer = surface.layer_header(GRID, number, _SYMBOLIC)
        with when(layer.is_friction > 0 if of_friction else layer.is_friction <= 0):
            yield layer, surface.layer_entry(layer, x, y, _SYMBOLIC)


def _add_layer(values: Vector, layer: LayerHeader, entry: Entry, orders: list[tuple[int, int]]) -> None:
    patch = let("patch", sample(entry.position))
    with when(patch > 0):
        own = _spline(surface.layer_stencil(layer, entry, patch, _SYMBOLIC), orders)
        added = [own[0, 0]]
        if len(orders) > 1:
            turn = Matrix([[layer.cosine, -layer.sine], [layer.sine, layer.cosine]])
            own = {order: let("own", value) for order, value in own.items()}
            curvature = let("turned", turn * Matrix([[own[2, 0], own[1, 1]], [own[1, 1], own[0, 2]]])) * turn.T
            added += [*(turn * Matrix([own[1, 0], own[0, 1]])), curvature[0, 0], curvature[0, 1], curvature[1, 1]]
        assign(values, values + vector(*added))


def _spline(stencil: Stencil, orders: list[tuple[int, int]]) -> dict[tuple[int, int], Scalar]:
    """Its derivatives, by columns and rows."""
    nodes = let("node", Matrix(4, 4, lambda j, i: sample(stencil.corner + j * stencil.stride + i)))
    depths = range(max(sum(order) for order in orders) + 1)
    in_rows = [let("in_row", nodes * _weights(stencil.fraction_x, order)) for order in depths]
    across = [_weights(stencil.fraction_y, order) for order in depths]
    return {(i, j): in_rows[i].dot(across[j]) for i, j in orders}


def _weights(fraction: Scalar, order: int) -> Vector:
    return let("weight", vector(*(weight.xreplace({_FRACTION: fraction}) for weight in _weight_polynomials(order))))


_FRACTION = Dummy("fraction")


@functools.cache
def _weight_polynomials(order: int) -> list[Any]:
    return [horner(weight.diff(_FRACTION, order).expand()) for weight in surface.spline_weights(_FRACTION)]
