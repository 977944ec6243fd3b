"""The same options give the same ride, or the same refusal, through every command and function."""

import re
from pathlib import Path

import fmpy
import numpy as np
import pytest

from singletrack.harness import Bicycle, SingletrackError, build, simulate, sweep
from singletrack.harness.scenario.settings import presets

DURATION = 1.5
COMPARED = ["frame.x", "frame.y", "frame.z", "frame.roll", "steer_angle", "lean_angle", "fork.travel", "shock.stroke"]
RANGES = {
    "torso.mass": (25, 60), "initial.speed": (3, 8), "initial.y": (-3, 3), "initial.yaw": (-1, 1),
    "initial.roll": (-0.05, 0.05), "terrain.friction": (0.5, 1.1), "fork.sag": (0.1, 0.3),
    "shock.stiffness": (4e4, 9e4), "rear_wheel.radius": (0.33, 0.37), "geometry.trail": (0.07, 0.11),
    "roll_torque": (-3, 3),
}  # fmt: skip
OPEN_LOOP = {"lean_command": (-0.1, 0.1), "pedal_torque": (0, 20), "steer_torque": (-0.3, 0.3)}
WITH_RIDER = {"rider.cruise_speed": (3, 7), "rider.delay": (0, 0.05)}
MISTAKES = [{"frame.mass": -1}, {"frame.Iyy": 100}, {"frame.mas": 40}, {"initial.speed": "3 kg"}]


def drawn(seed):
    random = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    ridden = seed % 2
    ranges = RANGES | (WITH_RIDER if ridden else OPEN_LOOP)
    return {
        "bike": one_of(*presets("bikes")),
        "terrain": one_of(None, "hills", "gravel", "course"),
        "controller": "rider" if ridden else "none",
        "path": one_of(None, "lane_change", "circle") if ridden else None,
        "step": one_of(None, 0.005, 0.02),
        "values": {str(name): random.uniform(*ranges[name]) for name in random.choice(list(ranges), 4, replace=False)},
    }


def outcome(door, options):
    """A refusal without the name of the option that carried the value."""
    try:
        return door(**options)
    except SingletrackError as error:
        return re.sub(r"^(--set|--vary|reset): ", "", str(error))


def columns(result):
    return np.column_stack([result[name] for name in COMPARED])


def swept(values, **options):
    (name, value), *fixed = values.items()
    (row,) = sweep({name: [value]}, values=dict(fixed), duration=DURATION, workers=1, **options)
    if row.get("error"):
        raise SingletrackError(row["error"])
    return row


def stepped(values, **options):
    *fixed, later = values.items()
    with Bicycle([], COMPARED, values=dict(fixed), **options) as bicycle:
        rows = [bicycle.reset(dict([later]))]
        while bicycle.time < DURATION - 1e-9:
            rows.append(bicycle.step())
    return np.array(rows)


def in_another_host(fmu, step, driven):
    """fmpy, with the inputs of the ride `driven`; with none, the FMU's start values hold."""
    description, folder = fmpy.read_model_description(fmu), fmpy.extract(fmu, Path("unpacked").absolute())
    variables, unit = {v.name: v for v in description.modelVariables}, fmpy.instantiate_fmu(folder, description)
    inputs, compared = (
        [v for v in variables.values() if driven and v.causality == "input"],
        [variables[name].valueReference for name in COMPARED],
    )
    unit.setupExperiment(startTime=0)
    unit.enterInitializationMode()
    unit.exitInitializationMode()
    rows = [unit.getReal(compared)]
    for count in range(round(DURATION / step)):
        for variable in inputs:
            apply, kind = (unit.setReal, float) if variable.type == "Real" else (unit.setInteger, int)
            apply([variable.valueReference], [kind(driven[variable.name][count])])
        unit.doStep(count * step, step)
        rows.append(unit.getReal(compared))
    unit.terminate()
    unit.freeInstance()
    return np.array(rows)


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(4, 24))])
def test_drawn_options_give_the_same_ride_everywhere(here, seed):
    options = drawn(seed)
    direct = outcome(simulate, options | {"duration": DURATION})
    others = [outcome(door, options) for door in (swept, stepped)]
    files = outcome(build, options | {"portable": False})
    packed = (
        files if isinstance(files, str) else outcome(simulate, {"system": files["autopilot.ssp"], "duration": DURATION})
    )
    if isinstance(direct, str):
        assert [*others, packed] == [direct] * 3
        return
    assert {name: others[0][name] for name in direct.summary} == direct.summary
    assert np.array_equal(others[1], columns(direct))
    assert np.array_equal(columns(packed), columns(direct))
    driven = direct if options["controller"] == "rider" else None
    hosted = in_another_host(files["bicycle.fmu"], options["step"] or 0.01, driven)
    assert hosted == pytest.approx(columns(direct), abs=1e-9)


@pytest.mark.parametrize("mistake", MISTAKES, ids=str)
def test_a_mistake_gets_the_same_refusal_everywhere(here, mistake):
    options = {"controller": "none", "values": mistake}
    refusals = {outcome(door, options) for door in (simulate, swept, stepped, build)}
    assert len(refusals) == 1 and next(iter(mistake)).partition(".")[2][:3] in refusals.pop()
    assert not list(here.glob("dist/*"))


def test_a_built_rider_holds_the_speed_that_it_starts_at(dist):
    values = {"initial.speed": 9}
    packed, direct = simulate(dist["autopilot.ssp"], values=values), simulate(controller="rider", values=values)
    assert packed["speed"] == pytest.approx(direct["speed"], abs=1e-9) and abs(packed["speed"][-1] - 9) < 0.05


LIFT = """
from singletrack.model.parts import Parameter, Part, Z

class Fairing(Part):
    lift = Parameter(0.5, "kg/m", (-10, 10), "Lift per squared air speed")

    def act(self, bicycle):
        bicycle.push(bicycle.frame, Z * self.lift * bicycle.air_velocity.dot(bicycle.air_velocity))
"""


@pytest.mark.long
def test_a_users_part_rides_the_same_everywhere_and_only_when_named(here):
    (here / "fairing.py").write_text(LIFT)
    options = {"parts": ["fairing.py"], "controller": "rider", "terrain": "hills", "values": {"fairing.lift": 1}}
    direct = simulate(duration=DURATION, output="ride.csv", **options)
    assert swept(**options)["peak_rear_load"] == direct.summary["peak_rear_load"]
    assert np.array_equal(stepped(**options), columns(direct))
    packed = build(portable=False, **options)["autopilot.ssp"]
    assert np.array_equal(columns(simulate(packed, duration=DURATION)), columns(direct))
    assert np.array_equal(columns(simulate(inputs="ride.csv", parts=["fairing.py"])), columns(direct))
    with pytest.raises(SingletrackError, match=r"fairing\.lift"):
        simulate(inputs="ride.csv")
