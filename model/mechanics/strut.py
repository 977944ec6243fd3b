"""A fork's or a shock's spring, damper, seals and end stops. docs/springs.md has the formulas."""

import math
from collections.abc import Mapping

from sympy import exp, log

from singletrack.model.mechanics.springs import Resistance, stops
from singletrack.model.symbolic.algebra import Scalar
from singletrack.model.symbolic.procedure import assign, choose, clamp, larger, let, mutable, otherwise, refuse_if, when
from singletrack.model.symbolic.records import Parameter, Record, Switch, Whole

ATMOSPHERE = 101325.0
LEAST_AIR = 0.05
"""The share of its volume that an air chamber must keep at full travel."""
SLIDING_SPEED = 0.01
"""Seal friction is whole from this speed on, in m/s. Below it, it grows in proportion, so that nothing chatters."""


class AirSpring(Record):
    """A piston between a positive and a negative chamber, on a rod that passes through the negative one."""

    air = Switch(False, "An air spring instead of stiffness, preload and progression")
    pressure = Parameter(5e5, "Pa", (2e4, 5e6), "On the pump's gauge, at zero travel")
    piston_diameter = Parameter(0.03, "m", (0.005, 0.1), "Of the air piston")
    rod_diameter = Parameter(0.01, "m", (0.0, 0.09), "Of what passes through the negative chamber")
    air_volume = Parameter(1.7e-4, "m3", (1e-6, 5e-3), "Positive chamber at zero travel, with no spacers")
    spacers = Whole(0, (0, 20), "Volume spacers in the positive chamber")
    spacer_volume = Parameter(8e-6, "m3", (0.0, 1e-3), "Of one spacer")
    negative_volume = Parameter(3.5e-5, "m3", (0.0, 5e-3), "Negative chamber at zero travel; 0 is none")
    transfer_stroke = Parameter(0.0, "m", (0.0, 0.1), "Where a port lets the two chambers' pressures meet")
    air_exponent = Parameter(1.2, "1", (1.0, 1.7), "Polytropic: 1 for slow strokes, 1.4 for the fastest")

    @property
    def _area(self) -> Scalar:
        return math.pi / 4 * self.piston_diameter**2

    @property
    def _volume(self) -> Scalar:
        return self.air_volume - self.spacers * self.spacer_volume

    def check(self, longest: Scalar) -> None:
        swept = self._area * larger(longest, self.transfer_stroke)
        message = f"{self.name}.air_volume, less the spacers, must be over the {{}} cm³ that the piston sweeps"
        refuse_if(self.air & (swept > (1 - LEAST_AIR) * self._volume), message, swept * 1e6)
        message = f"{self.name}.rod_diameter must be less than {self.name}.piston_diameter"
        refuse_if(self.air & (self.rod_diameter >= self.piston_diameter), message)

    def resistance(self, stroke: Scalar, longest: Scalar) -> Resistance:
        """Beyond the end stops its force stays as it is there."""
        inside = let("inside", clamp(stroke, 0, longest))
        charge, ring = self.pressure + ATMOSPHERE, self._area - math.pi / 4 * self.rod_diameter**2
        has_negative = self.negative_volume > 0
        negative_volume = choose(has_negative, self.negative_volume, 1)
        at_port = self._volume / (self._volume - self._area * self.transfer_stroke)
        at_port *= 1 + ring * self.transfer_stroke / negative_volume
        negative_charge = choose(has_negative, charge * at_port**self.air_exponent, 0)
        outside = ATMOSPHERE * choose(has_negative, self._area - ring, self._area)
        air = self._chamber(charge, self._volume, self._area, inside)
        air = air.plus(self._chamber(negative_charge, negative_volume, -ring, inside))
        force = let("air_force", air.force - outside)
        return air._replace(force=force, energy=air.energy - outside * inside + force * (stroke - inside))

    def _chamber(self, charge: Scalar, volume: Scalar, area: Scalar, stroke: Scalar) -> Resistance:
        """Its pressure is `charge` at zero stroke. A negative `area` makes it grow with the stroke."""
        squeeze = let("squeeze", volume / (volume - area * stroke))
        logarithm, excess = let("logarithm", log(squeeze)), larger(self.air_exponent - 1, 1e-7)
        heating = let("heating", exp(excess * logarithm))
        force = let("chamber_force", charge * area * squeeze * heating)
        stiffness = force * squeeze * self.air_exponent * area / volume
        return Resistance(force, charge * volume * (heating - 1) / excess, 0, stiffness, 0)


class Strut(Record):
    locked = Switch(False, "Locked at zero travel")
    stiffness = Parameter(1e4, "N/m", (100.0, 1e7), "Spring rate at zero travel")
    preload = Parameter(0.0, "m", (0.0, 0.2), "Shortening of the spring at zero travel")
    progression = Parameter(0.0, "1", (0.0, 0.9), "Share of the air swept at full travel; 0 is a coil")
    compression_damping = Parameter(0.0, "N.s/m", (0.0, 1e6), "Low-speed compression", tunable=True)
    high_speed_compression = Parameter(
        1.0, "1", (0.0, 10.0), "Slope above the knee, as a share of compression_damping", tunable=True
    )
    rebound_damping = Parameter(0.0, "N.s/m", (0.0, 1e6), "Low-speed rebound", tunable=True)
    high_speed_rebound = Parameter(
        1.0, "1", (0.0, 10.0), "Slope above the knee, as a share of rebound_damping", tunable=True
    )
    knee_speed = Parameter(0.1, "m/s", (1e-3, 10.0), "Where the high-speed slopes begin", tunable=True)
    stop_stiffness = Parameter(1e6, "N/m", (1e4, 1e9), "Stiffness of both end stops")
    seal_friction = Parameter(0.0, "N", (0.0, 2e3), "Dry friction of the seals and bushings", tunable=True)
    bumper_force = Parameter(0.0, "N", (0.0, 1e5), "Of the bottom-out bumper at full travel; 0 is none")
    bumper_share = Parameter(0.15, "1", (0.01, 0.5), "The share of the travel in which it acts")
    bumper_damping = Parameter(0.5, "s/m", (0.0, 10.0), "Its force grows by this share per speed of compression")

    def __init__(self, name: str, air: Mapping[str, float], **starts: float) -> None:
        """`air` has the start values of the air spring."""
        super().__init__(name, "", **starts)
        self.air_spring = AirSpring(name, "", **air)

    def prepare(self, longest: Scalar) -> None:
        self.air_spring.check(longest)

    def resistance(self, stroke: Scalar, rate: Scalar, longest: Scalar) -> Resistance:
        spring = Resistance(mutable("spring"), mutable("spring_energy"), 0, mutable("spring_rate"), 0)
        with when(self.air_spring.air):
            _copy(spring, self.air_spring.resistance(stroke, longest))
        with otherwise():
            _copy(spring, self._coil(stroke, longest))
        ends = stops(stroke, rate, 0, longest, self.stop_stiffness).plus(self._bumper(stroke, rate, longest))
        return spring.plus(self._damper(rate)).plus(self._seals(rate)).plus(ends)

    def _coil(self, stroke: Scalar, longest: Scalar) -> Resistance:
        """A coil, stiffened by Boyle's law as the stroke sweeps its share of an air chamber."""
        inside = let("inside", clamp(stroke, 0, longest))
        swept = let("swept", inside * self.progression / longest)
        pressure = let("pressure", 1 / (1 - swept))
        air = let("air", inside * swept * pressure)
        series = sum(swept**power / (power + 2) for power in range(1, 7))
        air_work = inside**2 * choose(swept < 0.01, series, -(log(1 - swept) + swept) / swept**2 - 0.5)
        coil = let("coil", stroke + self.preload)
        energy = self.stiffness * (coil**2 / 2 + air_work + air * (stroke - inside))
        return Resistance(self.stiffness * (coil + air), energy, 0, self.stiffness * pressure**2, 0)

    def _damper(self, rate: Scalar) -> Resistance:
        low = let("low_speed", choose(rate > 0, self.compression_damping, self.rebound_damping))
        high = let("high_speed", choose(rate > 0, self.high_speed_compression, self.high_speed_rebound))
        slow = let("slow", clamp(rate, -self.knee_speed, self.knee_speed))
        force = let("damper", low * (slow + high * (rate - slow)))
        steepest = larger(
            self.compression_damping * larger(self.high_speed_compression, 1),
            self.rebound_damping * larger(self.high_speed_rebound, 1),
        )
        return Resistance(force, 0, force * rate, 0, steepest)

    def _seals(self, rate: Scalar) -> Resistance:
        force = let("seals", self.seal_friction * clamp(rate / SLIDING_SPEED, -1, 1))
        return Resistance(force, 0, force * rate, 0, self.seal_friction / SLIDING_SPEED)

    def _bumper(self, stroke: Scalar, rate: Scalar, longest: Scalar) -> Resistance:
        """Rubber that stiffens from nothing. It gives back less than it took, and never pulls."""
        length = self.bumper_share * longest
        pressed = let("pressed", larger(stroke - longest + length, 0) / length)
        elastic = let("elastic", self.bumper_force * pressed**2)
        viscous = let("viscous", elastic * larger(self.bumper_damping * rate, -1))
        stiffness = 2 * self.bumper_force * pressed / length
        energy = elastic * pressed * length / 3
        return Resistance(elastic + viscous, energy, viscous * rate, stiffness, elastic * self.bumper_damping)


def _copy(target: Resistance, spring: Resistance) -> None:
    assign(target.force, spring.force)
    assign(target.energy, spring.energy)
    assign(target.stiffness, spring.stiffness)
