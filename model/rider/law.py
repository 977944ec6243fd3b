"""The rider's law: balance by steer torque, hold a speed, and follow a turn or a plan.

It is sampled: each step reads the bicycle once and holds the result. `design` makes the gains and `planning` the plan.
"""

from sympy import Symbol

from singletrack.model.rider import route
from singletrack.model.rider.controls import CONTROLS
from singletrack.model.rider.pedals import choose_gear, follow_coasting, hold_speed
from singletrack.model.rider.perception import perceive
from singletrack.model.rider.posture import move_body, sit_still, watch_for_flight
from singletrack.model.rider.steering import let_go, steer
from singletrack.model.rider.variables import VARIABLES, Memory, by_stick, habits
from singletrack.model.symbolic.algebra import Expression
from singletrack.model.symbolic.definition import TABLE_LENGTH, Definition, symbols_of
from singletrack.model.symbolic.procedure import Program, assign, larger, mutable, otherwise, when


def define() -> Definition:
    program = Program([*symbols_of(VARIABLES, "parameter").values(), *route.HEADER, TABLE_LENGTH])
    states, step = symbols_of(VARIABLES, "state"), Symbol("step_length")
    with program.procedure("prepare") as prepare:
        route.check_table()
    with program.procedure("start") as start:
        start.results = [larger(habits.cruise_speed, 0) if name == "state.target_speed" else 0 for name in states]
    with program.procedure("advance", [*states.values(), step]) as advance:
        memory = Memory()
        memory.working = {name: mutable(name.replace(".", "_"), symbol) for name, symbol in states.items()}
        _ride(memory, step)
        advance.results = list(memory.working.values())
    with program.procedure("outputs", states.values()) as report:
        for name, symbol in symbols_of(VARIABLES, "output").items():
            assign(symbol, states[f"state.{name}"])
    return Definition("rider", VARIABLES, program, route.HEADER, prepare, start, report, update=advance)


def _ride(x: Memory, step: Expression) -> None:
    perceive(x, step)
    guidance = route.follow(x, step)
    with when(Symbol("assist") > 0):
        watch_for_flight(x, step)
        move_body(x, guidance, hold_speed(x, guidance, step), step)
        choose_gear(x)
        steer(x, guidance, step)
        x.lean_command = by_stick("lean")
    with otherwise():
        for control in CONTROLS:
            x.change(f"state.{control.drives}", by_stick(control.name))
        # So that the assistance, switched on again, takes over the ride as it is.
        follow_coasting(x, guidance)
        sit_still(x, guidance)
        let_go(x)
    x.steps += 1
