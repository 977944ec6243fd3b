"""The native loop, against the same calls made one by one."""

import numpy as np
import pytest

from singletrack.fmu.loop import Call, Gather, Load, Loop, Record
from singletrack.fmu.packaging import native
from singletrack.harness.cosim.fmu_component import FmuComponent

STEP, START = 0.01, {"initial.roll": 0.3, "initial.speed": 1.0}
TORQUES = np.linspace(0, 2, 200)[:, None]


@pytest.fixture
def bicycle():
    with FmuComponent(native.BICYCLE) as component:
        component.initialise(START)
        component.start()
        yield component


def loop_of(bicycle):
    """The steer torque is given, and the lean command follows the roll."""
    signals = np.zeros(4)

    def call(function, names=(), part=None):
        references = [bicycle.library.declared[name].valueReference for name in names]
        return Call(bicycle.instance.function(function), bicycle.instance.pointer, references, part)

    return Loop(
        [
            Load(signals[:1]),
            Gather(signals[1:2], signals, [2]),
            call("SetReal", ["steer_torque", "lean_command"], signals[:2]),
            call("DoStep"),
            call("GetReal", ["frame.roll"], signals[2:3]),
            call("GetBoolean", ["fallen"], signals[3:]),
            Record(signals[2:], 1),
        ]
    )


def empty_rows():
    return np.column_stack([np.arange(len(TORQUES)) * STEP, np.zeros((len(TORQUES), 2))])


def test_a_block_gives_the_bits_of_single_calls(bicycle):
    rows = empty_rows()
    assert loop_of(bicycle).run(rows, STEP, TORQUES) == (len(rows), None, 0)
    bicycle.initialise(START)
    bicycle.start()
    roll = 0.0
    for row, (torque,) in zip(rows, TORQUES, strict=True):
        bicycle.set({"steer_torque": torque, "lean_command": roll})
        bicycle.step(row[0], STEP)
        roll, fallen = bicycle.get(["frame.roll", "fallen"])
        assert list(row[1:]) == [roll, fallen]
    assert fallen and not rows[0, 2]


def test_it_stops_at_the_call_that_fails(bicycle):
    torques, loop = TORQUES.copy(), loop_of(bicycle)
    torques[7] = 1e9
    steps, failed, status = loop.run(empty_rows(), STEP, torques)
    assert (steps, failed.function.__name__) == (7, "fmi2SetReal")
    assert "steer_torque = 1000000000 is outside" in str(bicycle.instance.failure("SetReal", status))
    bicycle.close()
    assert loop.run(empty_rows(), STEP, TORQUES).steps == 0
