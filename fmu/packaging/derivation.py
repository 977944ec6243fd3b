"""A native unit, and what is derived from its model: its C and its table of variables.

Deriving takes SymPy and seconds, so both are kept in the cache, and reading them takes neither.
"""

import functools
import gc
import importlib
import logging
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from singletrack.fmu.cache import cached, code_digest, digest
from singletrack.fmu.interface import Interface

if TYPE_CHECKING:
    from singletrack.model.symbolic.definition import Definition

log = logging.getLogger("singletrack")


class Recipe(Protocol):
    """Which of a model's variants is meant. It must be hashable and picklable."""

    @property
    def digest(self) -> str:
        """Differs whenever the variant does, as when a user's file has changed."""


@dataclass(frozen=True)
class NativeUnit:
    name: str
    summary: str
    module: str
    """Where its `define` is. That takes SymPy, so it is imported only to derive."""
    resource: str
    """The name under which its table file is packed."""
    recipe: Recipe | None = None
    """What `define` is called with, if anything."""
    model_exchange: bool = False

    @property
    def digest(self) -> str:
        """Of all that the derivation depends on."""
        package = self.module.removeprefix("singletrack.").rpartition(".")[0]
        code = code_digest(package, "fmu.generation", "fmu.codegen")
        return digest(self.module, self.model_exchange, self.recipe and self.recipe.digest, code, _sympy_version())

    @property
    def interface(self) -> Interface:
        return _interface(self, self.digest)

    @property
    def source(self) -> Path:
        return _derived(self) / "model.c"

    @property
    def definition(self) -> "Definition":
        """A copy of its own for each caller. This takes SymPy, but no new derivation."""
        definition: Definition = pickle.loads((_derived(self) / "definition.pickle").read_bytes())
        return definition

    def define(self) -> "Definition":
        """Derives the model anew."""
        define: Callable[..., Definition] = importlib.import_module(self.module).define
        return define() if self.recipe is None else define(self.recipe)


@functools.cache
def _sympy_version() -> str:
    return metadata.version("sympy")


@functools.cache
def _interface(unit: NativeUnit, _digest: str) -> Interface:
    derived: Interface = pickle.loads((_derived(unit) / "interface.pickle").read_bytes())
    return replace(derived, name=unit.name, summary=unit.summary)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A derivation makes millions of objects and keeps them. Searching those for garbage takes a fifth of its time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def _derived(unit: NativeUnit) -> Path:
    def make(folder: Path) -> None:
        log.info("Deriving the %s's equations ...", unit.name)
        from singletrack.fmu.generation.routines import Routines
        from singletrack.fmu.generation.source import source_of
        from singletrack.fmu.generation.structure import interface_of

        with _without_collecting():
            definition = unit.define()
            routines = Routines(definition, unit.model_exchange)
            (folder / "definition.pickle").write_bytes(pickle.dumps(definition))
            (folder / "model.c").write_bytes(source_of(routines).encode())
            (folder / "interface.pickle").write_bytes(pickle.dumps(interface_of(routines)))

    return cached(f"{unit.name}-source", unit.digest, make, code=())
