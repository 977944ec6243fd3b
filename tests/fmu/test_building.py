"""The cache, and builds that are repeated, raced, killed and damaged."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fmpy
import pytest
from support import SINGLETRACK

from singletrack.fmu import cache
from singletrack.fmu.codegen.literals import c_string
from singletrack.fmu.packaging import compiler, derivation, native
from singletrack.fmu.packaging.linking import Build
from singletrack.harness import build

RIDER = "from singletrack.fmu.packaging import native; print(native.packed(native.RIDER, {}, portable=False))"


def in_cache(folder, *command, **more):
    return subprocess.Popen(
        command,
        env=os.environ | {"SINGLETRACK_CACHE": str(folder), **more},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def test_raced_killed_and_repeated_builds_give_the_same_bytes(tmp_path):
    """The rider is built just as the bicycle is, in a tenth of the time."""
    killed = in_cache(tmp_path / "cäche", sys.executable, "-c", RIDER)
    while killed.poll() is None and not list(tmp_path.glob("*/entries/*-object-*.part")):
        time.sleep(0.02)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.communicate()
    racing = [in_cache(tmp_path / "cäche", sys.executable, "-c", RIDER, PYTHONHASHSEED=seed) for seed in "12"]
    for process in racing:
        assert (
            Path(process.communicate()[0].strip()).read_bytes() == native.packed(native.RIDER, {}, False).read_bytes()
        )


def test_a_damaged_entry_is_made_anew():
    made = []

    def make(folder):
        made.append((folder / "file").write_text("sound"))

    key = time.time()
    with ThreadPoolExecutor(4) as pool:
        (entry,) = set(pool.map(lambda _: cache.cached("test", key, make), range(4)))
    assert len(made) == 1
    for damage in (
        lambda: (entry / "file").write_text("s0und"),
        (entry / "file").unlink,
        lambda: (entry / "manifest.json").write_text("["),
    ):
        damage()
        assert (cache.cached("test", key, make) / "file").read_text() == "sound"
    assert len(made) == 4


def test_a_cache_that_cannot_be_written_is_worked_around(tmp_path):
    (tmp_path / "file").touch()
    script = "from singletrack.fmu.cache import *; print(cached('x', 1, lambda f: (f / 'a').touch()))"
    process = in_cache(tmp_path / "file" / "cache", sys.executable, "-c", script)
    entry = Path(process.communicate()[0].strip())
    assert process.returncode == 0 and entry.name.startswith("x-") and not entry.exists()


def test_options_become_start_values_in_the_xml_and_the_binary(here):
    subprocess.run(
        [SINGLETRACK, "build", "--this-platform", "--bike", "benchmark", "--set", "initial.speed=6.5"], check=True
    )
    assert {path.name for path in (here / "dist").iterdir()} == {
        "bicycle.fmu",
        "rider.fmu",
        "joystick.fmu",
        "ride.ssp",
        "autopilot.ssp",
    }
    starts = {v.name: v.start for v in fmpy.read_model_description("dist/bicycle.fmu").modelVariables}
    assert (starts["initial.speed"], starts["ideal_rolling"]) == ("6.5", "true")
    assert fmpy.simulate_fmu("dist/bicycle.fmu", stop_time=1)["speed"] == pytest.approx(6.5)


@pytest.mark.long
def test_a_build_from_an_empty_cache_gives_the_same_files(here):
    options = "build", "--this-platform", "--fmi", "3", "--model-exchange", "--terrain", "gravel", "-o", "anew"
    process = in_cache(here / "empty", SINGLETRACK, *options, PYTHONHASHSEED="7")
    files = build(portable=False, fmi=3, model_exchange=True, terrain="gravel")
    process.communicate()
    assert [name for name, path in files.items() if path.read_bytes() != Path("anew", name).read_bytes()] == []


def test_a_derivation_depends_on_what_it_imports_and_on_sympy_and_a_compile_on_zig(monkeypatch):
    def sources(unit):
        read = []
        monkeypatch.setattr(cache, "_read_source", lambda path: read.append(Path(path).as_posix()) or read_source(path))
        cache.code_digest.cache_clear()
        assert unit.digest
        return " ".join(read)

    read_source = cache._read_source
    for_bicycle = sources(native.BICYCLE)
    assert all(name in for_bicycle for name in ("mechanics/multibody.py", "codegen/printing.py", "bicycle_0_1.txt"))
    assert not any(name in for_bicycle for name in ("model/rider/", "model/analysis/", "python_units/", "fmu/runtime/"))

    before = native.BICYCLE.digest, compiler.fingerprint()
    monkeypatch.setattr(derivation, "_sympy_version", lambda: "0.1")
    monkeypatch.setattr(compiler.metadata, "version", lambda _: "0.1")
    assert native.BICYCLE.digest != before[0] and compiler.fingerprint.__wrapped__() != before[1]


def test_a_change_that_leaves_the_c_alone_compiles_nothing(monkeypatch):
    built = Build(native.RIDER, {}).library(compiler.host_target())
    monkeypatch.setattr(compiler, "_zig", None)
    changed = native.RIDER.source
    monkeypatch.setattr(derivation, "_sympy_version", lambda: "another")
    assert native.RIDER.source != changed and Build(native.RIDER, {}).library(compiler.host_target()) == built


def test_text_stays_text_in_c():
    assert c_string('a"\\??/\né') == '"a\\042\\134\\077\\077/\\012\\303\\251"'
