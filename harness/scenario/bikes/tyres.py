"""Named tyres and pressures, as the wheels' parameters."""

from collections.abc import Mapping
from typing import Any

from singletrack.harness.files.names import suggestion
from singletrack.harness.scenario.bikes.terms import TERMS
from singletrack.model.bicycle.layout import WHEELS
from singletrack.model.contact.named_tyres import PRESSURE_EXPONENTS, TYRES
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value


def pressure_of(values: Mapping[str, Any], wheel: str) -> float:
    """With none given, that of the FMU's own tyre."""
    return float(values.get(f"{wheel}.pressure", TYRES["mountain"].pressure))


def implied(layer: Mapping[str, Any], earlier: Mapping[str, Any], place: str) -> dict[str, Value]:
    """A name gives all of a tyre but the section of a wheel with a size. A pressure scales the tyre that is on."""
    values: dict[str, Value] = {}
    if "tyre" in layer:
        if (name := layer["tyre"].strip().lower()) not in TYRES:
            raise SingletrackError(f"{place}: tyre = {name} is none of {', '.join(TYRES)}{suggestion(name, TYRES)}")
        values["ideal_rolling"] = False
        for wheel in WHEELS:
            sized = TERMS[size].stands_for if (size := f"{wheel}.size") in layer or size in earlier else ()
            own = {f"{wheel}.{key}": value for key, value in TYRES[name]._asdict().items()}
            values |= {key: value for key, value in own.items() if key not in sized}
    for wheel in WHEELS:
        if pressure := layer.get(f"{wheel}.pressure", layer.get("tyre_pressure")):
            tyre = {**earlier, **values}
            ratio, values[f"{wheel}.pressure"] = pressure / pressure_of(tyre, wheel), pressure
            values |= {
                f"{wheel}.{key}": tyre[f"{wheel}.{key}"] * ratio**power for key, power in PRESSURE_EXPONENTS.items()
            }
    return values
