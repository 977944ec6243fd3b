"""Passes values along the connections while the components initialise, so that all start from consistent inputs."""

import logging
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from singletrack.harness.cosim.system import Connection, System
from singletrack.model.errors import SingletrackError
from singletrack.ssp.routes import OUTSIDE, Port

log = logging.getLogger("singletrack")
MOST_PASSES = 100
"""Around a loop. One with a gain of 0.8 settles in so many."""


class _Round(NamedTuple):
    sources: Mapping[str, list[str]]
    """The outputs that can now be read, by component."""
    connections: Sequence[Connection]


class Start:
    """No output is read before the inputs that it depends on are set, unless they depend on it in turn."""

    def __init__(self, system: System) -> None:
        self._system, self._rounds, self._loop = system, list[_Round](), list[Port]()
        waiting = [connection for port, connection in system.connections.items() if port.component != OUTSIDE]
        needs = {source: system.components[source.component].needs_at_start(source.name) for source, _, _ in waiting}
        while waiting:
            unset = _by_component(connection.target for connection in waiting)
            sources = dict.fromkeys(connection.source for connection in waiting)
            ready = [port for port in sources if not _waits(needs[port], unset.get(port.component, ()))]
            if not ready:
                ready = self._way_into_loop(waiting)
                self._loop += ready
            self._rounds.append(_Round(_by_component(ready), [c for c in waiting if c.source in ready]))
            waiting = [connection for connection in waiting if connection.source not in ready]

    def _way_into_loop(self, waiting: Sequence[Connection]) -> list[Port]:
        """The outputs of the last component that feeds an earlier one: the first step would begin with them too."""
        order = list(self._system.components)
        backward = {
            c.source.component for c in waiting if order.index(c.source.component) >= order.index(c.target.component)
        }
        last = max(backward, key=order.index)
        return list(dict.fromkeys(c.source for c in waiting if c.source.component == last))

    def settle(self) -> dict[Port, float]:
        """Returns the value of each connected input."""
        first = latest = self._pass()
        if not self._loop:
            return first
        for _ in range(MOST_PASSES):
            before, latest = latest, self._pass()
            if all(math.isclose(before[port], latest[port], rel_tol=1e-9, abs_tol=1e-12) for port in latest):
                return latest
            if max(map(abs, latest.values())) > 1e6 * (1 + max(map(abs, first.values()))):
                break
        log.warning("The loop through %s does not settle at the start; it starts from one pass.", self._loop[0])
        self._set(first)
        return first

    def _pass(self) -> dict[Port, float]:
        passed: dict[Port, float] = {}
        for sources, connections in self._rounds:
            read = {
                Port(component, name): value
                for component, names in sources.items()
                for name, value in zip(names, self._system.components[component].get(names).tolist(), strict=True)
            }
            for port, value in read.items():
                if math.isnan(value):
                    raise SingletrackError(f"{port} is NaN at the start")
            values = {target: conversion(read[source]) for source, target, conversion in connections}
            self._set(values)
            passed |= values
        return passed

    def _set(self, values: Mapping[Port, float]) -> None:
        for component, names in _by_component(values).items():
            self._system.components[component].set({name: values[Port(component, name)] for name in names})


def _waits(needs: Collection[str] | None, unset: Collection[str]) -> bool:
    return bool(unset) and (needs is None or not set(unset).isdisjoint(needs))


def _by_component(ports: Iterable[Port]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for port in ports:
        names.setdefault(port.component, []).append(port.name)
    return names
