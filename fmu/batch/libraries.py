"""A batch's native code, compiled when it is first needed and then kept in the cache.

The rows' library is the FMU's own code with `rows.c` and `run.c`. A kernel advances a block or computes some outputs.
It is printed in lanes for the instructions that this processor has, and for the switches that all rows agree on.
"""

import ctypes
import functools
import logging
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from singletrack.fmu.cache import cached, code_digest, digest, file_digest
from singletrack.fmu.packaging import compiler, linking
from singletrack.fmu.packaging.compiler import Target
from singletrack.fmu.packaging.derivation import NativeUnit

if TYPE_CHECKING:
    from singletrack.fmu.batch.sources import Sources

log = logging.getLogger("singletrack")

FOLDER = Path(__file__).parent
LANES = FOLDER.parent / "codegen" / "lanes.h"
_CODE = ("fmu.batch.sources", "fmu.runtime")


class Instructions(NamedTuple):
    width: int
    """The number of lanes."""
    flags: tuple[str, ...] = ()


INSTRUCTIONS = {
    "sse2": Instructions(2),
    "avx2": Instructions(4, ("-mcpu=x86_64_v3",)),
    "avx512": Instructions(8, ("-mcpu=x86_64_v4", "-mprefer-vector-width=512")),
    "neon": Instructions(2),
}


class Wish(NamedTuple):
    """Which kernel is meant."""

    instructions: str
    facts: tuple[bool | None, ...]
    """For each switch, the truth that it has in every row, if there is one."""
    outputs: tuple[str, ...] = ()
    """What it reports. With none, it advances."""


def available(library: ctypes.CDLL) -> list[str]:
    """The instructions that this processor has, ending with the widest."""
    level = library.x86_level()
    return list(INSTRUCTIONS)[:level] if level else ["neon"]


@functools.cache
def rows_library(unit: NativeUnit, _digest: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(build_rows(unit, compiler.host_target())))


@functools.cache
def kernel(unit: NativeUnit, _digest: str, wish: Wish) -> int:
    """Its address."""
    library = ctypes.CDLL(str(build_kernel(unit, wish, compiler.host_target())))
    return ctypes.cast(library.kernel, ctypes.c_void_p).value or 0


def build_rows(unit: NativeUnit, target: Target) -> Path:
    def make(folder: Path) -> None:
        (folder / "switches.c").write_bytes(_sources(unit, unit.digest).rows().encode())
        compiler.compile_objects([folder / "switches.c", FOLDER / "rows.c", FOLDER / "run.c"], target, folder)
        own = sorted(folder.glob("*.o"))
        compiler.link("rows", [*own, *linking.Build(unit, {}).objects(target, folder)], target, folder)

    key = unit.digest, target, compiler.fingerprint(), _hand_written()
    return cached(f"{unit.name}-rows", key, make, _CODE) / f"rows{target.suffix}"


def build_kernel(unit: NativeUnit, wish: Wish, target: Target) -> Path:
    """The binary is kept by its text, so that wishes which lead to the same code share it."""
    instructions, facts, outputs = wish

    def write(folder: Path) -> None:
        sources = _sources(unit, unit.digest)
        text = sources.report(facts, outputs) if outputs else sources.advance(facts)
        (folder / "kernel.c").write_bytes(text.encode())

    def make(folder: Path) -> None:
        log.info("Compiling the %s's %s for %s ...", unit.name, "outputs" if outputs else "steps", instructions)
        compiler.compile_objects([source], target, folder, lane_flags(instructions))
        compiler.link("kernel", [folder / "kernel.o", *linking.platform_objects(target)], target, folder)

    source = cached(f"{unit.name}-lanes", (unit.digest, facts, outputs), write, _CODE) / "kernel.c"
    key = file_digest(source), INSTRUCTIONS[instructions], target, compiler.fingerprint(), _hand_written()
    return cached(f"{unit.name}-kernel", key, make, code=()) / f"kernel{target.suffix}"


def lane_flags(instructions: str) -> list[str]:
    width, flags = INSTRUCTIONS[instructions]
    return [f"-DWIDTH={width}", *flags, f"-I{FOLDER}", f"-I{LANES.parent}", "-Wno-psabi"]


@functools.cache
def _hand_written() -> str:
    return digest([path.read_bytes() for path in (LANES, *sorted(FOLDER.glob("*.[ch]")))], code_digest("fmu.runtime"))


@functools.lru_cache(4)
def _sources(unit: NativeUnit, _digest: str) -> "Sources":
    from singletrack.fmu.batch.sources import Sources

    return Sources(unit.definition)
