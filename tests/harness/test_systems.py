"""Other tools' FMUs and systems, against what FMI 2.0.5, FMI 3.0.2 and SSP 1.0.1 say."""

import math
import os
import random
from pathlib import Path

import numpy as np
import pytest
from blocks import bindings, block, component, connection, connectors, description, system
from fmpy.util import read_csv

from singletrack.fmu.packaging import native
from singletrack.harness import build, simulate
from singletrack.harness.cosim.fmu_component import FmuComponent

TRUE = '<ssv:Boolean value="true"/>'
ONE_SECOND = {"duration": 1}


@pytest.fixture(params=[2, 3], ids=["fmi2", "fmi3"])
def version(request, here):
    block("block.fmu", request.param)
    return request.param


@pytest.fixture
def fmu(here):
    return block("block.fmu")


def linear(factor, offset=0):
    return f'<ssc:LinearTransformation factor="{factor}" offset="{offset}"/>'


def first_row(path, **options):
    return {name: column[0] for name, column in simulate(path, duration=0, **options).columns.items()}


def test_a_chain_starts_right_in_any_order(version):
    elements = [component("a", bias=1), component("b", gain=2), component("c", gain=3, divides=TRUE), component("d")]
    wiring = [connection("a:y", "b:u"), connection("c:u", "b:y"), connection("c:y", "d:u")]
    for seed in range(6):
        random.Random(seed).shuffle(elements)
        assert first_row(description(elements, wiring))["d.y"] == 1.5


def test_a_loop_settles_at_the_start_or_says_that_it_does_not(version, caplog):
    def loop(gain):
        elements = [component("a", bias=1), component("b", gain=gain)]
        return first_row(description(elements, [connection("a:y", "b:u"), connection("b:y", "a:u")]))

    assert loop(0.5)["a.y"] == pytest.approx(2) and not caplog.text
    assert loop(5)["a.y"] == 1 and "does not settle" in caplog.text


def test_a_controller_that_divides_by_speed_starts(version):
    block("controller.fmu", version, u="speed", y="pedal_torque")
    values = {"controller.divides": True, "controller.gain": 60, "initial.speed": 6}
    ride = simulate(controller="controller.fmu", values=values, **ONE_SECOND)
    assert ride["pedal_torque"][:-1] == pytest.approx(60 / ride["speed"][:-1], rel=1e-12)
    assert ride["controller.steps"][-1] == 100


@pytest.mark.parametrize("stop", [0.9, 0.255])
def test_a_component_may_end_the_simulation(version, stop):
    path = description([component("a", stop_at=stop, rate=1), component("b")], [connection("a:y", "b:u")])
    ride = simulate(path, values={"a.u": 2}, duration=5)
    assert ride["time"][-1] == ride.summary["duration"] == stop
    assert ride["b.y"][-1] == pytest.approx(2 + 2 * stop)


@pytest.mark.parametrize("wiring", [[], [connection("a:y", "b:u")]], ids=["recorded", "passed on"])
def test_nan_is_blamed_on_its_source_and_never_written(version, refused, wiring):
    path = description([component("a", nan_at=0.5), component("b")], wiring)
    assert "a.y is NaN at t = 0." in refused("simulate -o out.csv", path)
    rows = read_csv("out.csv")
    assert 0.47 < rows["time"][-1] < 0.5 and not np.isnan(rows["a.y"]).any()


def test_nothing_is_called_after_a_fatal_error(version, refused):
    """The block aborts if it is freed."""
    assert "DoStep failed (at t = 0.3 s)" in refused("simulate", description([component("a", fatal_at=0.3)]))


def test_an_fmu_with_a_fixed_step_gets_it(version):
    block("fast.fmu", version, own_step=0.002)
    block("slow.fmu", version, own_step=0.25)
    elements = [component(name, f"{name}.fmu", rate=1) for name in ("fast", "slow", "block")]
    ride = simulate(description(elements), values={"slow.u": 1}, **ONE_SECOND)
    assert [ride[f"{name}.steps"][-1] for name in ("fast", "slow", "block")] == [500, 4, 100]
    assert ride["slow.y"][[24, 25, 49, 50]].tolist() == [1, 1.25, 1.25, 1.5]


def test_the_step_and_times_of_libcosims_experiment(fmu):
    tail = """<ssd:DefaultExperiment startTime="2" stopTime="3"><ssd:Annotations><ssc:Annotation type="osp">
        <o:Algorithm xmlns:o="osp"><o:FixedStepAlgorithm baseStepSize="1e-1"/></o:Algorithm>
        </ssc:Annotation></ssd:Annotations></ssd:DefaultExperiment>"""
    assert simulate(description([component("a")], tail=tail))["time"] == pytest.approx(np.linspace(2, 3, 11))


def test_loading_an_fmu_leaves_the_working_folder_alone(fmu, monkeypatch):
    monkeypatch.setattr(os, "chdir", pytest.fail)
    with FmuComponent(fmu) as opened:
        assert opened.variables["gain"].maximum == 100
    monkeypatch.undo()


TURN = f'<Unit name="rev"><BaseUnit rad="1" factor="{math.tau}"/></Unit>'


@pytest.mark.parametrize(
    ("fmus", "ends", "inside", "attributes", "expected"),
    [
        (("", ""), ("deg", "rad"), "", "", math.pi / 2),
        (("deg", "rad"), ("", ""), "", "", math.pi / 2),
        (("", "rad"), ("deg", ""), linear(2, 1), "", math.pi + 1),
        (("deg", "rad"), ("", ""), linear(2, 1), 'suppressUnitConversion="true"', 181),
        (("m/s^2", "m/s2"), ("", ""), "", "", 90),
        (("degC", "K"), ("", ""), "", "", 363.15),
        (("rev", "deg"), ("", ""), "", "", 90 * 360),
        (("deg", ""), ("", ""), "", "", 90),
    ],
)
def test_units_are_converted_before_transformations(here, fmus, ends, inside, attributes, expected):
    block("a.fmu", y_unit=fmus[0], units=TURN)
    block("b.fmu", u_unit=fmus[1])
    elements = [component("a", "a.fmu", y=f"output {ends[0]}", bias=90), component("b", "b.fmu", u=f"input {ends[1]}")]
    ride = simulate(description(elements, [connection("a:y", "b:u", inside, attributes)]), duration=0.02)
    assert ride["b.y"] == pytest.approx(expected, rel=1e-12)


def test_bindings_reach_states_enumerations_and_every_variable_of_a_name(version, caplog):
    block("angle.fmu", version, y_unit="rad")
    double = '<ssv:Enumeration value="double"/>'
    elements = [
        system("b", [component("c", bias=1)], head=bindings({"c.bias": 2, "c.x": 0.5})),
        component("b.c"),
        component("d", "angle.fmu", bias="180 deg", gian=2),
        component("e", mode=double),
    ]
    row = first_row(description(elements, head=bindings({"b.c.bias": 3, "e.u": 4, "nobody.gain": 1})))
    assert [row[f"{name}.y"] for name in ("b.c", "b.c'", "d", "e")] == pytest.approx([3.5, 3, math.pi, 8])
    assert "binds d.gian and 1 more, which nothing takes; did you mean gain?" in caplog.text


def test_a_mapping_renames_transforms_and_leaves_out(fmu):
    mapping = f"""<ssm:MappingEntry source="my.k" target="a.bias">{linear(10, 1)}</ssm:MappingEntry>
        <ssm:MappingEntry source="my.k" target="b.bias"/>"""
    head = bindings({"k": 2, "x": 100}, mapping, 'prefix="my."')
    row = first_row(description([component("a"), component("b"), component("my")], head=head))
    assert [row[f"{name}.y"] for name in ("a", "b", "my")] == [21, 2, 0]


def test_nested_systems_and_their_own_connectors(fmu, here):
    inner = system(
        "inner",
        [component("a", u="input m")],
        [connection("in", "a:u"), connection("k", "a:gain", linear(2)), connection("a:y", "out", linear(1, 5))],
        connectors(**{"in": "input cm"}, k="parameter", out="output"),
    )
    wiring = [connection("inner:in", "length"), connection("scale", "inner:k"), connection("inner:out", "b:u")]
    wiring += [connection("b:y", "result", linear(-1))]
    head = connectors(length="input mm", scale="parameter", result="output")
    head += bindings({"scale": 3, "length": "1 km", "inner.a.gain": 7})  # the last yields to its connection
    path = description([inner, component("b")], wiring, head)
    assert first_row(path)["result"] == pytest.approx(-6005)
    assert first_row(path, values={"scale": 1, "length": 500, "inner.a.bias": 1})["result"] == pytest.approx(-7)
    (here / "in.csv").write_text("time,length\n0,1000\n1,2000\n")
    ride = simulate(path, inputs="in.csv")
    assert ride["result"][1:] == pytest.approx(-5 - 6 * (1 + ride["time"][:-1]))


def test_a_loose_description_may_look_upwards_and_be_of_version_2(fmu, here):
    (here / "below").mkdir()
    element = component("a", "../block.fmu", bias='<ssv:Float64 value="4"/>').replace("ssc:Real", "ssc:Float64")
    path = description([element], path="below/system.ssd", version="2.0")
    assert first_row(path)["a.y"] == 4


ARRAY = '<Float64 name="table" valueReference="20" causality="input" start="0 0"><Dimension start="2"/></Float64>'


@pytest.mark.parametrize(
    ("elements", "wiring", "message"),
    [
        ([component("b", "flag.fmu")], [connection("a:y", "b:flag")], "a real number cannot drive a Boolean"),
        ([component("b", gain=101)], [], "gain = 101 is outside its limits, -100 to 100"),
        ([component("b", "array.fmu")], [connection("a:y", "b:table")], "b.table is an array"),
        ([component("b", u="input m")], [connection("a:y", "b:u")], "the unit s cannot be converted to m"),
        ([component("b")], [connection("a:y", "b:y")], "one must give and the other take"),
        ([component("b")], [connection("a:y", "b:steps")], "b.steps is no input"),
        ([component("b")], [connection("a:y", "nowhere")], "has no connector nowhere"),
        ([component("b", mode='<ssv:Enumeration value="dooble"/>')], [], "did you mean double"),
        ([component("b", "https://example.org/b.fmu")], [], "is not a relative path"),
        ([component("a")], [], "two components are named a"),
        (['<ssd:Component name="b" source="block.fmu" implementation="ModelExchange"/>'], [], "ModelExchange"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(fmu, refused, elements, wiring, message):
    block("flag.fmu", flag=True)
    block("array.fmu", 3, more=ARRAY)
    assert message in refused("simulate", description([component("a", y="output s"), *elements], wiring))


def test_a_setting_that_a_connection_would_override_is_refused(fmu, refused):
    path = description([component("a"), component("b")], [connection("a:y", "b:u")])
    assert "b.u is set, but a.y drives it" in refused("simulate --set b.u=1", path)
    assert "begin the name with one of" in refused("simulate --set gain=1", path)


def test_a_systems_files_are_never_overwritten(fmu, refused):
    Path("values.txt").write_text("<a/>")
    head = '<ssd:ParameterBindings><ssd:ParameterBinding source="values.txt"/></ssd:ParameterBindings>'
    assert "both read and written" in refused("simulate -o values.txt", description([component("a")], head=head))


@pytest.mark.parametrize("fmi", [2, 3])
def test_directional_derivatives_are_those_of_the_fmu(fmi):
    with FmuComponent(native.packed(native.BICYCLE, {}, False, fmi)) as bicycle:
        bicycle.initialise({"initial.roll": 0.01})
        rate = next(name for name in bicycle.variables if name.startswith("rate.") and "steer_rate" in name)
        before, slopes = bicycle.get([rate]), bicycle.derivatives([rate], ["steer_torque"], np.array([[1.0], [-2.0]]))
        bicycle.set({"steer_torque": 0.01})
        assert slopes[:, 0] == pytest.approx(np.array([100, -200]) * (bicycle.get([rate]) - before), rel=1e-4)


def test_settings_on_a_built_system(here, refused, caplog):
    files = build(here / "dist", portable=False)
    system = files["autopilot.ssp"]
    standing = simulate(system, duration=0.1, values={})
    assert "keeps the gains" not in caplog.text
    by_word, by_number = (simulate(system, duration=0.1, values={"posture": each}) for each in ("Seated", 1))
    assert by_word.summary == by_number.summary != standing.summary
    assert "keeps the gains and the plan" in caplog.text
    assert "give this one to `build`" in refused("simulate --set tyre=city", system)
    assert "is an FMU, not a system" in refused("simulate", files["bicycle.fmu"])
