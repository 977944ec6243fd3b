"""`stability` under controllers, against closed forms and against rides."""

import numpy as np
import pytest
from PIL import Image

from singletrack.harness import SingletrackError, simulate, stability, state_space
from singletrack.model.analysis.closed_loop import realised

WHIPPLE = ["frame.roll", "steer_angle", "frame.roll_rate", "steer_rate"]


class Assist:
    inputs, outputs = ("frame.roll_rate",), ("steer_torque",)

    def step(self, time, dt, inputs):
        return {"steer_torque": -30 * inputs["frame.roll_rate"]}


class Late:
    """Passes on the torque of those before it, three samples late and with a little of its sum."""

    inputs = outputs = ("steer_torque",)
    sample_time = 0.004

    def reset(self):
        self.waiting, self.total = [0.0] * 3, 0.0

    def step(self, time, dt, inputs):
        self.waiting.append(inputs["steer_torque"])
        self.total += dt * (self.waiting[0] - 2 * self.total)
        return {"steer_torque": self.waiting.pop(0) + self.total}


class Tracker:
    inputs, outputs = ("rear_wheel.contact_y", "frame.yaw"), ("steer_torque",)

    def step(self, time, dt, inputs):
        return {"steer_torque": 0.05 * inputs["rear_wheel.contact_y"] + 0.8 * inputs["frame.yaw"]}


def sampled_loop(speed, states, gains, step):
    model = state_space(speed, bike="benchmark", step=step).select(states, ["steer_torque"])
    return np.sort(np.log(np.linalg.eigvals(model.A + model.B * gains).astype(complex)) / step)


@pytest.mark.parametrize("step", [0.01, 0.03])
def test_a_plain_gain_gives_the_sampled_loops_modes(step):
    found = stability([3], bike="benchmark", controller=Assist(), step=step).eigenvalues(3)
    assert found == pytest.approx(sampled_loop(3, WHIPPLE, [0, 0, -30, 0], step), abs=1e-7)


def test_place_and_heading_have_modes_once_a_controller_sees_them():
    found = stability([5], bike="benchmark", controller=Tracker()).eigenvalues(5)
    expected = sampled_loop(5, ["rear_wheel.contact_y", "frame.yaw", *WHIPPLE], [0.05, 0.8, 0, 0, 0, 0], 0.01)
    assert found == pytest.approx(expected, abs=1e-6)


def weave_of(ride, first):
    """From every tenth roll rate, by Prony's method with the weave and two real modes."""
    rates = ride["frame.roll_rate"][first::10]
    before = np.column_stack([rates[3 - n : len(rates) - 1 - n] for n in range(4)])
    values = np.log(np.roots([1, *-np.linalg.lstsq(before, rates[4:])[0]]).astype(complex)) / 0.1
    return max(values[(values.imag > 1) & (values.imag < 25)], key=np.real)


def test_a_chain_of_two_rates_with_memory_rides_as_its_modes_say():
    options = {"bike": "benchmark", "controller": [Assist(), Late()], "step": 0.01}
    weave = stability([3], **options).eigenvalues(3, ["weave"])[-1]
    ride = simulate(**options, values={"initial.speed": 3, "initial.roll_rate": 1e-4}, duration=4)
    assert weave_of(ride, 100) == pytest.approx(weave, abs=0.01)


@pytest.mark.long
def test_a_sensors_delay_is_in_the_loop():
    options = {"bike": "benchmark", "controller": Assist(), "connect": {"frame.roll_rate": "frame_imu.gx"}}
    prompt, late = (
        stability([3], **options, values={"frame_imu.delay": delay}).eigenvalues(3, ["weave"])[-1]
        for delay in (0, 0.025)
    )
    values = {"frame_imu.delay": 0.025, "initial.speed": 3, "initial.roll_rate": 1e-4}
    assert weave_of(simulate(**options, values=values, duration=4), 100) == pytest.approx(late, abs=0.02)
    assert abs(late - prompt) > 0.1


@pytest.mark.parametrize("seed", range(4))
def test_a_random_system_is_recovered_from_its_answers(seed):
    random = np.random.default_rng(seed)
    poles, by_input, to_output = random.uniform(0.2, 1, 3), random.normal(size=(3, 4)), random.normal(size=(2, 3))
    by_input *= 10.0 ** random.integers(-3, 4, 4)
    answers = np.array(
        [random.normal(size=(2, 4)) * by_input[0], *(to_output * poles**n @ by_input for n in range(40))]
    )
    assert np.sort(np.linalg.eigvals(realised(answers).A)) == pytest.approx(np.sort(poles), abs=1e-6)


def test_the_rider_is_stable_where_the_bicycle_alone_is_not(command, refused):
    _, printed, _ = command("stability --controller rider --speeds 2,3 --plot modes.png")
    assert printed == "Stable under control from below 2 to beyond 3 m/s\n" and Image.open("modes.png").width > 1000
    assert "takes no --controller" in refused("stability --state-space 5 --controller rider")
    assert "takes no --path" in refused("stability --controller rider --path circle")
    assert "--step is the controller's" in refused("stability --step 0.02")


def test_an_answer_too_late_to_be_seen_whole_is_refused():
    with pytest.raises(SingletrackError, match="later than they are watched for"):
        realised(np.eye(60)[40].reshape(-1, 1, 1))


def test_a_controller_that_is_not_smooth_is_refused():
    class Chaotic(Assist):
        def reset(self):
            self.value = 0.3

        def step(self, time, dt, inputs):
            self.value = np.sin(1e4 * self.value + inputs["frame.roll_rate"])
            return {"steer_torque": self.value}

    with pytest.raises(SingletrackError, match="as no linear system does"):
        stability([3], bike="benchmark", controller=Chaotic())
