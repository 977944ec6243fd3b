"""Packs a Python unit into an FMU. It needs a host with Python, and whatever the unit imports, but not singletrack."""

import subprocess
import sys
import zipfile
from collections.abc import Mapping
from importlib import metadata, resources
from pathlib import Path

from singletrack.fmu.cache import cached, digest
from singletrack.fmu.packaging.archive import write_archive
from singletrack.fmu.python_units.controller import GIVEN, UserController
from singletrack.fmu.python_units.imports import imported, libraries, with_neighbours
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

_PACKAGES = {"pygame": "pygame (from the package pygame-ce)"}
_SCRIPT = """\
from pathlib import Path

from singletrack.fmu.python_units import {module}, slave


class Unit(slave.Slave):
    def __init__(self, **arguments):
        behaviour = {module}.{constructor}
        super().__init__(behaviour, {guid!r}, {starts!r}, {sample_time!r}, **arguments)
"""


def packed_joystick(starts: Mapping[str, Value]) -> Path:
    return _packed("joystick", "joystick", "Joystick()", starts, None, {})


def packed_controller(
    path: Path, starts: Mapping[str, Value], controller: UserController, sample_time: float | None
) -> Path:
    """`controller` is the one in the file. What it knows of its ports goes into the FMU as data."""
    name, files = controller.interface.name, controller_files(path, controller)
    known = {v.name.removeprefix(GIVEN): (v.unit, v.description) for v in controller.interface.variables}
    constructor = f"UserController(Path(arguments['resources']) / 'user' / {path.name!r}, {known!r}, {name!r})"
    contents = {f"user/{relative}": file.read_bytes() for relative, file in sorted(files.items())}
    return _packed(name, "controller", constructor, starts, sample_time, contents)


def controller_files(path: Path, controller: UserController) -> dict[str, Path]:
    """All that must travel with it, by their paths from its folder."""
    return with_neighbours(path, getattr(controller.instance, "files", ()))


def _own_place(name: str) -> Path | None:
    top, *below = name.split(".")
    return Path(str(resources.files(f"{top}.{below[0]}")), *below[1:]) if top == "singletrack" and below else None


def _packed(
    name: str,
    module: str,
    constructor: str,
    starts: Mapping[str, Value],
    sample_time: float | None,
    files: Mapping[str, bytes],
) -> Path:
    needed = imported(f"from singletrack.fmu.python_units import {module}, slave".encode(), _own_place, False)
    files = {**{relative: file.read_bytes() for relative, file in sorted(needed.items())}, **files}
    starts = dict(sorted(starts.items()))
    identity = digest(_SCRIPT, constructor, starts, sample_time, files, metadata.version("pythonfmu"))

    def make(folder: Path) -> None:
        script = f"singletrack_{name}_{identity}.py"  # two FMUs with one module name cannot be loaded together
        text = _SCRIPT.format(
            module=module, constructor=constructor, guid=identity, starts=starts, sample_time=sample_time
        )
        for relative, content in {script: text.encode(), **files}.items():
            (folder / "project" / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / "project" / relative).write_bytes(content)
        # In a process of its own, since the builder imports the script and leaves it on the path.
        folders = sorted({relative.split("/")[0] for relative in files})
        fixed = ["--no-variable-step"] if sample_time else []  # FMI 2 has no other way to state a sample time
        command = [sys.executable, "-B", "-m", "pythonfmu", "build", *fixed, "-f", script, "-d", "..", *folders]
        result = subprocess.run(command, cwd=folder / "project", capture_output=True, text=True, errors="replace")
        if result.returncode:
            raise SingletrackError(f"pythonfmu cannot pack the {name}:\n{result.stderr[-2000:]}")
        with zipfile.ZipFile(folder / f"{name}.fmu") as built:
            contents = {member: built.read(member) for member in built.namelist()}
        notice = metadata.distribution("pythonfmu").read_text("licenses/LICENSE") or ""
        contents["documentation/licenses/pythonfmu.txt"] = notice.encode()
        contents["documentation/externalDependencies.txt"] = _dependencies(files).encode()
        write_archive(folder / f"{name}.fmu", contents)

    return cached(f"{name}-fmu", identity, make, code=["fmu.python_units.packing"]) / f"{name}.fmu"


def _dependencies(files: Mapping[str, bytes]) -> str:
    modules = [_PACKAGES.get(name, name) for name in libraries(files) if name != "pythonfmu"]  # which it holds
    imports = f"That Python must be able to import: {', '.join(modules)}.\n" if modules else ""
    return f"This FMU needs Python 3.11 or later, loaded in the host's process.\n{imports}"
