"""C to shared libraries for every platform, with the compiler in the `ziglang` package."""

import functools
import os
import platform
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata, resources, util
from pathlib import Path

from singletrack.fmu.cache import digest, file_digest
from singletrack.model.errors import SingletrackError

RUNTIME = Path(str(resources.files("singletrack.fmu"))) / "runtime"
CORE_SOURCES = (
    "access.c",
    "exchange.c",
    "instance.c",
    "saving.c",
    "sensitivity.c",
    "settling.c",
    "solver.c",
    "table.c",
)
RUNTIME_HEADERS = (
    "entry.h",
    "floating_point.h",
    "instance.h",
    "model.h",
    "processor.h",
    "step_control.h",
    "trial_step.h",
)

_FLAGS = (
    "-O2", "-g0", "-fPIC", "-fno-math-errno", "-fno-trapping-math", "-fno-stack-protector",
    "-ffp-contract=off",  # fused multiply-add gains 15%, but then results would depend on the processor
    "-fno-slp-vectorize",  # pairing scalars costs more in shuffles than it saves
)  # fmt: skip
_WINDOWS_IMPORTS = {
    "ucrtbase": "__stdio_common_vsprintf _wfopen calloc fclose fread free fseek ftell malloc memcmp memcpy memmove "
    "memset strcmp strlen strncmp strspn ceil fabs floor rint sqrt",
    "kernel32": "MultiByteToWideChar",
}


@dataclass(frozen=True)
class Target:
    triple: str
    platform: str
    """As FMI 3 names it."""
    fmpy_folder: str
    """Where fmpy looks for an FMI 2 binary. On ARM that is Intel's folder, so the one for macOS gets both kinds."""
    suffix: str

    def folder(self, fmi: int) -> str:
        """Under `binaries/` in an FMU."""
        return self.fmpy_folder if fmi == 2 and self.platform.startswith("x86_64") else self.platform


LINUX = Target("x86_64-linux-gnu.2.17", "x86_64-linux", "linux64", ".so")
LINUX_ARM = Target("aarch64-linux-gnu.2.17", "aarch64-linux", "linux64", ".so")
WINDOWS = Target("x86_64-windows-gnu", "x86_64-windows", "win64", ".dll")
MAC_INTEL = Target("x86_64-macos.11.0", "x86_64-darwin", "darwin64", ".dylib")
MAC_ARM = Target("aarch64-macos.11.0", "aarch64-darwin", "darwin64", ".dylib")
TARGETS = (WINDOWS, LINUX, MAC_INTEL, MAC_ARM, LINUX_ARM)


def host_target() -> Target:
    arm = platform.machine().lower() in ("arm64", "aarch64")
    return {"win32": WINDOWS, "darwin": MAC_ARM if arm else MAC_INTEL}.get(sys.platform, LINUX_ARM if arm else LINUX)


def package_folder(name: str) -> Path:
    """Without importing the package."""
    spec = util.find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent


@functools.cache
def fingerprint() -> str:
    """Of all but the sources that decides what a compile gives."""
    return digest(file_digest(Path(__file__)), metadata.version("ziglang"))


def compile_objects(sources: Sequence[Path], target: Target, folder: Path, flags: Sequence[str] = ()) -> None:
    options = [*_FLAGS, *flags, f"-I{RUNTIME}", f"-I{package_folder('fmpy') / 'c-code'}"]
    for source in sources:
        _zig(folder, "cc", "-target", target.triple, *options, "-c", str(source), "-o", f"{source.stem}.o")


def compile_windows_support(folder: Path) -> None:
    compile_objects([RUNTIME / "windows.c"], WINDOWS, folder)
    for library, functions in _WINDOWS_IMPORTS.items():
        (folder / f"{library}.def").write_text("\n".join([f"LIBRARY {library}.dll", "EXPORTS", *functions.split()]))
        _zig(folder, "dlltool", "-m", "i386:x86-64", "-d", f"{library}.def", "-l", f"{library}.lib")


def link(name: str, inputs: Sequence[Path], target: Target, folder: Path) -> Path:
    library = name + target.suffix
    system = "-fno-emit-implib" if target == WINDOWS else "-lc"
    options = [
        "-dynamic",
        "-target",
        target.triple,
        "-OReleaseFast",
        "-fstrip",
        "-fno-compiler-rt",
        system,
        "--name",
        name,
    ]
    _zig(folder, "build-lib", *options, f"-femit-bin={library}", *map(str, inputs))
    return folder / library


def universal_binary(slices: Sequence[bytes]) -> bytes:
    """Mach-O libraries for several processors in one file."""
    alignment = 14
    header, body = struct.pack(">II", 0xCAFEBABE, len(slices)), b""
    for library in slices:
        processor = struct.unpack_from("<II", library, 4)
        header += struct.pack(">5I", *processor, (1 << alignment) + len(body), len(library), alignment)
        body += library + bytes(-len(library) % (1 << alignment))
    return header.ljust(1 << alignment, b"\0") + body


def _zig(folder: Path, *arguments: str) -> None:
    command = [str(package_folder("ziglang") / "zig"), *arguments]
    # Zig trusts its own cache, which a killed build can damage. Ours is checked, so Zig's is thrown away.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        environment = os.environ | dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), scratch)
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise SingletrackError(f"the compiler failed in `zig {arguments[0]}`:\n{result.stderr[-3000:]}")
