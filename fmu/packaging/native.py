"""The native units: from a model to a folder that this machine can run, or to an FMU for every platform."""

import os
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from singletrack.fmu.cache import cached, file_digest
from singletrack.fmu.packaging import compiler, description, description_3
from singletrack.fmu.packaging.archive import Contents, write_archive, xml_bytes
from singletrack.fmu.packaging.compiler import MAC_ARM, MAC_INTEL, RUNTIME, Target
from singletrack.fmu.packaging.derivation import NativeUnit
from singletrack.fmu.packaging.linking import Build
from singletrack.fmu.packaging.sources import main_source
from singletrack.model.bicycle.configuration import Configuration
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

BICYCLE = NativeUnit(
    name="bicycle",
    summary="A full-suspension bicycle and its leaning rider on uneven ground",
    module="singletrack.model.bicycle.equations",
    resource="terrain.grid",
    recipe=Configuration(),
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


def for_model_exchange(unit: NativeUnit) -> NativeUnit:
    """A file of its own, since its outputs feed through, which co-simulation masters would take for algebraic loops."""
    return replace(unit, name=f"{unit.name}_me", model_exchange=True)


def runnable(unit: NativeUnit) -> Path:
    """An unpacked FMI 2 FMU for fmpy on this machine, with the default start values."""
    target = compiler.host_target()

    def make(folder: Path) -> None:
        build = Build(unit, {})
        library = folder / "binaries" / target.fmpy_folder / (unit.name + target.suffix)
        library.parent.mkdir(parents=True)
        shutil.copyfile(build.library(target), library)
        (folder / "modelDescription.xml").write_bytes(_description(build, brief=True))

    return cached(f"{unit.name}-runnable", (unit.digest, target, compiler.fingerprint()), make, _PACKAGING)


def packed(unit: NativeUnit, start_values: Mapping[str, Value], portable: bool = True, fmi: int = 2) -> Path:
    """An FMU that starts from these values. The file that its string parameter names is packed into it."""
    if fmi not in (2, 3):
        raise SingletrackError(f"the version of FMI is 2 or 3, not {fmi!r}")
    targets = compiler.TARGETS if portable else [compiler.host_target()]
    values, resources, resource_digest = dict(start_values), {}, ""
    for name, value in start_values.items():
        if isinstance(value, str) and value:
            values[name], resources[f"resources/{unit.resource}"] = unit.resource, Path(value)
            resource_digest = file_digest(Path(value))
    build, file = Build(unit, values, fmi, resource_digest), f"{unit.name}.fmu"

    def make(folder: Path) -> None:
        from singletrack.fmu.packaging.documentation import documents

        texts = {"modelDescription.xml": _description(build), **documents(unit.interface, values, fmi)}
        write_archive(folder / file, {**texts, **resources, **_sources(build), **_binaries(build, targets)})

    key = build.guid, fmi, unit.digest, targets, compiler.fingerprint()
    return cached(f"{unit.name}-fmu", key, make, _PACKAGING) / file


def _description(build: Build, brief: bool = False) -> bytes:
    interface = replace(build.unit.interface, brief=brief)
    if build.fmi == 3:
        return xml_bytes(description_3.describe(interface, build.guid, build.values))
    capabilities = ["canGetAndSetFMUstate", "canSerializeFMUstate"]
    return xml_bytes(description.describe(interface, build.guid, build.values, capabilities, [f"{interface.name}.c"]))


def _sources(build: Build) -> Contents:
    name, runtime = build.unit.name, (*compiler.RUNTIME_HEADERS, *compiler.CORE_SOURCES, f"fmi{build.fmi}.c")
    files = {file: (RUNTIME / file).read_text("utf-8") for file in runtime}
    files |= {"model.c": build.unit.source.read_text("utf-8"), "start.c": build.start_source}
    files[f"{name}.c"] = main_source(name, build.fmi, files)
    contents = {f"sources/{file}": text.encode() for file, text in files.items()}
    if build.fmi == 3:
        contents["sources/buildDescription.xml"] = xml_bytes(description_3.describe_build(name, f"{name}.c"))
    return contents


def _binaries(build: Build, targets: Sequence[Target]) -> Contents:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        libraries = dict(zip(targets, pool.map(build.library, targets), strict=True))
    binaries = {target: library.read_bytes() for target, library in libraries.items()}
    if build.fmi == 2 and MAC_INTEL in binaries and MAC_ARM in binaries:
        binaries[MAC_INTEL] = compiler.universal_binary([binaries[MAC_INTEL], binaries[MAC_ARM]])
    return {f"binaries/{target.folder(build.fmi)}/{libraries[target].name}": data for target, data in binaries.items()}
