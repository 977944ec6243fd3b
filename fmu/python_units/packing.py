"""Packs a Python unit into an FMU. It needs a host with Python, and whatever the unit imports, but not singletrack."""

import subprocess
import sys
import zipfile
from collections.abc import Mapping
from importlib import metadata, resources
from pathlib import Path

from singletrack.fmu.cache import cached, code_digest, digest
from singletrack.fmu.packaging import native
from singletrack.fmu.packaging.archive import write_archive
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

_MODULES = {
    "fmu": ("__init__",),
    "fmu/packaging": ("__init__", "description"),
    "fmu/python_units": ("__init__", "behaviour", "slave", "joystick", "gamepad"),
    "model": ("__init__", "errors"),
    "model/symbolic": ("__init__", "variables"),
    "model/rider": ("__init__", "controls"),
}
_SCRIPT = """\
from pathlib import Path

from singletrack.fmu.python_units import {module}, slave


class Unit(slave.Slave):
    def __init__(self, **arguments):
        super().__init__({module}.{constructor}, {guid!r}, {starts!r}, **arguments)
"""


def packed_joystick(starts: Mapping[str, Value]) -> Path:
    return _packed("joystick", "joystick", "Joystick()", starts, {})


def packed_controller(path: Path, starts: Mapping[str, Value]) -> Path:
    units = {v.name: v.unit for v in native.BICYCLE.interface.variables if v.role != "parameter"}
    constructor = f"UserController(Path(arguments['resources']) / 'user' / {path.name!r}, {units!r})"
    return _packed("controller", "behaviour", constructor, starts, {f"user/{path.name}": path.read_bytes()})


def _source(package: str, stem: str) -> bytes:
    return (resources.files(f"singletrack.{package.replace('/', '.')}") / f"{stem}.py").read_bytes()


def _packed(name: str, module: str, constructor: str, starts: Mapping[str, Value], files: Mapping[str, bytes]) -> Path:
    identity = digest(
        code_digest("model", "fmu"), constructor, sorted(starts.items()), files, metadata.version("pythonfmu")
    )

    def make(folder: Path) -> None:
        script = f"singletrack_{name}_{identity}.py"  # two FMUs with one module name cannot be loaded together
        text = _SCRIPT.format(
            module=module, constructor=constructor, guid=identity, starts=dict(sorted(starts.items()))
        )
        own = {
            f"singletrack/{package}/{stem}.py": _source(package, stem)
            for package, stems in _MODULES.items()
            for stem in stems
        }
        for relative, content in {script: text.encode(), **own, **files}.items():
            (folder / "project" / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / "project" / relative).write_bytes(content)
        # In a process of its own, since the builder imports the script and leaves it on the path.
        folders = ["singletrack", *{relative.split("/")[0] for relative in files}]
        command = [sys.executable, "-B", "-m", "pythonfmu", "build", "-f", script, "-d", "..", *folders]
        result = subprocess.run(command, cwd=folder / "project", capture_output=True, text=True, errors="replace")
        if result.returncode:
            raise SingletrackError(f"pythonfmu cannot pack the {name}:\n{result.stderr[-2000:]}")
        with zipfile.ZipFile(folder / f"{name}.fmu") as built:
            contents = {member: built.read(member) for member in built.namelist()}
        notice = metadata.distribution("pythonfmu").read_text("licenses/LICENSE") or ""
        write_archive(folder / f"{name}.fmu", {**contents, "documentation/licenses/pythonfmu.txt": notice.encode()})

    return cached(f"{name}-fmu", identity, make) / f"{name}.fmu"
