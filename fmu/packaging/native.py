"""The native units: from a model to a folder that this machine can run, or to an FMU for every platform."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from singletrack.fmu.cache import cached, code_digest, digest, file_digest
from singletrack.fmu.codegen.literals import c_number, c_string
from singletrack.fmu.packaging import compiler
from singletrack.fmu.packaging.archive import write_archive, xml_bytes
from singletrack.fmu.packaging.compiler import MAC_ARM, MAC_INTEL, RUNTIME, RUNTIME_HEADERS, RUNTIME_SOURCES, Target
from singletrack.fmu.packaging.derivation import NativeUnit as NativeUnit
from singletrack.fmu.packaging.description import describe
from singletrack.model.bicycle.configuration import Configuration
from singletrack.model.symbolic.variables import Value

log = logging.getLogger("singletrack")


BICYCLE = NativeUnit(
    name="bicycle",
    summary="A full-suspension bicycle and its leaning rider on uneven ground",
    module="singletrack.model.bicycle.equations",
    resource="terrain.grid",
    recipe=Configuration(),
    start_needs_inputs=("forces", "reactions"),
)
RIDER = NativeUnit(
    name="rider",
    summary="A rider who balances, holds a speed, and follows a turn or a path",
    module="singletrack.model.rider.law",
    resource="path.table",
)
_PACKAGING = ("fmu.runtime", "fmu.packaging")


def bicycle(configuration: Configuration) -> NativeUnit:
    return replace(BICYCLE, recipe=configuration)


def runnable(unit: NativeUnit) -> Path:
    """An unpacked FMU for this machine, with the default start values."""
    target = compiler.host_target()

    def make(folder: Path) -> None:
        library = folder / "binaries" / target.folder / (unit.name + target.suffix)
        library.parent.mkdir(parents=True)
        shutil.copyfile(_library(unit, _start_source(unit, {}, _guid(unit, {})), target), library)
        (folder / "modelDescription.xml").write_bytes(_description(unit, {}, _guid(unit, {})))

    return cached(f"{unit.name}-runnable", (unit.digest, target, compiler.fingerprint()), make, _PACKAGING)


def packed(unit: NativeUnit, start_values: Mapping[str, Value], portable: bool = True) -> Path:
    """An FMU that starts from these values. The file that its string parameter names is packed into it."""
    targets = compiler.portable_targets() if portable else [compiler.host_target()]
    values, resources, fingerprint = dict(start_values), {}, ""
    for name, value in start_values.items():
        if isinstance(value, str) and value:
            values[name], resources[f"resources/{unit.resource}"] = unit.resource, Path(value)
            fingerprint = file_digest(Path(value))
    guid = _guid(unit, values, fingerprint)

    def make(folder: Path) -> None:
        from singletrack.fmu.packaging.documentation import documents

        start, source = _start_source(unit, values, guid), unit.source
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            libraries = dict(zip(targets, pool.map(lambda target: _library(unit, start, target), targets), strict=True))
        contents: dict[str, bytes | Path] = {
            "modelDescription.xml": _description(unit, values, guid),
            "sources/model.c": source,
            "sources/start.c": start.encode(),
            **{f"sources/{name}": RUNTIME / name for name in (*RUNTIME_SOURCES, *RUNTIME_HEADERS)},
            **{f"binaries/{target.folder}/{library.name}": library for target, library in libraries.items()},
            **documents(unit.interface, values),
            **resources,
        }
        if portable:  # fmpy looks for Apple silicon in the Intel folder, the standard in its own
            slices = [libraries[target].read_bytes() for target in (MAC_INTEL, MAC_ARM)]
            contents[f"binaries/{MAC_INTEL.folder}/{unit.name}.dylib"] = compiler.universal_binary(slices)
        write_archive(folder / f"{unit.name}.fmu", contents)

    return (
        cached(f"{unit.name}-fmu", (guid, unit.digest, targets, compiler.fingerprint()), make, _PACKAGING)
        / f"{unit.name}.fmu"
    )


def _guid(unit: NativeUnit, values: Mapping[str, Value], fingerprint: str = "") -> str:
    return f"singletrack-{unit.name}-{digest(_signature(unit), _start_values(unit, values), fingerprint)}"


def _signature(unit: NativeUnit) -> str:
    """Binaries with the same signature can exchange saved states."""
    return digest(file_digest(unit.source), code_digest("fmu.runtime"))


def _start_values(unit: NativeUnit, values: Mapping[str, Value]) -> Sequence[Value]:
    return [variable.kind(values.get(variable.name, variable.start)) for variable in unit.interface.variables]


def _description(unit: NativeUnit, values: Mapping[str, Value], guid: str) -> bytes:
    capabilities = ["canGetAndSetFMUstate", "canSerializeFMUstate"]
    return xml_bytes(describe(unit.interface, guid, values, capabilities, ["model.c", "start.c", *RUNTIME_SOURCES]))


def _start_source(unit: NativeUnit, values: Mapping[str, Value], guid: str) -> str:
    """Hosts need not apply the XML's start values, so they are compiled in, from a small file of their own."""
    starts = _start_values(unit, values)
    (file,) = (start for start in starts if isinstance(start, str))
    rows = (
        f"    {c_number(0 if isinstance(start, str) else start)}, /* {variable.name} */\n"
        for variable, start in zip(unit.interface.variables, starts, strict=True)
    )
    return (
        f'#include "model.h"\n\nconst char guid[] = {c_string(guid)};\nconst char start_file[] = {c_string(file)};\n'
        f"const char signature[] = {c_string(_signature(unit))};\n"
        f"const double start_values[] = {{\n{''.join(rows)}}};\n"
    )


def _library(unit: NativeUnit, start: str, target: Target) -> Path:
    """Each step is kept by the bytes that it compiles, so a change that leaves the C alone compiles nothing."""
    source = unit.source
    tools = target, compiler.fingerprint()
    model_key = tools, file_digest(source), file_digest(RUNTIME / "model.h")
    runtime_key = tools, code_digest("fmu.runtime")

    def compile_model(folder: Path) -> None:
        log.info("Compiling the %s for %s ...", unit.name, target.triple)
        compiler.compile_objects([source], target, folder)

    def link(folder: Path) -> None:
        model = cached(f"{unit.name}-object", model_key, compile_model, code=())
        runtime = cached("runtime", runtime_key, lambda folder: compiler.compile_runtime(target, folder), code=())
        (folder / "start.c").write_bytes(start.encode())
        compiler.compile_objects([folder / "start.c"], target, folder)
        inputs = [model / "model.o", Path("start.o"), *sorted(runtime.glob("*.o")), *sorted(runtime.glob("*.lib"))]
        compiler.link(unit.name, inputs, target, folder)

    return cached(f"{unit.name}-library", (model_key, runtime_key, start), link, code=()) / (unit.name + target.suffix)
