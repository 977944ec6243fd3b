"""From a path, its ground and a bicycle to the table that the rider tracks."""

import math
from typing import NamedTuple

import numpy as np

from singletrack.model.analysis.state_space import Array
from singletrack.model.rider.planning import speeds
from singletrack.model.rider.planning.line import SPACING, Line, Points, line_along
from singletrack.model.rider.planning.machine import Machine
from singletrack.model.rider.planning.reference import Motion, motion_along
from singletrack.model.rider.planning.ribbon import Ground, Ribbon, ribbon_along
from singletrack.model.rider.planning.run_up import after_run_up, run_up_for
from singletrack.model.rider.planning.speeds import CRAWL, Effort
from singletrack.model.rider.planning.troubles import STRAY, troubles_along
from singletrack.model.rider.tables import PATH_COLUMNS, PLAN_COLUMNS, PLAN_KIND, PathHeader, PlanHeader, Reference
from singletrack.model.rider.variables import SLOWEST

MARGIN = 40.0
"""Metres that are planned and thrown away at each end of a piece of line, since the ends of a solution are spoilt."""
RUN_OUT = 40.0
"""Metres that are kept beyond the finish, by which the plan has become straight or repeats itself."""
BLOCK = 4000
"""Rows whose motion is solved together. More would outgrow the processor's cache."""
LIMB_LAG = 0.1
"""Seconds by which the body follows a command to shift."""
SLOWER = 0.85
"""The share of the planned speed at which the motion is solved again, to learn how it changes with speed."""


class Plan(NamedTuple):
    header: PlanHeader
    rows: Array
    troubles: list[str]
    """What cannot be ridden as the path has it."""


def plan(
    path: PathHeader, rows: Array, ground: Ground, machine: Machine, effort: Effort, start_speed: float,
    cruise_speed: float,
) -> Plan:  # fmt: skip
    """`cruise_speed` holds where the path has no speed of its own."""
    distances, points, given = _continued(path, rows)
    grip = machine.gravity * ground.friction(rows[:1, 0], rows[:1, 1]).item()
    bends = rows[:, PATH_COLUMNS.index("curvature")]
    run_up = run_up_for(bends, path.spacing * np.arange(len(rows)), start_speed, grip, effort)
    points = after_run_up(points, distances, run_up)
    line = line_along(points, distances)
    ribbon = ribbon_along(line.points, ground)
    along, length = SPACING * np.arange(len(line.points)), (path.rows - 1) * path.spacing
    start, finish, lap_start, end = np.interp(
        [-run_up, length, length + RUN_OUT - path.lap, length + RUN_OUT], line.source, along
    ).tolist()
    kept = slice(math.floor(start / SPACING), math.ceil(end / SPACING) + 1)

    heading = np.unwrap(np.angle(np.gradient(line.points)))
    curvature = np.gradient(heading, SPACING)
    asked = np.interp(line.source, distances, np.where(given > 0, given, cruise_speed))
    asked = np.maximum(asked, CRAWL) if path.stops else asked
    speed, limit = speeds.speeds_along(ribbon, curvature, machine, effort, asked, kept.start)
    if path.stops:
        limit = np.minimum(limit, speeds.halting_speed(effort, finish - along))
        speed = np.minimum(speed, limit)
    shift = speeds.shift_for(ribbon, machine, speed)
    speed = np.minimum(speeds.rolling_over(ribbon, machine.gravity, speed), limit)
    columns = {
        "x": line.points.real,
        "y": line.points.imag,
        "heading": heading,
        "curvature": curvature,
        "speed": speed,
        "speed_limit": limit,
        "shift": np.interp(along + LIMB_LAG * speed, along, shift),
        "friction": ribbon.friction,
        **_motion(ribbon, machine, np.maximum(speed, SLOWEST), effort.movement * shift),
    }
    # The motion was solved for no less than the slowest speed, so it has nothing of the last of a stop.
    columns["drive"] += np.gradient(np.minimum(speed, SLOWEST) ** 2 / 2) / ribbon.length
    table = np.column_stack([columns[name][kept] for name in PLAN_COLUMNS])
    header = PlanHeader(
        kind=PLAN_KIND, rows=len(table), spacing=SPACING, lap=end - lap_start, stops=path.stops,
        finish=finish - along[kept.start], cruise_speed=-1 if given.any() else cruise_speed, pace=effort.pace,
    )  # fmt: skip
    ridden = slice(kept.start, math.ceil(finish / SPACING))
    ridden_line = Line(line.points[ridden], line.source[ridden])
    troubles = troubles_along(ridden_line, ribbon.rows(ridden), speed[ridden], machine, points, distances)
    if run_up > STRAY:
        troubles.insert(0, f"the path starts in a turn, so the rider first goes straight on for {run_up:.1f} m")
    return Plan(header, table, troubles)


def _continued(path: PathHeader, rows: Array) -> tuple[Array, Points, Array]:
    """Distances, points and speeds: from straight before the start, to round the loop again or straight on."""
    x, y, heading, speed = (rows[:, PATH_COLUMNS.index(name)] for name in ("x", "y", "heading", "speed"))
    own, points = path.spacing * np.arange(len(rows)), x + 1j * y
    distances = path.spacing * np.arange(
        -int(MARGIN / path.spacing), len(rows) + int((RUN_OUT + MARGIN) / path.spacing)
    )
    at = distances
    if path.lap:
        at = np.where(distances > own[-1], own[-1] - (own[-1] - distances) % path.lap, distances)
    beyond = (at - np.clip(at, 0, own[-1])) * np.exp(1j * np.interp(at, own, heading))
    return distances, np.interp(at, own, points) + beyond, np.interp(at, own, speed)


def _motion(ribbon: Ribbon, machine: Machine, speed: Array, shift: Array) -> dict[str, Array]:
    margin, blocks = round(MARGIN / SPACING), []
    for first in range(0, len(speed), BLOCK):
        part = slice(max(first - margin, 0), first + BLOCK + margin)
        rows = ribbon.rows(part)
        planned, slower = (motion_along(rows, machine, speed[part] * share, shift[part]) for share in (1, SLOWER))
        by_speed = (np.array(planned.reference) - slower.reference) / (1 - SLOWER**2)
        block = np.array([*planned[1:], *planned.reference, *by_speed])
        blocks.append(block[:, first - part.start :][:, :BLOCK])
    names = [*Motion._fields[1:], *Reference._fields, *(f"{n}_by_speed" for n in Reference._fields)]
    return dict(zip(names, np.concatenate(blocks, axis=1), strict=True))
