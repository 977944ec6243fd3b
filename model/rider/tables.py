"""The two kinds of table file that the rider follows: a bare path, and a plan of how to ride one."""

from typing import Any, Generic, NamedTuple, TypeVar

Value = TypeVar("Value")

PATH_KIND, PLAN_KIND = 2, 3
PATH_COLUMNS = ("x", "y", "heading", "curvature", "speed")


class PathHeader(NamedTuple):
    """The head of a path's table. Rows of `PATH_COLUMNS` follow, evenly spaced; a speed of 0 means none is given."""

    kind: Any
    rows: Any
    spacing: Any
    lap: Any
    """The length of the loop with which the path ends, or 0."""
    stops: Any = 0
    """1 if the rider is to stop at the last row."""


class PlanHeader(NamedTuple):
    """The head of a plan's table, which begins as a path's does. Rows of `PLAN_COLUMNS` follow."""

    kind: Any
    rows: Any
    spacing: Any
    lap: Any
    stops: Any
    finish: Any
    """The distance at which the path, or its first lap, ends. The rows go on beyond it."""
    cruise_speed: Any
    """The speed that was asked for, or −1 if the path has its own."""
    pace: Any


class Reference(NamedTuple, Generic[Value]):
    """The motion that keeps a bicycle on its line, and the torque that it takes."""

    yaw: Value
    roll: Value
    steer: Value
    roll_rate: Value
    """About the frame's own length."""
    steer_rate: Value
    steer_torque: Value


PLAN_COLUMNS = (
    *PATH_COLUMNS,
    "speed_limit",
    "drive",
    "shift",
    "friction",
    "heading_per_yaw",
    "heading_per_roll",
    *Reference._fields,
    *(f"{name}_by_speed" for name in Reference._fields),
)
"""The reference is for the planned `speed`. At another, add `…_by_speed` × (the squared ratio of the speeds − 1)."""
