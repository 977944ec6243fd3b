"""Optional sensors, which sample at their own rate and report late, with noise and bias."""

import math
import zlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from sympy import floor

from singletrack.model.bicycle.optional.mounting import Mounted
from singletrack.model.bicycle.part import Part
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.noise import normal
from singletrack.model.symbolic.procedure import assign, choose, clamp, element, larger, let, refuse_if, repeat, whole
from singletrack.model.symbolic.records import Memory, Output, Outputs, Parameter, Whole, symbol

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion


KEPT_SAMPLES = 512
"""The length of a sensor's delay line."""
_ON_TIME = 1e-6
"""A sample that is due within this share of its period counts as taken, so that round-off in the clock loses none."""
_STREAMS = 2**16
"""Each seed has so many streams of noise, of which each channel of each sensor takes its own."""


class Sensor(Part):
    """Between the ends of the solver's steps, what it senses is interpolated."""

    sample_time = Parameter(0.001, "s", (1e-4, 1.0), "Between two samples")
    delay = Parameter(0.0, "s", (0.0, 10.0), "From a sample to its report")
    seed = Whole(0, (0, 10**6), "Of the noise")
    clock = Memory("s", "Since the start")
    channels: int

    def sensed(self, motion: "Motion") -> Sequence[Scalar]:
        """The true value of each channel."""
        raise NotImplementedError

    def buffers(self) -> Mapping[Expression, int]:
        return {self._line: (KEPT_SAMPLES + 1) * self.channels}

    def prepare(self, bicycle: "Bicycle") -> None:
        longest = (KEPT_SAMPLES - 2) * self.sample_time
        refuse_if(self.delay > longest, f"{self.name}.delay is over {{}} s, the most at this sample_time", longest)

    def observe(self, motion: "Motion") -> Sequence[Scalar]:
        return self.sensed(motion)

    def remember(self, observed: Sequence[Expression], step: Expression) -> Mapping[Expression, Scalar]:
        now, latest = vector(*observed), self._row(KEPT_SAMPLES)
        before = let(
            "before", vector(*(choose(self.clock > 0, old, new) for old, new in zip(latest, now, strict=True)))
        )
        taken = self._number_at(self.clock)
        with repeat("sample", self._number_at(self.clock + step) - taken) as count:
            number = let("number", taken + 1 + count)
            share = let("share", clamp((number * self.sample_time - self.clock) / step, 0, 1))
            assign(self._sample(number), before + (now - before) * share)
        assign(latest, now)
        return {self.clock: self.clock + step}

    def reading(self, motion: "Motion", noise: Sequence[Scalar], bias: Sequence[Scalar]) -> list[Expression]:
        """Until the delay has passed, the first sample stands in for those before it."""
        number = let("number", larger(self._number_at(self.clock - self.delay), 1))
        has_sampled, stream = (
            self._number_at(self.clock) > 0,
            self.seed * _STREAMS + zlib.crc32(self.name.encode()) % _STREAMS,
        )
        channels = zip(self._sample(number), self.sensed(motion), noise, bias, strict=True)
        return [
            choose(has_sampled, sample, true) + offset + spread * normal(stream + channel, number)
            for channel, (sample, true, spread, offset) in enumerate(channels)
        ]

    @property
    def _line(self) -> Expression:
        """A ring of samples, and after it what was sensed at the end of the last step."""
        line: Expression = symbol(f"{self.name}.line")
        return line

    def _number_at(self, time: Scalar) -> Expression:
        number: Expression = let("number", floor(time / self.sample_time + _ON_TIME))
        return number

    def _sample(self, number: Scalar) -> Vector:
        return self._row(clamp(number - KEPT_SAMPLES * floor(number / KEPT_SAMPLES), 0, KEPT_SAMPLES - 1))

    def _row(self, row: Scalar) -> Vector:
        first = whole("row", row * self.channels)
        return vector(*(element(self._line, first + channel) for channel in range(self.channels)))


class Imu(Sensor, Mounted):
    channels = 6
    accelerometer_noise = Parameter(0.0, "m/s2", (0.0, 100.0), "RMS of each sample")
    gyroscope_noise = Parameter(0.0, "rad/s", (0.0, 10.0), "RMS of each sample")
    bias_ax, bias_ay, bias_az = (Parameter(0.0, "m/s2", (-100.0, 100.0), f"Added to a{axis}") for axis in "xyz")
    bias_gx, bias_gy, bias_gz = (Parameter(0.0, "rad/s", (-10.0, 10.0), f"Added to g{axis}") for axis in "xyz")
    accelerometer = Outputs("m/s2", "Accelerometer, in the body's axes", name="{}.a")
    gyroscope = Outputs("rad/s", "Gyroscope, in the body's axes", name="{}.g")

    def sensed(self, motion: "Motion") -> Sequence[Scalar]:
        body, place = self.mounting(motion.bicycle)
        return [*(body.rotation.T * motion.specific_force(body, place)), *(body.rotation.T * body.spin)]

    def report(self, motion: "Motion") -> None:
        noise = [self.accelerometer_noise] * 3 + [self.gyroscope_noise] * 3
        bias = [self.bias_ax, self.bias_ay, self.bias_az, self.bias_gx, self.bias_gy, self.bias_gz]
        reading = self.reading(motion, noise, bias)
        self.accelerometer, self.gyroscope = reading[:3], reading[3:]


class Encoder(Sensor):
    """On the wheel that its name begins with, against the fork or the swingarm."""

    channels = 2
    counts = Whole(1024, (1, 10**6), "In one turn")
    noise = Parameter(0.0, "rad/s", (0.0, 100.0), "RMS of each sample of the rate")
    bias = Parameter(0.0, "rad/s", (-100.0, 100.0), "Added to the rate")
    angle = Output("rad", "Of the wheel since the start, in whole counts", group="motion")
    rate = Output("rad/s", "Of the wheel", group="motion")

    def sensed(self, motion: "Motion") -> Sequence[Scalar]:
        wheel = motion.bicycle.front_wheel if self.name.startswith("front") else motion.bicycle.rear_wheel
        return [wheel.joint.position, wheel.joint.rate]

    def report(self, motion: "Motion") -> None:
        angle, rate = self.reading(motion, noise=[0, self.noise], bias=[0, self.bias])
        count = math.tau / self.counts
        self.angle, self.rate = count * floor(angle / count), rate
