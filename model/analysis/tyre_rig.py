"""A tyre's steady curves, found as on a test rig: the held bicycle presses its front wheel down and drags it along."""

import math

import numpy as np

from singletrack.model.analysis.rig import Rig
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

SPEED = 3.0
"""In m/s. From 1 m/s on, the curves do not depend on it."""
SLIPS = ("slip_ratio", "slip_angle", "camber")
FORCES = ("longitudinal_force", "lateral_force", "aligning_moment")
SWEEPS = {
    "slip_ratio": np.arange(-200, 201) / 200,
    "slip_angle": np.radians(np.arange(-80, 81) / 4),
    "camber": np.radians(np.arange(-50, 51)),
}
QUICK_CARCASS = {"front_wheel.relaxation_length": 0.01, "front_wheel.carcass_damping": 0.05}
"""Steady forces do not depend on these. With them, the carcass is all but steady after each round of the search."""
MOST_ROUNDS = 50
TOLERANCE = 1e-12
"""Of the last correction, in m and rad/s."""
FORCE_DECIMALS = 6
"""What that leaves of a force, so that none is reported at no slip."""


def steady_curves(rig: Rig, load: float) -> dict[str, Array]:
    """One sweep of each slip, with the others at zero. The rig stands on level ground, on tyres."""
    rig.set({"initial.speed": SPEED, **QUICK_CARCASS})
    rows = []
    for swept, values in SWEEPS.items():
        for value in values.tolist():
            ratio, angle, camber = (value if name == swept else 0.0 for name in SLIPS)
            rig.set({"offset.vy": SPEED * math.tan(angle), "offset.roll": camber})
            if not _make_steady(rig, load, ratio):
                raise SingletrackError(f"the tyre has no steady force at a {swept} of {value:g} under {load:g} N")
            rows.append([load, ratio, angle, camber, *np.round(_of_wheel(rig, *FORCES), FORCE_DECIMALS)])
    return dict(zip(("load", *SLIPS, *FORCES), np.array(rows).T + 0.0, strict=True))


def _make_steady(rig: Rig, load: float, ratio: float) -> bool:
    """Moves the height until it gives the load, the spin until it gives the ratio, and the carcass until it rests."""
    knobs = ["offset.z", *(f"offset.front_wheel.{name}" for name in ("spin_rate", "carcass_x", "carcass_y"))]
    radius, air, rim, damping = _of_wheel(rig, "radius", "radial_stiffness", "rim_stiffness", "carcass_damping")
    for _ in range(MOST_ROUNDS):
        carried, height, rim_depth, slipping = _of_wheel(rig, "normal_force", "contact_z", "rim_depth", "slip_ratio")
        change = [
            (carried - load) / (air + rim if rim_depth else air) - height,
            (ratio - slipping) * SPEED / radius,
            *(rig.get(["rate.front_wheel.carcass_x", "rate.front_wheel.carcass_y"]) * damping),
        ]
        if np.abs(change).max() < TOLERANCE:
            return True
        rig.set(dict(zip(knobs, (rig.get(knobs) + change).tolist(), strict=True)))
    return False


def _of_wheel(rig: Rig, *names: str) -> list[float]:
    return list(rig.get([f"front_wheel.{name}" for name in names]).tolist())
