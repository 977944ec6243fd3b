"""What FMI 3.0 asks that FMI 2.0 does not. The core that both stand on is tested in `test_standard.py`."""

import ctypes
import zipfile
from pathlib import Path

import fmpy
import hosts
import numpy as np
import pytest
from fmpy import fmi3
from fmpy.validation import validate_fmu
from probes import probe

from singletrack.fmu.packaging import compiler, native
from singletrack.harness import build, simulate

WATCHED = ["frame.x", "frame.roll", "energy", "fallen", "fall_cause", "rear_wheel.in_contact"]
START = {"initial.speed": 2.0, "initial.roll": 0.1, "posture": 1, "shock.locked": True}


@pytest.fixture
def unit(unpacked):
    instance = probe(unpacked(3))
    yield instance
    instance.freeInstance()


def test_the_ride_is_that_of_fmi_2_bit_for_bit(exported):
    """It ends in a fall, after which both go on to the stop time."""
    assert validate_fmu(str(exported(3))) == []
    two, three = (fmpy.simulate_fmu(exported(fmi), stop_time=4, start_values=START, validate=False) for fmi in (2, 3))
    assert two.dtype.names == three.dtype.names and two.tolist() == three.tolist()
    assert three["fallen"][-1] and not three["fallen"][50]


def test_a_packed_grid_and_path_and_the_systems(here):
    choices = {"terrain": "gravel", "path": "slalom"}
    files = build("a ñ 100%20 #1", fmi=3, portable=False, **choices)
    assert validate_fmu(str(files["rider.fmu"])) == []
    packed, direct = simulate(files["autopilot.ssp"], duration=2), simulate(controller="rider", duration=2, **choices)
    assert all(np.array_equal(packed[name], direct[name]) for name in hosts.WATCHED)
    folder = fmpy.extract(files["bicycle.fmu"], here / "a ñ 100%20 #1" / "unpacked")
    assert probe(folder).begin().advance(1).read(["terrain.file"]) == ["terrain.grid"]


def test_an_archive_holds_every_platform_in_its_own_folder():
    with zipfile.ZipFile(native.packed(native.RIDER, {}, fmi=3)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    x86_64, aarch64 = b"\x3e\0", b"\xb7\0"
    assert files["binaries/x86_64-linux/rider.so"][18:20] == x86_64
    assert files["binaries/aarch64-linux/rider.so"][18:20] == aarch64
    assert files["binaries/x86_64-darwin/rider.dylib"][:8] == b"\xcf\xfa\xed\xfe\x07\0\0\x01"
    assert files["binaries/aarch64-darwin/rider.dylib"][:8] == b"\xcf\xfa\xed\xfe\x0c\0\0\x01"
    assert files["binaries/x86_64-windows/rider.dll"][:2] == b"MZ"
    assert {"terminalsAndIcons/icon.png", "documentation/licenses/license.txt", "sources/buildDescription.xml"} < {
        *files
    }


def test_a_build_on_arm_linux_puts_nothing_into_intels_folder(monkeypatch):
    monkeypatch.setattr(compiler, "host_target", lambda: compiler.LINUX_ARM)
    with zipfile.ZipFile(native.packed(native.RIDER, {}, portable=False)) as archive:
        assert [name for name in archive.namelist() if "binaries" in name] == ["binaries/aarch64-linux/rider.so"]


def test_a_step_reports_its_time_and_a_refused_one_changes_nothing(unit, unpacked):
    unit.refuses("fmi3DoStep: not allowed before fmi3EnterInit", unit.doStep, 0, 0.01)
    unit.refuses("stop time 1 s is before", unit.begin, start=2.0, stop=1.0)
    unit.begin(START, start=5.0, stop=5.5)
    assert unit.doStep(5.0, 0.25) == (False, False, False, 5.25) and unit.read(["time"]) == [5.25]
    unit.refuses("begins at 5 s, but the unit is at 5.25 s", unit.doStep, 5.0, 0.25)
    unit.refuses("after the stop time", unit.doStep, 5.25, 0.3)
    unit.refuses("time is computed by the unit", unit.put, time=0)
    unit.refuses("for co-simulation only", unit.enterEventMode)
    unit.doStep(5.25, 0.25)
    assert unit.read(WATCHED) == probe(unpacked(2)).begin(START).advance(2, 0.25).read(WATCHED)


def test_a_state_goes_from_one_instance_to_another(unit, unpacked):
    saved, other = unit.begin(START).advance(30).serializeFMUState(unit.getFMUState()), probe(unpacked(3))
    other.setFMUState(other.deserializeFMUState(saved))
    other.time = unit.time
    assert other.advance(30).read(WATCHED) == unit.advance(30).read(WATCHED)
    unit.refuses("checksum is wrong", unit.deserializeFMUState, saved[:-1] + b"?")


def test_what_the_unit_lacks_is_refused_by_name(unit):
    instance, one = ctypes.c_void_p(unit.component), unit.numbers(["speed"])
    unit.refuses("no variable of this type", unit.getFloat32, one)
    unit.refuses("speed is a Real, not an Integer", unit.getInt32, one)
    unit.refuses("number of values is not", unit.getFloat64, one, 2)
    unit.refuses("no clocks", unit.getClock, one)
    unit.refuses("no parameter is structural", unit.enterConfigurationMode)
    for kind in (
        "Float32",
        "Float64",
        "Int8",
        "UInt8",
        "Int16",
        "UInt16",
        "Int32",
        "UInt32",
        "Int64",
        "UInt64",
        "String",
    ):
        for verb in ("Get", "Set"):
            assert getattr(unit.dll, f"fmi3{verb}{kind}")(instance, None, 0, None, 0) == fmi3.fmi3OK

    head, no_updates = (b"other", unit.guid.encode(), None, False, False), fmi3.fmi3IntermediateUpdateCallback()
    assert not unit.fmi3InstantiateModelExchange(*head, None, unit.logger)
    assert not unit.fmi3InstantiateCoSimulation(*head, True, False, None, 0, None, unit.logger, no_updates)
    assert "for co-simulation only" in unit.messages[-2] and "no event mode" in unit.messages[-1]


def test_messages_are_no_formats_and_can_be_switched_off(unit):
    unit.refuses("/no/100%s##1 cannot be opened", unit.begin, {"terrain.file": "/no/100%s#1"})
    unit.setDebugLogging(False, ["logStatusError"])
    count = len(unit.messages)
    unit.refuses("", unit.put, energy=0)
    assert len(unit.messages) == count


def test_the_sources_describe_their_build(unpacked):
    (configuration,) = fmpy.read_model_description(unpacked(3)).buildConfigurations
    (source,) = configuration.sourceFileSets[0].sourceFiles
    assert "#define FMI3_FUNCTION_PREFIX bicycle_" in Path(unpacked(3), "sources", source).read_text()
