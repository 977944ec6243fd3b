"""Progress bars: on a terminal, for work that lasts over a second."""

import logging
import time
from typing import Any, Self

DELAY = 1.0


class _Bar:
    """tqdm takes longer to import than a short ride takes, so that waits until there is something to show."""

    def __init__(self, total: int, task: str, unit: str) -> None:
        self._style: dict[str, Any] = {
            "total": total,
            "desc": task,
            "unit": f" {unit}",
            "leave": False,
            "disable": None,
        }
        self._wanted = logging.getLogger("singletrack").isEnabledFor(logging.INFO)
        self._done, self._due = 0, time.monotonic() + DELAY
        self._shown: Any = None

    def update(self, count: int = 1) -> None:
        self._done += count
        if self._shown is not None:
            self._shown.update(count)
        elif self._wanted and time.monotonic() > self._due:
            from tqdm import tqdm

            self._shown = tqdm(initial=self._done, **self._style)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown is not None:
            self._shown.close()


def progress_bar(total: int, task: str, unit: str) -> _Bar:
    return _Bar(total, task, unit)
