"""singletrack against MuJoCo on the same bicycles and ground, in one run.

    uv run --group benchmark tests/benchmarks/against_mujoco.py

The built-in rider first rides each engine along a line; the timed rides replay its inputs at 100 Hz from Python.
"""

import tempfile
import time
from pathlib import Path

import mujoco_peer
import numpy as np

from singletrack.harness import Bicycle, linkage
from singletrack.harness.cosim.fmu_unit import FmuUnit
from singletrack.harness.scenario import paths
from singletrack.harness.scenario.riders import rider_values
from singletrack.harness.scenario.setups import resolve
from singletrack.harness.scenario.terrain.grid import Grid, Ground
from singletrack.model.rider.variables import SENSED

STEPS, REPEATS, EXTENT = 800, 9, (64.0, 8.0)
ERROR_STEPS = 100
"""A replayed ride is open loop and unstable, so errors are compared over its first second."""
DRIVEN = ("steer_torque", "pedal_torque")
WEAVE = complex(-0.77534188219585, 4.46486771378823)
"""Published, at 5 m/s (Meijaard et al. 2007)."""


class Ours:
    def __init__(self, choices, fine=False):
        finer = {"solver.max_step": 2e-4, "solver.tolerance": 1e-9} if fine else {}
        choices = choices | {"values": choices["values"] | finer}
        self._bicycle, self._blind = Bicycle(DRIVEN, **choices), Bicycle(DRIVEN, (), **choices)
        self.step, self.advance = self._bicycle.step, self._blind.step

    def reset(self):
        self._bicycle.reset()
        self._blind.reset()

    def senses(self):
        return {name: self._bicycle.get(name) for name in SENSED}


def ground_heights(cell, rough):
    """The hills, and for rough ground 1 cm RMS of waves from 0.3 to 3 m on them."""
    x, y = np.meshgrid(*(np.arange(round(length / cell) + 1) * cell for length in EXTENT))
    heights = Ground(resolve(terrain="hills").parameters).height(x, y - EXTENT[1] / 2)
    random, lengths = np.random.default_rng(1), np.geomspace(0.3, 3, 24)
    for length, amplitude in zip(lengths, 0.01 * np.sqrt(2 * lengths / lengths.sum()) * rough, strict=True):
        angle, phase = random.uniform(0, 2 * np.pi, 2)
        heights += amplitude * np.sin(2 * np.pi / length * (x * np.cos(angle) + y * np.sin(angle)) + phase)
    return heights


def recorded_inputs(engine, setup):
    line = paths.from_waypoints(np.array([(0.0, 0.0), (100.0, 0.0)]), "line")
    inputs = []
    engine.reset()
    with FmuUnit("rider") as rider:
        rider.initialise(rider_values(setup, 0.01) | {"path.file": str(line)})
        rider.start()
        for count in range(STEPS):
            rider.set(engine.senses())
            rider.step(count * 0.01, 0.01)
            inputs.append(rider.get(DRIVEN))
            engine.step(inputs[-1])
    assert abs(engine.senses()["frame.roll"]) < 0.3, "the ride must stay up to be worth timing"
    return inputs


def costs(rides):
    """For each (engine, call, inputs): ms per simulated second, and µs of the worst 10 ms step. Best of several."""
    totals, steps = np.full(len(rides), np.inf), np.full((len(rides), STEPS), np.inf)
    for _ in range(REPEATS):
        for number, (engine, call, inputs) in enumerate(rides):
            engine.reset()
            start = time.perf_counter()
            for row in inputs:
                call(row)
            totals[number] = min(totals[number], time.perf_counter() - start)
            engine.reset()
            stamps = [time.perf_counter(), *((call(row), time.perf_counter())[1] for row in inputs)]
            steps[number] = np.minimum(steps[number], np.diff(stamps))
    return totals / STEPS * 1e5, steps.max(1) * 1e6


def history(engine, inputs, names):
    engine.reset()
    return np.array([(engine.step(row), [engine.senses()[name] for name in names])[1] for row in inputs])


def step_error(engine, finer, inputs):
    """Of the roll, against the same engine with at least ten times finer steps."""
    coarse, fine = (history(e, inputs[:ERROR_STEPS], ["frame.roll"]) for e in (engine, finer))
    return np.abs(coarse - fine).max()


def weave_error(engine):
    """Relative, from a matrix-pencil fit to the roll after a small kick."""
    roll = history(engine, np.zeros((500, 2)), ["frame.roll"])[50::2, 0]
    _, sizes, shapes = np.linalg.svd(np.lib.stride_tricks.sliding_window_view(roll, len(roll) // 2), False)
    basis = shapes[: min(6, np.sum(sizes > 1e-7 * sizes[0]))].T
    poles = np.log(np.linalg.eigvals(np.linalg.pinv(basis[:-1]) @ basis[1:]).astype(complex)) / 0.02
    return np.abs(poles - WEAVE).min() / abs(WEAVE)


def report(work, target, engines, setup, errors, call="advance"):
    inputs = [recorded_inputs(engine, setup) for engine in engines]
    cost, worst = costs([(engine, getattr(engine, call), own) for engine, own in zip(engines, inputs, strict=True)])
    error = errors(inputs)
    cells = [f"{cost[n]:.2f} | {cost[n] * 10:.1f} | {worst[n]:.0f} | {error[n]:.0e}" for n in range(2)]
    print(f"| {work} | {cells[0]} | {cells[1]} | **{cost[1] / cost[0]:.1f}** | {target} |", flush=True)


def on_tyres(work, target, terrain, heights, call="advance"):
    choices = {"terrain": terrain, "values": {"initial.x": 4.0, "initial.roll_rate": 0.1}}
    setup, curves = resolve(**choices), linkage()
    p, lever = setup.parameters, setup.number("swingarm.pivot_x") / curves.at_sag("leverage")
    place = 3.4, 0, Ground(p).height(np.linspace(3.4, 4.6, 9), 0.0)[[0, -1]].max() + 0.003
    ours, fine = Ours(choices), Ours(choices, fine=True)
    peer, fine_peer = (
        mujoco_peer.Peer(mujoco_peer.suspended(p, lever, heights, EXTENT, step), p, place) for step in (1e-3, 1e-4)
    )

    def errors(inputs):
        return step_error(ours, fine, inputs[0]), step_error(peer, fine_peer, inputs[1])

    report(work, target, (ours, peer), setup, errors, call)


def ideal_rolling():
    def engines(roll_rate):
        choices = {"bike": "benchmark", "values": {"initial.roll_rate": roll_rate}}
        p = resolve(**choices).parameters
        return Ours(choices), mujoco_peer.Peer(mujoco_peer.whipple(p), p, (0, 0, -1e-9), settling=0.5)

    errors = [weave_error(engine) for engine in engines(1e-4)]
    report("`benchmark`, ideal rolling", 4, engines(0.5), resolve(bike="benchmark"), lambda _: errors)


def main():
    each = "ms per s | µs per step | worst µs | error"
    print(f"| work | singletrack: {each} | MuJoCo: {each} | ratio | target |\n" + "|---" * 11 + "|")
    on_tyres("`trail`, level ground", 3, "flat", None)
    on_tyres("`trail`, hills", 10, "hills", ground_heights(0.25, rough=False))
    with tempfile.TemporaryDirectory() as folder:
        heights = ground_heights(0.1, rough=True)
        grid = Grid.level(*heights.shape, (0.0, -EXTENT[1] / 2), (0.1, 0.1), "rough")
        grid.heights[:] = heights
        grid.write(Path(folder) / "rough.grid")
        on_tyres("`trail`, rough ground", 10, Path(folder) / "rough.grid", heights)
    ideal_rolling()
    on_tyres("Python loop: set, step, read", 2.5, "flat", None, call="step")


if __name__ == "__main__":
    main()
