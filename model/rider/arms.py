"""What a human puts between a steering command and the bar: a delay, the muscles' lag, and noise."""

from sympy import Eq, floor, sqrt

from singletrack.model.rider.reaction import queue_of
from singletrack.model.rider.variables import Memory, habits
from singletrack.model.symbolic.algebra import Expression
from singletrack.model.symbolic.noise import normal
from singletrack.model.symbolic.procedure import assign, choose, let, mutable, when

TREMOR_TIME = 0.1
"""The noise's correlation time, in seconds."""


def respond(x: Memory, command: Expression, step: Expression) -> Expression:
    """The torque that the arms give over this step."""
    stride, waiting = queue_of(habits.delay, step, floor)
    command, waiting = let("command", command), let("waiting", waiting)
    with when(x.wait < 0.5):
        x.arrived = command
        for slot, earlier in enumerate(x.commands):
            x.arrived = choose(Eq(waiting, slot + 1), earlier, x.arrived)
        for later, earlier in reversed(list(zip([command, *x.commands], x.commands, strict=False))):
            assign(earlier, later)
        x.wait = stride
    x.wait -= 1

    torque, lag = mutable("arms", x.arrived), habits.lag
    with when(lag > 0):
        # lag² torque″ / 2 + lag torque′ + torque = command, by the midpoint rule
        rate = let(
            "rate", (lag**2 * x.muscle_rate + step * (x.arrived - x.muscle)) / (lag**2 + step * lag + step**2 / 2)
        )
        assign(torque, x.muscle + rate * step / 2)
        x.muscle, x.muscle_rate = x.muscle + rate * step, 2 * rate - x.muscle_rate
    return torque


def relax(x: Memory) -> None:
    x.muscle = x.muscle_rate = x.arrived = 0
    for command in x.commands:
        assign(command, 0)


def tremor(x: Memory, step: Expression) -> Expression:
    """Low-passed noise, whose RMS does not depend on the step."""
    with when(habits.noise > 0):
        kept = let("kept", TREMOR_TIME / (TREMOR_TIME + step))
        x.tremor = kept * x.tremor + sqrt(1 - kept**2) * habits.noise * normal(habits.seed, x.steps)
    return x.tremor
