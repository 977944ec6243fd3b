"""From a designer's terms to the FMU's parameters.

A whole chart places everything anew. A single entry, a wheel's size or a person changes the bike that was there
before, which is called the former one: its parts keep their masses, and move with the points that they hang on.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from singletrack.harness.scenario.bikes import masses, person, sizes
from singletrack.harness.scenario.bikes.chart import Chart, Skeleton, chart_of, skeleton_of
from singletrack.harness.scenario.bikes.lumps import Lump, coordinates, joined, lump_of, point_of
from singletrack.harness.scenario.bikes.person import USUAL_HEIGHT
from singletrack.model.bicycle.layout import WHEELS
from singletrack.model.errors import SingletrackError

WHOLE_CHART = tuple(f"chart.{name}" for name in Chart._fields if name != "axle_rise")
REAR_POINTS = (
    "swingarm.pivot", "shock.frame", "shock.swingarm",
    "linkage.lower_joint", "linkage.upper_joint", "linkage.rocker_pivot",
)  # fmt: skip
_PARTS = ("handlebar", "fork", "swingarm")
_BODIES = ("frame", "torso", *_PARTS, *WHEELS)
_MASSES_AND_POSE = ("person.", "riderless", "chart.mass", "chart.motor_mass", "chart.seat_angle", "chart.drop_bar")
LEGS = 35.0
"""How much of a frame of over `HEAVIEST_FRAME` is taken to be the rider's pelvis and legs: as much as in `trail`."""
HEAVIEST_FRAME = 25.0
DROPPER = 0.2
"""How far a rider who stands lowers the saddle, as a share of its height."""
LIGHTEST_FRAME = 1.0
LARGEST_PELVIS = 0.9
WHEELBASE_SLACK = 0.015
"""A chart's entries are rounded, and half a degree of head angle is 6 mm of wheelbase."""
CROWN_DEPTH, CROWN_HALF_WIDTH, RIM_CLEARANCE = 0.48, 0.43, 0.68
"""Estimates of a tyre's section, as shares of its width."""


def reshapes(name: str) -> bool:
    return name.startswith(("chart.", "person.", "riderless")) or name.endswith("wheel.size")


def is_placed(name: str) -> bool:
    """Whether reshaping may change this parameter."""
    part, _, key = name.partition(".")
    inertial = part in _BODIES and (key == "mass" or key.startswith("I"))
    is_point = key.endswith(("_x", "_z")) and part in (*_BODIES, "shock", "linkage", "drivetrain")
    return inertial or is_point or part in ("geometry", "pelvis")


def legs_in_frame(parameters: Mapping[str, Any]) -> float:
    """A measured bicycle, which has no torso, is bare however heavy it is."""
    if parameters["frame.mass"] < HEAVIEST_FRAME or not parameters["torso.mass"]:
        return 0.0
    return float(min(LEGS, parameters["frame.mass"] - 3))


def sized(given: Mapping[str, Any]) -> dict[str, float]:
    """The parameters that sizes and teeth stand for."""
    values: dict[str, float] = {}
    for wheel in WHEELS:
        if f"{wheel}.size" in given:
            radius, width = sizes.wheel_size(given[f"{wheel}.size"], f"{wheel}.size")
            section = {
                "radius": radius,
                "crown_depth": CROWN_DEPTH * width,
                "crown_half_width": CROWN_HALF_WIDTH * width,
                "rim_clearance": RIM_CLEARANCE * width,
            }
            values |= {f"{wheel}.{name}": value for name, value in section.items()}
    for name, teeth in given.items():
        if name.endswith("_teeth"):
            values[name.replace("_teeth", "_radius")] = sizes.gear_radius(teeth)
    if "shock.size" in given:
        values["shock.max_stroke"] = sizes.shock_size(given["shock.size"])[1]
    return values


@dataclass(frozen=True)
class Shape:
    former: Mapping[str, Any]
    """The parameters of the former bike."""
    given: Mapping[str, Any]
    """Terms, and the parameters that are not to be touched."""
    seated: bool

    @cached_property
    def _known(self) -> dict[str, Any]:
        return {**self.former, **sized(self.given), **self.given}

    @cached_property
    def whole(self) -> bool:
        return all(name in self.given for name in WHOLE_CHART)

    @cached_property
    def former_skeleton(self) -> Skeleton:
        return skeleton_of(self.former, self.given.get("picture.steerer"))

    @cached_property
    def chart(self) -> Chart:
        before = chart_of(self.former_skeleton)._asdict() | ({"axle_rise": 0.0} if self.whole else {})
        chart = Chart(**{name: self.given.get(f"chart.{name}", value) for name, value in before.items()})
        if abs(chart.wheelbase() - self.given.get("chart.wheelbase", chart.wheelbase())) > WHEELBASE_SLACK:
            raise SingletrackError(
                f"chart.wheelbase is {self.given['chart.wheelbase'] * 1e3:.0f} mm, but the other entries give "
                f"{chart.wheelbase() * 1e3:.0f} mm; a chart for mixed wheels also needs chart.axle_rise"
            )
        return chart

    @cached_property
    def _standing(self) -> tuple[dict[str, float], float, complex]:
        return self.chart.on_wheels(*(self._known[f"{wheel}.radius"] for wheel in WHEELS))

    @cached_property
    def skeleton(self) -> Skeleton:
        geometry, steerer, turn = self._standing
        return skeleton_of({**self._known, **geometry, **self.given}, steerer, turn)

    @cached_property
    def cockpit(self) -> masses.Cockpit:
        terms = {"chart.drop_bar": self.given.get("picture.drop_bar"), **self.given}
        raised = masses.cockpit(self.skeleton, terms, self.given.get("person.height", USUAL_HEIGHT))
        dropped = raised.saddle - DROPPER * (raised.saddle - self.skeleton.bracket)
        return raised if self.seated else raised._replace(saddle=dropped)

    def with_the_rear(self, point: complex) -> complex:
        """Where a point of the former rear suspension goes: it is turned and scaled to fit the new chainstay."""
        old, new = self.former_skeleton, self.skeleton
        return new.bracket + (point - old.bracket) * (new.rear_hub - new.bracket) / (old.rear_hub - old.bracket)

    def parameters(self) -> dict[str, float]:
        values = {**self._standing[0], **self._wheels()}
        for name in REAR_POINTS:
            if f"{name}_x" in self.former:
                values |= coordinates(name, self.with_the_rear(point_of(self.former, name)))
        for body, lump in (self._estimated_parts() if self.whole else self._moved_parts()).items():
            values |= lump._replace(mass=self._known[f"{body}.mass"]).parameters(body)
        others = sum(values.get(f"{body}.mass", self._known[f"{body}.mass"]) for body in (*_PARTS, *WHEELS))
        anew = self.whole or any(name.startswith(_MASSES_AND_POSE) for name in self.given)
        frame, torso, pelvis, hinge = self._estimated_frame_and_rider(others) if anew else self._moved_frame_and_rider()
        for body, lump in (("frame", frame), ("torso", torso)):
            values |= lump._replace(mass=self.given.get(f"{body}.mass", lump.mass)).parameters(body)
        values["pelvis.share"] = min(pelvis.mass / frame.mass, LARGEST_PELVIS)
        return values | coordinates("pelvis.com", pelvis.centre) | coordinates("torso.pivot", hinge)

    def _wheels(self) -> dict[str, float]:
        values: dict[str, float] = {}
        for wheel in WHEELS:
            if self.whole or f"{wheel}.size" in self.given:
                width = max(self._known[f"{wheel}.crown_half_width"] / CROWN_HALF_WIDTH, 0.02)
                values |= masses.wheel(wheel, self._known[f"{wheel}.radius"], width, self.given.get(f"{wheel}.mass"))
        return values

    def _estimated_parts(self) -> dict[str, Lump]:
        return {
            "handlebar": masses.handlebar(self.skeleton, self.cockpit, rigid=not self._known["fork.mass"]),
            "fork": masses.fork(self.skeleton),
            "swingarm": masses.swingarm(self.skeleton),
        }

    def _moved_parts(self) -> dict[str, Lump]:
        old, new = self.former_skeleton, self.skeleton
        steered, swingarm = new.steer_axis / old.steer_axis, lump_of(self.former, "swingarm")
        return {
            "handlebar": lump_of(self.former, "handlebar").turned(steered, old.head_top, new.head_top),
            "fork": lump_of(self.former, "fork").turned(steered, old.front_hub, new.front_hub),
            "swingarm": swingarm.turned(new.turn, swingarm.centre, self.with_the_rear(swingarm.centre)),
        }

    def _with_the_frame(self, lump: Lump) -> Lump:
        """It keeps its place from a point a third of the way from the bottom bracket to the head tube."""
        old, new = ((2 * s.bracket + s.head_top) / 3 for s in (self.former_skeleton, self.skeleton))
        return lump.turned(self.skeleton.turn, old, new)

    def _moved_frame_and_rider(self) -> tuple[Lump, Lump, Lump, complex]:
        frame, torso = (self._with_the_frame(lump_of(self.former, body)) for body in ("frame", "torso"))
        pelvis = Lump(frame.mass * self.former["pelvis.share"], point_of(self.former, "pelvis.com"))
        hinge = self._with_the_frame(Lump(0, point_of(self.former, "torso.pivot"))).centre
        return frame, torso, self._with_the_frame(pelvis), hinge

    def _estimated_frame_and_rider(self, other_masses: float) -> tuple[Lump, Lump, Lump, complex]:
        legs, motor = legs_in_frame(self.former), self.given.get("chart.motor_mass", 0.0)
        own = self.former["frame.mass"] - legs + motor
        if "chart.mass" in self.given:
            own = self.given["chart.mass"] - other_masses
            if "frame.mass" in self.given:  # which stands, so the estimate only places the centre
                own = max(own, LIGHTEST_FRAME + motor)
            elif own - motor < LIGHTEST_FRAME:
                raise SingletrackError(
                    f"chart.mass = {self.given['chart.mass']:g} kg leaves too little for the frame, since the other "
                    f"parts have {other_masses + motor:.1f} kg; give their masses, or a base that is as light"
                )
        if self.whole or legs or motor:
            frame = masses.bare_frame(own, motor, self.skeleton, self.cockpit.saddle)
        else:
            frame = self._with_the_frame(lump_of(self.former, "frame"))._replace(mass=own)
        rider = person.posed(
            self.given.get("person.height", USUAL_HEIGHT),
            0.0 if self.given.get("riderless") else self.given.get("person.mass", self.former["torso.mass"] + legs),
            self.skeleton.bracket,
            self.cockpit.grip,
            self.cockpit.saddle if self.seated else None,
        )
        return (
            joined([frame, rider.pelvis, rider.shanks]),
            rider.torso,
            rider.pelvis,
            rider.hip + person.HINGE_ABOVE_HIP,
        )
