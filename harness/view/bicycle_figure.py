"""The bicycle as tubes, proportioned by its parameters and posed by its outputs. Lengths are in metres."""

import cmath
import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from singletrack.harness.scenario.bikes import Bike
from singletrack.harness.scenario.bikes.person import CRANK
from singletrack.harness.scenario.bikes.shaping import DROPPER
from singletrack.harness.view.meshes import Capsule
from singletrack.harness.view.poses import BLACK, SIDES, STEEL, Poses
from singletrack.model.analysis.state_space import Array
from singletrack.model.bicycle.layout import STANDING
from singletrack.model.mechanics.linkage_graph import AXLE

PAINT, LINK, GOLD, SPRING = (255, 106, 19), (70, 76, 88), (230, 180, 70), (200, 40, 40)
DUAL_CROWN_TRAVEL = 0.19
SEAT_TUBE = 0.76
"""As a share of the saddle's height over the bottom bracket."""
_CHAIN_LINE = -0.05


class BicycleFigure:
    def __init__(self, bike: Bike, poses: Poses) -> None:
        self._p: Mapping[str, Any] = bike.unsprung
        self._poses, self._outline, self._linkage = poses, bike.outline, bike.linkage
        self._skeleton, saddle = bike.outline.skeleton, bike.outline.cockpit.saddle
        bracket = self._skeleton.bracket
        is_in_the_way = bike["posture"] == STANDING and "picture.saddle_x" not in bike.stored()
        self._saddle = saddle - DROPPER * (saddle - bracket) if is_in_the_way else saddle
        """A bike that has a chart brings a saddle that is already lowered."""
        self._seat_cluster = bracket + SEAT_TUBE * (self._saddle - bracket)
        self._crank = min(CRANK, 0.3 * abs(saddle - bracket))

    def capsules(self) -> list[Capsule]:
        places = None if self._outline.rigid_rear else self._linkage.places(self._poses.outputs)
        rear = self._stays() if places is None else self._suspension(places)
        return [*self._frame(), *self._fork(), *self._bar(), *rear, *self._cranks(), *self._chain(places)]

    def pedal(self, side: int) -> complex:
        return self._skeleton.bracket + side * cmath.rect(self._crank, -self._poses.outputs["crank_angle"])

    def grip(self, side: int, inside: float = 0.04) -> Array:
        cockpit = self._outline.cockpit
        reach = cockpit.bar_width / 2 - (0 if self._outline.drop_bar else inside)
        return self._poses.at("handlebar", cockpit.grip, side * reach)

    def _main_tubes(self) -> list[tuple[complex, complex]]:
        """The down tube, the seat tube and the top tube."""
        bracket, axis, cluster = self._skeleton.bracket, self._skeleton.steer_axis, self._seat_cluster
        top_tube = cluster - (cluster - bracket) * 0.12, self._skeleton.head_top - axis * 0.02
        return [(bracket, self._outline.crown + axis * 0.03), (bracket, cluster), top_tube]

    def _frame(self) -> Iterator[Capsule]:
        poses, outline, bracket = self._poses, self._outline, self._skeleton.bracket
        girth = 0.75 if outline.rigid_fork else 1.0
        radii = 0.045 if outline.motor else 0.027 * girth, 0.021 * girth, 0.021 * girth
        for (start, end), radius in zip(self._main_tubes(), radii, strict=True):
            yield poses.tube("frame", start, end, radius, PAINT)
        yield poses.tube(
            "frame", outline.crown + self._skeleton.steer_axis * 0.03, self._skeleton.head_top, 0.029 * girth, PAINT
        )
        yield poses.tube("frame", self._seat_cluster, self._saddle, 0.014, BLACK)
        yield Capsule(
            poses.at("frame", self._saddle - 0.06), poses.at("frame", self._saddle + 0.13), 0.035, BLACK, 0.015
        )
        yield poses.axle("frame", bracket, 0.05, 0.026, BLACK)
        if outline.motor:
            yield poses.tube("frame", bracket, bracket + 0.07 + 0.03j, 0.062, BLACK)

    def _fork(self) -> Iterator[Capsule]:
        poses, crown, axis, hub = self._poses, self._outline.crown, self._skeleton.steer_axis, self._skeleton.front_hub
        travel, length = self._p["fork.max_travel"], ((crown - hub) / axis).real
        top = hub + axis * length
        yield poses.axle("fork", hub, 0.05, 0.02, STEEL)
        for side in SIDES:
            if self._outline.rigid_fork:
                yield Capsule(
                    poses.at("handlebar", crown, 0.025 * side), poses.at("fork", hub, 0.05 * side), 0.016, PAINT, 0.009
                )
                continue
            rise = ((self._skeleton.head_top - crown) / axis).real + 0.02 if travel >= DUAL_CROWN_TRAVEL else 0.0
            yield poses.tube("handlebar", top + axis * rise, hub + axis * (travel + 0.03), 0.016, GOLD, 0.06 * side)
            yield poses.tube("fork", hub, top - axis * (travel + 0.03), 0.021, BLACK, 0.06 * side)
            for clamp in {0, axis * rise}:
                yield Capsule(
                    poses.at("handlebar", crown + clamp), poses.at("handlebar", top + clamp, 0.06 * side), 0.02, BLACK
                )

    def _bar(self) -> Iterator[Capsule]:
        poses, (grip, width, _) = self._poses, self._outline.cockpit
        steerer = self._skeleton.head_top + self._skeleton.steer_axis * 0.03
        middle = grip - 0.08 if self._outline.drop_bar else grip + 0.03 - 0.015j
        yield poses.tube("handlebar", self._skeleton.head_top, steerer, 0.018, BLACK)
        yield poses.tube("handlebar", steerer, middle, 0.017, BLACK)
        if self._outline.drop_bar:
            yield poses.axle("handlebar", middle, width / 2, 0.013, BLACK)
            bend = [middle, grip, grip + 0.025 - 0.06j, grip - 0.02 - 0.12j, grip - 0.12 - 0.13j]
            yield from (
                poses.tube("handlebar", *ends, 0.013, BLACK, side * width / 2)
                for side in SIDES
                for ends in pairwise(bend)
            )
        else:
            yield from (Capsule(poses.at("handlebar", middle), self.grip(side, 0), 0.013, BLACK) for side in SIDES)

    def _stays(self) -> Iterator[Capsule]:
        poses, hub = self._poses, self._skeleton.rear_hub
        yield poses.axle("frame", hub, 0.06, 0.02, STEEL)
        for side in SIDES:
            for end in (self._skeleton.bracket, self._main_tubes()[2][0]):
                yield Capsule(poses.at("frame", hub, 0.065 * side), poses.at("frame", end, 0.025 * side), 0.011, PAINT)

    def _suspension(self, places: Mapping[str, complex]) -> Iterator[Capsule]:
        def place(point: complex, side: int = 0) -> Array:
            """The links narrow towards the front."""
            return self._poses.at("frame", point, side * (0.07 - 0.07 * min(point.real, 0.5)))

        graph, (frame, *links) = self._linkage.graph, self._linkage.graph.links
        for link in links:
            corners = [places[point] for point in link.points]
            colour = LINK if max(abs(corner - corners[0]) for corner in corners) > 0.25 else STEEL
            edges = pairwise([*corners, corners[0]] if len(corners) > 2 else corners)
            yield from (Capsule(place(a, side), place(b, side), 0.011, colour) for a, b in edges for side in SIDES)
        yield self._poses.axle("frame", places[AXLE], 0.06, 0.02, STEEL)
        for slider in graph.sliders:
            yield Capsule(place(places[slider.start]), place(places[slider.end]), 0.012, GOLD)
        yield from (Capsule(place(point, 1), place(point, -1), 0.014, GOLD) for point in places.values())
        along_tubes = np.concatenate([np.linspace(start, end, 12) for start, end in self._main_tubes()])
        for mount in (places[point] for point in frame.points):
            yield Capsule(place(along_tubes[np.abs(along_tubes - mount).argmin()]), place(mount), 0.015, PAINT)
        yield from self._shock(*(places[eye] for eye in graph.shock))

    def _shock(self, first: complex, second: complex) -> Iterator[Capsule]:
        poses, design = self._poses, [self._linkage.design[eye] for eye in self._linkage.graph.shock]
        along, is_air = (second - first) / abs(second - first), self._p["shock.air"] or self._p["shock.progression"]
        yield poses.tube("frame", first, second, 0.01, GOLD)
        yield poses.tube(
            "frame",
            first + along * 0.03,
            first + along * abs(design[1] - design[0]) / 2,
            0.026 if is_air else 0.016,
            BLACK,
        )
        if not is_air:
            turns = np.linspace(0, 5 * math.tau, 26)
            middles = np.linspace(first + along * 0.03, second - along * 0.03, len(turns))
            coil = [
                poses.at("frame", middle + 0.026j * along * math.cos(turn), 0.026 * math.sin(turn))
                for middle, turn in zip(middles, turns, strict=True)
            ]
            yield from (Capsule(*ends, 0.005, SPRING) for ends in pairwise(coil))

    def _cranks(self) -> Iterator[Capsule]:
        poses, bracket = self._poses, self._skeleton.bracket
        for side in SIDES:
            yield poses.tube("frame", bracket, self.pedal(side), 0.011, STEEL, 0.085 * side)
            inner, outer = (poses.at("frame", self.pedal(side), out * side) for out in (0.085, 0.17))
            yield Capsule(inner, outer, 0.012, BLACK)
        teeth = bracket + self._p["drivetrain.chainring_radius"] * np.exp(1j * np.linspace(0, math.tau, 9))
        yield from (poses.tube("frame", *ends, 0.007, BLACK, _CHAIN_LINE) for ends in pairwise(teeth))

    def _chain(self, places: Mapping[str, complex] | None) -> Iterator[Capsule]:
        if not self._p["drivetrain.chain"]:
            return
        hub, bracket = places[AXLE] if places else self._skeleton.rear_hub, self._skeleton.bracket
        sprocket, ring = (1j * self._p[f"drivetrain.{wheel}_radius"] for wheel in ("sprocket", "chainring"))
        top_run = [hub + sprocket, bracket + ring]
        if places and (idler := self._linkage.graph.idler):
            radius = self._p["drivetrain.idler_radius"]
            top_run[1:] = places[idler] + 1j * radius, places[idler] + radius, bracket + ring / 1j
            yield self._poses.tube("frame", places[idler], places[idler], radius, BLACK, _CHAIN_LINE / 2)
        for ends in (*pairwise(top_run), (hub - sprocket, bracket - ring)):
            yield self._poses.tube("frame", *ends, 0.005, STEEL, _CHAIN_LINE)
