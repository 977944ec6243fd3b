"""Wires controllers in a chain to a plant, by the names of their ports.

A controller that reads one of the plant's inputs gets what those before it gave. One that writes it replaces that.
"""

import logging
from collections.abc import Collection, Mapping, Sequence

from singletrack.fmu.python_units.controller import GIVEN
from singletrack.harness.cosim.components import Component
from singletrack.harness.cosim.conversions import along
from singletrack.harness.cosim.system import System, assemble, refuse_left_out
from singletrack.harness.files.names import checked, suggestion
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.routes import OUTSIDE, Leg, Port, Route, Unit

log = logging.getLogger("singletrack")
MISSPELT = 0.85
"""How like an input's name an output's must be to count as a slip."""


def port_key(name: str) -> str:
    """Many tools allow no dots in names."""
    return name.replace(".", "_")


def chained(
    controllers: Sequence[Component],
    plant: Component,
    values: Mapping[str, Mapping[str, Value]],
    *,
    users: Collection[str],
    connect: Sequence[tuple[str, str]],
    at_rest: Mapping[str, Value],
    sample_times: Mapping[str, float],
) -> System:
    """Each port of the `users`' controllers must be accounted for; the others' may stay free.

    `connect` maps a port to another name, or to a number. `at_rest` has the signals that need no source.
    """
    chain = _Chain(controllers, plant, values, at_rest)
    mapped = _mapped(connect, controllers, users)
    for controller in controllers:
        chain.add(controller, mapped, strict=controller.name in users)
    routes = [*chain.routes, *(Route(source, Port(plant.name, name)) for name, source in chain.drivers.items())]
    for name in users:
        _check_effect(chain, name, routes)
    system = assemble(
        chain.components, routes, chain.values, plant=plant.name, sample_times=sample_times, place="Wiring"
    )
    if users:
        log.info("Wiring:\n  %s", "\n  ".join([*_described(system, users), *chain.notes]))
    return system


class _Chain:
    def __init__(
        self,
        controllers: Sequence[Component],
        plant: Component,
        values: Mapping[str, Mapping[str, Value]],
        at_rest: Mapping[str, Value],
    ) -> None:
        self.components, self.plant = {each.name: each for each in (*controllers, plant)}, plant
        self.values = {name: dict(values.get(name, {})) for name in self.components}
        self.routes, self.notes, self.writers = list[Route](), list[str](), set[str]()
        self.drivers: dict[str, Port] = {}
        """What gives each of the plant's inputs, so far."""
        self._inputs = {port_key(name): name for name in plant.names("input")}
        self._at_rest, self._earlier = at_rest, dict[str, Port]()
        outputs = [Port(each.name, name) for each in controllers for name in each.names("output")]
        self._named = {port_key(str(port)): port for port in outputs}
        self._measured = {port_key(name): name for name in (*plant.names("output"), *plant.names("local"))}

    def add(self, controller: Component, mapped: Mapping[Port, Sequence[str]], strict: bool) -> None:
        for name, variable in controller.left_out.items():
            if variable.role == "input":
                refuse_left_out(controller, name, "Wiring")
        for port in (Port(controller.name, name) for name in controller.names("input")):
            if len(mapped.get(port, ())) > 1:
                raise SingletrackError(f"--connect: the input {port} is given twice")
            self._feed(port, mapped[port][0] if port in mapped else None, strict)
        outputs = {
            Port(controller.name, name): mapped.get(Port(controller.name, name), [name])
            for name in controller.names("output")
        }
        meant = {port_key(name) for names in outputs.values() for name in names}
        for port, names in outputs.items():
            for wanted in names:
                self._drive(port, wanted, port in mapped, strict, meant)
            self._earlier[port_key(port.name)] = port

    def _feed(self, port: Port, mapped: str | None, strict: bool) -> None:
        wanted = mapped or port.name
        key = port_key(wanted)
        resting = next((name for name in self._at_rest if port_key(name) == key), None)
        if name := self._inputs.get(key) or self._inputs.get(key.removeprefix(port_key(GIVEN))):
            self._feed_plant_input(port, name)
        elif key in self._measured:
            self.routes.append(Route(Port(self.plant.name, self._measured[key]), port))
        elif source := self._named.get(key) or self._earlier.get(key):
            self.routes.append(Route(source, port))
        elif resting:
            self.routes.append(Route(Port(OUTSIDE, resting), port))
            if strict:
                self._hold(port, self._at_rest[resting])
        elif mapped and mapped.lstrip("+-.")[:1].isdigit():
            self._hold(port, mapped)
        elif strict or mapped:
            known = [*self._inputs.values(), *self._measured.values(), *map(str, self._named.values())]
            raise SingletrackError(
                f"the {port.component}'s input {port.name} is not connected: the {self.plant.name} has no output "
                f"{wanted}{suggestion(wanted, known) or '.'} Map it with --connect {port.name}=OUTPUT"
            )

    def _feed_plant_input(self, port: Port, name: str) -> None:
        """At the head of the chain it is what the plant would get with no controller."""
        if name in self.drivers:
            self.routes.append(Route(self.drivers[name], port))
            return
        legs = (Leg(start=self.plant.unit(name)),)
        self.routes.append(Route(Port(OUTSIDE, name), port, legs))
        convert = along(legs, Unit(), self.components[port.component].unit(port.name), f"Wiring: {name} -> {port}")
        start = self.values[self.plant.name].get(name, self.plant.variables[name].start)
        self.values[port.component].setdefault(port.name, convert(start))

    def _hold(self, port: Port, value: Value) -> None:
        variable = self.components[port.component].variables[port.name]
        value = float(value) if isinstance(value, bool) else value
        held = checked({port.name: value}, {port.name: variable}, "--connect")[port.name]
        self.notes.append(f"{port} is held at {self.values[port.component].setdefault(port.name, held)}")

    def _drive(self, port: Port, wanted: str, mapped: bool, strict: bool, meant: Collection[str]) -> None:
        if name := self._inputs.get(port_key(wanted)):
            if name in self.drivers and self.drivers[name].component == port.component:
                raise SingletrackError(f"two of the {port.component}'s outputs drive {name}")
            self.drivers[name] = port
            self.writers.add(port.component)
        elif strict or mapped:
            hint = suggestion(wanted, (name for key, name in self._inputs.items() if key not in meant), MISSPELT)
            if hint or mapped:
                raise SingletrackError(
                    f"the {port.component}'s output {port.name} is not connected: "
                    f"the {self.plant.name} has no input {wanted}{hint}"
                )


def _mapped(
    connect: Sequence[tuple[str, str]], controllers: Sequence[Component], users: Collection[str]
) -> dict[Port, list[str]]:
    """A port goes by its controller's name and its own, or by its own alone for all of the users' that have it."""
    ports: dict[str, list[Port]] = {}
    for controller in controllers:
        for port in (Port(controller.name, name) for name in (*controller.names("input"), *controller.names("output"))):
            for name in (str(port), port.name) if controller.name in users else (str(port),):
                ports.setdefault(name, []).append(port)
    mapped: dict[Port, list[str]] = {}
    for name, wanted in connect:
        if name not in ports:
            raise SingletrackError(f"--connect: the controller has no port {name}{suggestion(name, ports)}")
        for port in ports[name]:
            twin = Port(port.component, GIVEN + port.name)  # the same name, as the controller reads it
            for each in (port, twin) if str(twin) in ports and str(twin) not in dict(connect) else (port,):
                mapped.setdefault(each, []).append(wanted)
    return mapped


def _check_effect(chain: _Chain, name: str, routes: Sequence[Route]) -> None:
    """A controller beside others may only watch. One that is alone, or means to drive, must have an effect."""
    if any(route.source.component == name for route in routes):
        return
    outputs = ", ".join(chain.components[name].names("output"))
    if name in chain.writers:
        raise SingletrackError(f"the controllers after {name} replace all that it gives ({outputs}); put it last")
    if not chain.writers:
        raise SingletrackError(
            f"none of the {name}'s outputs ({outputs}) drives the {chain.plant.name}; "
            "map one with --connect OUTPUT=INPUT"
        )


def _described(system: System, users: Collection[str]) -> list[str]:
    lines, used = [], {connection.source for connection in system.connections.values()}
    for source, target, conversion in system.connections.values():
        if source.component in users or target.component in users:
            units = f" ({system.variable(source).unit} to {system.variable(target).unit})"
            lines.append(f"{source} -> {target}{units if conversion != (1, 0) else ''}")
    free = (port for port in system.ports("output") if port.component in users and port not in used)
    return [*lines, *(f"{port} is only recorded" for port in free)]
