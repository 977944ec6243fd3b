"""What a policy does, how it is rewarded, and how each episode starts.

It is written in plain arithmetic on signals, so that one bicycle's may be floats and a batch's arrays.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from singletrack.harness.files.names import checked, flattened
from singletrack.harness.runs.learning.senses import Senses
from singletrack.harness.scenario import chain
from singletrack.harness.scenario.options import Control, Use, only
from singletrack.harness.scenario.scenario import Scenario, resolve
from singletrack.model.errors import SingletrackError

Reward = Callable[[Mapping[str, Any], Sequence[Any]], Any]
Actions = Mapping[str, float | tuple[float, float]]

STEER_TORQUE, PEDAL_TORQUE, BRAKE_TORQUE, LEAN = 10.0, 60.0, 60.0, 0.4
"""What a standard action of 1 asks for."""
STANDARD_INPUTS = ("steer_torque", "pedal_torque", "lean_command", "front_brake_torque", "rear_brake_torque")
START_SIGNALS = ("initial.y", "initial.speed")
"""What the standard reward needs of the start."""
START_SPREAD = {"initial.roll": (-0.05, 0.05), "initial.roll_rate": (-0.2, 0.2)}


class TaskOptions(Control, total=False):
    """What `gymnasium.make` takes."""

    observations: Sequence[str] | None
    scan: ArrayLike | None
    actions: Actions | None
    reward: Reward | None
    randomise: Mapping[str, Any] | None


class Signals(dict[str, Any]):
    """What a reward is given. Whatever has not been read already is read when it is asked for."""

    __slots__ = ("_get",)

    def __init__(self, get: Callable[[str], Any]) -> None:
        super().__init__({"path.finished": False})
        self._get = get

    def __missing__(self, name: str) -> Any:
        return self._get(name)


def standard_reward(signals: Mapping[str, Any], action: Sequence[Any]) -> Any:
    """Half a radian of roll, 2 m off the line, or 2 m/s off the speed each halve it."""
    if "path.offset" in signals:
        offset, speed = signals["path.offset"], signals["path.speed"]
    else:
        offset, speed = signals["frame.y"] - signals["initial.y"], signals["initial.speed"]
    roll, excess, steer = signals["frame.roll"], signals["speed"] - speed, action[0]
    cost = 4.0 * roll * roll + 0.25 * offset * offset + 0.25 * excess * excess + 0.1 * steer * steer
    return (1.0 - signals["fallen"]) / (1.0 + cost)


class Task:
    """For so many bicycles at once."""

    def __init__(self, options: TaskOptions, count: int) -> None:
        control = cast(Control, {k: v for k, v in only(TaskOptions, options).items() if k in Control.__annotations__})
        observations, actions, randomise = options.get("observations"), options.get("actions"), options.get("randomise")
        names = (*(observations or ()), *(actions or ()), *flattened(randomise or {}))
        self.scenario = resolve(Use(takes_path=True, names=names), **control)
        self.senses = Senses(observations, options.get("scan"), self.scenario, count)
        self.hands, self.starts = Hands(actions, self.scenario), Starts(randomise, self.scenario)
        self.reward = options.get("reward") or standard_reward

    def spaces(self) -> tuple[Any, Any]:
        """Of one bicycle's observations and actions."""
        from gymnasium.spaces import Box

        return Box(-1e9, 1e9, (self.senses.size,), np.float64), Box(-1.0, 1.0, (self.hands.count,), np.float32)


class Hands:
    """From actions, each from −1 to 1, to the inputs that are `driven`."""

    def __init__(self, actions: Actions | None, scenario: Scenario) -> None:
        if not (actions is None or isinstance(actions, Mapping)):
            raise SingletrackError('actions give each input its range, as in {"steer_torque": 10}')
        self.driven = STANDARD_INPUTS if actions is None else tuple(actions)
        self.count = 3 if actions is None else len(actions)
        self._ranges = [_range(name, given, scenario) for name, given in (actions or {}).items()]
        if not self.count:
            raise SingletrackError("actions must name at least one input")

    def inputs(self, action: Sequence[Any]) -> Sequence[Any]:
        if len(action) != self.count:
            raise SingletrackError(f"an action has {self.count} numbers, and this has {len(action)}")
        if self._ranges:
            return [low + (high - low) * (part + 1) / 2 for (low, high), part in zip(self._ranges, action, strict=True)]
        steer, drive, lean = action
        forward = drive * (drive > 0.0)
        brake = (forward - drive) * BRAKE_TORQUE
        return steer * STEER_TORQUE, forward * PEDAL_TORQUE, lean * LEAN, brake, brake


def _range(name: str, given: float | tuple[float, float], scenario: Scenario) -> tuple[float, float]:
    """One number is the most. The least is then its negative, or as near to that as the input goes."""
    ends = _numbers(name, given if isinstance(given, tuple | list) else [given], scenario, "actions")
    if len(ends) == 1:
        variable = scenario.bike.settings.get(name)
        return max(-ends[0], variable.minimum if variable else -ends[0]), ends[0]
    if len(ends) != 2:
        raise SingletrackError(f"actions: give {name} a limit, or a lowest and a highest value")
    return ends[0], ends[1]


def _numbers(name: str, values: Sequence[Any], scenario: Scenario, place: str) -> list[float]:
    """In SI units and within the limits, if it is one of the bicycle's; a controller checks its own."""
    settings = scenario.bike.settings
    return [float(checked({name: value}, settings, place)[name] if name in settings else value) for value in values]


class Starts:
    """The values for each episode: a tuple is a range to draw from, and a list holds alternatives."""

    def __init__(self, randomise: Mapping[str, Any] | None, scenario: Scenario) -> None:
        asked = {name.lower() for name in scenario.options.get("values") or ()}
        spread = {name: ends for name, ends in START_SPREAD.items() if name not in asked and not scenario.bike[name]}
        self._ranges: dict[str, list[float]] = {}
        self._alternatives: list[list[dict[str, Any]]] = []
        for name, values in chain.overlaid(spread, flattened(randomise or {})).items():
            if name == "terrain" and isinstance(values, list | tuple) and values:
                self._alternatives.insert(0, [_ground(scenario, terrain) for terrain in values])
                continue
            if isinstance(values, tuple) and len(values) == 2:
                self._ranges[name] = sorted(_numbers(name, values, scenario, "randomise"))
            elif isinstance(values, list) and values:
                self._alternatives.append([{name: value} for value in values])
            else:
                raise SingletrackError(f"randomise: give {name} a range (low, high) or a list of values")
            for value in values:
                scenario.variant({name: value}, "randomise")

    def draw(self, random: np.random.Generator, fixed: Mapping[str, Any] | None) -> dict[str, Any]:
        drawn = {name: random.uniform(low, high) for name, (low, high) in self._ranges.items()}
        chosen: dict[str, Any] = {}
        for alternatives in self._alternatives:
            chosen |= alternatives[random.integers(len(alternatives))]
        return chain.overlaid(chosen | drawn, flattened(fixed)) if fixed else chosen | drawn


def _ground(scenario: Scenario, terrain: Any) -> dict[str, Any]:
    """As plain values, so that a batch can give each bicycle its own."""
    variant = scenario.variant({}, "randomise", terrain=terrain)
    if scenario.options.get("path") is not None and variant.path != scenario.path:
        raise SingletrackError(f"randomise: the terrain {terrain} moves the path, which must be the same on all")
    return {name: value for name, value in variant.parameters.items() if name.startswith(("terrain.", "initial."))}
