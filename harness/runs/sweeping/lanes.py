"""Like rides of a sweep, side by side in vector lanes. They must have the built-in rider, or no controller."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

import numpy as np

from singletrack.harness.cosim.lanes import LaneMaster, Values
from singletrack.harness.cosim.system import System
from singletrack.harness.runs.running import BLOCK, Account, Result
from singletrack.harness.runs.simulation import run_of
from singletrack.harness.runs.systems import start_values_of, system_of
from singletrack.harness.scenario.scenario import Scenario
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

FEWEST_RIDES = 64
"""In a sweep. Lanes are compiled for each new choice of switches and outputs, which takes as long as so many rides."""
FEWEST_IN_LANES, WIDEST_LANES, LARGEST_SHARE = 2, 8, 64


def share_size(scenarios: Sequence[Scenario], keep: Sequence[str] | None, rides: int, workers: int) -> int:
    """How many rides a worker takes at once: whole blocks of lanes, but few enough that all workers end together."""
    if rides < FEWEST_RIDES or not all(map(_fits, scenarios)):
        return 1
    largest = WIDEST_LANES if keep is None else LARGEST_SHARE  # all columns of many rides take much memory
    return min(max(rides // (4 * workers * WIDEST_LANES), 1) * WIDEST_LANES, largest)


def _fits(scenario: Scenario) -> bool:
    return all(each is scenario.rider for each in scenario.controllers) and not scenario.restarts


def ride_in_lanes(scenarios: Mapping[int, Scenario], keep: Sequence[str] | None) -> dict[int, Result]:
    """Variants of one scenario with one configuration. Any that fails, or has its own sample time, is left out."""
    with ExitStack() as cleanup:
        system, copies = None, dict[int, Values]()
        for number, scenario in scenarios.items():
            with suppress(SingletrackError):
                system = system or system_of(scenario, cleanup, keep_gains=False)
                values, sample_times = start_values_of(scenario, system.components, keep_gains=False)
                if not sample_times:
                    copies[number] = values
        if system and copies:
            with suppress(SingletrackError):
                return _ridden(system, {number: scenarios[number] for number in copies}, list(copies.values()), keep)
    return {}


def _ridden(
    system: System, scenarios: Mapping[int, Scenario], copies: Sequence[Values], keep: Sequence[str] | None
) -> dict[int, Result]:
    runs = [run_of(scenario, system) for scenario in scenarios.values()]
    inputs, step = runs[0].read_inputs(), runs[0].step
    accounts = [run.account(inputs, keep) for run in runs]
    wanted = set[str]().union(*(account.wanted for account in accounts))
    master = LaneMaster(system, copies, step, wanted, inputs.names if inputs else ())

    def outside(count: int) -> Array:
        return inputs.over(master.times(count), step) if inputs else np.empty((count, 0))

    master.start(outside(1)[0])
    riding: dict[int, Account] = {lane: each for lane, each in enumerate(accounts) if each.count == accounts[0].count}
    for account in riding.values():
        account.begin(master.columns)
    finished = set(riding)
    while riding:
        count = min(BLOCK, accounts[0].count - master.count)
        block = master.advance(count, outside(count)) if count else master.row()[:, None]
        finished -= {lane for lane in np.flatnonzero(master.failed).tolist() if lane in riding}
        for lane in finished & riding.keys():
            riding[lane].add(block[lane])
        riding = {lane: each for lane, each in riding.items() if count and lane in finished and not each.ended}
    return {number: accounts[lane].result() for lane, number in enumerate(scenarios) if lane in finished}
