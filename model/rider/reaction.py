"""How a delay is shared among the slots of the rider's queue, in plain arithmetic for both the design and the law."""

from collections.abc import Callable
from typing import Any

from singletrack.model.rider.variables import SLOTS


def queue_of(delay: Any, step: Any, floor: Callable[[Any], Any]) -> tuple[Any, Any]:
    """The steps from one command to the next, and how many commands are on their way.

    The roundings stay clear of halves, where the round-off in a master's step would decide them.
    """
    stride = floor(delay / ((SLOTS + 0.49) * step)) + 1
    return stride, floor(delay / (stride * step) + 0.499)
