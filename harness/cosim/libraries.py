"""An FMU unpacked, described and loaded, ready for any number of instances."""

import atexit
import ctypes
import functools
import math
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import fmpy

from singletrack.fmu.packaging import native
from singletrack.fmu.packaging.derivation import NativeUnit
from singletrack.harness.cosim.components import numbers
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Role, Value, Variable
from singletrack.ssp.routes import BASE_UNITS, defined_unit

MOST_UNPACKED_BYTES = 4_000_000_000
_KINDS: dict[str, type] = {"Real": float, "Float32": float, "Float64": float, "Boolean": bool, "String": str}
"""Every other scalar type is a whole number."""
_ROLES: dict[str, Role] = {"parameter": "parameter", "input": "input", "output": "output"}


class Library:
    def __init__(self, folder: Path, archive: Path) -> None:
        """`archive` is what errors name."""
        self.folder, self.description = folder, _read_description(archive, folder)
        self.version = int(self.description.fmiVersion[0])
        tool = self.description.generationTool or ""
        self.in_python, self.is_own = "PythonFMU" in tool, "singletrack" in tool
        self.declared = {given.name: given for given in self.description.modelVariables}
        """fmpy's record of each variable."""
        self.references = {name: given.valueReference for name, given in self.declared.items()}
        enumeration = "Integer" if self.version == 2 else "Int64"
        self.types = {name: given.type.replace("Enumeration", enumeration) for name, given in self.declared.items()}
        """As the functions that get and set them are named."""
        self.variables, self.left_out = dict[str, Variable](), dict[str, Variable]()
        for name, given in self.declared.items():
            if what := _not_scalar(given):
                self.left_out[name] = Variable(name, _ROLES.get(given.causality, "local"), "", what)
            else:
                self.variables[name] = _variable(given, archive)
        self.inputs = [name for name, variable in self.variables.items() if variable.role == "input"]
        self.numbers = functools.cache(functools.partial(numbers, self.variables))
        self.units = {
            unit.name: defined_unit(
                unit.name, {key: getattr(base, key) for key in BASE_UNITS}, base.factor, base.offset
            )
            for unit in self.description.unitDefinitions
            if (base := unit.baseUnit)
        }
        self.binary = self._load(archive)

    def _load(self, archive: Path) -> ctypes.CDLL:
        """Not through fmpy, which changes the working folder of every thread while it loads."""
        platform = fmpy.platform if self.version == 2 else fmpy.platform_tuple
        name = self.description.coSimulation.modelIdentifier + fmpy.sharedLibraryExtension
        folders = [self.folder / "binaries" / folder for folder in (fmpy.platform_tuple, fmpy.platform)]
        file = next((folder / name for folder in folders if (folder / name).is_file()), None)
        if file is None:
            raise SingletrackError(f"{archive} has no binary that runs on {platform}")
        try:
            binary = ctypes.CDLL(str(file))
        except OSError as error:
            raise SingletrackError(f"{archive} has no binary that runs on {platform}: {error}") from None
        if self.in_python:  # left to the library's own destructor, this reads freed memory when the process ends
            atexit.register(getattr(binary, "finalizePythonInterpreter", lambda: None))
        return binary

    def unload(self) -> None:
        if not self.in_python:  # which would take the interpreter with it
            fmpy.freeLibrary(self.binary._handle)

    @functools.cached_property
    def settings(self) -> dict[str, Variable]:
        """FMI lets a host give a start value to more than parameters and inputs: to a state, for one."""
        return {
            name: replace(variable, role="parameter") if self._takes_start(variable) else variable
            for name, variable in self.variables.items()
        }

    def _takes_start(self, variable: Variable) -> bool:
        given = self.declared[variable.name]
        fixed = given.variability == "constant" or given.causality == "structuralParameter"
        return not variable.settable and not fixed and given.initial in ("exact", "approx")

    @functools.cached_property
    def _initial_unknowns(self) -> dict[str, Any]:
        return {unknown.variable.name: unknown.dependencies for unknown in self.description.initialUnknowns}

    def needs_at_start(self, name: str) -> Collection[str] | None:
        if name not in self._initial_unknowns:
            return () if self.declared[name].initial == "exact" else None
        needs = self._initial_unknowns[name]
        return None if needs is None else [variable.name for variable in needs]

    @property
    def own_step(self) -> float | None:
        interface, experiment = self.description.coSimulation, self.description.defaultExperiment
        if interface.canHandleVariableCommunicationStepSize:
            return None
        return float(interface.fixedInternalStepSize or (experiment and experiment.stepSize) or 0) or None


def built_in(unit: NativeUnit) -> Library:
    """Loaded once for the whole process: that takes longer than a short ride."""
    return _built_in(unit, unit.digest)


@functools.cache
def _built_in(unit: NativeUnit, _digest: str) -> Library:
    folder = native.runnable(unit)
    return Library(folder, folder)


def unpack(archive: Path, cleanup: ExitStack) -> Path:
    """Into a temporary folder that lasts as long as `cleanup`."""
    folder = Path(tempfile.mkdtemp(prefix="singletrack-")).resolve()
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    try:
        with zipfile.ZipFile(archive) as contents:
            if sum(member.file_size for member in contents.infolist()) > MOST_UNPACKED_BYTES:
                raise SingletrackError(f"{archive} would unpack to over {MOST_UNPACKED_BYTES / 1e9:g} GB")
            for name in contents.namelist():
                if not (folder / name.replace("\\", "/")).resolve().is_relative_to(folder):
                    raise SingletrackError(f"{archive} holds {name!r}, which is a path outside the archive")
            contents.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError) as error:
        raise SingletrackError(f"{archive} is not a readable zip archive: {error}") from None
    return folder


def _not_scalar(given: Any) -> str:
    if given.dimensions:
        return "an array"
    if given.type == "Clock" or given.clocks:
        return "a clock, or a clocked variable"
    return "binary data" if given.type == "Binary" else ""


def _variable(given: Any, archive: Path) -> Variable:
    def stated(attribute: str) -> Any:
        """By the variable, or else by its declared type."""
        return getattr(given, attribute) or getattr(given.declaredType, attribute, None)

    kind = _KINDS.get(given.type, int)
    try:
        start: Value = given.start in ("true", "1") if kind is bool else kind(given.start or kind())
        limits = float(stated("min") or -math.inf), float(stated("max") or math.inf)
    except ValueError as error:
        raise SingletrackError(f"{archive}: the variable {given.name} is not valid: {error}") from None
    role = _ROLES.get(given.causality, "local")
    tunable = given.variability == "tunable"
    return Variable(given.name, role, stated("unit") or "", given.description or "", start, *limits, tunable=tunable)


def _read_description(archive: Path, folder: Path) -> Any:
    try:
        description = fmpy.read_model_description(folder, validate=False)
    except Exception as error:  # fmpy raises no narrower one
        raise SingletrackError(f"{archive} has no readable modelDescription.xml: {error}") from None
    if not description.fmiVersion.startswith(("2.", "3.")) or not description.coSimulation:
        kind = "co-simulation" if description.coSimulation else "model-exchange"
        raise SingletrackError(
            f"{archive} is an FMI {description.fmiVersion} {kind} FMU; FMI 2.0 or 3.0 co-simulation is needed"
        )
    return description
