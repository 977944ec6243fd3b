"""The rider, with feet on the pedals and hands on the bar. Lengths are in metres, for a rider of 1.78 m."""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from singletrack.harness.scenario.bikes import Bike
from singletrack.harness.scenario.bikes.lumps import point_of
from singletrack.harness.scenario.bikes.person import USUAL_HEIGHT
from singletrack.harness.scenario.bikes.shaping import HEAVIEST_FRAME
from singletrack.harness.view.bicycle_figure import BicycleFigure
from singletrack.harness.view.meshes import Capsule, Colour
from singletrack.harness.view.poses import BLACK, SIDES, WHITE, Poses
from singletrack.model.analysis.state_space import Array
from singletrack.model.bicycle.layout import USUAL_LEG

JERSEY, SHORTS, SKIN = (30, 125, 235), (48, 54, 70), (240, 190, 155)
SPINE, THIGH, UPPER_ARM = 0.5, 0.44, 0.31
ARM_SPANS = (0.28, 0.57)
"""From the shoulders to the bar, seen from the side: bent and straight. The spine tilts to stay between the two."""
HIP_SHARE, HINGING = 0.7, 1.5
"""A person moves the hip by this share of the centre of mass's way, and hinges there by so many rad/m for the rest."""


def has_rider(bike: Bike) -> bool:
    return bool(bike["torso.mass"] > 0 or bike["frame.mass"] > HEAVIEST_FRAME)


def _joint(start: Array, end: Array, length: float, towards: Array) -> Array:
    """The knee or elbow between two bones of this length."""
    span = end - start
    squared = float(span @ span)
    bend = towards - span * (towards @ span) / squared
    return np.asarray((start + end) / 2 + bend * math.sqrt(max(length**2 - squared / 4, 1e-4) / (bend @ bend)))


class RiderFigure:
    def __init__(self, bike: Bike, poses: Poses, bicycle: BicycleFigure) -> None:
        self._poses, self._bicycle, self._grip = poses, bicycle, bike.outline.cockpit.grip
        pivot = point_of(bike.unsprung, "torso.pivot")
        self._size = bike.outline.rider_height / USUAL_HEIGHT
        if self._size == 1:  # no height was given, or the usual one
            self._size = min(max(abs(pivot - bike.outline.skeleton.bracket) / USUAL_LEG, 0.4), 1.0)
        self._hip = pivot - 0.04j * self._size
        self._tilt = cmath.phase(poses.centres["torso"] - pivot + 0.02 + 0.02j)

    def eyes(self) -> Array:
        return self._poses.at("torso", self._neck() + (0.02 + 0.17j) * self._size)

    def limbs(self) -> Iterator[Capsule]:
        poses, size = self._poses, self._size
        forward, left, up = (poses.axis("frame", number) * size for number in range(3))
        for side in SIDES:
            hip = poses.at("frame", self._hip + HIP_SHARE * self._moved(), 0.085 * size * side)
            ankle = poses.at("frame", self._bicycle.pedal(side) + (-0.07 + 0.08j) * size, 0.135 * side)
            knee = _joint(hip, ankle, THIGH * size, forward + left * 0.12 * side)
            yield self._bone(hip, knee, SHORTS, 0.082, 0.058)
            yield self._bone(knee, ankle, SKIN, 0.052, 0.034)
            yield self._bone(ankle - up * 0.025, ankle + forward * 0.14 - up * 0.045, BLACK, 0.043, 0.03)
            shoulder = poses.at("torso", self._neck() - (0.02 + 0.03j) * size, 0.17 * size * side)
            hand = self._bicycle.grip(side)
            elbow = _joint(shoulder, hand, UPPER_ARM * size, left * side * 0.7 - forward * 0.5 - up * 0.3)
            yield self._bone(shoulder, elbow, JERSEY, 0.054, 0.042)
            yield self._bone(elbow, hand, SKIN, 0.038, 0.026)
            yield self._bone(hand, hand, BLACK, 0.038, 0.038)

    def trunk(self) -> Iterator[Capsule]:
        poses, size, neck = self._poses, self._size, self._neck()
        yield poses.axle("frame", self._hip + HIP_SHARE * self._moved(), 0.07 * size, 0.105 * size, SHORTS)
        waist, chest = (neck + (self._hip_on_torso() - neck) * share for share in (0.82, 0.14))
        for side in SIDES:
            ends = poses.at("torso", waist, 0.045 * size * side), poses.at("torso", chest, 0.075 * size * side)
            yield self._bone(*ends, JERSEY, 0.1, 0.112)
        head = neck + (0.1 + 0.15j) * size
        yield poses.tube("torso", neck, head, 0.045 * size, SKIN)
        yield poses.tube("torso", head + (0.015 - 0.03j) * size, head, 0.083 * size, SKIN)
        yield poses.tube("torso", head + (-0.035 + 0.04j) * size, head + (0.005 + 0.05j) * size, 0.098 * size, WHITE)
        yield poses.axle("torso", head + 0.078 * size, 0.035 * size, 0.026 * size, BLACK)

    def _bone(self, start: Array, end: Array, colour: Colour, radius: float, end_radius: float) -> Capsule:
        return Capsule(start, end, radius * self._size, colour, end_radius * self._size)

    def _moved(self) -> complex:
        """Recordings of release 0.1 have a rigid rider, and neither column."""
        return complex(self._poses.outputs.get("shift", 0), -self._poses.outputs.get("crouch", 0))

    def _hip_on_torso(self) -> complex:
        return self._hip - (1 - HIP_SHARE) * self._moved()

    def _neck(self) -> complex:
        """In the torso's design pose. The model's torso does not tilt, but arms of a fixed length need it to."""
        spine, hip = SPINE * self._size, self._hip_on_torso()
        to_bar = self._grip - self._moved() - hip

        def tilt_for(span: float) -> float:
            cosine = (spine**2 + abs(to_bar) ** 2 - (span * self._size) ** 2) / (2 * spine * abs(to_bar))
            return cmath.phase(to_bar) + math.acos(min(max(cosine, -1), 1))

        lowest, highest = map(tilt_for, ARM_SPANS)
        return hip + cmath.rect(spine, min(max(self._tilt + HINGING * self._moved().imag, lowest), highest))
