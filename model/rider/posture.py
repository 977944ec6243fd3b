"""How the rider moves on the bicycle: against the force along it, and to land level from drops and jumps.

The constants for those were found by a search over drops and jumps of the standing presets.
"""

from singletrack.model.rider.perception import GRAVITY, approached, has_passed
from singletrack.model.rider.route import Guidance
from singletrack.model.rider.variables import Memory, bicycle, by_stick, habits, senses
from singletrack.model.rider.weight_shift import REACH_USED, SHIFT_PER_G
from singletrack.model.symbolic.algebra import Condition, Expression
from singletrack.model.symbolic.procedure import assign, choose, clamp, larger, let, mutable, when

BRACING_TIME = 0.4
DROP, DROP_LENGTH = 0.2, 0.3
"""Ground ahead that falls by the first within the second, in metres, and more than the slope does, is a drop."""
RISING_TIME, EDGE_TIME, LONGEST_DROP = 0.1, 0.3, 1.0
"""Seconds from seeing a drop: to throwing the body back, to leaving its edge, and to giving up on the landing."""
THROW_PER_PITCH = 2.0
"""Off a ramp the throw is weaker by this share for each radian that the nose is up."""
HOP = 0.05
"""A front wheel that is in the air for less than this, in seconds, has only bounced."""
TAKE_OFF = 1.2
"""A rear wheel that is still down this many metres after the front one has left is in a wheelie, and not on a lip."""
RAMP = 0.13
"""A front wheel that leaves gentler ground than this, in radians, has been lifted by a bump or by the pedals."""
FORESIGHT = 0.4
"""Seconds for which the rider expects the pitch to go on changing."""
HOLDING_UP, HOLDING_UP_PER_DIVE = -0.25, -0.4
"""The shift in metres, and per radian, while only the rear wheel is down: weight over it keeps the nose up."""
FLYING, FLYING_PER_DIVE = 0.12, 0.8
"""The same in flight. There the angular momentum is fixed, so moving the body forward turns the nose up."""
KICK_PER_DIVE, DIVE_ALLOWED = 3.0, 0.1
"""In g for each radian beyond the second. A landing is softest with the nose a little down."""
LOOPING, DAB = 0.25, 0.3
"""With the nose up by more radians than the first, the rear brake may pull it down with the second, in g."""


def watch_for_flight(x: Memory, step: Expression) -> None:
    """`x.dropping` counts the seconds from seeing a drop to the front wheel's landing."""
    landed = has_passed(x.dropping, EDGE_TIME) & (senses.front_load > 0)
    x.dropping = choose(landed | (x.dropping <= 0) | has_passed(x.dropping, LONGEST_DROP), 0, x.dropping + step)
    x.front_flight = choose(senses.front_load > 0, 0, x.front_flight + step)
    x.lightness = approached(x.lightness, choose(senses.front_load > 0, 0, 1), BRACING_TIME, step)
    with when(~is_levelling(x)):
        x.launch = -x.climb
    with when((x.dropping <= 0) & (senses.drop_ahead > DROP + DROP_LENGTH * larger(-x.climb, 0))):
        x.dropping = step


def is_levelling(x: Memory) -> Condition:
    return (x.dropping > 0) | has_passed(x.front_flight, HOP)


def levelling_drive(x: Memory) -> Expression:
    """A kick of the pedals holds the nose up, and a dab of the rear brake brings it down. In force per mass."""
    least = choose(senses.pitch < -LOOPING, -DAB, 0)
    return GRAVITY * clamp(KICK_PER_DIVE * (_dive(x) - DIVE_ALLOWED), least, choose(_is_taking_off(x), 1, 0))


def move_body(x: Memory, guidance: Guidance, drive: Expression, step: Expression) -> None:
    """`drive` is the force per mass that is asked of pedals or brakes."""
    with when(x.steps < 1):
        sit_still(x, guidance)
    x.brace = approached(x.brace, SHIFT_PER_G * (drive - guidance.planned_drive) / GRAVITY, BRACING_TIME, step)
    back, forward, up = (REACH_USED * way for way in (bicycle.reach_back, bicycle.reach_forward, bicycle.reach_up))
    shift, crouch = mutable("shift", guidance.shift + x.brace), mutable("crouch")
    with when(x.dropping > 0):
        throw = back * clamp(1 + THROW_PER_PITCH * x.launch, 0, 1)
        assign(shift, choose(has_passed(x.dropping, RISING_TIME), -throw, 0))
        assign(crouch, -up)
    with when(has_passed(x.front_flight, HOP)):
        dive, flying = _dive(x), senses.rear_load <= 0
        holding_up = choose(_is_taking_off(x), HOLDING_UP + HOLDING_UP_PER_DIVE * dive, 0)
        assign(shift, shift + choose(flying, FLYING + FLYING_PER_DIVE * dive, holding_up))
        assign(crouch, choose(flying, -up, crouch))  # straight legs have the most room to take the landing
    x.shift_command = clamp(clamp(habits.movement * shift, -back, forward) + by_stick("shift"), -1, 1)
    x.crouch_command = clamp(habits.movement * crouch + by_stick("crouch"), -1, 1)


def sit_still(x: Memory, guidance: Guidance) -> None:
    """So that the next command is where the body is, and moves on from there gently."""
    x.brace, x.dropping = senses.shift - guidance.shift, 0


def _is_taking_off(x: Memory) -> Condition:
    return (x.dropping > 0) | ((x.launch < -RAMP) & (x.front_flight * x.felt_speed < TAKE_OFF))


def _dive(x: Memory) -> Expression:
    """How far the nose is about to be below the level, or below the descent that it left."""
    return let("dive", senses.pitch + FORESIGHT * senses.pitch_rate - larger(x.launch, 0))
