"""The commands and the Python API. Everything here moves the bicycle only through its FMU.

Names are imported when first used, so that a command loads only what it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from singletrack.harness.analysis.fitting import fit as fit
    from singletrack.harness.analysis.linkage_curves import linkage as linkage
    from singletrack.harness.analysis.linkage_curves import load_cases as load_cases
    from singletrack.harness.analysis.modes import stability as stability
    from singletrack.harness.analysis.reporting.page import report as report
    from singletrack.harness.analysis.steady_riding import state_space as state_space
    from singletrack.harness.analysis.steady_riding import trim as trim
    from singletrack.harness.analysis.surveying import ground as ground
    from singletrack.harness.analysis.tyre_curves import tyre as tyre
    from singletrack.harness.runs.batch import Bicycles as Bicycles
    from singletrack.harness.runs.building import build as build
    from singletrack.harness.runs.replaying import replay as replay
    from singletrack.harness.runs.riding import ride as ride
    from singletrack.harness.runs.simulation import simulate as simulate
    from singletrack.harness.runs.stepping import Bicycle as Bicycle
    from singletrack.harness.runs.sweeping.sweeps import sweep as sweep
    from singletrack.harness.scenario.bikes import read_bike as read_bike
    from singletrack.model.errors import SingletrackError as SingletrackError

_HOMES = {
    "Bicycle": "harness.runs.stepping",
    "Bicycles": "harness.runs.batch",
    "SingletrackError": "model.errors",
    "build": "harness.runs.building",
    "fit": "harness.analysis.fitting",
    "ground": "harness.analysis.surveying",
    "linkage": "harness.analysis.linkage_curves",
    "load_cases": "harness.analysis.linkage_curves",
    "read_bike": "harness.scenario.bikes",
    "replay": "harness.runs.replaying",
    "report": "harness.analysis.reporting.page",
    "ride": "harness.runs.riding",
    "simulate": "harness.runs.simulation",
    "stability": "harness.analysis.modes",
    "state_space": "harness.analysis.steady_riding",
    "sweep": "harness.runs.sweeping.sweeps",
    "trim": "harness.analysis.steady_riding",
    "tyre": "harness.analysis.tyre_curves",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"singletrack.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
