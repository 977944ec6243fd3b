"""How the rider moves on the bicycle: against the force along it, and back off a drop."""

from singletrack.model.rider.perception import GRAVITY, approached
from singletrack.model.rider.route import Guidance
from singletrack.model.rider.variables import Memory, by_stick, habits, senses
from singletrack.model.rider.weight_shift import MOST_BACK, MOST_FORWARD, SHIFT_PER_G
from singletrack.model.symbolic.algebra import Expression
from singletrack.model.symbolic.procedure import choose, clamp, larger, let, when

SHIFT_TIME = 0.4
DROP, DROP_LENGTH = 0.2, 0.3
"""Ground ahead that falls by the first within the second, in metres, and more than the slope does, is a drop."""
DROP_SHIFT, DROP_CROUCH = -0.3, -0.1
"""Throwing the body back holds the front wheel up, and straight legs have the most room to take the landing."""
LONGEST_DROP = 1.0
"""Seconds after which the rider gives up waiting for the landing."""
SHORTEST_FLIGHT = 0.3
"""Seconds after a drop is seen, before which the front wheel is still at its edge."""


def watch_for_drops(x: Memory, step: Expression) -> None:
    """`x.dropping` counts the seconds from seeing one to the front wheel's landing."""
    landed = (x.dropping > SHORTEST_FLIGHT) & (senses.front_load > 0)
    x.dropping = choose(landed | (x.dropping <= 0) | (x.dropping > LONGEST_DROP), 0, x.dropping + step)
    with when((x.dropping <= 0) & (senses.drop_ahead > DROP + DROP_LENGTH * larger(-x.climb, 0))):
        x.dropping = step


def move_body(x: Memory, guidance: Guidance, drive: Expression, step: Expression) -> None:
    """`drive` is the force per mass that is asked of pedals or brakes."""
    x.brace = approached(x.brace, SHIFT_PER_G * (drive - guidance.planned_drive) / GRAVITY, SHIFT_TIME, step)
    dropping = x.dropping > 0
    shift = let("shift", choose(dropping, DROP_SHIFT, clamp(guidance.shift + x.brace, -MOST_BACK, MOST_FORWARD)))
    crouch = let("crouch", choose(dropping, DROP_CROUCH, 0))
    x.shift_command = clamp(habits.movement * shift + by_stick("shift"), -1, 1)
    x.crouch_command = clamp(habits.movement * crouch + by_stick("crouch"), -1, 1)
