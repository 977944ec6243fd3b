"""Kinds of tyre, and how their figures change with pressure. docs/tyres.md says which figures are measured.

Nothing here needs SymPy.
"""

from typing import NamedTuple

BAR = 1e5
PRESSURES = (0.3 * BAR, 12 * BAR)
"""Over which the rules below are plausible."""
PRESSURE_EXPONENTS = {
    "radial_stiffness": 1.0,  # as measured from 3 to 5 bar
    "pneumatic_trail": -0.5,  # the patch's area is load over pressure
    "rolling_resistance": -0.4,  # an estimate, for a hard and smooth road
}


class NamedTyre(NamedTuple):
    """A wheel's parameters at the usual `pressure`, in Pa."""

    pressure: float
    crown_depth: float
    crown_half_width: float
    rim_clearance: float
    radial_stiffness: float
    cornering_stiffness: float
    camber_stiffness: float
    relaxation_length: float
    pneumatic_trail: float
    twisting_torque: float
    rolling_resistance: float
    stiffness_load_sensitivity: float
    friction_load_sensitivity: float
    radial_damping: float = 100.0
    slip_stiffness: float = 12.0
    turn_slip_stiffness: float = 3.0
    sliding_friction: float = 0.75

    def at(self, pressure: float | None = None) -> dict[str, float]:
        """The wheel's parameters at this pressure, by default the usual one."""
        values = self._asdict()
        ratio = (pressure or self.pressure) / values.pop("pressure")
        return {name: value * ratio ** PRESSURE_EXPONENTS.get(name, 0) for name, value in values.items()}


_MOUNTAIN = NamedTyre(
    pressure=1.7 * BAR, crown_depth=0.028, crown_half_width=0.025, rim_clearance=0.04, radial_stiffness=75e3,
    cornering_stiffness=10.5, camber_stiffness=0.91, relaxation_length=0.158, pneumatic_trail=0.0185,
    twisting_torque=0.006, rolling_resistance=0.012, stiffness_load_sensitivity=0.2, friction_load_sensitivity=0.1,
)  # fmt: skip
_CITY = NamedTyre(
    pressure=4 * BAR, crown_depth=0.02, crown_half_width=0.019, rim_clearance=0.03, radial_stiffness=106e3,
    cornering_stiffness=14.6, camber_stiffness=0.87, relaxation_length=0.12, pneumatic_trail=0.0166,
    twisting_torque=0.005, rolling_resistance=0.007, stiffness_load_sensitivity=0.3, friction_load_sensitivity=0.25,
)  # fmt: skip

TYRES = {
    "mountain": _MOUNTAIN,
    "downhill": _MOUNTAIN._replace(
        crown_depth=0.03, crown_half_width=0.027, rim_clearance=0.043, radial_stiffness=85e3, radial_damping=170.0,
        rolling_resistance=0.018,
    ),
    "city": _CITY,
    "gravel": _CITY._replace(
        pressure=2.8 * BAR, radial_stiffness=80e3, cornering_stiffness=12.5, relaxation_length=0.14,
        pneumatic_trail=0.018, friction_load_sensitivity=0.15,
    ),
    "road": _CITY._replace(
        pressure=6 * BAR, crown_depth=0.0135, crown_half_width=0.012, rim_clearance=0.02, radial_stiffness=159e3,
        radial_damping=60.0, cornering_stiffness=13.0, pneumatic_trail=0.0135, rolling_resistance=0.004,
        friction_load_sensitivity=0.15,
    ),
}  # fmt: skip
