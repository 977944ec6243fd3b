"""Progress bars: on a terminal, for work that lasts over a second."""

import logging
from typing import Any

from tqdm import tqdm


def progress_bar(total: int, task: str, unit: str) -> Any:
    quiet = not logging.getLogger("singletrack").isEnabledFor(logging.INFO)
    return tqdm(total=total, desc=task, unit=f" {unit}", delay=1, leave=False, disable=quiet or None)
