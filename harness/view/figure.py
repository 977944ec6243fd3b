"""The bicycle and its rider as tubes and wheels, proportioned by the parameters and posed by the outputs."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from singletrack.harness.view.mechanism import mechanism
from singletrack.harness.view.meshes import Capsule, Colour, Surface, capsules
from singletrack.model.analysis.linear import Array
from singletrack.model.bicycle.layout import BODIES, WHEELS

PAINT, LINK, BLACK, STEEL, GOLD = (255, 106, 19), (70, 76, 88), (38, 38, 42), (205, 210, 218), (230, 180, 70)
JERSEY, SHORTS, SKIN, HELMET, SIDEWALL = (30, 125, 235), (48, 54, 70), (240, 190, 155), (255, 255, 255), (190, 150, 100)
CRANK, THIGH, ARM = 0.17, 0.45, 0.31
_SIDES = (1, -1)
_SPOKES, _SEGMENTS = 16, 40


def _vector(x: float, y: float, z: float) -> Array:
    return np.array((x, y, z))


def _joint(start: Array, end: Array, length: float, towards: Array) -> Array:
    """The knee or elbow between two bones of this length."""
    span = end - start
    squared = float(span @ span)
    bend = towards - span * (towards @ span) / squared
    return np.asarray((start + end) / 2 + bend * math.sqrt(max(length**2 - squared / 4, 1e-4) / (bend @ bend)))


class Figure:
    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._p = p = parameters
        self._centres = {body: self._design(f"{body}.com") for body in BODIES if body not in WHEELS}
        self._centres |= {w: _vector(n * p["geometry.wheelbase"], 0, p[f"{w}.radius"]) for n, w in enumerate(WHEELS)}
        tilt = p["geometry.steer_axis_tilt"]
        self._axis = _vector(-math.sin(tilt), 0, math.cos(tilt))
        self._travel = 0.0 if p["fork.locked"] else p["fork.max_travel"]
        foot = _vector(p["geometry.wheelbase"] + p["geometry.trail"], 0, 0)
        self._fork_length = p["front_wheel.radius"] + self._travel + 0.045
        self._crown = foot + self._axis * ((self._centres["front_wheel"] - foot) @ self._axis + self._fork_length)
        self._hip = self._design("torso.pivot") - (0, 0, 0.04)
        self._head_top = self._crown + self._axis * 0.12
        self._bar = (
            self._head_top + self._axis * max(0.04, (self._hip[2] - self._head_top[2]) / self._axis[2]) + (0.04, 0, 0)
        )
        spine = self._centres["torso"] - self._design("torso.pivot") + (0.02, 0, 0.02)
        self._neck = self._hip + spine * 0.5 / np.linalg.norm(spine)
        # A rider who sits far back or upright bends forward until the arms reach.
        self._neck[0] = max(self._neck[0], min(self._bar[0] - 0.36, self._hip[0] + 0.4))
        self._has_rider = p["frame.mass"] + p["torso.mass"] > 30
        self._tyres = {wheel: self._tyre(wheel) for wheel in WHEELS}
        self._outputs: Mapping[str, float] = {}
        self._poses: dict[str, tuple[Array, Array]] = {}

    def pose(self, outputs: Mapping[str, float]) -> None:
        self._outputs = outputs
        for body, centre in self._centres.items():
            w, x, y, z = (outputs[f"{body}.q{part}"] for part in "wxyz")
            turn = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
            rotation = np.eye(3) + 2 * (w * turn + turn @ turn)
            self._poses[body] = rotation, _vector(*(outputs[f"{body}.{axis}"] for axis in "xyz")) - rotation @ centre

    def at(self, body: str, point: Array, left: float = 0.0) -> Array:
        """Where a point of the design pose is now."""
        rotation, shift = self._poses[body]
        return np.asarray(rotation @ point + shift + rotation[:, 1] * left)

    def axis(self, body: str, number: int) -> Array:
        return self._poses[body][0][:, number]

    def eyes(self) -> Array:
        return self.at("torso", self._neck + _vector(0.02, 0, 0.17))

    def surfaces(self, with_head: bool = True) -> tuple[list[Surface], list[Surface]]:
        """Those that cast a shadow, and the spokes, which are too thin to."""
        parts = [*self._frame(), *self._front(), *self._rear(), *self._drive()]
        if self._has_rider:
            parts += [*self._limbs(), *(self._body() if with_head else ())]
        tyres = [
            tyre._replace(
                points=tyre.points @ self._poses[w][0].T + self._poses[w][1], normals=tyre.normals @ self._poses[w][0].T
            )
            for w, tyre in self._tyres.items()
        ]
        spokes = capsules([spoke for wheel in WHEELS for spoke in self._spokes(wheel)], sides=3)
        return [capsules(parts), *tyres], [Surface(spokes.points[:, 2:4], spokes.normals[:, 2:4], spokes.colours)]

    def _design(self, prefix: str) -> Array:
        return _vector(self._p[f"{prefix}_x"], 0, self._p[f"{prefix}_z"])

    def _tube(self, body: str, start: Array, end: Array, radius: float, colour: Colour, left: float = 0.0) -> Capsule:
        return Capsule(self.at(body, start, left), self.at(body, end, left), radius, colour)

    def _axle(self, body: str, point: Array, half_length: float, radius: float, colour: Colour) -> Capsule:
        return Capsule(self.at(body, point, half_length), self.at(body, point, -half_length), radius, colour)

    def _seat_cluster(self) -> Array:
        bracket = self._design("drivetrain.bottom_bracket")
        return bracket + (self._hip - bracket) * 0.62

    def _frame(self) -> Iterator[Capsule]:
        bracket, cluster, saddle = (
            self._design("drivetrain.bottom_bracket"),
            self._seat_cluster(),
            self._hip - (0, 0, 0.1),
        )
        for start, end, radius, colour in (
            (self._crown + self._axis * 0.03, self._head_top, 0.029, PAINT),
            (bracket, self._crown + self._axis * 0.03, 0.027, PAINT),
            (cluster - (cluster - bracket) * 0.12, self._head_top - self._axis * 0.02, 0.021, PAINT),
            (bracket, cluster, 0.021, PAINT),
            (cluster, saddle, 0.014, BLACK),
        ):
            yield self._tube("frame", start, end, radius, colour)
        yield Capsule(
            self.at("frame", saddle - (0.06, 0, 0)), self.at("frame", saddle + _vector(0.13, 0, 0)), 0.04, BLACK, 0.015
        )
        yield self._axle("frame", bracket, 0.05, 0.026, BLACK)

    def _front(self) -> Iterator[Capsule]:
        hub = self._centres["front_wheel"]
        top, seal = hub + self._axis * self._fork_length, hub + self._axis * (self._fork_length - self._travel - 0.03)
        for side in _SIDES:
            yield self._tube(
                "handlebar",
                top,
                hub + self._axis * (self._travel + 0.03),
                0.016,
                GOLD if self._travel else LINK,
                0.06 * side,
            )
            yield self._tube(
                "fork", hub, seal, 0.021 if self._travel else 0.012, BLACK if self._travel else LINK, 0.06 * side
            )
            yield Capsule(self.at("handlebar", self._crown), self.at("handlebar", top, 0.06 * side), 0.022, BLACK)
            yield Capsule(self.at("handlebar", self._bar), self._grip(side, 0.38), 0.013, BLACK)
        yield self._tube("handlebar", self._head_top, self._bar, 0.018, BLACK)
        yield self._axle("fork", hub, 0.05, 0.02, STEEL)

    def _grip(self, side: int, out: float = 0.33) -> Array:
        return self.at("handlebar", self._bar + out * _vector(-0.12, 0, 0.07), out * side)

    def _rear(self) -> Iterator[Capsule]:
        rigid, hub, bracket = (
            self._p["shock.locked"],
            self._centres["rear_wheel"],
            self._design("drivetrain.bottom_bracket"),
        )
        yield self._axle("swingarm", hub, 0.06, 0.02, STEEL)
        if rigid and not self._p["swingarm.mass"]:  # a bicycle that never had a rear suspension
            for side in _SIDES:
                for end in (bracket, self._seat_cluster()):
                    yield Capsule(
                        self.at("frame", hub, 0.065 * side), self.at("frame", end, 0.025 * side), 0.011, PAINT
                    )
            return

        def place(point: complex, side: int = 0) -> Array:
            return self.at("frame", _vector(point.real, 0, point.imag), side * (0.07 - 0.07 * min(point.real, 0.5)))

        links, eyes, _ = mechanism(self._p, self._outputs)
        for link, corners in links.items():
            edges = list(zip(corners, corners[1:] + corners[:1], strict=True))[
                : len(corners) if len(corners) > 2 else 1
            ]
            for side in _SIDES if link != "frame" else ():
                yield from (
                    Capsule(place(a, side), place(b, side), 0.013, STEEL if link == "rocker" else LINK)
                    for a, b in edges
                )
            yield from (Capsule(place(corner, 1), place(corner, -1), 0.014, GOLD) for corner in corners)
        tubes = [np.linspace(bracket, end, 12) for end in (self._crown, self._seat_cluster())]
        anchors = np.concatenate([*tubes, np.linspace(self._seat_cluster(), self._head_top, 12)])
        for mount in links["frame"]:
            nearest = anchors[np.abs(anchors[:, 0] + 1j * anchors[:, 2] - mount).argmin()]
            yield Capsule(self.at("frame", nearest), place(mount), 0.017, PAINT)
        length = np.linalg.norm(self._design("shock.frame") - self._design("shock.swingarm"))
        along = (eyes[1] - eyes[0]) / abs(eyes[1] - eyes[0])
        yield Capsule(place(eyes[0] + along * 0.03), place(eyes[0] + along * 0.5 * float(length)), 0.026, BLACK)
        yield Capsule(place(eyes[0]), place(eyes[1]), 0.012, GOLD)

    def _pedal(self, side: int) -> Array:
        angle = self._outputs["crank_angle"]
        return self._design("drivetrain.bottom_bracket") + side * CRANK * _vector(math.cos(angle), 0, -math.sin(angle))

    def _drive(self) -> Iterator[Capsule]:
        bracket, up = self._design("drivetrain.bottom_bracket"), _vector(0, 0, 1)
        ring, sprocket = self._p["drivetrain.chainring_radius"], self._p["drivetrain.sprocket_radius"]
        for side in _SIDES:
            yield self._tube("frame", bracket, self._pedal(side), 0.011, STEEL, 0.085 * side)
            inner, outer = (self.at("frame", self._pedal(side), out * side) for out in (0.085, 0.17))
            yield Capsule(inner, outer, 0.012, BLACK)
            if self._p["drivetrain.chain"]:
                rear = self.at("swingarm", self._centres["rear_wheel"] + up * sprocket * side, -0.045)
                yield Capsule(self.at("frame", bracket + up * ring * side, -0.055), rear, 0.005, STEEL)
        teeth = [bracket + ring * _vector(math.cos(a), 0, math.sin(a)) for a in np.linspace(0, 2 * math.pi, 9)]
        yield from (self._tube("frame", a, b, 0.007, BLACK, -0.055) for a, b in pairwise(teeth))

    def _limbs(self) -> Iterator[Capsule]:
        forward, left, up = (self.axis("frame", number) for number in range(3))
        for side in _SIDES:
            hip = self.at("frame", self._hip, 0.085 * side)
            ankle = self.at("frame", self._pedal(side) + _vector(-0.07, 0, 0.08), 0.135 * side)
            reach = np.linalg.norm(self._hip - self._design("drivetrain.bottom_bracket")) + CRANK - 0.06
            knee = _joint(hip, ankle, max(float(reach) / 1.95, 0.8 * THIGH), forward + left * 0.12 * side)
            yield Capsule(hip, knee, 0.082, SHORTS, 0.058)
            yield Capsule(knee, ankle, 0.052, SKIN, 0.034)
            yield Capsule(ankle - up * 0.025, ankle + forward * 0.14 - up * 0.045, 0.043, BLACK, 0.03)
            shoulder, hand = self.at("torso", self._neck - (0.02, 0, 0.03), 0.17 * side), self._grip(side)
            elbow = _joint(shoulder, hand, ARM, left * side - forward * 0.5 - up * 0.3)
            yield Capsule(shoulder, elbow, 0.054, JERSEY, 0.042)
            yield Capsule(elbow, hand, 0.038, SKIN, 0.026)
            yield Capsule(hand, hand, 0.038, BLACK)

    def _body(self) -> Iterator[Capsule]:
        head = self._neck + _vector(0.08, 0, 0.17)
        yield self._axle("frame", self._hip, 0.07, 0.105, SHORTS)
        for side in _SIDES:
            waist, chest = self._hip + (self._neck - self._hip) * 0.18, self._hip + (self._neck - self._hip) * 0.86
            yield Capsule(
                self.at("torso", waist, 0.045 * side), self.at("torso", chest, 0.075 * side), 0.1, JERSEY, 0.112
            )
        yield self._tube("torso", self._neck, head, 0.045, SKIN)
        yield self._tube("torso", head + _vector(0.015, 0, -0.03), head, 0.083, SKIN)
        yield self._tube("torso", head + _vector(-0.035, 0, 0.04), head + _vector(0.005, 0, 0.05), 0.098, HELMET)
        yield self._axle("torso", head + _vector(0.078, 0, -0.002), 0.035, 0.026, BLACK)

    def _spokes(self, wheel: str) -> Iterator[Capsule]:
        angles = np.arange(_SPOKES) * 2 * math.pi / _SPOKES
        outward = np.outer(np.cos(angles), self.axis(wheel, 0)) + np.outer(np.sin(angles), self.axis(wheel, 2))
        hub = self.at(wheel, self._centres[wheel])
        flanges = hub + np.outer(0.03 * (-1) ** np.arange(_SPOKES), self.axis(wheel, 1))
        rim = hub + outward * (self._p[f"{wheel}.radius"] - 0.04)
        return (Capsule(start, end, 0.0028, STEEL) for start, end in zip(flanges, rim, strict=True))

    def _tyre(self, wheel: str) -> Surface:
        """The FMU's own ellipse, given a least size so that a knife edge shows, on a rim."""
        radius, depth, width = (
            max(self._p[f"{wheel}.{n}"], 0.01) for n in ("radius", "crown_depth", "crown_half_width")
        )
        around, across = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)[:, None, None], np.linspace(-np.pi, np.pi, 9)[:, None]
        outward, left = np.cos(around) * (1, 0, 0) + np.sin(around) * (0, 0, 1), _vector(0, 1, 0)
        inward = 0.015 * (np.abs(across) > 3)
        points = outward * (radius - depth + depth * np.cos(across) - inward) + left * width * np.sin(across)
        colours = np.tile(
            np.array([BLACK, BLACK, SIDEWALL, BLACK, BLACK, BLACK, SIDEWALL, BLACK, BLACK], float),
            (_SEGMENTS + 1, 1, 1),
        )
        colours[[5, 6, 25, 26], 1] = colours[[5, 6, 25, 26], -2] = HELMET  # labels, by which the eye sees it turn
        normals = outward * np.cos(across) + left * np.sin(across)
        return Surface((points + self._centres[wheel])[None], normals[None], colours[None])
