"""The ground under a point: two sine waves, a constant slope and an optional height grid."""

from typing import Any, NamedTuple

from sympy import Abs, Dummy, Eq, Matrix, Ne, Or, Symbol, floor, horner, sin

from singletrack.model.contact.surface import BORDER, GRID_KIND, TILE_REACH, GridHeader, spline_weights, waves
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

_NODES = GRID.columns * GRID.rows
_TILES = 2 * GRID.tile_columns * GRID.tile_rows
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
    friction = mutable("friction", TERRAIN.friction)
    with when(GRID.has_friction > 0):
        assign(friction, friction * larger(_spline(point[0], point[1], _NODES + _TILES, _ORDERS[:1])[0], 0))
    return friction


def bounds_near(point: Vector, reach: Scalar) -> Vector:
    """A height and a slope that the ground does not exceed within `reach` of the point."""
    height, slope_x, slope_y = _waves(point[0], point[1], _ORDERS[:3])
    steepest = let("steepest", Abs(slope_x) + Abs(slope_y) + reach * WAVE_CURVATURE)
    bounds: Vector = mutable("bound", Matrix([height + reach * steepest, steepest]))
    with when(HAS_GRID):
        along_x, along_y = _grid_position(point[0], point[1])
        column = whole("column", clamp(along_x / GRID.tile_x, 0, GRID.tile_columns - 1))
        row = whole("row", clamp(along_y / GRID.tile_y, 0, GRID.tile_rows - 1))
        tile = whole("tile", _NODES + 2 * (row * GRID.tile_columns + column))
        assign(bounds, bounds + Matrix([choose(reach > TILE_REACH, 1e9, sample(tile + n)) for n in range(2)]))
    return bounds


def check_grid() -> None:
    """What every index into the table relies on."""
    with when(HAS_GRID):
        refuse_if(Ne(GRID.kind, GRID_KIND), "terrain.file is not a height grid")
        counts = [(GRID.columns, 5), (GRID.rows, 5), (GRID.tile_columns, 1), (GRID.tile_rows, 1)]
        refuse_if(
            Or(
                *(Or(count < least, Ne(count, floor(count))) for count, least in counts),
                Ne(TABLE_LENGTH, _TILES + _NODES * choose(GRID.has_friction > 0, 2, 1)),
                smaller(GRID.cell_x, GRID.cell_y) < 1e-3,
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
        assign(values, values + _spline(x, y, 0, orders))
    return values


def _waves(x: Scalar, y: Scalar, orders: list[tuple[int, int]]) -> Vector:
    def derivatives(sine: Any) -> Vector:
        east, north = Dummy(), Dummy()
        height = waves(TERRAIN, east, north, sine)
        return vector(*(height.diff(east, i).diff(north, j).xreplace({east: x, north: y}) for i, j in orders))

    values: Vector = mutable("ground", derivatives(lambda _: 0))
    with when(HAS_WAVES):
        assign(values, derivatives(sin))
    return values


def _grid_position(x: Scalar, y: Scalar) -> list[Scalar]:
    """In cells from the first node. Past an edge the grid repeats, or its last heights continue."""
    along = mutable("along", Matrix([(x - GRID.origin_x) / GRID.cell_x, (y - GRID.origin_y) / GRID.cell_y]))
    counts = [GRID.columns, GRID.rows]
    with when(GRID.repeats > 0):
        for position, count in zip(along, counts, strict=True):
            period = count - 2 * BORDER
            assign(position, position - period * floor((position - BORDER) / period))
    return [let("inside", clamp(position, 1, count - 2)) for position, count in zip(along, counts, strict=True)]


def _spline(x: Scalar, y: Scalar, layer: Scalar, orders: list[tuple[int, int]]) -> Vector:
    along_x, along_y = _grid_position(x, y)
    column, row = whole("column", smaller(along_x, GRID.columns - 3)), whole("row", smaller(along_y, GRID.rows - 3))
    stride = whole("stride", GRID.columns)
    corner = whole("corner", whole("layer", layer) + row * stride + column - stride - 1)
    nodes = let("node", Matrix(4, 4, lambda j, i: sample(corner + j * stride + i)))
    fraction_x, fraction_y = let("fraction", along_x - column), let("fraction", along_y - row)
    depths = range(max(sum(order) for order in orders) + 1)
    in_rows = [let("in_row", nodes * _weights(fraction_x, order)) for order in depths]
    across = [_weights(fraction_y, order) for order in depths]
    return vector(*(in_rows[i].dot(across[j]) / (GRID.cell_x**i * GRID.cell_y**j) for i, j in orders))


def _weights(fraction: Scalar, order: int) -> Vector:
    weights = [horner(weight.diff(fraction, order).expand()) for weight in spline_weights(fraction)]
    return let("weight", vector(*weights))
