"""The FMI 2.0 standard, and the faults that users of FMUs often meet, through the bare functions."""

import ctypes
import ctypes.util
import locale
import os
import re
import struct
import subprocess
import sys
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import fmpy
import numpy as np
import psutil
import pytest
from fmpy import fmi2
from fmpy.validation import validate_fmu
from probes import probe
from support import needs

from singletrack.fmu.packaging import compiler, native
from singletrack.harness import build
from singletrack.harness.scenario.paths.presets import preset_table
from singletrack.harness.scenario.scenario import resolve

WATCHED = ["frame.x", "frame.roll", "steer_angle", "shock.stroke", "front_wheel.normal_force", "energy"]


START = {"initial.roll_rate": 0.2, "initial.speed": 8, "terrain.amplitude_x": 0.3, "terrain.wavenumber_x": 0.4}


def ride(unit, count=50, step=0.01):
    return unit.advance(count, step).read(WATCHED)


@pytest.fixture(scope="module")
def folder(unpacked):
    return unpacked()


@pytest.fixture
def unit(folder):
    instance = probe(folder)
    yield instance
    instance.freeInstance()


@pytest.fixture(scope="module")
def fresh(folder):
    return ride(probe(folder).begin(START), 100)


@pytest.mark.parametrize("name", ["bicycle.fmu", "rider.fmu", "joystick.fmu"])
def test_fmpy_finds_no_problem(dist, name):
    assert validate_fmu(str(dist[name])) == []
    for variable in fmpy.read_model_description(dist[name]).modelVariables:
        assert variable.description
        assert variable.type != "Real" or variable.unit or variable.name.startswith("gains.")


@pytest.mark.parametrize(("name", "variable"), [("bicycle", "steer_angle"), ("rider", "target_speed")])
def test_an_archive_holds_every_platform_its_sources_and_its_documents(dist, name, variable):
    with zipfile.ZipFile(dist[f"{name}.fmu"]) as archive:
        starts = {path: archive.read(path)[:4] for path in archive.namelist()}
        assert f"<td>{variable}</td>" in archive.read("documentation/index.html").decode()
    assert starts[f"binaries/linux64/{name}.so"] == b"\x7fELF" and starts[f"binaries/win64/{name}.dll"][:2] == b"MZ"
    assert starts[f"binaries/aarch64-linux/{name}.so"] == b"\x7fELF"
    assert starts[f"binaries/darwin64/{name}.dylib"] == b"\xca\xfe\xba\xbe"
    assert starts[f"binaries/aarch64-darwin/{name}.dylib"] == b"\xcf\xfa\xed\xfe"
    assert (
        starts["model.png"] == b"\x89PNG" and {"sources/model.c", "documentation/licenses/license.txt"} <= starts.keys()
    )


def test_calls_out_of_order_are_refused_and_corrupt_nothing(unit, fresh):
    unit.refuses("fmi2DoStep: not allowed before fmi2EnterInit", unit.doStep, 0, 0.01)
    unit.refuses("not allowed before", unit.exitInitializationMode)
    unit.refuses("not allowed before", unit.terminate)
    unit.refuses("energy cannot be read before", unit.read, ["energy"])
    unit.refuses("stop time 1 s is before", unit.setupExperiment, None, 2.0, 1.0)
    ride(unit.begin(START, stop=1.0))
    unit.refuses("not allowed after fmi2ExitInit", unit.enterInitializationMode)
    unit.refuses("not allowed after fmi2ExitInit", unit.setupExperiment)
    unit.refuses("begins at 0.2 s, but the unit is at 0.5 s", unit.doStep, 0.2, 0.01)
    unit.refuses("after the stop time 1 s", unit.doStep, 0.5, 0.6)
    unit.refuses("no step is in progress", unit.cancelStep)
    for step in (-0.01, np.nan, np.inf):
        unit.refuses("the step is", unit.doStep, 0.5, step)
    assert ride(unit) == fresh
    unit.terminate()
    unit.refuses("after fmi2Terminate", unit.put, steer_torque=1)
    assert unit.read(WATCHED) == fresh


def test_bad_values_are_refused_whole(unit, fresh):
    ride(unit.begin(START))
    unit.refuses("steer_torque is NaN", unit.put, pedal_torque=50, steer_torque=np.nan)
    unit.refuses("front_brake_torque = -1 is outside its limits, 0 to", unit.put, front_brake_torque=-1)
    unit.refuses("wind_x = inf is outside", unit.put, wind_x=np.inf)
    unit.refuses("frame.mass is fixed once", unit.put, frame__mass=30)
    unit.refuses("energy is computed by the unit", unit.put, energy=0)
    unit.refuses("fallen is a Boolean, not a Real", unit.getReal, unit.numbers(["fallen"]))
    unit.refuses("unknown value reference 99999", unit.getReal, [99999])
    unit.refuses("terrain.file is fixed", unit.setString, [unit.references["terrain.file"]], ["x"])
    assert ride(unit) == fresh


def test_a_refused_initialisation_can_be_put_right(unit):
    unit.put(frame__Ixz=5)
    unit.enterInitializationMode()
    unit.refuses("frame.Ixx, Iyy, Izz and Ixz are an impossible inertia", unit.exitInitializationMode)
    unit.put(frame__Ixz=0.4)
    unit.exitInitializationMode()
    assert ride(unit)[0] > 2


def test_damping_and_friction_can_be_tuned_in_mid_ride(unit):
    ride(unit.begin(START))
    unit.put(terrain__friction=0.05, fork__rebound_damping=50, rear_brake_torque=300)
    ride(unit, 20)
    tangential = np.hypot(*unit.read(["rear_wheel.longitudinal_force", "rear_wheel.lateral_force"]))
    assert 0.025 < tangential / unit.read(["rear_wheel.normal_force"])[0] <= 0.05, "a locked wheel slides"


def test_status_and_logging(folder):
    unit = probe(folder, logging=True).begin(START | {"initial.roll": 1.0})
    unit.refuses("unknown category logNothing", unit.setDebugLogging, True, ["logNothing"])
    ride(unit, 100)
    assert sum("froze" in message for message in unit.messages) == 1
    assert unit.getRealStatus(fmi2.fmi2LastSuccessfulTime) == pytest.approx(1) and not unit.getBooleanStatus(
        fmi2.fmi2Terminated
    )
    assert unit.dll.fmi2GetStatus(ctypes.c_void_p(unit.component), 0, ctypes.byref(ctypes.c_int())) == fmi2.fmi2Discard
    assert not unit.fmi2Instantiate(b"other", 1, b"wrong", b"", ctypes.byref(unit.callbacks), 0, 0)
    assert "GUID" in unit.messages[-1]


def test_any_step_size_gives_the_same_ride(folder, fresh):
    for count in (1, 7, 20_000):
        error = np.subtract(ride(probe(folder).begin(START), count, 1 / count), fresh)
        assert np.all(np.abs(error) < [1e-5] * 4 + [0.05, 1e-3])


def test_many_instances_in_many_threads_agree_with_one(folder, fresh):
    instances = [probe(folder) for _ in range(24)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda instance: ride(instance.begin(START), 100), instances)) == [fresh] * 24


@pytest.mark.parametrize(("fmi", "count"), [(2, 44), (3, 75)])
def test_all_functions_and_no_foreign_symbols(fmi, count, dist, tmp_path):
    reader = needs("objdump", "it lists a library's symbols")
    header = (Path(fmpy.__file__).parent / "c-code" / f"fmi{fmi}Functions.h").read_text()
    functions = set(re.findall(r"FMI._Export \w+ +(fmi\w+);", header))
    assert len(functions) == count
    folder = fmpy.extract(dist["bicycle.fmu"] if fmi == 2 else native.packed(native.BICYCLE, {}, fmi=3), tmp_path)
    linux, win = f"{compiler.LINUX.folder(fmi)}/bicycle.so", f"{compiler.WINDOWS.folder(fmi)}/bicycle.dll"

    def listing(option, path):
        return subprocess.run([reader, option, f"{folder}/binaries/{path}"], capture_output=True, text=True).stdout

    symbols = [line for line in listing("-T", linux).splitlines() if re.match(r"[0-9a-f]{16} ", line)]
    assert {line.split()[-1] for line in symbols if "*UND*" not in line} == functions
    assert all(re.search(r"GLIBC_2\.(2\.5|14|17)\b", line) for line in symbols if "*UND*" in line)
    assert set(re.findall(r"NEEDED +(\S+)", listing("-p", linux))) <= {"libc.so.6", "libm.so.6"}
    if windows := listing("-p", win):
        assert set(re.findall(r"DLL Name: (\S+)", windows)) == {"ucrtbase.dll", "kernel32.dll"}
        assert set(re.findall(r"\] (fmi\w+)", windows)) == functions


def test_a_thousand_loads_neither_crash_nor_leak(exported, tmp_path):
    folder, grid = (
        str(fmpy.extract(exported(), tmp_path)),
        resolve(terrain="gravel").parameters["terrain.file"],
    )
    slave = probe(folder)
    references, guid = slave.references, slave.guid
    slave.freeInstance()
    results, memory = set(), []
    for round_ in range(1000):
        slave = (
            fmi2.FMU2Slave(guid=guid, unzipDirectory=folder, modelIdentifier="bicycle") if round_ % 10 == 0 else slave
        )
        slave.instantiate()
        slave.setString([references["terrain.file"]], [grid if round_ % 10 == 5 else ""])
        slave.enterInitializationMode()
        slave.exitInitializationMode()
        slave.doStep(0, 0.01)
        results.add(slave.getReal([references["energy"]])[0])
        slave.freeInstance() if round_ % 10 == 9 else slave.fmi2FreeInstance(slave.component)
        memory.append(psutil.Process().memory_info().rss)
    assert len(results) == 2 and memory[-1] - memory[199] < 15e6


def test_reset_and_restored_states_are_bit_identical(folder, unit, fresh):
    unit.begin(START | {"frame.mass": 60}).put(steer_torque=20, aero__drag=2)
    ride(unit, 300)
    unit.reset()
    ride(unit.begin(START), 50)
    state = unit.getFMUstate()
    serialised = unit.serializeFMUstate(state)
    unit.put(steer_torque=5, terrain__friction=0.2)
    ride(unit, 13, 0.0137)
    other = probe(folder)
    for instance, saved in ((unit, state), (other, other.deSerializeFMUstate(serialised))):
        instance.setFMUstate(saved)
        instance.time = sum([0.01] * 50)
        assert ride(instance, 50) == fresh
        instance.freeFMUstate(saved)


def test_reading_changes_nothing(unit, fresh):
    everything = [v.name for v in unit.description.modelVariables if v.type == "Real"]
    unit.begin(START)
    for _ in range(100):
        ride(unit, 1)
        unit.read(everything)
    assert unit.read(WATCHED) == fresh


def test_damaged_states_are_refused(unit, fresh):
    ride(unit.begin(START))
    sound = unit.serializeFMUstate(unit.getFMUstate())
    unit.refuses(r"has 100 bytes instead of \d+", unit.deSerializeFMUstate, sound[:100])
    for place in range(0, len(sound), 97):
        unit.refuses(
            "checksum is wrong",
            unit.deSerializeFMUstate,
            sound[:place] + bytes([sound[place] ^ 4]) + sound[place + 1 :],
        )
    rider = probe(native.runnable(native.RIDER))
    unit.refuses("the state has", unit.deSerializeFMUstate, rider.serializeFMUstate(rider.getFMUstate()))
    assert ride(unit) == fresh


def test_a_motion_too_fast_to_follow_is_an_error_and_not_a_hang(unit):
    ride(unit.begin(START))
    (spin,) = unit.read(["state.rear_wheel.spin_rate"])
    body = unit.serializeFMUstate(unit.getFMUstate())[4:].replace(struct.pack("d", spin), struct.pack("d", 1e11))
    unit.setFMUstate(unit.deSerializeFMUstate(struct.pack("I", zlib.adler32(body)) + body))
    unit.refuses("too fast to follow|cannot go on", ride, unit)


@pytest.mark.parametrize(("start", "multiplied"), [(0, False), (0, True), (1e5, False), (1e5, True)])
def test_rounded_communication_points(folder, start, multiplied):
    unit, step = probe(folder).begin(START, start, start + 2), 1 / 60
    for count in range(120):
        unit.doStep(start + count * step if multiplied else unit.time, step)
        unit.time += step
    assert unit.read(WATCHED) == ride(probe(folder).begin(START), 120, step)


@pytest.fixture(scope="module")
def on_gravel(tmp_path_factory):
    root = tmp_path_factory.mktemp("gravel")
    return str(fmpy.extract(build(root, terrain="gravel", portable=False)["bicycle.fmu"], root / "a ñ 100% #1"))


@pytest.mark.parametrize("form", ["file:{}", "file://{}", "file:///{}/", "file://localhost{}"])
def test_every_form_of_resource_uri(on_gravel, form):
    expected = ride(probe(on_gravel).begin(START))
    for safe in ("/", "/ñ "):
        path = "".join(letter if letter in safe else quote(letter) for letter in f"{on_gravel}/resources")
        assert ride(probe(on_gravel, resources=form.format(path)).begin(START)) == expected


def test_the_model_structure_is_true(unit):
    description = unit.description
    outputs = [variable for variable in description.modelVariables if variable.causality == "output"]
    assert [unknown.variable for unknown in description.initialUnknowns] == outputs
    assert [(unknown.variable, unknown.dependencies) for unknown in description.outputs] == [
        (output, []) for output in outputs
    ]

    names = [output.name for output in outputs if output.type == "Real"]
    inputs = {v.name: 0.5 for v in description.modelVariables if v.causality == "input"}
    unit.enterInitializationMode()
    before = unit.read(names)
    unit.put(**inputs)
    changed = {name for name, a, b in zip(names, before, unit.read(names), strict=True) if a != b}
    assert changed and changed <= {u.variable.name for u in description.initialUnknowns if u.dependencies is None}
    unit.exitInitializationMode()
    ride(unit)
    unit.put(**dict.fromkeys(inputs, 1.0))
    after_set = unit.read(names)
    unit.put(**inputs, aero__drag=0.25)
    assert unit.read(names) == after_set, "no output feeds through"


def test_messages_are_escaped(unit):
    unit.setString([unit.references["terrain.file"]], ["/no/100%s#r1#"])
    unit.enterInitializationMode()
    unit.refuses("/no/100%%s##r1## cannot be opened", unit.exitInitializationMode)


def test_empty_calls_and_reading_during_initialisation(unit):
    unit.enterInitializationMode()
    for name in (f"fmi2{verb}{kind}" for verb in ("Get", "Set") for kind in ("Real", "Integer", "Boolean", "String")):
        assert getattr(unit, name)(unit.component, None, 0, None) == fmi2.fmi2OK
    unit.refuses("NULL", unit.fmi2GetReal, unit.component, None, 1, None)
    unit.put(initial__speed=3)
    assert unit.read(["speed"]) == pytest.approx([3])


@pytest.mark.skipif(sys.platform != "linux" or os.uname().machine != "x86_64", reason="uses x86 glibc's rounding modes")
def test_the_process_is_neither_changed_nor_relied_on(on_gravel, here):
    libm, upward, traps = ctypes.CDLL(ctypes.util.find_library("m")), 0x800, 0x1 | 0x4 | 0x8
    expected, unit, language = (
        ride(probe(on_gravel).begin(START), 1, 0.5),
        probe(on_gravel),
        locale.setlocale(locale.LC_ALL),
    )
    libm.fesetround(upward)
    libm.feenableexcept(traps)
    try:
        found, third = ride(unit.begin(START), 1, 0.5), float(os.getpid() * 0 + 1) / 3
    finally:
        libm.fedisableexcept(traps)
        libm.fesetround(0)
    assert found == expected and third > 1 / 3
    assert (Path.cwd(), list(here.iterdir()), locale.setlocale(locale.LC_ALL)) == (here, [], language)


def test_a_damaged_or_missing_grid_is_refused(unit, tmp_path):
    sound = Path(resolve(terrain="gravel").parameters["terrain.file"]).read_bytes()
    unit.enterInitializationMode()
    for content, cause in (
        (b"ncols 3", "is not a singletrack table"),
        (sound[:-4], "does not have the length"),
        (sound[:5000] + b"?" + sound[5001:], "checksum is wrong"),
        (sound[:8] + b"\xff\xff\xff\x7f" + sound[12:], "more than 300 million"),
        (preset_table("circle", 0, 0, 0).read_bytes(), "terrain.file is not a height grid"),
    ):
        (tmp_path / "bad.grid").write_bytes(content)
        unit.setString([unit.references["terrain.file"]], [str(tmp_path / "bad.grid")])
        unit.refuses(cause, unit.exitInitializationMode)
