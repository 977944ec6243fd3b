"""Steps a second of Gymnasium's single and vector environments, with random actions and resets."""

import time

import gymnasium
import numpy as np

ID = "singletrack.harness.environment:singletrack/Bicycle-v0"
RANDOMISED = {"randomise": {"torso.mass": (25, 60), "initial.speed": (3, 7)}}


def single(count=20_000, **options):
    env, actions = gymnasium.make(ID, **options), np.random.default_rng(0).uniform(-1, 1, (count, 3)).astype("f4")
    env.reset(seed=0)
    start = time.perf_counter()
    for action in actions:
        _, _, fallen, out_of_time, _ = env.step(action)
        if fallen or out_of_time:
            env.reset()
    return count / (time.perf_counter() - start)


def vector(size, threads, steps=500, **options):
    env = gymnasium.make_vec(ID, size, threads=threads, **options)
    actions = np.random.default_rng(0).uniform(-1, 1, (steps, size, 3)).astype("f4")
    env.reset(seed=0)
    env.step(actions[0])
    start = time.perf_counter()
    for action in actions:
        env.step(action)
    return size * steps / (time.perf_counter() - start)


if __name__ == "__main__":
    for title, options in (("level", {}), ("hills", {"terrain": "hills"}), ("randomised", RANDOMISED)):
        one = max(single(**options) for _ in range(3))
        print(f"{title}: {one:,.0f} steps a second in the single environment")
        for size, threads in ((16, 1), (256, 1), (256, 2), (2048, 1)):
            many = vector(size, threads, **options)
            print(f"  {size:5} bicycles, {threads} threads: {many:10,.0f}, {many / one:.1f} times")
