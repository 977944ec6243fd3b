"""The seam and the solver, on small models whose motion is known in closed form."""

import ctypes
import math
from pathlib import Path

import fmpy
import numpy as np
import pytest
from probes import probe
from spring import LOG_LENGTH, spring_unit
from support import within

from singletrack.fmu.generation.references import value_references
from singletrack.fmu.generation.routines import Routines
from singletrack.fmu.packaging import compiler, native
from singletrack.fmu.packaging.linking import Build
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.symbolic.lowering import FormulaError

MANY = 150
SPRING = spring_unit(2)


@pytest.fixture
def spring():
    return probe(native.runnable(SPRING))


def test_sizes_follow_from_the_model():
    spring = probe(native.runnable(spring_unit(MANY)))
    roots = spring.begin().advance(100).read([f"root{n}" for n in range(MANY)])
    within(roots - np.sqrt(np.arange(MANY) + 1) / math.e, 1e-9, "150 unknowns, states and groups")
    assert spring.read(["state.x"]) == pytest.approx([math.sin(10) / 10], abs=1e-7)


def test_memory_is_updated_after_each_step_and_saved_with_the_state(spring):
    names = ["state.steps", "state.elapsed", "state.peak_force", "logged"]
    saved = spring.begin().advance(1, 0.25).serializeFMUstate(spring.getFMUstate())
    steps, elapsed, peak, logged = found = spring.advance(1, 0.75).read(names)
    assert steps > 100 and elapsed == pytest.approx(1, abs=1e-12) and peak == pytest.approx(10, abs=0.01)
    assert logged == sum(steps - back for back in range(1, LOG_LENGTH + 1))
    other = probe(native.runnable(SPRING))
    other.setFMUstate(other.deSerializeFMUstate(saved))
    assert other.read(["logged"]) > [0]
    other.time = 0.25
    assert other.advance(1, 0.75).read(names) == found


def test_the_motion_sees_new_memory_at_once(spring):
    """With steps of 0.1 s and no spring, the force is a staircase, which Runge–Kutta integrates exactly."""
    spring.begin({"stiffness": 0, "creep": 1, "min_step": 0.1}).advance(1, 1.0)
    assert spring.read(["state.steps", "state.v"]) == pytest.approx([10, 1 + 0.1 * sum(range(10))], abs=1e-12)


@pytest.mark.parametrize(("wall", "place", "number", "phase"), [("right", 0.05, 2, 1), ("left", -0.05, 1, 7)])
def test_an_event_is_located_and_named(spring, wall, place, number, phase):
    assert spring.begin({wall: place}).read(["wall"]) == [0]
    found = spring.advance(10, 0.1).read(["wall", "state.x", "state.elapsed"])
    assert found == pytest.approx([number, place, phase * math.pi / 60], abs=2e-6)


def test_a_solver_that_gives_up_reports_an_error_and_no_event(spring):
    spring.begin({"cliff": 0.05})
    spring.refuses("the solver cannot go on|too fast to follow", spring.advance, 10)
    assert spring.read(["wall", "state.x"]) == pytest.approx([0, 0.05], abs=1e-6)
    spring.refuses("after a failed step", spring.advance, 1)


def test_a_refused_tunable_changes_nothing(spring):
    expected = probe(native.runnable(SPRING)).begin().advance(20).read(["state.x", "stiffness"])
    spring.begin().advance(10).refuses(r"a stiffness of 2e\+05 would break", spring.put, stiffness=2e5, push=1)
    assert spring.advance(10).read(["state.x", "stiffness"]) == expected


def test_round_off_at_a_limit_is_taken_as_the_limit(spring):
    spring.begin()
    for given, taken in ((-1e-12, 0), (-1e-8, 0), (10 + 1e-7, 10), (1e-12, 1e-12)):
        spring.put(push=given)
        assert spring.read(["push"]) == [taken]
    for given in (-1e-5, 10.0001):
        spring.refuses("outside its limits", spring.put, push=given)


@pytest.mark.parametrize("shortest", [0.001, 0.004, 0.03])
def test_a_shortest_step_bounds_the_work(spring, shortest):
    """The spring is so stiff that the error control would take five times as many steps as even the finest bound."""
    spring.begin({"min_step": shortest, "stiffness": (2 / shortest) ** 2 / 100})
    for _ in range(20):
        (before,) = spring.read(["state.steps"])
        assert spring.advance(1, 0.1).read(["state.steps"])[0] - before <= math.ceil(0.1 / shortest) + 1
    assert spring.read(["state.elapsed"]) == pytest.approx([2])


def test_a_shortest_step_that_is_unstable_is_refused(spring):
    spring.refuses("0.2 s, but none over 0.1 s is stable", spring.begin, {"min_step": 0.2})


def test_memory_and_events_in_model_exchange():
    fmu = native.packed(native.for_model_exchange(SPRING), {"left": -0.05}, portable=False)
    last = fmpy.simulate_fmu(fmu, stop_time=1, output=["wall", "state.x", "state.elapsed", "state.peak_force"])[-1]
    assert list(last)[1:] == pytest.approx([7 * math.pi / 60, 5, -0.05, 1], abs=1e-4)


def test_a_refusal_among_the_derivatives_is_refused():
    definition = SPRING.define()
    definition.dynamics.derivatives.body += definition.prepare.body
    with pytest.raises(FormulaError, match=r"belongs in `prepare`.*break the spring"):
        Routines(definition)


def test_ordinary_mathematics_links_for_windows(spring):
    assert spring.begin().read(["curve"]) == pytest.approx([1 + math.tanh(1) + 2**9 + 2**1.5], rel=1e-14)
    assert Build(SPRING, {}).library(compiler.WINDOWS).read_bytes()[:2] == b"MZ"


def test_value_references_depend_on_names_alone():
    known = native.BICYCLE.interface.references
    assert [known[name] for name in ("steer_torque", "frame.x", "rate.front_wheel.slope_y")] == [0, 8, 416]
    assert value_references("bicycle", ["fairing.lift", *reversed(known)]).items() > known.items()
    assert len(set(value_references("toy", ["plumless", "buckeroo"]).values())) == 2, "these share a CRC-32"


@pytest.mark.parametrize(
    "choices", [{"bike": "benchmark"}, {}, {"terrain": "hills"}, {"terrain": "gravel", "bike": "city"}], ids=str
)
def test_every_processor_gives_the_same_bits(choices, unpacked, tmp_path):
    target = compiler.host_target()
    compiler.compile_objects([Path(__file__).with_name("general_code.c")], target, tmp_path)
    library = ctypes.CDLL(str(compiler.link("general_code", [Path("general_code.o")], target, tmp_path)))
    quickest, general = probe(unpacked()), probe(unpacked())
    library.keep_to_general_code(ctypes.c_void_p(general.component))
    values = resolve(**choices).parameters | {"initial.roll_rate": 0.3, "rear_brake_torque": 10}
    states = [name for name in general.variables if name.startswith("state.")]
    assert quickest.begin(values).advance(100).read(states) == general.begin(values).advance(100).read(states)
