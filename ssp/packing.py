"""Packs one of the standard systems, its FMUs and its settings into an SSP archive."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lxml import etree

from singletrack.fmu.packaging.archive import write_archive
from singletrack.fmu.packaging.description import TYPE_NAMES, literal
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.structure import NAMESPACES, parse, standard_system


def pack_system(
    name: str, fmus: Mapping[str, Path], values: Mapping[str, Mapping[str, Value]], step: float, archive: Path
) -> None:
    """Bindings are inline, per component, in a set named `initialValues`: the one form that every master reads."""
    root, contents = parse(standard_system(name), name), {}
    for component in root.iterfind(".//ssd:Component", NAMESPACES):
        contents[component.get("source")] = fmus[component.get("name")]
        if bound := values[component.get("name")]:
            holder = _nested(component, "ssd:ParameterBindings", "ssd:ParameterBinding", "ssd:ParameterValues")
            parameters = _nested(
                _nested(holder, "ssv:ParameterSet", version="1.0", name="initialValues"), "ssv:Parameters"
            )
            for key, value in bound.items():
                _nested(
                    _nested(parameters, "ssv:Parameter", name=key),
                    f"ssv:{TYPE_NAMES[type(value)]}",
                    value=literal(value),
                )
    root.find(".//{*}FixedStepMaster").set("stepSize", literal(step))
    etree.indent(root)
    write_archive(
        archive, {**contents, "SystemStructure.ssd": etree.tostring(root, encoding="UTF-8", xml_declaration=True)}
    )


def _nested(parent: Any, *tags: str, **attributes: str) -> Any:
    for tag in tags:
        prefix, name = tag.split(":")
        parent = etree.SubElement(parent, etree.QName(NAMESPACES[prefix], name), attributes)
    return parent
