"""What a unit shows to a host, in any version of FMI."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from singletrack.model.symbolic.variables import Variable


@dataclass(frozen=True)
class Exchange:
    """What only a unit for Model Exchange has. All are names of variables."""

    states: Mapping[str, str]
    """By the names of their derivatives, in the order of the state vector."""
    indicators: Sequence[str]
    dependencies: Mapping[str, Sequence[str]]
    """For each output, derivative and indicator: the states, inputs and parameters that it is computed from."""


@dataclass(frozen=True)
class Interface:
    name: str
    summary: str
    variables: Sequence[Variable]
    start_needs_inputs: Collection[str] = ()
    """The outputs whose initial values depend on the inputs."""
    references: Mapping[str, int] | None = None
    """Value references by name. With none, each is the variable's place in the table."""
    differentiable: bool = False
    exchange: Exchange | None = None
    brief: bool = False
    """Leaves the fixed parameters out of the lists of dependencies, for a host that sets them all beforehand. Those
    lists take most of the time to read a description."""

    def names(self, *roles: str) -> list[str]:
        return [variable.name for variable in self.variables if variable.role in roles]

    def dependencies(self, name: str) -> Sequence[str]:
        """After initialisation. In co-simulation nothing feeds through."""
        return self.exchange.dependencies[name] if self.exchange else ()

    def initial_unknowns(self) -> dict[str, Sequence[str] | None]:
        """With what each depends on, or None for all that is known."""
        if self.exchange:
            unknown = {*self.names("output"), *self.exchange.states, *self.exchange.states.values()}
            knowns = self.names("input", "parameter")  # spelt out, as CasADi needs
            return {variable.name: knowns for variable in self.variables if variable.name in unknown}
        parameters = [v.name for v in self.variables if v.role == "parameter" and (v.tunable or not self.brief)]
        return {
            variable.name: None if variable.name in self.start_needs_inputs else parameters
            for variable in self.variables
            if variable.role == "output"
        }
