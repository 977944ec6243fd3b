"""The master's plain step as a native loop, for systems of singletrack's own compiled units."""

from collections.abc import Iterator, Sequence

from singletrack.fmu import loop
from singletrack.harness.cosim.components import Component
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.cosim.signals import Signals
from singletrack.harness.cosim.system import System
from singletrack.harness.files.quantities import Conversion
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError
from singletrack.ssp.routes import Port


def runs_natively(system: System, signals: Signals) -> bool:
    """The loop knows only FMI 2, no conversions, and no component that may ask to end."""

    def fits(component: Component) -> bool:
        library = component.library if isinstance(component, FmuComponent) else None
        plain = all(connection.conversion == Conversion() for connection in signals.into(component.name))
        return bool(library and library.is_own and library.version == 2 and not library.in_python and plain)

    return all(map(fits, system.components.values()))


class NativeLoop:
    def __init__(self, system: System, signals: Signals) -> None:
        self._components = [each for each in system.components.values() if isinstance(each, FmuComponent)]
        self._signals = signals
        actions: list[loop.Action] = [loop.Record(signals.recorded, 1)]
        for component in self._components:
            inputs, outputs = signals.inputs[component.name], signals.outputs[component.name]
            sources = [signals.index[connection.source] for connection in signals.into(component.name)]
            actions += [
                loop.Gather(signals.part(inputs), signals.values, sources),
                *self._calls(component, "Set", inputs),
                loop.Call(component.instance.function("DoStep"), component.instance.pointer),
                *self._calls(component, "Get", outputs),
            ]
        self._loop = loop.Loop([loop.Load(signals.from_outside), *actions, loop.Record(signals.applied, 1)])

    def _calls(self, component: FmuComponent, verb: str, ports: Sequence[Port]) -> Iterator[loop.Call]:
        for type_name, names, part in component.runs([port.name for port in ports], self._signals.part(ports)):
            references = [component.library.references[name] for name in names]
            yield loop.Call(component.instance.function(verb + type_name), component.instance.pointer, references, part)

    def run(self, rows: Array, span: float, outside: Array) -> tuple[int, SingletrackError | None]:
        """How many of the rows it has filled, and why not more."""
        steps, failed, status = self._loop.run(rows, span, outside)
        if failed is None:
            return steps, None
        instance = next(each.instance for each in self._components if each.instance.pointer is failed.instance)
        return steps, instance.failure(failed.function.__name__.removeprefix(instance.prefix), status)
