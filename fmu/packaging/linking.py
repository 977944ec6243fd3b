"""A native unit's shared library. Each step is kept by the bytes that it compiles."""

import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from singletrack.fmu.cache import cached, code_digest, digest, file_digest
from singletrack.fmu.codegen.literals import c_number, c_string
from singletrack.fmu.packaging import compiler
from singletrack.fmu.packaging.compiler import RUNTIME, Target
from singletrack.fmu.packaging.derivation import NativeUnit
from singletrack.model.symbolic.variables import Value

log = logging.getLogger("singletrack")


@dataclass(frozen=True)
class Build:
    """A unit with its start values, for one version of FMI."""

    unit: NativeUnit
    values: Mapping[str, Value]
    fmi: int = 2
    resource_digest: str = ""

    @cached_property
    def signature(self) -> str:
        """Binaries with the same signature can exchange saved states."""
        return digest(file_digest(self.unit.source), code_digest("fmu.runtime"))

    @cached_property
    def starts(self) -> dict[str, Value]:
        return {each.name: each.kind(self.values.get(each.name, each.start)) for each in self.unit.interface.variables}

    @cached_property
    def guid(self) -> str:
        return f"singletrack-{self.unit.name}-{digest(self.signature, self.starts, self.resource_digest)}"

    @cached_property
    def start_source(self) -> str:
        """Hosts need not apply the XML's start values, so they are compiled in, from a small file of their own."""
        file = next((start for start in self.starts.values() if isinstance(start, str)), "")
        texts = {"guid": self.guid, "signature": self.signature, "start_file": file}
        return (
            '#include "model.h"\n\n'
            + "".join(f"const char {name}[] = {c_string(text)};\n" for name, text in texts.items())
            + "const double start_values[] = {\n"
            + "".join(f"    {c_number(0 if isinstance(v, str) else v)}, /* {n} */\n" for n, v in self.starts.items())
            + "};\n"
        )

    def objects(self, target: Target, folder: Path) -> list[Path]:
        """All that a library needs but its entry points, for a link in `folder`."""
        (folder / "start.c").write_bytes(self.start_source.encode())
        with ThreadPoolExecutor() as pool:
            halves = pool.map(partial(_model_object, self.unit, target), ("CASES", "MODEL"))
            compiler.compile_objects([folder / "start.c"], target, folder)
            core = runtime_objects(target, *compiler.CORE_SOURCES)
            return [Path("start.o"), *halves, *core, *platform_objects(target)]

    def library(self, target: Target) -> Path:
        name = self.unit.name

        def link(folder: Path) -> None:
            entry_points = runtime_objects(target, f"fmi{self.fmi}.c")
            compiler.link(name, [*entry_points, *self.objects(target, folder)], target, folder)

        key = target, compiler.fingerprint(), self.fmi, self.start_source  # whose signature covers all the other C
        return cached(f"{name}-library", key, link, code=()) / (name + target.suffix)


def _model_object(unit: NativeUnit, target: Target, without: str) -> Path:
    """One half of the model: `without` is the other."""

    def make(folder: Path) -> None:
        if without == "CASES":
            log.info("Compiling the %s for %s ...", unit.name, target.triple)
        compiler.compile_objects([unit.source], target, folder, [f"-DWITHOUT_{without}"])

    key = target, without, compiler.fingerprint(), file_digest(unit.source), file_digest(RUNTIME / "model.h")
    return cached(f"{unit.name}-object", key, make, code=()) / "model.o"


def runtime_objects(target: Target, *names: str) -> list[Path]:
    def make(folder: Path) -> None:
        compiler.compile_objects([RUNTIME / name for name in names], target, folder)

    return sorted(cached("runtime", (target, compiler.fingerprint(), names), make, code=["fmu.runtime"]).glob("*.o"))


def platform_objects(target: Target) -> list[Path]:
    if target != compiler.WINDOWS:
        return []
    key = compiler.fingerprint(), file_digest(RUNTIME / "windows.c")
    folder = cached("windows", key, compiler.compile_windows_support, code=())
    return [folder / "windows.o", *sorted(folder.glob("*.lib"))]
