"""singletrack against MuJoCo on the same bicycles and ground, in one run.

    uv run --group benchmark tests/benchmarks/against_mujoco.py [one] [many] [scaling]

The built-in rider first rides each engine along a line. One ride replays its inputs at 100 Hz from Python. Many rides
replay theirs in one call: `Bicycles.rollout`, and `mujoco.rollout` on as many threads.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import mujoco_peer
import numpy as np

from singletrack.fmu.batch.threads import usable_cores
from singletrack.fmu.packaging import native
from singletrack.harness import Bicycle, Bicycles, SingletrackError, linkage
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.scenario.riders import rider_values
from singletrack.harness.scenario.scenario import resolve
from singletrack.harness.scenario.terrain.grid import Grid
from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.model.rider.variables import SENSED

STEPS, REPEATS, EXTENT = 800, 9, (64.0, 8.0)
ERROR_STEPS = 100
"""A replayed ride is open loop and unstable, so errors are compared over its first second."""
BATCH, BATCH_STEPS, BATCH_REPEATS = 256, 300, 2
STARTS = [(4.0 + 2.5 * n, 0.1 * (-1) ** n) for n in range(16)]
"""The x and the roll rate of each ride of a batch, in turn, so that no two lanes of a block ride alike."""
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


def recorded_inputs(engine, choices, steps=STEPS):
    scenario, inputs = resolve(controller="rider", path=[(0.0, 0.0), (100.0, 0.0)], **choices), []
    engine.reset()
    with FmuComponent(native.RIDER) as rider:
        rider.initialise(rider_values(scenario))
        rider.start()
        for count in range(steps):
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


def report(work, target, engines, choices, errors, call="advance"):
    inputs = [recorded_inputs(engine, choices) for engine in engines]
    cost, worst = costs([(engine, getattr(engine, call), own) for engine, own in zip(engines, inputs, strict=True)])
    error = errors(inputs)
    cells = [f"{cost[n]:.2f} | {cost[n] * 10:.1f} | {worst[n]:.0f} | {error[n]:.0e}" for n in range(2)]
    print(f"| {work} | {cells[0]} | {cells[1]} | **{cost[1] / cost[0]:.1f}** | {target} |", flush=True)


def starting(terrain, x, roll_rate):
    return {"terrain": terrain, "values": {"initial.x": x, "initial.roll_rate": roll_rate}}


def peer_of(choices, heights, step=1e-3):
    p = resolve(**choices).parameters
    lever, rear = p["swingarm.pivot_x"] / linkage().at_sag("leverage"), p["initial.x"] - 0.6
    place = rear, 0, Ground(p).height(np.array([rear, rear + 1.2]), 0.0).max() + 0.003
    return mujoco_peer.Peer(mujoco_peer.suspended(p, lever, heights, EXTENT, step), p, place)


def on_tyres(work, target, terrain, heights, call="advance"):
    choices = starting(terrain, *STARTS[0])
    ours, fine = Ours(choices), Ours(choices, fine=True)
    peer, fine_peer = (peer_of(choices, heights, step) for step in (1e-3, 1e-4))

    def errors(inputs):
        return step_error(ours, fine, inputs[0]), step_error(peer, fine_peer, inputs[1])

    report(work, target, (ours, peer), choices, errors, call)


def ideal_rolling():
    def engines(roll_rate):
        choices = {"bike": "benchmark", "values": {"initial.roll_rate": roll_rate}}
        p = resolve(**choices).parameters
        return Ours(choices), mujoco_peer.Peer(mujoco_peer.whipple(p), p, (0, 0, -1e-9), settling=0.5)

    errors = [weave_error(engine) for engine in engines(1e-4)]
    report("`benchmark`, ideal rolling", 8, engines(0.5), {"bike": "benchmark"}, lambda _: errors)


def one_ride(grounds):
    each = "ms per s | µs per step | worst µs | error"
    print(f"| work | singletrack: {each} | MuJoCo: {each} | ratio | target |\n" + "|---" * 11 + "|")
    for (name, ground), target in zip(grounds.items(), (7, 18, 20), strict=True):
        on_tyres(f"`trail`, {name}", target, *ground)
    ideal_rolling()
    on_tyres("Python loop: set, step, read", 2.5, "flat", None, call="step")


def best_time(prepare, work, repeats=BATCH_REPEATS):
    """On the clock, and of the processor."""
    times = []
    for _ in range(repeats):
        prepare()
        start = time.perf_counter(), time.process_time()
        work()
        times.append(np.subtract((time.perf_counter(), time.process_time()), start))
    return np.min(times, axis=0)


def in_turn(rows, count=BATCH):
    return np.array(rows)[np.arange(count) % len(rows)]


def our_batch(terrain, inputs, count=BATCH, **options):
    """Like MuJoCo, it gives something of the state after each step."""
    batch = Bicycles(count, DRIVEN, terrain=terrain, **options)
    batch.reset(dict(zip(("initial.x", "initial.roll_rate"), in_turn(STARTS, count).T, strict=True)))
    saved, inputs = batch.save(), in_turn(inputs, count)
    assert not batch.rollout(inputs)[:, :, -1].any(), "the rides must stay up to be worth timing"
    return best_time(lambda: batch.restore(saved), lambda: batch.rollout(inputs), 2 * BATCH_REPEATS)


def our_inputs(terrain):
    return [recorded_inputs(Ours(c), c, BATCH_STEPS) for c in (starting(terrain, *start) for start in STARTS)]


def many_rides(grounds):
    threads, targets = usable_cores(), {"avx512": (45, 130, 45), "avx2": (22, 65, 30), "sse2": ("",) * 3}
    print(f"\n| {BATCH} rides on {threads} threads | lanes | µs per step | MuJoCo | ratio | by CPU time | target |")
    print("|---" * 7 + "|")
    for number, (name, (terrain, heights)) in enumerate(grounds.items()):
        choices = [starting(terrain, *start) for start in STARTS]
        peers = [peer_of(each, heights) for each in choices]
        inputs = [recorded_inputs(peer, each, BATCH_STEPS) for peer, each in zip(peers, choices, strict=True)]
        with mujoco_peer.rollouts(in_turn(peers), in_turn(inputs), threads) as roll_out:
            theirs, inputs = best_time(lambda: None, roll_out), our_inputs(terrain)
        for instructions, target in targets.items():
            try:
                ours = our_batch(terrain, inputs, instructions=instructions)
            except SingletrackError as error:
                print(f"| {name} | {instructions} | {error} |")
                continue
            cost, ratio = np.array([ours[0], theirs[0]]) / (BATCH * BATCH_STEPS) * 1e6, theirs / ours
            cells = f"{cost[0]:.2f} | {cost[1]:.1f} | **{ratio[0]:.0f}** | {ratio[1]:.0f} | {target[number]}"
            print(f"| {name} | {instructions} | {cells} |", flush=True)


def scaling(_):
    inputs = our_inputs("flat")
    print("\n| bicycles on level ground | µs per step: one thread | two | ratio | kB each |\n" + "|---" * 5 + "|")
    for count in (16, 256, 1000, 10_000):
        one, two = (our_batch("flat", inputs, count, threads=n)[0] / (count * BATCH_STEPS) * 1e6 for n in (1, 2))
        tracemalloc.start()
        with Bicycles(count):
            size = f"{tracemalloc.get_traced_memory()[0] / count / 1e3:.0f}"
        tracemalloc.stop()
        print(f"| {count} | {one:.2f} | {two:.2f} | {one / two:.2f} | {size} |", flush=True)


def main(names):
    with tempfile.TemporaryDirectory() as folder:
        heights = ground_heights(0.1, rough=True)
        grid = Grid.level(*heights.shape, (0.0, -EXTENT[1] / 2), (0.1, 0.1), "rough")
        grid.heights[:] = heights
        grid.write(Path(folder) / "rough.grid")
        grounds = {
            "level ground": ("flat", None),
            "hills": ("hills", ground_heights(0.25, rough=False)),
            "rough ground": (Path(folder) / "rough.grid", heights),
        }
        parts = {"one": one_ride, "many": many_rides, "scaling": scaling}
        for name in names or parts:
            parts[name](grounds)


if __name__ == "__main__":
    main(sys.argv[1:])
