"""A small native unit whose motion is known in closed form, for tests of the runtime."""

import math
from dataclasses import dataclass
from pathlib import Path

from sympy import Symbol, exp, floor, sqrt, tanh

from singletrack.fmu.cache import code_digest, digest, file_digest
from singletrack.fmu.packaging.derivation import NativeUnit
from singletrack.model.symbolic.definition import HALTING_EVENT, Definition, Dynamics, returning, symbols_of
from singletrack.model.symbolic.procedure import Program, assign, clamp, element, refuse_if, whole
from singletrack.model.symbolic.variables import output, parameter, signal, state

LOG, LOG_LENGTH = Symbol("log"), 4
TOLERANCE = 1e-9


def define(count):
    """A mass on a spring between two walls, with memory, beside `count` states that decay from a settled start."""
    decaying = range(count)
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
        guess.results = [1] * count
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
        unknown_scales=[10.0] * count, dynamics=dynamics, update=update, buffers={LOG: LOG_LENGTH},
    )  # fmt: skip


@dataclass(frozen=True)
class Spring(NativeUnit):
    @property
    def digest(self):
        return digest(file_digest(Path(__file__)), code_digest("fmu.generation"), self.recipe, self.model_exchange)

    def define(self):
        return define(self.recipe)


def spring_unit(count):
    return Spring("spring", "A mass on a spring", module="", resource="", recipe=count)
