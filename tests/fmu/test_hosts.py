"""The same files in other hosts."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import fmpy
import hosts
import numpy as np
import pytest
from spring import spring_unit
from support import ROOT, needs, terrain_file, unavailable, within

from singletrack.fmu.packaging import native
from singletrack.harness import build


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return build(tmp_path_factory.mktemp("hills"), **hosts.CHOICES)


@pytest.fixture(scope="module")
def expected(files):
    return np.array(hosts.in_fmpy(files["bicycle.fmu"]))


@pytest.fixture(params=["libcosim", "ecos"])
def host(request):
    if not importlib.util.find_spec(f"{request.param}py"):
        unavailable(f"{request.param} is not installed: it is in the dependency group `hosts`")
    return request.param


def test_the_fmu_in_another_master(host, files, expected):
    within(hosts.in_python_host(host, files["bicycle.fmu"]) - expected, 1e-9, f"{host}, FMU")


def test_fmi_3_in_ecos(expected, tmp_path):
    if not importlib.util.find_spec("ecospy"):
        unavailable("ecos is not installed: it is in the dependency group `hosts`")
    fmu = build(tmp_path, fmi=3, portable=False, **hosts.CHOICES)["bicycle.fmu"]
    within(hosts.in_python_host("ecos", fmu) - expected, 1e-9, "ecos, FMI 3")


def test_the_autopilot_in_another_master(host, files):
    """They step both units from the last step's outputs, where ours gives the bicycle the rider's newest."""
    theirs = hosts.in_python_host(host, files["autopilot.ssp"])
    within(theirs - hosts.in_jacobi_order(files), 1e-9, f"{host}, SSP, against the same coupling order")
    along, others = np.split(theirs - hosts.in_singletrack(files["autopilot.ssp"]), [1], axis=1)
    within(others, 0.02, f"{host}, SSP, against our order")
    within(along, 0.01 * hosts.CHOICES["values"]["initial.speed"], "the same, along the way: one step's travel")


def test_a_plain_c_loader_with_an_empty_environment(files, expected, tmp_path):
    compiler = [needs("gcc", "it compiles the loader")]
    within(hosts.in_c_loader(files["bicycle.fmu"], tmp_path, compiler=compiler) - expected, 1e-9, "C loader")


@pytest.mark.long
def test_a_users_part_in_the_c_loader(expected, tmp_path):
    part = tmp_path / "fairing.py"
    part.write_text(re.search(r"(?s)```python\n(# fairing.py\n.*?)```", (ROOT / "docs" / "parts.md").read_text())[1])
    choices = hosts.CHOICES | {"values": hosts.CHOICES["values"] | {"fairing.lift": 2}}
    fmu = build(tmp_path, parts=[part], portable=False, **choices)["bicycle.fmu"]
    found = hosts.in_c_loader(fmu, tmp_path / "fmu", compiler=[needs("gcc", "it compiles the loader")])
    within(found - hosts.in_fmpy(fmu), 1e-9, "C loader, with the fairing")
    assert np.abs(found - expected).max() > 1e-3


def test_the_windows_binary_under_wine(files, expected, tmp_path):
    wine, compiler = (
        needs("wine", "it runs the Windows binary"),
        [needs("x86_64-w64-mingw32-gcc", "it compiles the loader")],
    )
    prefix = Path(os.environ["SINGLETRACK_CACHE"]).with_name("wine")
    environment = {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=",
        "LANG": "C.UTF-8",
        "PATH": os.defpath,
    }
    within(
        hosts.in_c_loader(files["bicycle.fmu"], tmp_path / "hills", [wine], compiler, environment) - expected,
        1e-9,
        "Wine",
    )

    ramp = terrain_file(tmp_path, '[grid]\ncell = 0.2\n[[feature]]\nkind = "ramp"\nx = 2\nlength = 30\n')
    packed = build(tmp_path, terrain=ramp)["bicycle.fmu"]
    found = hosts.in_c_loader(packed, tmp_path / "größe 1", [wine], compiler, environment)
    within(found - hosts.in_fmpy(packed), 1e-9, "Wine, with a grid in a folder with accents")


def recompiled(fmu, folder):
    needs("gcc", "fmpy compile needs a system compiler")
    needs("make", "fmpy compile needs it")
    with zipfile.ZipFile(fmu) as whole, zipfile.ZipFile(folder / fmu.name, "w") as stripped:
        for name in (name for name in whole.namelist() if not name.startswith("binaries")):
            stripped.writestr(name, whole.read(name))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [shutil.which("fmpy", path=path), "compile", folder / fmu.name]
    subprocess.run(command, env=os.environ | {"PATH": path}, check=True)
    return folder / fmu.name


@pytest.mark.long
def test_the_shipped_sources_recompile(files, expected, tmp_path):
    within(hosts.in_fmpy(recompiled(files["bicycle.fmu"], tmp_path)) - expected, 1e-9, "fmpy compile")


def test_the_sources_of_fmi_3_recompile(tmp_path):
    shipped = native.packed(spring_unit(2), {}, portable=False, fmi=3)
    rides = [fmpy.simulate_fmu(fmu, stop_time=1).tolist() for fmu in (shipped, recompiled(shipped, tmp_path))]
    assert rides[0] == rides[1] and rides[0][0] != rides[0][-1]
