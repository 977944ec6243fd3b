"""Many bicycles in a loop of your own, stepped side by side in vector lanes and on threads."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from singletrack.fmu.batch.batch import Batch, Rows
from singletrack.fmu.batch.running import Run
from singletrack.fmu.packaging import native
from singletrack.harness.files.names import checked, flattened, suggestion
from singletrack.harness.runs.batch_values import are_of_the_start, columns_of, picked
from singletrack.harness.runs.held import refuse_given
from singletrack.harness.runs.steppers import USUAL_INPUTS
from singletrack.harness.runs.stepping import OUTPUTS, Saved
from singletrack.harness.scenario.options import Choices, Use, only
from singletrack.harness.scenario.scenario import Scenario, resolve
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

MOST_BICYCLES = 100_000


class SavedBicycles(NamedTuple):
    """A moment of some bicycles' rides. It can be pickled."""

    states: Sequence[bytes]
    times: Array


class _Options(NamedTuple):
    threads: int | None = None
    instructions: str | None = None
    strict: bool = True


class Bicycles:
    """As `Bicycle`, with a row for each. Every row rides as a `Bicycle` would, bit for bit.

    A value is one for all, or one for each. `where` picks rows, by a mask or by their numbers.
    """

    def __init__(
        self,
        count: int,
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] = OUTPUTS,
        step: float | None = None,
        *,
        threads: int | None = None,
        instructions: str | None = None,
        strict: bool = True,
        **choices: Unpack[Choices],
    ) -> None:
        """A bicycle that cannot start or go on has NaN for outputs until its reset. With `strict`, it also raises."""
        inputs, outputs = _names(USUAL_INPUTS if inputs is None else inputs), _names(outputs)
        for name, value in flattened(choices.get("values") or {}).items():
            if np.shape(value) == (count,) and name in (native.BICYCLE.interface.references or ()):
                raise SingletrackError(f"values: {name} is for all the bicycles; give one for each to `reset`")
        scenario = resolve(Use(names=(*inputs, *outputs)), step=step, **only(Choices, choices))
        self._set_up(scenario, count, inputs, outputs, _Options(threads, instructions, strict))

    @classmethod
    def of(cls, scenario: Scenario, count: int, inputs: Sequence[str], outputs: Sequence[str], **options: Any) -> Self:
        """`options` are `threads`, `instructions` and `strict`."""
        bicycles = cls.__new__(cls)
        bicycles._set_up(scenario, count, inputs, outputs, _Options(**options))
        return bicycles

    def _set_up(
        self, scenario: Scenario, count: int, inputs: Sequence[str], outputs: Sequence[str], options: _Options
    ) -> None:
        self.scenario, self.count, self._options = scenario, operator.index(count), options
        self.inputs, self.outputs = tuple(inputs), tuple(outputs)
        if not 1 <= self.count <= MOST_BICYCLES:
            raise SingletrackError(f"a batch has from 1 to {MOST_BICYCLES:,} bicycles, not {count:,}")
        if options.threads is not None and operator.index(options.threads) < 1:
            raise SingletrackError(f"threads must be at least 1, not {options.threads}")
        if len(set(self.inputs)) < len(self.inputs):
            raise SingletrackError(f"an input is named twice among {', '.join(self.inputs)}")
        if scenario.controllers:
            raise SingletrackError("Bicycles take no controller: compute the inputs of all rows, and give them to step")
        refuse_given(scenario.held, self.inputs)
        self._outputs = np.zeros((self.count, len(self.outputs)))
        self._start_times, self._steps = np.zeros(self.count), np.zeros(self.count, int)
        self._open(self.scenario)
        self.reset()

    def _open(self, scenario: Scenario) -> None:
        self._configuration = scenario.configuration
        unit = native.bicycle(scenario.configuration)
        threads, instructions, _ = self._options
        self._opened: Batch | None = Batch(unit, self.count, scenario.parameters, threads, instructions)
        self._starts_as = scenario
        fed = [("bicycle", self._known(name, "input")) for name in self.inputs]
        recorded = [("bicycle", self._known(name)) for name in self.outputs]
        self._run = Run({"bicycle": self._batch}, scenario.step, fed=fed, recorded=recorded)

    @property
    def _batch(self) -> Batch:
        if self._opened is None:
            raise SingletrackError("these Bicycles are closed")
        return self._opened

    def __len__(self) -> int:
        return self.count

    @property
    def time(self) -> Array:
        """Of each, since its own reset."""
        return self._start_times + self._steps * self.scenario.step

    @property
    def instructions(self) -> str:
        return self._batch.instructions

    @property
    def failures(self) -> dict[int, str]:
        """For each row that could not start or go on, why. A fall is no failure."""
        return self._batch.failures

    def reset(self, values: Mapping[str, Any] | None = None, where: ArrayLike | None = None) -> Array:
        """Back to the start, with these settings changed for this ride only. Returns the outputs of all."""
        rows, columns = picked(self.count, where), columns_of(values or {}, self.count, where, "reset")
        if len(rows):
            plain = self._starts_as is self.scenario and are_of_the_start(columns, self._batch.variables)
            starts = columns if plain else self._variants(columns, len(rows))
            self._batch.start(starts, rows)
        return self._begin(rows, 0.0)

    def step(self, inputs: ArrayLike = ()) -> Array:
        """`inputs` has a row for each bicycle, or is one row for all."""
        given = np.asarray(inputs, float)
        if len(self.inputs) == 1 and given.shape == (self.count,):
            given = given[:, None]
        if given.shape not in ((self.count, len(self.inputs)), (len(self.inputs),)):
            raise self._misshapen("step", given, (self.count, len(self.inputs)))
        return self._advance(given[..., None, :])[:, 0]

    def rollout(self, inputs: ArrayLike, saved: Saved | SavedBicycles | None = None) -> Array:
        """Many steps at once, from `saved` or from where each is. Arrays are by bicycle, step and name.

        Inputs by step and name alone serve all.
        """
        given = np.asarray(inputs, float)
        if given.ndim < 2 or given.shape[-1] != len(self.inputs) or given.shape[:-2] not in ((), (self.count,)):
            raise self._misshapen("rollout", given, f"({self.count}, steps, {len(self.inputs)})")
        if saved is not None:
            self.restore(saved)
        return self._advance(given)

    def get(self, name: str) -> Array:
        """Any output, state or parameter."""
        return self._batch.get([self._known(name)])[:, 0]

    def set(self, values: Mapping[str, Any], where: ArrayLike | None = None) -> None:
        """Tunable parameters, and inputs other than those of `step`."""
        variables, changes = self._batch.variables, dict[str, Any]()
        for given, column in columns_of(values, self.count, where, "set").items():
            settings = [checked({given: value}, variables, "set") for value in np.atleast_1d(column)]
            for name in settings[0] if settings else ():
                if name in self.inputs:
                    raise SingletrackError(f"set: {name} is given anew at each step, by `step`")
                if variables[name].role != "input" and not variables[name].tunable:
                    raise SingletrackError(f"set: {name} cannot change in mid-ride; give it to `reset`")
                changes[name] = [setting[name] for setting in settings]
        self._batch.set(changes, picked(self.count, where))

    def save(self, where: ArrayLike | None = None) -> SavedBicycles:
        rows = picked(self.count, where)
        return SavedBicycles(self._batch.save(rows), self.time[rows])

    def restore(self, saved: Saved | SavedBicycles, where: ArrayLike | None = None) -> Array:
        """Back to that moment, with its parameters. A single bicycle's, as from `Bicycle.save`, serves all."""
        if isinstance(saved, Saved):
            if saved.controllers:
                raise SingletrackError("this state was saved from a Bicycle with controllers; Bicycles have none")
            state = saved.state[1:]  # the FMU's own bytes follow a flag of its component's
            saved = SavedBicycles([state], np.array([saved.steps * saved.step]))
        if not isinstance(saved, SavedBicycles):
            raise TypeError(f"restore takes what `save` has given, not {type(saved).__name__}")
        rows = picked(self.count, where)
        if len(saved.states) not in (1, len(rows)):
            raise SingletrackError(f"{len(saved.states)} saved bicycles cannot be restored to {len(rows)}")
        self._batch.restore(saved.states, rows)
        return self._begin(rows, saved.times)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or a pickled one, goes on from the same moment by itself."""
        arguments = self.scenario, self.count, self.inputs, self.outputs, self._options
        return _revived, (type(self), arguments, self._starts_as, self.save())

    def close(self) -> None:
        """Frees their memory."""
        self._opened = None
        vars(self).pop("_run", None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _begin(self, rows: Rows, times: ArrayLike) -> Array:
        self._start_times[rows], self._steps[rows] = times, 0
        self._outputs[rows] = self._batch.get(self.outputs, rows)
        if len(failed := rows[self._batch.failed[rows]]):
            self._outputs[failed] = np.nan
            self._complain(failed.tolist())
        return self._outputs.copy()

    def _advance(self, inputs: Array) -> Array:
        failed_before, steps = self._batch.failed, inputs.shape[-2]
        outputs = self._run.advance(steps, inputs)
        if steps:
            self._outputs[:] = outputs[:, -1]
            self._steps += steps
            if self._run.new_failures:
                self._complain(np.flatnonzero(self._batch.failed & ~failed_before).tolist())
        return outputs

    def _complain(self, rows: list[int]) -> None:
        if self._options.strict:
            others = f" (and {len(rows) - 1} more have failed; see `failures`)" if len(rows) > 1 else ""
            raise SingletrackError(f"bicycle {rows[0]}: {self.failures[rows[0]]}{others}")

    def _misshapen(self, method: str, given: Array, shape: object) -> SingletrackError:
        return SingletrackError(
            f"{method} takes an array of shape {shape}, with a value for each of {list(self.inputs)}, "
            f"and was given {given.shape}"
        )

    def _known(self, name: str, role: str = "") -> str:
        variables = self._batch.variables
        known = [n for n, variable in variables.items() if variable.kind is not str and role in ("", variable.role)]
        if name not in known:
            raise SingletrackError(f"the bicycle has no {role or 'numeric variable'} {name}{suggestion(name, known)}")
        return name

    def _variants(self, columns: Mapping[str, Any], count: int) -> list[Mapping[str, Any]]:
        """The parameters of each row, by the same way as a `Bicycle`'s. Settings may switch on more parts."""
        distinct: dict[str, Scenario] = {}
        variants = []
        for row in range(count):
            values = {name: column[row] if np.ndim(column) else column for name, column in columns.items()}
            if (key := repr([np.asarray(value).tolist() for value in values.values()])) not in distinct:
                distinct[key] = self.scenario.variant(values, "reset") if values else self.scenario
                refuse_given(distinct[key].held, self.inputs)
            variants.append(distinct[key])
        if (configurations := {each.configuration for each in distinct.values()}) != {self._configuration}:
            if len(configurations) > 1 or count < self.count:
                raise SingletrackError("reset: all of a batch have the same parts, and these settings change them")
            self._open(self.scenario if configurations == {self.scenario.configuration} else variants[0])
        return [each.parameters for each in variants]


def _revived(kind: type[Bicycles], arguments: tuple[Any, ...], starts_as: Scenario, saved: SavedBicycles) -> Bicycles:
    bicycles = kind.__new__(kind)
    bicycles._set_up(*arguments)
    if starts_as.configuration != bicycles.scenario.configuration:
        bicycles._open(starts_as)
    bicycles.restore(saved)
    return bicycles


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
