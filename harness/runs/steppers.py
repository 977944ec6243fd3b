"""One step at a time, between two buffers: the bicycle alone, which is quickest, or behind its controllers."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from singletrack.harness.cosim.components import PythonComponent
from singletrack.harness.cosim.master import Master
from singletrack.harness.files.names import checked, suggestion
from singletrack.harness.runs.systems import system_of
from singletrack.harness.scenario.scenario import Scenario
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Variable

USUAL_INPUTS = ("steer_torque", "pedal_torque", "lean_command")


class Stepper:
    """`advance` applies `inputs` and fills `outputs`. With no `input_names`, the usual ones that are free."""

    def __init__(
        self, scenario: Scenario, input_names: Sequence[str] | None, output_names: Sequence[str], keep_gains: bool
    ) -> None:
        with ExitStack() as cleanup:
            self.system = system_of(scenario, cleanup, keep_gains=keep_gains)
            self.bicycle, self.span, self.count = self.system.components["bicycle"], scenario.step, 0
            usual = [name for name in USUAL_INPUTS if name in self.system.inputs]
            self.input_names = tuple(usual if input_names is None else input_names)
            if len(set(self.input_names)) < len(self.input_names):
                raise SingletrackError(f"an input is named twice among {', '.join(self.input_names)}")
            for name in output_names:
                self._port(name)
            self.inputs, self.outputs = np.zeros(len(self.input_names)), np.zeros(len(output_names))
            self._wire(output_names)
            self._cleanup = cleanup.pop_all()

    def _wire(self, output_names: Sequence[str]) -> None:
        for name in self.input_names:
            if name not in self.system.inputs:
                raise SingletrackError(f"the bicycle has no input {name}{suggestion(name, self.system.inputs)}")
        self._write = self.bicycle.writer(self.input_names, self.inputs)
        self._read = self.bicycle.reader(output_names, self.outputs)

    def start(self, scenario: Scenario) -> None:
        self.bicycle.initialise(scenario.parameters)
        self.bicycle.start()
        self.count = 0
        self._read()

    def advance(self) -> None:
        self._write()
        self.bicycle.step(self.count * self.span, self.span)
        self.count += 1
        self._read()

    def get(self, name: str) -> float:
        component, variable = self._port(name)
        return float(self.system.components[component].get([variable])[0])

    def set(self, values: Mapping[str, Any], settings: Mapping[str, Variable]) -> None:
        """`settings` are the bike's, so that a term that only a start can take is refused as that."""
        parameters = {
            self._column(name, variable.name): variable
            for name, component in self.system.components.items()
            for variable in component.variables.values()
        }
        changes = checked(values, {**settings, **parameters, **self.system.inputs}, "set")
        for name in changes:
            if name in self.input_names or name not in self.system.inputs:
                self._check_tunable(name, parameters.get(name))
        for name, value in changes.items():
            if name in self.system.inputs:
                self._hold(name, value)
            else:
                component, variable = self._port(name)
                self.system.components[component].set({variable: value})

    def _check_tunable(self, name: str, variable: Variable | None) -> None:
        if name in self.input_names or name in self.system.drivers:
            raise SingletrackError(
                f"set: {name} is given anew at each step, by {self.system.drivers.get(name, '`step`')}"
            )
        if not (variable and variable.tunable):
            raise SingletrackError(f"set: {name} cannot change in mid-ride; give it to `reset`")

    def _hold(self, name: str, value: Any) -> None:
        self.bicycle.set({name: value})

    def save(self) -> Any:
        return self.bicycle.save()

    def restore(self, state: Any, count: int) -> None:
        self.bicycle.restore(state)
        self.count = count
        self._read()

    def close(self) -> None:
        self._cleanup.close()

    def _column(self, component: str, variable: str) -> str:
        return variable if component == "bicycle" else f"{component}.{variable}"

    def _port(self, name: str) -> tuple[str, str]:
        owner, _, rest = name.partition(".")
        owner, rest = (owner, rest) if owner in self.system.components else ("bicycle", name)
        variables = self.system.components[owner].variables
        if rest not in variables or variables[rest].kind is str:
            raise SingletrackError(f"the {owner} has no numeric variable {rest}{suggestion(rest, variables)}")
        return owner, rest


class ControlledStepper(Stepper):
    def _wire(self, output_names: Sequence[str]) -> None:
        self._master = Master(self.system, self.span, set(output_names), outside=self.input_names)
        if unread := [name for name in output_names if name not in self._master.columns]:
            raise SingletrackError(f"{unread[0]} is a controller's input; read the output that drives it")
        self.inputs, self._gather = self._master.from_outside, self._master.reader(output_names, self.outputs)

    def start(self, scenario: Scenario) -> None:
        self.inputs[:] = [scenario.parameters.get(name, self.system.inputs[name].start) for name in self.input_names]
        self.count = self._master.count = 0
        self._master.start()
        self._gather()

    def advance(self) -> None:
        self._master.advance_one()
        self.count += 1
        self._gather()

    def _hold(self, name: str, value: Any) -> None:
        self._master.hold({name: value})

    def save(self) -> Any:
        return self._master.save()

    def restore(self, state: Any, count: int) -> None:
        self._master.restore(state)
        self.count = count
        self._gather()

    def rewind_controllers(self) -> None:
        """Users' own objects, so that the next system finds them as this one did."""
        for component in self.system.components.values():
            if isinstance(component, PythonComponent):
                component.renew()
