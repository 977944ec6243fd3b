"""A damper as a dynamometer measured it: straight lines between points of speed and force."""

from itertools import pairwise
from typing import TYPE_CHECKING

from singletrack.model.bicycle.layout import DYNO_POINTS
from singletrack.model.bicycle.part import Part
from singletrack.model.mechanics.springs import Resistance
from singletrack.model.symbolic.algebra import Scalar
from singletrack.model.symbolic.procedure import choose, clamp, larger, let, refuse_if
from singletrack.model.symbolic.records import Parameter, Record

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle


class Sample(Record):
    speed = Parameter(0.0, "m/s", (1e-6, 1e3), "Of the shaft, in {what}")
    force = Parameter(0.0, "N", (0.0, 1e8), "Against the shaft at that speed")


class Way(Record):
    """Compression or rebound. The curve starts at zero, and its last line has no end."""

    scale = Parameter(1.0, "1", (0.0, 10.0), "Multiplies the forces in {what}", tunable=True)

    def __init__(self, dyno: str, way: str) -> None:
        super().__init__(f"{dyno}.{way}", way)
        self.samples = [Sample(f"{self.name}_{n:02}", way, speed=n / 10) for n in range(1, DYNO_POINTS + 1)]
        vars(self).update({sample.name: sample for sample in self.samples})

    def lines(self) -> list[tuple[Scalar, Scalar, Scalar]]:
        """For each: the speed at which it starts, its length, and its slope."""
        points: list[tuple[Scalar, Scalar]] = [(0, 0), *((sample.speed, sample.force) for sample in self.samples)]
        return [(a[0], b[0] - a[0], self.scale * (b[1] - a[1]) / (b[0] - a[0])) for a, b in pairwise(points)]


class Dyno(Part):
    """It acts beside the damper of the fork or the shock that it is named after."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.compression, self.rebound = Way(name, "compression"), Way(name, "rebound")

    def prepare(self, bicycle: "Bicycle") -> None:
        for way in (self.compression, self.rebound):
            for sample, (_, length, _) in zip(way.samples, way.lines(), strict=True):
                refuse_if(length <= 0, f"{sample.name}.speed must be greater than the speed before it")

    def resistance(self, rate: Scalar) -> Resistance:
        # Not `Abs`, whose slope at rest is zero: a linear model would have no damper.
        speed, forces = let("speed", choose(rate > 0, rate, -rate)), list[Scalar]()
        steepest: Scalar = 0
        for way in (self.compression, self.rebound):
            *lines, (last, _, last_slope) = way.lines()
            force = larger(last_slope, 0) * larger(speed - last, 0)
            forces.append(force + sum(slope * clamp(speed - start, 0, length) for start, length, slope in lines))
            for *_, slope in way.lines():
                steepest = let("steepest", larger(steepest, slope))
        force = let("dyno", choose(rate > 0, forces[0], -forces[1]))
        return Resistance(force, 0, force * rate, 0, steepest)


def measured_damper(bicycle: "Bicycle", strut: str, rate: Scalar) -> Resistance:
    """Nothing, unless the bicycle has the part `fork_dyno` or `shock_dyno`."""
    dynos = (part for part in bicycle.extras if isinstance(part, Dyno) and part.name == f"{strut}_dyno")
    return next((dyno.resistance(rate) for dyno in dynos), Resistance(0, 0, 0, 0, 0))
