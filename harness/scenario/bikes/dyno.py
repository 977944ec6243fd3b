"""A damper's dynamometer file, as the parameters of the part `fork_dyno` or `shock_dyno`."""

from pathlib import Path

import numpy as np

from singletrack.harness.files.csv_headings import Layout
from singletrack.harness.files.csv_reading import read_table
from singletrack.model.analysis.state_space import Array
from singletrack.model.bicycle.layout import DYNO_POINTS
from singletrack.model.errors import SingletrackError

WAYS = ("compression", "rebound")
FASTEST = 20.0
"""No dynamometer's shaft moves faster, in m/s, so that a greater number is in another unit."""
GROUPS = 48
"""More rows than this in one direction are samples of a run, which are averaged in so many groups."""
_LAYOUT = Layout(
    {"speed": "m/s"} | dict.fromkeys(("force", *WAYS), "N"),
    [["speed", "force"], ["speed", *WAYS]],
    aliases={"velocity": "speed", "shaft_speed": "speed", "compression_force": WAYS[0], "rebound_force": WAYS[1]},
)


def dyno_parameters(path: Path, unit: str) -> dict[str, float]:
    """The damper that `unit` had is switched off."""
    values = {f"{unit}.{way}_damping": 0.0 for way in WAYS}
    for way, (speeds, forces) in _curves(path).items():
        if not speeds.size:
            raise SingletrackError(f"{path} has no {way}: give signed speeds, or the columns compression and rebound")
        speeds, forces = _points(speeds, forces)
        if (np.maximum.accumulate(forces) - forces).max() > forces.max() / 2:
            raise SingletrackError(
                f"{path}: the {way} force falls by over half as the speed rises, as no damper's does"
            )
        for number, (speed, force) in enumerate(zip(speeds, forces, strict=True), 1):
            values[f"{unit}_dyno.{way}_{number:02}.speed"] = float(speed)
            values[f"{unit}_dyno.{way}_{number:02}.force"] = float(force)
    return values


def _curves(path: Path) -> dict[str, tuple[Array, Array]]:
    """For each way: the speeds, and the forces against them, without what the gas pushes at rest."""
    columns = read_table(path, _LAYOUT).columns
    speeds = columns["speed"]
    if np.abs(speeds).max() > FASTEST:
        raise SingletrackError(f"{path} has a speed of {np.abs(speeds).max():g} m/s; head its column speed (mm/s)")
    if "force" not in columns:
        return {way: (np.abs(speeds[speeds != 0]), np.abs(columns[way][speeds != 0])) for way in WAYS}
    forces = columns["force"]
    if (still := speeds == 0).any():
        forces = forces - forces[still].mean()
    elif speeds.size > 2 * GROUPS and speeds.min() < 0 < speeds.max():
        forces = forces - np.interp(0, np.sort(speeds), forces[speeds.argsort()])
    return {
        way: (np.abs(speeds[rows]), forces[rows] * np.sign(forces[rows].sum()))
        for way, rows in zip(WAYS, (speeds > 0, speeds < 0), strict=True)
    }


def _points(speeds: Array, forces: Array) -> tuple[Array, Array]:
    """`DYNO_POINTS` of them. Each next one goes where the lines between those before it are furthest off."""
    distinct, group = np.unique(speeds, return_inverse=True)
    if distinct.size > GROUPS:  # narrower at low speed, where a damper's curve bends most
        group = np.unique((np.sqrt(speeds / speeds.max()) * (GROUPS - 1)).round(), return_inverse=True)[1]
    speeds, forces = (np.append(0, np.bincount(group, values) / np.bincount(group)) for values in (speeds, forces))
    forces, kept = np.maximum(forces, 0), [0, speeds.size - 1]
    while len(kept) < min(DYNO_POINTS + 1, speeds.size):
        errors = np.abs(np.interp(speeds, speeds[kept], forces[kept]) - forces)
        errors[kept] = -1
        kept = sorted([*kept, int(errors.argmax())])
    # Spare points go on the last line.
    spare = np.linspace(speeds[kept[-2]], speeds[-1], DYNO_POINTS + 3 - len(kept))[1:-1]
    chosen = np.sort(np.append(speeds[kept[1:]], spare))
    return chosen, np.interp(chosen, speeds[kept], forces[kept])
