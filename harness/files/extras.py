"""Heavy libraries, which are installed as extras and imported when used."""

import importlib.util
from typing import Any

from singletrack.model.errors import SingletrackError


def check_installed(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise SingletrackError(
            f'this needs {module}, from the `{extra}` extra. In a clone of singletrack, run: pip install ".[{extra}]"'
        )


def require(module: str, extra: str) -> Any:
    check_installed(module, extra)
    return importlib.import_module(module)
