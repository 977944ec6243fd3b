"""The bicycle as a linear model about steady riding on level ground."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from singletrack.model.analysis.rig import READINGS, Probe, Rig, Slopes
from singletrack.model.analysis.state_space import StateSpace
from singletrack.model.analysis.steady import HOLDING, carried, departures, hold_steady
from singletrack.model.symbolic.variables import Value

LATERAL_INPUTS = ("steer_torque", "lean_command", "roll_torque")
INPUTS = (*LATERAL_INPUTS, "pedal_torque")
DRY_FRICTIONS = ("steering.friction", "fork.seal_friction", "shock.seal_friction")
_NEUTRAL: dict[str, Value] = {"terrain.friction": 1.0, "terrain.file": "", "initial.speed": 5.0}


@dataclass(frozen=True)
class Linearisation:
    model: StateSpace
    """The lateral states come first."""
    lateral_states: tuple[str, ...]
    driven_states: tuple[str, ...]
    """Those that follow inputs alone, such as the torso's. They are the last of their kind, lateral or not."""

    @property
    def lateral(self) -> StateSpace:
        """In straight riding, the whole of the motion out of the bicycle's plane."""
        return self.model.select(self.lateral_states, [name for name in self.model.inputs if name in LATERAL_INPUTS])


def level_riding(parameters: Mapping[str, Value]) -> dict[str, Value]:
    """The same bicycle without its terrain and start, and without the kinks that no linear model has.

    Each damper gets the mean of its compression and rebound rates, and nothing has dry friction but the tyres.
    """
    level = dict(parameters)
    for name in parameters:
        if name.startswith(("terrain.", "host_ground.", "initial.", "offset.")) or name in DRY_FRICTIONS:
            level[name] = _NEUTRAL.get(name, 0.0)
    for unit in ("fork", "shock"):
        names = f"{unit}.compression_damping", f"{unit}.rebound_damping"
        level |= dict.fromkeys(names, sum(float(parameters[name]) for name in names) / 2)
        if f"{unit}_dyno.compression_01.force" in parameters:
            level |= _even_dyno(parameters, [f"{unit}_dyno.{way}" for way in ("compression", "rebound")])
    return level


def _even_dyno(parameters: Mapping[str, Value], curves: Sequence[str]) -> dict[str, Value]:
    """Gives both curves the mean of their first slopes."""
    points = [[float(parameters[curve + key]) for key in (".scale", "_01.force", "_01.speed")] for curve in curves]
    slope = sum(scale * force / speed for scale, force, speed in points) / len(curves)
    forces = {f"{curve}_01.force": slope * speed for curve, (_, _, speed) in zip(curves, points, strict=True)}
    return {**forces, **{f"{curve}.scale": 1.0 for curve in curves}}


@contextmanager
def held_straight(rig: Rig, speed: float) -> Iterator[None]:
    """`rig` has parameters from `level_riding`, and gets its offsets and inputs back.

    Where the pedals cannot hold the speed, as when a chain would have to push, it is held as nearly as they can.
    """
    probe = Probe(rig, HOLDING)
    before = probe.point()
    rig.set({"initial.speed": speed, "pedal_torque": 0.0})
    hold_steady(rig, speed, 0.0)
    yield
    probe.move_to(before)


def about_straight(
    rig: Rig, speed: float, inputs: Sequence[str] = INPUTS, outputs: Sequence[str] = ()
) -> Linearisation:
    with held_straight(rig, speed):
        return about_held(rig, speed, 0.0, inputs, outputs)


def steering_model(rig: Rig, speed: float) -> StateSpace:
    """Quickly, the lateral motion of the coasting bicycle under `steer_torque`, with all other inputs let go."""
    rig.set({"initial.speed": speed, **{v.name: v.start for v in rig.variables.values() if v.role == "input"}})
    probe = Probe(rig, ["steer_torque"])
    slopes = probe.slopes(of=probe.mask("y", "yaw", "roll", "wx", "steer_rate"))
    return _linearisation(probe, slopes, speed, 0.0).lateral


def about_held(
    rig: Rig, speed: float, curvature: float, inputs: Sequence[str], outputs: Sequence[str]
) -> Linearisation:
    """About the steady riding in which the rig is held. With no `outputs`, they are the states."""
    probe = Probe(rig, inputs, outputs)
    return _linearisation(probe, probe.slopes_past_lags(), speed, speed * curvature)


def _linearisation(probe: Probe, slopes: Slopes, speed: float, yaw_rate: float) -> Linearisation:
    count, inputs, outputs = len(probe.states), probe.inputs, probe.outputs
    shown = np.any(slopes.outputs[:, :count] != 0, axis=0)
    acting = probe.acting_on(slopes, shown | probe.mask("x", "y", "roll", "vx", "lean"))
    linear = departures(probe, slopes, acting, yaw_rate)
    rates = np.hstack([linear.by_state, linear.by_input])
    free = [name for name, is_free in zip(probe.states, linear.free, strict=True) if is_free]

    keeps_distance = shown[probe.mask("x")].any()
    if yaw_rate and not keeps_distance:
        # The axes keep pace with the bicycle, so that offset and heading are from the circle where it is.
        pace = linear.to_readings @ carried(probe, probe.read()[0], yaw_rate)
        rates -= np.outer(pace, rates[free.index("x")] / pace[free.index("x")])

    readings = tuple(np.array(probe.readings)[linear.free].tolist())
    model = StateSpace(
        speed,
        readings,
        inputs,
        outputs or readings,
        A=rates[:, : len(free)],
        B=rates[:, len(free) :],
        C=slopes.outputs[:, :count] @ linear.to_offsets if outputs else np.eye(len(free)),
        D=slopes.outputs[:, count:] if outputs else np.zeros((len(free), len(inputs))),
    )
    lateral, driven, usual = probe.lateral(slopes)[linear.free], probe.driven(slopes)[linear.free], list(READINGS)
    order = sorted(
        (n for n in range(len(free)) if free[n] != "x" or keeps_distance),
        key=lambda n: (not lateral[n], driven[n], usual.index(free[n]) if free[n] in usual else len(usual)),
    )
    return Linearisation(
        model.select([readings[n] for n in order]),
        lateral_states=tuple(readings[n] for n in order if lateral[n]),
        driven_states=tuple(readings[n] for n in order if driven[n]),
    )
