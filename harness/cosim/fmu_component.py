"""A co-simulation FMU as a component. Stepping calls its raw functions on preallocated buffers."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from singletrack.fmu.packaging.derivation import NativeUnit
from singletrack.harness.cosim.components import Action, Component
from singletrack.harness.cosim.instances import Fmi2Instance, Fmi3Instance
from singletrack.harness.cosim.libraries import Library, built_in, unpack
from singletrack.model.analysis.state_space import Array
from singletrack.model.symbolic.variables import Value, Variable
from singletrack.ssp.routes import Unit


class FmuComponent(Component):
    def __init__(self, source: NativeUnit | Path, name: str | None = None) -> None:
        """One of singletrack's own units, or an FMU's file. By default it takes the name of either."""
        self.source, self.name = source, name or (source.stem if isinstance(source, Path) else source.name)
        self._pristine, self._readers = True, dict[tuple[str, ...], tuple[Array, Action]]()
        with ExitStack() as cleanup:
            library = Library(unpack(source, cleanup), source) if isinstance(source, Path) else built_in(source)
            self.library, self.variables, self.own_step = library, library.variables, library.own_step
            self.resources = library.folder / "resources"
            self.instance = (Fmi2Instance if library.version == 2 else Fmi3Instance)(self.name, library)
            self._cleanup = cleanup.pop_all()
        self.step = self.instance.step  # type: ignore[method-assign]  # which saves a call at every step

    @property
    def settings(self) -> Mapping[str, Variable]:
        return self.library.settings

    @property
    def left_out(self) -> Mapping[str, Variable]:
        return self.library.left_out

    def names(self, role: str) -> list[str]:
        return list(self.library.numbers(role))

    def unit(self, name: str) -> Unit:
        return self.library.units.get(self.variables[name].unit) or super().unit(name)

    def needs_at_start(self, name: str) -> Collection[str] | None:
        return self.library.needs_at_start(name)

    def set(self, values: Mapping[str, Value]) -> None:
        for type_name, run in itertools.groupby(values, self.library.types.__getitem__):
            names = list(run)
            kind = self.variables[names[0]].kind
            given = map(_encoded if kind is str else kind, map(values.__getitem__, names))
            array = (self.instance.c_types[type_name] * len(names))(*given)
            self.instance.transfer(f"Set{type_name}", names, array)()

    def get(self, names: Sequence[str]) -> Array:
        if (key := tuple(names)) not in self._readers:
            buffer = np.empty(len(key))
            self._readers[key] = buffer, self.reader(key, buffer)
        buffer, read = self._readers[key]
        read()
        return buffer.copy()

    def derivatives(self, unknowns: Sequence[str], knowns: Sequence[str], directions: Array) -> Array:
        """Of the unknowns, along each row of `directions`: a row for each."""
        instance, seed, result = self.instance, np.empty(len(knowns)), np.empty(len(unknowns))
        arguments = [*instance.references(unknowns), *instance.references(knowns)]
        for values in (seed, result):
            arguments += instance.values_argument(np.ctypeslib.as_ctypes(values))
        rows = np.empty((len(directions), len(unknowns)))
        for row, direction in zip(rows, directions, strict=True):
            seed[:] = direction
            instance.call("GetDirectionalDerivative", *arguments)
            row[:] = result
        return rows

    def reader(self, names: Sequence[str], buffer: Array) -> Action:
        return self._mover("Get", names, buffer)

    def writer(self, names: Sequence[str], buffer: Array) -> Action:
        return self._mover("Set", names, buffer)

    def runs(self, names: Sequence[str], buffer: Array) -> Iterator[tuple[str, list[str], Array]]:
        """Each run of names of one type takes one call: the type, the names, and their part of the buffer."""
        start = 0
        for type_name, run in itertools.groupby(names, self.library.types.__getitem__):
            part = list(run)
            yield type_name, part, buffer[start : start + len(part)]
            start += len(part)

    def _mover(self, verb: str, names: Sequence[str], buffer: Array) -> Action:
        moves = [self._move(verb, *run) for run in self.runs(names, buffer)]

        def move_all() -> None:
            for move in moves:
                move()

        return moves[0] if len(moves) == 1 else move_all

    def _move(self, verb: str, type_name: str, names: Sequence[str], part: Array) -> Action:
        number = np.dtype(self.instance.c_types[type_name])
        raw = part if number == part.dtype else np.zeros(len(part), number)
        move = self.instance.transfer(verb + type_name, names, np.ctypeslib.as_ctypes(raw))
        whole = number.kind != "f"

        def convert_and_set() -> None:
            raw[:] = part.round() if whole else part
            move()

        def get_and_convert() -> None:
            move()
            part[:] = raw

        return move if raw is part else convert_and_set if verb == "Set" else get_and_convert

    def step(self, time: float, span: float) -> float | None:
        return self.instance.step(time, span)

    def initialise(self, values: Mapping[str, Value], time: float = 0.0) -> None:
        if not self._pristine:
            self.instance.call("Reset")
        self._pristine = self.instance.running = False
        # The standard takes start values before initialisation mode, but inputs only in it.
        inputs = {name: values[name] for name in self.library.inputs if name in values}
        others = {name: value for name, value in values.items() if name not in inputs} if inputs else values
        self.instance.enter_initialisation(time, lambda: self.set(others))
        self.set(inputs)

    def start(self) -> None:
        self.instance.call("ExitInitializationMode")
        self.instance.running = True

    def save(self) -> bytes:
        return bytes([self.instance.running]) + self.instance.save()

    def restore(self, saved: bytes) -> None:
        self.instance.restore(saved[1:])
        self._pristine, self.instance.running = False, bool(saved[0])

    def close(self) -> None:
        if self.instance.pointer:
            self.instance.free()
            if isinstance(self.source, Path) and not self.instance.corrupted:
                self.library.unload()
            self._cleanup.close()


def _encoded(text: Value) -> bytes:
    return str(text).encode()
