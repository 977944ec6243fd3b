"""Many bicycles as one Gymnasium vector environment, stepped in vector lanes."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from singletrack.harness.files.names import checked
from singletrack.harness.runs.batch import Bicycles
from singletrack.harness.runs.learning.task import START_SIGNALS, Signals, Task, TaskOptions
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

Flags = NDArray[np.bool_]


class BicycleVectorEnv(gymnasium.vector.VectorEnv[Array, Any, Any]):
    """Each row has the episodes that a `BicycleEnv` with its seed would. One that has ended starts at the next step."""

    metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int,
        max_episode_steps: int | None = None,
        threads: int | None = None,
        render_mode: str | None = None,
        **options: Unpack[TaskOptions],
    ) -> None:
        self._task = task = Task(options, num_envs)
        if task.scenario.controllers or render_mode:
            option = "render_mode" if render_mode else "controller"
            raise SingletrackError(f'a batch takes no {option}; give make_vec vectorization_mode="sync" for that')
        self.bicycles = Bicycles.of(task.scenario, num_envs, task.hands.driven, task.senses.reads, threads=threads)
        self.num_envs, self._most_steps = num_envs, max_episode_steps or np.inf
        self.single_observation_space, self.single_action_space = task.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._randoms = np.random.default_rng().spawn(num_envs)
        self._steps, self._ended = np.zeros(num_envs, int), np.zeros(num_envs, bool)
        self._signals = Signals(self.bicycles.get)
        self._signals.update({name: np.zeros(num_envs) for name in START_SIGNALS})

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """A single seed is the first row's, and the others count up from it."""
        values = dict(options or {})
        rows = np.flatnonzero(values.pop("reset_mask", np.ones(self.num_envs, bool)))
        if seed is not None:
            seeds = range(seed, seed + self.num_envs) if isinstance(seed, int) else seed
            if len(seeds) != self.num_envs:
                raise SingletrackError(f"there are {len(seeds)} seeds for {self.num_envs} bicycles")
            for row in rows.tolist():
                self._randoms[row] = self._randoms[row] if seeds[row] is None else np_random(seeds[row])[0]
        return self._observed(self._restarted(rows, values)), {}

    def step(self, actions: Any) -> tuple[Array, Array, Flags, Flags, dict[str, Any]]:
        task, signals, starting = self._task, self._signals, np.flatnonzero(self._ended)
        if np.shape(actions) != self.action_space.shape:
            raise SingletrackError(f"the actions have the shape {self.action_space.shape}, not {np.shape(actions)}")
        action = list(np.asarray(actions, float).clip(-1, 1).T)
        outputs = self.bicycles.step(np.column_stack(task.hands.inputs(action)))
        self._steps += 1
        observations = self._observed(self._restarted(starting, None) if starting.size else outputs)
        rewards = np.zeros(self.num_envs) + task.reward(signals, action)
        fallen, truncated = signals["fallen"] > 0, (self._steps >= self._most_steps) | signals["path.finished"]
        rewards[starting] = fallen[starting] = truncated[starting] = 0
        self._ended = fallen | truncated
        return observations, rewards, fallen, truncated, {}

    def _restarted(self, rows: NDArray[np.intp], fixed: Mapping[str, Any] | None) -> Array:
        """The outputs of all."""
        senses, scenario = self._task.senses, self._task.scenario
        drawn = [self._task.starts.draw(self._randoms[row], fixed) for row in rows]
        columns = {name: _column([values[name] for values in drawn]) for name in (drawn[0] if drawn else ())}
        outputs = self.bicycles.reset(columns, rows)
        self._steps[rows], self._ended[rows] = 0, False
        changed = {name.strip().lower() for name in columns}
        for name in START_SIGNALS:
            self._signals[name][rows] = self.bicycles.get(name)[rows] if name in changed else scenario.number(name)
        for row, values in zip(rows, drawn, strict=True) if not senses.is_plain else ():
            terrain = {name: value for name, value in values.items() if name.lower().startswith("terrain.")}
            own = checked(terrain, scenario.bike.settings, "reset")
            senses.restart(row, scenario.parameters | own | {"initial.speed": self._signals["initial.speed"][row]})
        return outputs

    def _observed(self, outputs: Array) -> Array:
        observations, columns = self._task.senses.observe(outputs)
        self._signals.update(columns)
        return observations

    def close_extras(self, **_: Any) -> None:
        self.bicycles.close()


def _column(values: list[Any]) -> Any:
    """Floats go to the batch as one array, which is quickest."""
    return np.array(values) if all(isinstance(value, float) for value in values) else values
