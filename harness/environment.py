"""The bicycle as a Gymnasium environment. Importing this module registers `singletrack/Bicycle-v0`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from singletrack.harness.files.extras import require
from singletrack.harness.runs.learning.task import START_SIGNALS, Signals, Task, TaskOptions
from singletrack.harness.runs.stepping import Bicycle
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "gym")


class BicycleEnv(gymnasium.Env[Array, Any]):
    """Ride along the x axis, or a path. The standard actions, from −1 to 1: steer, pedal or brake, and lean.

    `reset(options=...)` takes settings for that episode.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 100}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, camera: str = "chase", **options: Unpack[TaskOptions]) -> None:
        self._task = task = Task(options, 1)
        self.observation_space, self.action_space = task.spaces()
        self.bicycle = Bicycle.of(task.scenario, task.hands.driven, task.senses.reads)
        self.render_mode, self.metadata = render_mode, self.metadata | {"render_fps": 1 / task.scenario.step}
        self._film, self._signals = None, Signals(self.bicycle.get)
        if render_mode == "rgb_array":
            from singletrack.harness.runs.learning.film import Film

            self._film = Film(camera)
        elif render_mode:
            raise SingletrackError(f"the render mode is {render_mode}; there is only rgb_array")

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        outputs = self.bicycle.reset(self._task.starts.draw(self.np_random, options))
        scenario = self.bicycle.scenario
        self._signals.update({name: scenario.number(name) for name in START_SIGNALS})
        self._task.senses.restart(0, scenario.parameters)
        return self._observed(outputs), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        task, signals, given = self._task, self._signals, np.asarray(action).ravel().tolist()
        action = [-1.0 if part < -1.0 else 1.0 if part > 1.0 else part for part in given]
        observation = self._observed(self.bicycle.step(task.hands.inputs(action)))
        return observation, float(task.reward(signals, action)), signals["fallen"] > 0, signals["path.finished"] > 0, {}

    def _observed(self, outputs: Array) -> Array:
        """The signals become floats, on which arithmetic is several times quicker than on NumPy's scalars."""
        senses = self._task.senses
        if senses.is_plain:
            self._signals.update(zip(senses.reads, outputs.tolist()))  # noqa: B905
            return outputs[: senses.size]
        observations, columns = senses.observe(outputs[None])
        self._signals.update({name: column.item() for name, column in columns.items()})
        return np.asarray(observations[0])

    def render(self) -> Any:
        if self._film is None:
            return None
        return self._film.picture(
            replace(self.bicycle.scenario, path=self._task.scenario.path), self.bicycle.all_outputs()
        )

    def close(self) -> None:
        self.bicycle.close()
        if self._film:
            self._film.close()


gymnasium.register(
    "singletrack/Bicycle-v0",
    f"{__name__}:BicycleEnv",
    max_episode_steps=2000,
    vector_entry_point="singletrack.harness.runs.learning.vector:BicycleVectorEnv",
)
