"""Ground that comes in as inputs, against the same ground inside the bicycle."""

import numpy as np
import pytest
from support import ride, within

from singletrack.harness import SingletrackError, simulate
from singletrack.harness.scenario.scenario import resolve

ENDS = ("rear", "front")
PLANE = ("x", "y", "height", "normal_x", "normal_y", "normal_z", "friction")
pytestmark = pytest.mark.long  # for the build of its own


class Host:
    inputs = tuple(f"{end}_wheel.contact_{axis}" for end in ENDS for axis in "xy")
    outputs = tuple(f"host_ground.{end}.{name}" for end in ENDS for name in PLANE)

    def __init__(self, amplitudes, wavenumbers, level, friction=1):
        self.amplitudes, self.wavenumbers, self.level, self.friction = amplitudes, wavenumbers, level, friction

    def step(self, time, dt, inputs):
        planes = []
        for place in np.reshape(list(inputs.values()), (2, 2)):
            normal = np.append(-self.amplitudes * self.wavenumbers * np.cos(self.wavenumbers * place), 1)
            height = self.level + self.amplitudes @ np.sin(self.wavenumbers * place)
            planes += [*place, height, *(normal / np.linalg.norm(normal)), self.friction]
        return dict(zip(self.outputs, planes, strict=True))


class Balance:
    """Unlike the built-in rider, it knows nothing of the terrain."""

    inputs, outputs = ("frame.roll", "frame.roll_rate"), ("steer_torque",)

    def step(self, time, dt, inputs):
        return {"steer_torque": -20 * inputs["frame.roll"] - 10 * inputs["frame.roll_rate"]}


@pytest.mark.parametrize("step", [0.01, 0.001])
def test_the_hills_fed_in_ride_like_the_built_in_hills(step):
    hills = resolve(terrain="hills").parameters
    amplitudes, wavenumbers = (
        np.array([hills[f"terrain.{name}_{axis}"] for axis in "xy"]) for name in ("amplitude", "wavenumber")
    )
    start = {"initial.speed": 7, "pedal_torque": 8}
    plane = dict(zip(("terrain.slope_x", "terrain.slope_y"), amplitudes * wavenumbers, strict=True))
    hosted = start | plane | {"host_ground.start_height": 540}
    own, planar = ride(0, start, terrain="hills"), ride(0, hosted)
    planar["state.z"] -= 540
    states = [name.removeprefix("rate.") for name in own if name.startswith("rate.")]
    same_start = {f"offset.{name}": (own[f"state.{name}"] - planar[f"state.{name}"])[0] for name in states}

    own = simulate(terrain="hills", controller=Balance(), values=start, step=step)
    fed = simulate(controller=[Balance(), Host(amplitudes, wavenumbers, 540)], values=hosted | same_start, step=step)
    within([fed[f"frame.{axis}"] - own[f"frame.{axis}"] for axis in "xy"], 20 * step, f"host ground at {step} s: path")
    within(fed["frame.roll"] - own["frame.roll"], 0.05 * step, "its roll")
    within(fed["fork.travel"] - own["fork.travel"], 0.1 * step, "its travel")


def test_friction_and_falls_are_the_hosts():
    ice = Host(np.zeros(2), np.zeros(2), level=-20, friction=0.05)
    values = {"host_ground.start_height": -20, "initial.roll": 0.2, "front_brake_torque": 100}
    r = simulate(controller=ice, values=values, duration=3)
    assert np.abs(r["front_wheel.longitudinal_force"][5:]).max() <= 0.05 * r["front_wheel.normal_force"].max()
    assert r.summary["fall_cause"] in ("hands", "pelvis") and r.summary["duration"] > 0.5


@pytest.mark.parametrize(
    ("choice", "cause"), [({"terrain": "hills"}, "only slopes"), ({"bike": "benchmark"}, "needs tyres")]
)
def test_what_it_cannot_replace_is_refused(choice, cause):
    with pytest.raises(SingletrackError, match=cause):
        simulate(values={"host_ground.front.height": 0.01}, **choice)
