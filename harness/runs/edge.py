"""When a ride runs off a ground that has an end, such as a survey's."""

from collections.abc import Mapping, Sequence

import numpy as np

from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.model.analysis.state_space import Array
from singletrack.model.symbolic.variables import Value


class Edge:
    def __init__(self, ground: Ground, wheels: Sequence[str]) -> None:
        self.needs = [f"{wheel}.{axis}" for axis in "xy" for wheel in wheels]
        self.crossed_at: float | None = None
        self._ground, self._was_on = ground, False

    def crossing(self, columns: Sequence[str], rows: Array) -> int | None:
        """The row in which a wheel first leaves the ground that all have been on. A run-up to it does not count."""
        if self.crossed_at is not None or not len(rows):
            return None
        x, y = np.hsplit(rows[:, [columns.index(name) for name in self.needs]], 2)
        is_on = self._ground.covers(x, y).all(1)
        has_been_on = self._was_on | np.logical_or.accumulate(is_on)
        self._was_on = bool(has_been_on[-1])
        if not (off := np.flatnonzero(has_been_on & ~is_on)).size:
            return None
        self.crossed_at = float(rows[off[0], 0])
        return int(off[0])


def edge_of(parameters: Mapping[str, Value], has_path: bool) -> Edge | None:
    """A path may run to the very edge, and it is the rear wheel that finishes it."""
    if not parameters.get("terrain.file") or not (ground := Ground(parameters)).extent:
        return None
    return Edge(ground, ["rear_wheel"] if has_path else ["rear_wheel", "front_wheel"])
