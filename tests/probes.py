"""An FMU's bare functions through fmpy, by the names of its variables, in either version and of either kind."""

import ctypes
import functools
import re
from pathlib import Path

import fmpy
import numpy as np
import pytest
from fmpy import fmi2, fmi3
from fmpy.fmi1 import FMICallException

DISCARD, ERROR = 2, 3


@functools.cache
def _description(folder):
    return fmpy.read_model_description(folder, validate=False)


class _Probe:
    def __init__(self, folder, resources=None, logging=False):
        self.description = description = _description(str(folder))
        super().__init__(guid=description.guid, unzipDirectory=str(folder), modelIdentifier=description.modelName)
        self.variables = {variable.name: variable for variable in description.modelVariables}
        self.references = {name: variable.valueReference for name, variable in self.variables.items()}
        self.states = [unknown.variable.derivative.name for unknown in description.derivatives]
        self.messages, self.time = [], 0.0
        self.component = self._instantiate(Path(folder, "resources"), resources, logging)

    def _note(self, *arguments):
        self.messages.append(arguments[-1].decode())

    def numbers(self, names):
        return [self.references[name] for name in names]

    def put(self, values=(), **more):
        """In a keyword, two underscores stand for a dot."""
        values = dict(values) | {name.replace("__", "."): value for name, value in more.items()}
        for kind in dict.fromkeys(self.variables[name].type for name in values):
            names = [name for name in values if self.variables[name].type == kind]
            getattr(self, f"set{kind}")(self.numbers(names), [values[name] for name in names])

    def read(self, names):
        return [getattr(self, f"get{self.variables[name].type}")(self.numbers([name]))[0] for name in names]

    def begin(self, values=(), start=0.0, stop=None):
        self.put(values)
        self._enter_initialisation(start, stop)
        self.exitInitializationMode()
        if self.states:
            self.handle_event()
        self.time = start
        return self

    def advance(self, count, step=0.01):
        for _ in range(count):
            self.doStep(self.time, step)
            self.time += step
        return self

    def state(self):
        return np.array(self.read(self.states))

    def move_to(self, state):
        self.setContinuousStates(np.ctypeslib.as_ctypes(np.array(state)), len(state))

    def rates(self, state):
        self.move_to(state)
        rates = np.empty(len(state))
        self._get_rates(np.ctypeslib.as_ctypes(rates), len(rates))
        return rates

    def jacobian(self, unknowns, knowns):
        columns = [
            self.getDirectionalDerivative(self.numbers(unknowns), [known], [1.0]) for known in self.numbers(knowns)
        ]
        return np.array(columns).T

    def refuses(self, cause, call, *arguments, status=ERROR, **keywords):
        with pytest.raises(FMICallException) as failure:
            call(*arguments, **keywords)
        assert failure.value.status == status and re.search(cause, self.messages[-1]), self.messages


class _Version2(_Probe):
    def _instantiate(self, folder, uri, logging):
        self.callbacks = fmi2.fmi2CallbackFunctions(fmi2.fmi2CallbackLoggerTYPE(self._note))
        kind, uri = int(not self.states), (uri or folder.as_uri()).encode()
        return self.fmi2Instantiate(b"unit", kind, self.guid.encode(), uri, ctypes.byref(self.callbacks), 0, logging)

    def _enter_initialisation(self, start, stop):
        self.setupExperiment(startTime=start, stopTime=stop)
        self.enterInitializationMode()

    def _get_rates(self, *arguments):
        self.getDerivatives(*arguments)

    def handle_event(self):
        self.newDiscreteStates()
        self.enterContinuousTimeMode()


class _Version3(_Probe):
    def _instantiate(self, folder, path, logging):
        self.logger = fmi3.fmi3LogMessageCallback(self._note)
        head = b"unit", self.guid.encode(), (path or f"{folder}/").encode(), False, logging
        if self.states:
            return self.fmi3InstantiateModelExchange(*head, None, self.logger)
        no_updates = fmi3.fmi3IntermediateUpdateCallback()
        return self.fmi3InstantiateCoSimulation(*head, False, False, None, 0, None, self.logger, no_updates)

    def _enter_initialisation(self, start, stop):
        self.enterInitializationMode(startTime=start, stopTime=stop)

    def _get_rates(self, *arguments):
        self.getContinuousStateDerivatives(*arguments)

    def handle_event(self):
        self.updateDiscreteStates()
        self.enterContinuousTimeMode()


def probe(folder, **options):
    """Of an unpacked FMU."""
    description = _description(str(folder))
    return _KINDS[description.fmiVersion, bool(description.modelExchange)](folder, **options)


# fmpy reads the version of FMI from the name of the class.
_KINDS = {
    ("2.0", False): type("FMU2Probe", (_Version2, fmi2.FMU2Slave), {}),
    ("2.0", True): type("FMU2Probe", (_Version2, fmi2.FMU2Model), {}),
    ("3.0", False): type("FMU3Probe", (_Version3, fmi3.FMU3Slave), {}),
    ("3.0", True): type("FMU3Probe", (_Version3, fmi3.FMU3Model), {}),
}
