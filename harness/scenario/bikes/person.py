"""A person of a height and a mass, posed on the pedals and the grips.

The segments are the men's of de Leva 1996, J. Biomech. 29:1223, at second hand, with one mean radius of gyration
across each. The poses are estimates. A point is x + iz.
"""

import cmath
import math
from typing import NamedTuple

from singletrack.harness.scenario.bikes.lumps import Lump, joined, rod


class Segment(NamedTuple):
    mass: float
    """As a share of the person's; of both, for a pair."""
    length: float
    """As a share of the height."""
    centre: float
    """From the upper end, as a share of the length, as are the radii of gyration."""
    across: float
    along: float


HEAD = Segment(0.0694, 0.1395, 0.500, 0.309, 0.261)
CHEST = Segment(0.1596, 0.1391, 0.507, 0.413, 0.465)
ABDOMEN = Segment(0.1633, 0.1238, 0.450, 0.433, 0.468)
PELVIS = Segment(0.1117, 0.0837, 0.612, 0.583, 0.587)
UPPER_ARMS = Segment(0.0542, 0.1618, 0.577, 0.277, 0.158)
FOREARMS = Segment(0.0324, 0.1545, 0.457, 0.271, 0.121)
HANDS = 0.0122
THIGHS = Segment(0.2832, 0.2425, 0.410, 0.329, 0.149)
SHANKS = Segment(0.0866, 0.2493, 0.446, 0.252, 0.103)
FEET = 0.0274
SHOULDER = 0.296
"""Above the hip, along the trunk, as a share of the height."""

FIST = 0.04
HINGE_ABOVE_HIP = 0.04j
"""From the hip to the hinge of the torso."""
USUAL_HEIGHT = 1.78
CRANK = 0.17
"""For the usual height."""
SADDLE_HEIGHT = 0.415
"""From the bottom bracket along the seat tube, as a share of the height."""
BENT_ARM = 0.93
"""From the shoulder to the grip, as a share of the straight arm."""


class Joints(NamedTuple):
    waist: complex
    ribs: complex
    neck: complex
    crown: complex
    shoulder: complex
    elbow: complex
    legs: list[tuple[complex, complex, complex]]
    """Each one's knee, ankle and pedal."""


class Person(NamedTuple):
    hip: complex
    torso: Lump
    """All above the pelvis."""
    pelvis: Lump
    """With the thighs: what rises and falls with the torso."""
    shanks: Lump
    """With the feet."""


def saddle(height: float, bracket: complex, seat_tube: complex) -> complex:
    return bracket + seat_tube * SADDLE_HEIGHT * height


def joints(height: float, bracket: complex, grip: complex, hip: complex) -> Joints:
    """With level cranks."""
    arm = UPPER_ARMS.length * height, FOREARMS.length * height + FIST
    shoulder = _joint(hip, grip, SHOULDER * height, BENT_ARM * sum(arm))
    spine = (shoulder - hip) / SHOULDER
    waist = hip + spine * PELVIS.length
    ribs = waist + spine * ABDOMEN.length
    neck = ribs + spine * CHEST.length
    gaze = spine + 1j * height  # the head is held half-way between the spine and upright
    legs = []
    crank = CRANK * height / USUAL_HEIGHT
    for pedal in (bracket - crank, bracket + crank):
        ankle = pedal + complex(-0.05, 0.05) * height
        legs.append((_joint(hip, ankle, THIGHS.length * height, SHANKS.length * height), ankle, pedal))
    crown = neck + gaze / abs(gaze) * HEAD.length * height
    return Joints(waist, ribs, neck, crown, shoulder, _joint(grip, shoulder, *arm[::-1]), legs)


def posed(height: float, mass: float, bracket: complex, grip: complex, seat: complex | None) -> Person:
    """With no `seat` the person stands, and moves forward a little with the grips."""

    def limb(segment: Segment, upper: complex, lower: complex, aside: float = 0.0, share: float = 1.0) -> Lump:
        shape = {"centre": segment.centre, "across": segment.across, "along": segment.along}
        return rod(segment.mass * mass * share, upper, lower, aside=aside * height, **shape)

    standing = bracket + 0.35 * (grip - bracket).real + complex(-0.2, 0.44) * height
    hip = standing if seat is None else seat + complex(-0.02, 0.05) * height
    at = joints(height, bracket, grip, hip)
    torso = [
        limb(ABDOMEN, at.ribs, at.waist),
        limb(CHEST, at.neck, at.ribs),
        limb(HEAD, at.crown, at.neck),
        limb(UPPER_ARMS, at.shoulder, at.elbow, aside=0.125),
        limb(FOREARMS, at.elbow, grip, aside=0.15),
        rod(HANDS * mass, grip, grip, aside=0.16 * height),
    ]
    pelvis, shanks = [limb(PELVIS, at.waist, hip)], []
    for knee, ankle, pedal in at.legs:
        pelvis.append(limb(THIGHS, hip, knee, aside=0.06, share=0.5))
        shanks += [limb(SHANKS, knee, ankle, aside=0.07, share=0.5), rod(FEET * mass / 2, ankle, pedal, aside=0.13)]
    return Person(hip, joined(torso), joined(pelvis), joined(shanks))


def _joint(start: complex, end: complex, first: float, second: float) -> complex:
    """Between two bones, to the left of the way from `start` to `end`. Bones that are too short lie straight."""
    span = abs(end - start)
    cosine = (first**2 + span**2 - second**2) / (2 * first * span)
    return start + cmath.rect(first, cmath.phase(end - start) + math.acos(min(max(cosine, -1), 1)))
