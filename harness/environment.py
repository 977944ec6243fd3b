"""The bicycle as a Gymnasium environment. Importing this module registers `singletrack/Bicycle-v0`."""

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from singletrack.harness.files.extras import require
from singletrack.harness.runs.stepping import Bicycle
from singletrack.harness.scenario.options import Choices
from singletrack.model.analysis.linear import Array

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "gym")

OBSERVED = (
    "frame.roll", "frame.roll_rate", "steer_angle", "steer_rate", "frame.yaw", "frame.yaw_rate", "frame.y", "speed",
    "lean_angle",
)  # fmt: skip
STEER_TORQUE, PEDAL_TORQUE, BRAKE_TORQUE, LEAN = 10.0, 60.0, 60.0, 0.4
"""What an action of 1 asks for."""
START_SPREAD = {"initial.roll": 0.05, "initial.roll_rate": 0.2}
_DRIVEN = ("steer_torque", "pedal_torque", "lean_command", "front_brake_torque", "rear_brake_torque")


class BicycleEnv(gymnasium.Env[Array, Any]):
    """Ride along the x axis at the initial speed. Actions, from −1 to 1: steer, pedal or brake, and lean.

    `reset(options=...)` takes parameter values for that episode.
    """

    def __init__(self, step: float = 0.01, render_mode: None = None, **choices: Unpack[Choices]) -> None:
        self._bicycle = Bicycle(_DRIVEN, (*OBSERVED, "fallen"), step, **choices)
        self._line = self._speed = 0.0
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (3,), np.float32)
        self.observation_space = gymnasium.spaces.Box(-1e9, 1e9, (len(OBSERVED),), np.float64)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        start = {name: self.np_random.uniform(-spread, spread) for name, spread in START_SPREAD.items()}
        observation = self._bicycle.reset(start | (options or {}))[:-1]
        self._line, self._speed = self._bicycle.get("initial.y"), self._bicycle.get("initial.speed")
        return observation, {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        steer, drive, lean = [-1.0 if part < -1 else 1.0 if part > 1 else part for part in np.asarray(action).tolist()]
        brake = max(-drive, 0.0) * BRAKE_TORQUE
        outputs = self._bicycle.step((steer * STEER_TORQUE, max(drive, 0.0) * PEDAL_TORQUE, lean * LEAN, brake, brake))
        roll, *_, y, speed, _, fallen = outputs.tolist()
        cost = 4 * roll**2 + 0.25 * (y - self._line) ** 2 + 0.25 * (speed - self._speed) ** 2 + 0.1 * steer**2
        return outputs[:-1], 0.0 if fallen else 1 / (1 + cost), bool(fallen), False, {}

    def close(self) -> None:
        self._bicycle.close()


gymnasium.register("singletrack/Bicycle-v0", f"{__name__}:BicycleEnv", max_episode_steps=2000)
