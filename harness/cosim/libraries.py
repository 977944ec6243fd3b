"""An FMU unpacked, described and loaded by fmpy, ready for any number of instances."""

import atexit
import contextlib
import functools
import math
import shutil
import tempfile
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import fmpy
from fmpy import fmi2

from singletrack.fmu.packaging import native
from singletrack.fmu.packaging.description import TYPE_NAMES
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Role, Variable

MOST_UNPACKED_BYTES = 4_000_000_000
_KINDS = {name: kind for kind, name in TYPE_NAMES.items()} | {"Enumeration": int}
_ROLES: dict[str, Role] = {"parameter": "parameter", "input": "input", "output": "output"}


class Library:
    def __init__(self, folder: Path, archive: Path) -> None:
        """`archive` is what errors name."""
        self.folder, self.description = folder, _read_description(archive, folder)
        self.variables = _variables(self.description)
        self.references = {given.name: given.valueReference for given in self.description.modelVariables}
        self.in_python = "PythonFMU" in (self.description.generationTool or "")
        identifier = self.description.coSimulation.modelIdentifier
        try:
            with contextlib.chdir(Path.cwd()):  # fmpy does not change back if the loading fails
                self.slave = fmi2.FMU2Slave(
                    guid=self.description.guid, unzipDirectory=str(folder), modelIdentifier=identifier
                )
        except Exception as error:  # fmpy raises no narrower one
            raise SingletrackError(f"{archive} has no binary that runs on {fmpy.platform}: {error}") from None
        if self.in_python:  # left to the library's own destructor, this reads freed memory when the process ends
            atexit.register(getattr(self.slave.dll, "finalizePythonInterpreter", lambda: None))


@functools.cache
def built_in(name: str) -> Library:
    """Loaded once for the whole process: that takes longer than a short ride."""
    folder = native.runnable({"bicycle": native.BICYCLE, "rider": native.RIDER}[name])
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


def _variables(description: Any) -> dict[str, Variable]:
    def variable(given: Any) -> Variable:
        kind, declared = _KINDS[given.type], given.declaredType
        start = given.start in ("true", "1") if kind is bool else kind(given.start or kind())
        unit = given.unit or (declared and declared.unit) or ""
        limits = float(given.min or -math.inf), float(given.max or math.inf)
        return Variable(given.name, _ROLES.get(given.causality, "local"), unit, "", start, *limits)

    return {given.name: variable(given) for given in description.modelVariables}


def _read_description(archive: Path, folder: Path) -> Any:
    try:
        description = fmpy.read_model_description(folder, validate=False)
    except Exception as error:  # fmpy raises no narrower one
        raise SingletrackError(f"{archive} has no readable modelDescription.xml: {error}") from None
    if description.fmiVersion != "2.0" or not description.coSimulation:
        kind = "co-simulation" if description.coSimulation else "model-exchange"
        raise SingletrackError(
            f"{archive} is an FMI {description.fmiVersion} {kind} FMU; FMI 2.0 co-simulation is needed"
        )
    return description
