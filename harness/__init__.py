"""The commands and the Python API. Everything here moves the bicycle only through its FMU.

Names are imported when first used, so that a command loads only what it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from singletrack.harness.building import build as build
    from singletrack.harness.linkage_curves import linkage as linkage
    from singletrack.harness.modes import stability as stability
    from singletrack.harness.modes import state_space as state_space
    from singletrack.harness.replaying import replay as replay
    from singletrack.harness.riding import ride as ride
    from singletrack.harness.simulation import simulate as simulate
    from singletrack.harness.stepping import Bicycle as Bicycle
    from singletrack.harness.sweeps import sweep as sweep
    from singletrack.model.errors import SingletrackError as SingletrackError

_HOMES = {
    "Bicycle": "harness.stepping",
    "SingletrackError": "model.errors",
    "build": "harness.building",
    "linkage": "harness.linkage_curves",
    "replay": "harness.replaying",
    "ride": "harness.riding",
    "simulate": "harness.simulation",
    "stability": "harness.modes",
    "state_space": "harness.modes",
    "sweep": "harness.sweeps",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"singletrack.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
