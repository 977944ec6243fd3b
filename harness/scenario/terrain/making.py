"""The ground and the line of a ride, made together: the shape of the land, a tread in it, a texture, then features."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from singletrack.harness.files.schemas import parsed
from singletrack.harness.scenario.paths.line import Line
from singletrack.harness.scenario.paths.routes import Route, read_route
from singletrack.harness.scenario.terrain import rasters, tread
from singletrack.harness.scenario.terrain.drawing import Drawing
from singletrack.harness.scenario.terrain.elevation import land_around
from singletrack.harness.scenario.terrain.features import Placed
from singletrack.harness.scenario.terrain.files import read_grid
from singletrack.harness.scenario.terrain.grid import Grid, datum_for
from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.harness.scenario.terrain.layers import Layer
from singletrack.harness.scenario.terrain.placing import placed
from singletrack.harness.scenario.terrain.recipe import Recipe, is_profile, laid_out_grid, texture_grid
from singletrack.harness.scenario.terrain.scatter import Scattered
from singletrack.harness.scenario.terrain.site import Site
from singletrack.model.analysis.state_space import Array
from singletrack.model.contact.surface import Ends
from singletrack.model.errors import SingletrackError

COARSE_CELL = 0.5
"""A survey with cells of this size or more cannot show a trail, so one is cut along the route."""
_GROUND_SMOOTHING = 3.0
_NOTABLE_EASING = 20.0
_ROUTE_TREAD = tread.Tread(width=4, shoulder=4)


@dataclass(frozen=True)
class Order:
    """All that a ground and its line follow from."""

    table: Mapping[str, Any]
    """The terrain's TOML, without its parameters."""
    path: Path
    """Of the terrain's file."""
    parameters: Mapping[str, Any]
    """The `terrain.*`, under whatever is made here."""
    has_shape: bool
    """Whether those were given, so that a route's elevations are not wanted."""
    route: Any
    """The file or the columns that the user asks to ride, if any."""


class Making:
    def __init__(self, order: Order) -> None:
        self._order, self._place = order, str(order.path)
        self._recipe = recipe = parsed(Recipe, order.table, self._place)
        self._under = Ground(order.parameters)
        self.notes: list[str] = []
        extent, file = recipe.grid, recipe.grid.file and order.path.parent / recipe.grid.file
        self.grid = read_grid(file, extent.cell, extent.height) if file else None
        is_survey = bool(file and file.suffix.lower() in rasters.DRIVERS)
        self._is_coarse = bool(is_survey and self.grid and min(self.grid.cell) >= COARSE_CELL)
        if self.grid and extent.repeat:
            self.grid.repeats, self.grid.ends = True, Ends.NOWHERE

        self._site = self.grid.site if self.grid else Site() if self._under.extent else None
        own, asked = self._own_route(), None if order.route is None else read_route(order.route)
        own_line, asked_line = (self._line_of(route) if route else None for route in (own, asked))
        self.line = asked_line or own_line
        self._build(own or asked, own_line or asked_line)
        if self.grid:
            self.notes[:0] = [f"{order.path.name}: {note}" for note in self.grid.notes]

    def _own_route(self) -> Route | None:
        way = self._recipe.path
        if not way:
            waypoints = self.grid.waypoints if self.grid else None
            return None if waypoints is None else Route(self._place, waypoints)
        if bool(way.file) == bool(way.waypoints):
            raise SingletrackError(f"{self._place}: [path] takes either waypoints or a file")
        if way.file:
            return read_route(self._order.path.parent / way.file)
        rows = np.array(way.waypoints)
        return Route(self._place, rows[:, :2], speed=rows[:, 2] if rows.shape[1] == 3 else None)

    def _line_of(self, route: Route) -> Line:
        measured = self.grid.covers if self.grid and not self.grid.repeats else None
        line, site, notes = placed(route, self._site, measured or (self._under.covers if self._under.extent else None))
        if site != Site():
            self._site = site
        self.notes += [f"{Path(route.place).name}: {note}" for note in notes]
        return line

    def _build(self, route: Route | None, line: Line | None) -> None:
        recipe = self._recipe
        features = [self._located(number, feature, line) for number, feature in enumerate(recipe.feature)]
        if recipe.tread and recipe.tread.width and not line:
            raise SingletrackError(f"{self._place}: a tread needs a path, in [path] or as --path")
        layers = self._tread(route, line) if route and line else []

        on_nodes = not self.grid and (recipe.is_laid_out or is_profile(recipe, features))
        if on_nodes:
            self.grid = laid_out_grid(recipe, features, self._place)
            self.grid.repeats = bool(recipe.grid.repeat)
            self.grid.ends = Ends.WITH_GRID if recipe.textures and not self.grid.repeats else Ends.NOWHERE
        if recipe.textures:
            textured, random = self.grid if on_nodes else None, np.random.default_rng(recipe.grid.seed)
            textured = textured or texture_grid(recipe, self._place)
            for texture in recipe.textures:
                textured.heights[:] += texture.heights(textured, random)
            self.grid = self.grid or textured
            if textured is not self.grid:
                layers.append(Layer.repeating(textured.heights, textured.cell[0], self._place))
        if not self.grid and (layers or features):
            self.grid = Grid.blank()
        if self.grid:
            self.grid.layers += layers
            self._draw(self.grid, features, on_nodes or bool(recipe.grid.file and recipe.grid.repeat))

    def _tread(self, route: Route, line: Line) -> list[Layer]:
        """Where the terrain has no shape of its own, this also makes the land from the route's elevations."""
        recipe, asked = self._recipe, self._recipe.tread
        smoothing = asked.smoothing if asked else None
        if line.elevation is not None and not (self.grid or self._order.has_shape or recipe.is_laid_out):
            profile = tread.profile_of_route(line, route.in_degrees, smoothing)
            self._place, notes = route.place, ["its elevations give the ground"]
            if (lost := np.ptp(line.elevation) - np.ptp(profile.heights)) > _NOTABLE_EASING:
                notes.append(f"to ease its grades, {lost:.0f} m of its range of heights are given up")
            profile.heights[:] -= datum_for(profile.heights[0], notes)
            self.grid = land_around(profile.points, profile.heights, route.place)
            self.notes += [f"{Path(route.place).name}: {note}" for note in notes]
            asked = asked or _ROUTE_TREAD
        elif asked or self._is_coarse:
            asked, cell = asked or tread.Tread(), max(self.grid.cell) if self.grid else 0
            profile = tread.profile_on_ground(line, self._shape(), smoothing or max(_GROUND_SMOOTHING, cell / 2))
            if self.grid and asked.width and not recipe.tread:
                self.grid.notes.append(f"a tread {asked.width:g} m wide is cut along the path")
        return [tread.cut(profile, self._shape(), asked, self._place)] if asked and asked.width else []

    def _shape(self) -> tread.Heights:
        grid = self.grid
        if grid:
            grid.fill_border()

        def heights(x: Array, y: Array) -> Array:
            return self._under.without_grid(x, y) + (grid.spline(x, y) if grid else 0)

        return heights

    def _located(self, number: int, feature: Placed, line: Line | None) -> Placed:
        """With its x, y and heading, and with its seed."""
        name, changes = f"{self._order.path}: feature.{number}", dict[str, float]()
        if feature.at is None:
            if feature.x is None:
                raise SingletrackError(f"{name} needs an x, or a distance along the path as `at`")
            if self.grid and not self.grid.repeats and not self.grid.covers(feature.x, feature.y):
                changes["x"], changes["y"] = self.grid.site.from_survey(np.array([[feature.x, feature.y]]))[0]
        elif feature.model_fields_set & {"x", "y", "heading"}:
            raise SingletrackError(f"{name} is placed by `at`, so it takes no x, y or heading")
        elif not line or feature.at > line.spacing * (len(line.points) - 1):
            raise SingletrackError(f"{name} is at {feature.at:g} m, but there is no path that long")
        else:
            along = line.spacing * np.arange(len(line.points))
            for key, values in zip(("x", "y", "heading"), (*line.points.T, line.heading), strict=True):
                changes[key] = float(np.interp(feature.at, along, values))
        if isinstance(feature, Scattered) and feature.seed is None:
            changes["seed"] = int(np.random.SeedSequence([self._recipe.grid.seed, number]).generate_state(1)[0])
        return feature.model_copy(update=changes)

    def _draw(self, grid: Grid, features: list[Placed], on_nodes: bool) -> None:
        extent, friction = self._recipe.grid, self._order.parameters["terrain.friction"]
        drawing = Drawing(grid, str(self._order.path), friction, on_nodes, None if extent.file else extent.cell)
        for number, feature in enumerate(features):
            if (on_nodes or grid.ends != Ends.NOWHERE) and not grid.covers(feature.x or 0, feature.y):
                kind = type(feature).__name__.lower()
                raise SingletrackError(f"{self._order.path}: feature.{number}, a {kind}, is outside the grid")
            drawing.add(feature)
