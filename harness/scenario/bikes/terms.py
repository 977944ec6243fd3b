"""A designer's terms: the settings that are no parameter of the FMU, but stand for some."""

from collections.abc import Mapping
from typing import NamedTuple

from singletrack.harness.scenario.bikes.lumps import INERTIAL
from singletrack.model.bicycle.layout import WHEELS
from singletrack.model.contact.named_tyres import PRESSURES, TYRES
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value, Variable, parameter, switch


class Term(NamedTuple):
    variable: Variable
    stands_for: tuple[str, ...] = ()
    """The settings that it takes over from earlier layers. Those of its own layer, or a later one, win over it."""
    exclusive: bool = False
    """It says nothing but what they say, so one layer cannot have both."""


def _number(name: str, unit: str, limits: tuple[float, float], description: str, *stands_for: str) -> Term:
    return Term(parameter(name, 0.0, unit, limits, description), stands_for)


def _text(name: str, description: str, *stands_for: str) -> Term:
    return Term(Variable(name, "parameter", "", description, ""), stands_for)


def _teeth(gear: str) -> Term:
    variable = parameter(f"drivetrain.{gear}_teeth", 0, "", (5, 98), f"Of the {gear.replace('_', ' ')}")
    return Term(variable, (f"drivetrain.{gear}_radius",), exclusive=True)


_LENGTH = "geometry.wheelbase", "chart.wheelbase"
_BRACKET = *_LENGTH, "drivetrain.bottom_bracket_x", "drivetrain.bottom_bracket_z"
_FRAME = *(f"frame.{name}" for name in INERTIAL), "pelvis.share", "pelvis.com_x", "pelvis.com_z"
_RIDER = *_FRAME, *(f"torso.{name}" for name in (*INERTIAL, "pivot_x", "pivot_z"))
_POSE = tuple(name for name in _RIDER if not name.endswith(".mass"))
_SPRING = {unit: (f"{unit}.stiffness", f"{unit}.pressure") for unit in ("fork", "shock")}
_WHEEL = "radius", "crown_depth", "crown_half_width", "rim_clearance", "mass", "Ixx", "Iyy"

TERMS = {
    term.variable.name: term
    for term in (
        _number(
            "chart.head_angle", "rad", (0.8, 1.6), "From the horizontal",
            *_LENGTH, "geometry.steer_axis_tilt", "geometry.trail",
        ),
        _number("chart.reach", "m", (0.15, 1.5), "From the bottom bracket to the top of the head tube", *_LENGTH),
        _number("chart.stack", "m", (0.25, 1.2), "From the bottom bracket up to the top of the head tube", *_LENGTH),
        _number("chart.chainstay", "m", (0.25, 1.5), "From the bottom bracket straight to the rear axle", *_BRACKET),
        _number("chart.bb_drop", "m", (-0.2, 0.2), "The bottom bracket below the rear axle", *_BRACKET),
        _number("chart.fork_offset", "m", (-0.1, 0.2), "The axle ahead of the steer axis", *_LENGTH, "geometry.trail"),
        _number("chart.axle_rise", "m", (-0.2, 0.2), "The front axle above the rear one, on mixed wheels", *_LENGTH),
        _number("chart.wheelbase", "m", (0.3, 4.0), "A check on the other entries"),
        _number("chart.seat_angle", "rad", (0.9, 1.6), "From the bottom bracket to the saddle, from the horizontal"),
        _number("chart.mass", "kg", (3.0, 200.0), "Of the whole bicycle, without its rider", *_FRAME),
        _number("chart.motor_mass", "kg", (0.0, 50.0), "How much of that is a mid motor and its battery", *_FRAME),
        Term(switch("chart.drop_bar", False, "A drop handlebar, held on its hoods")),
        _number("person.height", "m", (1.0, 2.3), "Of the rider", *_POSE),
        _number("person.mass", "kg", (0.0, 250.0), "Of the rider, with clothes and pack", *_RIDER, "riderless"),
        *(_text(f"{w}.size", "As 29x2.4, 700x28c or 57-622", *(f"{w}.{name}" for name in _WHEEL)) for w in WHEELS),
        _text("tyre", f"On both wheels: {', '.join(TYRES)}"),
        _number("tyre_pressure", "Pa", PRESSURES, "Of both tyres"),
        *(_number(f"{wheel}.pressure", "Pa", PRESSURES, "Of the tyre") for wheel in WHEELS),
        Term(switch("riderless", False, "The bicycle alone"), _RIDER),
        *map(_teeth, ("chainring", "sprocket", "largest_sprocket", "smallest_sprocket", "idler")),
        _text("shock.size", "Eye to eye and stroke, as 210x55", "shock.max_stroke")._replace(exclusive=True),
        *(
            Term(parameter(f"{unit}.sag", 0.0, "1", (0.01, 0.9), "Share of the travel"), _SPRING[unit], True)
            for unit in _SPRING
        ),
        *(_text(f"{unit}.dyno", "A CSV file of the damper's force against speed") for unit in _SPRING),
        _number("picture.steerer", "m", (0.1, 3.0), "From the front hub to the top of the head tube, along its axis"),
        *(_number(f"picture.saddle_{axis}", "m", (-5.0, 5.0), "Where the saddle is drawn") for axis in "xz"),
        _number("picture.rider_height", "m", (1.0, 2.3), "How tall the rider is drawn"),
        Term(switch("picture.drop_bar", False, "Draw a drop handlebar")),
        Term(switch("picture.motor", False, "Draw a mid motor and its battery")),
    )
}  # fmt: skip
FOR_EXACT_WORK = {"posture": 0, "fork.bumper_force": 0.0, "shock.bumper_force": 0.0}
"""What ideal rolling implies, since it is for the literature's bicycles: a rigid rider, and no bumpers."""


def is_new_term(name: str) -> bool:
    """Whether a file with this setting cannot be one of release 0.1."""
    return name == "posture" or (name in TERMS and not name.endswith(".sag"))


def layered(earlier: Mapping[str, Value], layer: Mapping[str, Value], place: str) -> dict[str, Value]:
    """Both, without those of the earlier settings that the layer says anew in other terms."""
    outdated: set[str] = set()
    for name, term in TERMS.items():
        rival = term.exclusive and next((other for other in term.stands_for if other in layer), None)
        if rival and name in layer:
            raise SingletrackError(f"{place}: give {name} or {rival}, not both")
        if name in layer:
            outdated.update(term.stands_for)
        elif rival:
            outdated.add(name)
    return {name: value for name, value in earlier.items() if name not in outdated} | dict(layer)
