"""A native unit, and what is derived from its model: its C and its table of variables.

Deriving takes SymPy and seconds, so both are kept in the cache, and reading them takes neither.
"""

import functools
import importlib
import logging
import pickle
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Protocol

from singletrack.fmu.cache import cached, code_digest, digest
from singletrack.fmu.packaging.description import Interface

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
    start_needs_inputs: tuple[str, ...] = ()
    """The groups of outputs whose initial values depend on the inputs."""

    @property
    def digest(self) -> str:
        """Of all that the derivation depends on."""
        package = self.module.removeprefix("singletrack.").rpartition(".")[0]
        code = code_digest(package, "fmu.generation")
        return digest(self.module, self.recipe and self.recipe.digest, code, _sympy_version())

    @property
    def interface(self) -> Interface:
        return _interface(self, self.digest)

    @property
    def source(self) -> Path:
        return _derived(self) / "model.c"


@functools.cache
def _sympy_version() -> str:
    return metadata.version("sympy")


@functools.cache
def _interface(unit: NativeUnit, _digest: str) -> Interface:
    variables, references = pickle.loads((_derived(unit) / "variables.pickle").read_bytes())
    return Interface(unit.name, unit.summary, variables, unit.start_needs_inputs, references)


def _derived(unit: NativeUnit) -> Path:
    def make(folder: Path) -> None:
        log.info("Deriving the %s's equations ...", unit.name)
        from singletrack.fmu.generation.source import Source

        define = importlib.import_module(unit.module).define
        definition = define() if unit.recipe is None else define(unit.recipe)
        source = Source(definition)
        (folder / "model.c").write_bytes(source.text().encode())
        (folder / "variables.pickle").write_bytes(pickle.dumps((list(definition.variables), source.references)))

    return cached(f"{unit.name}-source", unit.digest, make, code=())
