"""The seam and the solver, on small models whose motion is known in closed form."""

import ctypes
import math
from dataclasses import dataclass
from pathlib import Path

import fmpy
import numpy as np
import pytest
from probes import probe
from support import within
from sympy import Symbol, exp, floor, sqrt, tanh

from singletrack.fmu.cache import code_digest, digest, file_digest
from singletrack.fmu.generation.references import value_references
from singletrack.fmu.packaging import compiler, native
from singletrack.fmu.packaging.linking import Build
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.symbolic.definition import HALTING_EVENT, Definition, Dynamics, returning, symbols_of
from singletrack.model.symbolic.procedure import Program, assign, clamp, element, refuse_if, whole
from singletrack.model.symbolic.variables import output, parameter, signal, state

MANY = 150
LOG, LOG_LENGTH = Symbol("log"), 4
TOLERANCE = 1e-9


def define():
    """A mass on a spring between two walls, with memory, beside many states that decay from a settled start."""
    decaying = range(MANY)
    variables = [
        signal("push", "N", (0.0, 10.0), "On the mass"),
        parameter("stiffness", 100.0, "N/m", (0, 1e6), "Of the spring", tunable=True),
        parameter("left", -9.0, "m", (-9, 9), "A wall"),
        parameter("right", 9.0, "m", (-9, 9), "The other wall"),
        parameter("cliff", 9.0, "m", (-9, 9), "Beyond this the force has no value"),
        parameter("creep", 0.0, "N", (0, 9), "A force for each step taken"),
        parameter("min_step", 0.0, "s", (0, 1), "The shortest step"),
        *(state(name, "1", "Memory") for name in ("steps", "elapsed", "peak_force")),
        state("x", "m", "Position"),
        state("v", "m/s", "Velocity"),
        *(state(f"y{n}", "1", "Decays") for n in decaying),
        *(output(f"root{n}", "1", "In a group of its own", f"group {n}") for n in decaying),
        *(output(name, "1", "A figure") for name in ("wall", "logged", "curve")),
    ]
    p, s = symbols_of(variables, "parameter"), symbols_of(variables, "state")
    steps, elapsed, peak, x, v, *ys = s.values()
    program, unknowns, span, seen = (
        Program(p.values()),
        [Symbol(f"u{n}") for n in decaying],
        Symbol("h"),
        Symbol("seen"),
    )
    with program.procedure("prepare") as prepare:
        refuse_if(p["stiffness"] > 1e5, "a stiffness of {} would break the spring", p["stiffness"])
    with program.procedure("guess") as guess:
        guess.results = [1] * MANY
    with program.procedure("settle", unknowns) as settle:
        settle.results = [u**2 - (n + 1) for n, u in enumerate(unknowns)]
    with program.procedure("start", unknowns) as start:
        start.results = [0, 0, 0, 0, 1, *unknowns]
    with program.procedure("motion", [x, v, *ys]) as motion:
        force = Symbol("push") + p["creep"] * steps - p["stiffness"] * x + 1e-300 * sqrt(p["cliff"] - x)
        derivatives = returning(motion, [v, force, *(-y for y in ys)])
        step_limit, observations = returning(motion, [0.1, TOLERANCE]), returning(motion, [force])
    with program.procedure("projection", [x, v, *ys]) as projection:
        projection.results = [x, v, *ys]
    with program.procedure("events", [x, v, *ys]) as events:
        events.results = [x - p["left"], p["right"] - x]
    with program.procedure("update", [steps, elapsed, peak, span, seen]) as update:
        assign(element(LOG, whole("place", clamp(steps - LOG_LENGTH * floor(steps / LOG_LENGTH), 0, 3))), steps)
        update.results = [steps + 1, elapsed + span, clamp(seen, peak, math.inf)]
    with program.procedure("outputs") as outputs:
        for n, y in enumerate(ys):
            assign(Symbol(f"root{n}"), y)
        assign(Symbol("wall"), HALTING_EVENT)
        assign(Symbol("logged"), sum(element(LOG, n) for n in range(LOG_LENGTH)))
        assign(Symbol("curve"), exp(x) + tanh(v) + (2 + x) ** p["right"] + (2 + x) ** 1.5)
    dynamics = Dynamics(
        derivatives=derivatives, step_limit=step_limit, projection=projection, event_indicators=events,
        observations=observations, shortest_step=p["min_step"],
    )  # fmt: skip
    return Definition(
        "spring", variables, program, (), prepare, start, outputs, guess=guess, settle=settle,
        unknown_scales=[10.0] * MANY, dynamics=dynamics, update=update, buffers={LOG: LOG_LENGTH},
    )  # fmt: skip


@dataclass(frozen=True)
class Spring(native.NativeUnit):
    @property
    def digest(self):
        return digest(file_digest(Path(__file__)), code_digest("fmu.generation"), self.model_exchange)

    def define(self):
        return define()


SPRING = Spring("spring", "A mass on a spring", module="", resource="")


@pytest.fixture
def spring():
    return probe(native.runnable(SPRING))


def test_sizes_follow_from_the_model(spring):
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
