"""Users' controllers, wired to the bicycle by the names of their ports."""

import logging
from collections.abc import Mapping
from pathlib import Path

from singletrack.fmu.packaging import native
from singletrack.fmu.python_units.behaviour import UserController
from singletrack.harness.cosim.fmu_unit import FmuUnit
from singletrack.harness.cosim.units import PythonUnit, Unit, same_unit
from singletrack.harness.files.names import suggestion
from singletrack.model.errors import SingletrackError
from singletrack.model.rider.controls import normalised
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.structure import Port

log = logging.getLogger("singletrack")
_HANDS: dict[str, Value] = {**{variable.name: 0.0 for variable in normalised("stick")}, "assist": True}
"""What a person at the joystick supplies, as it is when there is none."""


def open_controller(path: Path) -> Unit:
    if not path.is_file():
        raise SingletrackError(f"{path}: no such controller; give `rider`, an .fmu or a .py file")
    if path.suffix.lower() == ".py":
        return PythonUnit(
            "controller",
            lambda: UserController(
                path.absolute(), {v.name: v.unit for v in native.BICYCLE.interface.variables if v.role != "parameter"}
            ),
        )
    return FmuUnit("controller", path)


def wire_controller(units: Mapping[str, Unit], connect: Mapping[str, str]) -> tuple[dict[Port, Port], dict[str, Value]]:
    """The connections, and the inputs that are held. `connect` maps a port to a variable's name or to a number."""
    controller, bicycle = units["controller"], units["bicycle"]
    inputs, outputs = controller.names("input"), controller.names("output")
    for port in connect:
        if port not in (*inputs, *outputs):
            raise SingletrackError(
                f"--connect: the controller has no port {port}{suggestion(port, (*inputs, *outputs))}"
            )
    readable = [Port("bicycle", name) for name in (*bicycle.names("output"), *bicycle.names("local"))]
    readable += [
        Port("joystick", name) for name in _HANDS if "joystick" in units and name in units["joystick"].variables
    ]
    sources = {_key(port.name): port for port in readable}
    targets = {_key(name): Port("bicycle", name) for name in bicycle.names("input")}
    hands = {_key(name): value for name, value in _HANDS.items()}

    connections, held, lines = dict[Port, Port](), dict[str, Value](), []
    for name in inputs:
        wanted = str(connect.get(name, name))
        if source := sources.get(_key(wanted)):
            connections[Port("controller", name)] = source
        elif _key(wanted) in hands or (name in connect and _is_number(wanted)):
            held[name] = hands.get(_key(wanted), wanted)
            lines.append(f"controller.{name} is held at {held[name]}")
        else:
            raise SingletrackError(
                f"the controller's input {name} is not connected: the bicycle has no output {wanted}"
                f"{suggestion(wanted, (port.name for port in readable)) or '.'} Map it with --connect {name}=OUTPUT"
            )
    driven = {_key(connect.get(name, name)) for name in outputs}
    for name in outputs:
        wanted = connect.get(name, name)
        if (target := targets.get(_key(wanted))) and target not in connections:
            connections[target] = Port("controller", name)
        elif target:
            raise SingletrackError(f"two of the controller's outputs drive {target.name}")
        elif (
            hint := suggestion(wanted, (p.name for key, p in targets.items() if key not in driven), 0.85)
        ) or name in connect:
            raise SingletrackError(
                f"the controller's output {name} is not connected: the bicycle has no input {wanted}{hint}"
            )
        else:
            lines.append(f"controller.{name} is only recorded")
    if not any(target.component == "bicycle" for target in connections):
        raise SingletrackError(
            f"none of the controller's outputs ({', '.join(outputs)}) drives the bicycle; "
            "map one with --connect OUTPUT=INPUT"
        )
    check_units(units, connections)
    log.info(
        "Wiring:\n  %s", "\n  ".join([*(f"{source} -> {target}" for target, source in connections.items()), *lines])
    )
    return connections, held


def check_units(units: Mapping[str, Unit], connections: Mapping[Port, Port]) -> None:
    for target, source in connections.items():
        one, other = units[source.component], units[target.component]
        if not same_unit(one, source.name, other, target.name):
            raise SingletrackError(
                f"the units differ: {source} is in {one.variables[source.name].unit}, "
                f"but {target} is in {other.variables[target.name].unit}"
            )


def _key(name: str) -> str:
    return name.replace(".", "_")


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
