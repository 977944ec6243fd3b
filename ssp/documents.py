"""The XML files of an SSP: found, parsed, and held to the standard's schemas."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from lxml import etree

from singletrack.model.errors import SingletrackError
from singletrack.ssp.routes import BASE_UNITS, Leg, Unit, defined_unit

NAMESPACES = {
    "ssd": "http://ssp-standard.org/SSP1/SystemStructureDescription",
    "ssc": "http://ssp-standard.org/SSP1/SystemStructureCommon",
    "ssv": "http://ssp-standard.org/SSP1/SystemStructureParameterValues",
    "ssm": "http://ssp-standard.org/SSP1/SystemStructureParameterMapping",
    "oms": "https://raw.githubusercontent.com/OpenModelica/OMSimulator/master/schema/oms.xsd",
    "singletrack": "urn:singletrack:ssp",
}
MOST_BYTES = 50_000_000
_SSP_2_TYPES = {
    **dict.fromkeys(("Float32", "Float64"), "Real"),
    **{f"{sign}Int{bits}": "Integer" for sign in ("", "U") for bits in (8, 16, 32, 64)},
}


@dataclass(frozen=True)
class Origin:
    """Where a description comes from, and so what it may refer to."""

    description: Path
    place: str
    """What errors name."""
    packed: bool
    """In an archive, which nothing may lead out of. Beside a loose description, `../` is allowed."""
    note_read: Callable[[Path], None]

    def file(self, source: str) -> Path:
        folder, address = self.description.parent.absolute(), urlsplit(source)
        path = (folder / unquote(address.path)).resolve()
        if address.scheme or address.netloc or address.path.startswith("/"):
            raise SingletrackError(f"{self.place}: the source {source!r} is not a relative path")
        if self.packed and not path.is_relative_to(folder.resolve()):
            raise SingletrackError(f"{self.place}: the source {source!r} is outside the archive")
        self.note_read(path)
        return path

    def error(self, element: Any, fault: str) -> SingletrackError:
        return SingletrackError(f"{self.place}, line {element.sourceline}: {fault}")


def parse(path: Path, place: str) -> Any:
    if not path.is_file() or path.stat().st_size > MOST_BYTES:
        raise SingletrackError(f"{place}: {path.name} is missing, or larger than {MOST_BYTES / 1e6:g} MB")
    try:
        root = etree.fromstring(path.read_bytes(), etree.XMLParser(resolve_entities=False, remove_comments=True))
    except etree.XMLSyntaxError as error:
        raise SingletrackError(f"{place}: {path.name} is not valid XML: {error.msg}") from None
    _as_version_1(root)
    return root


def _as_version_1(root: Any) -> None:
    """A file of SSP 2.0 is read as 1.0, with its types of number renamed. The schema refuses its other additions."""
    for document in root.xpath("//*[@version = '2.0']"):
        document.set("version", "1.0")
        for element in document.iter(*(f"{{*}}{name}" for name in _SSP_2_TYPES)):
            name = etree.QName(element)
            element.tag = etree.QName(name.namespace, _SSP_2_TYPES[name.localname])


def schema_faults(root: Any, kind: str = "Description") -> list[str]:
    schema = _schema(kind)
    schema.validate(root)
    return [f"line {fault.line}: {fault.message}" for fault in schema.error_log]


def _schema(kind: str) -> Any:
    with resources.as_file(resources.files("fmpy") / "ssp" / "schema" / f"SystemStructure{kind}.xsd") as file:
        return etree.XMLSchema(file=str(file))


def children(element: Any, path: str) -> list[Any]:
    return list(element.iterfind(path, NAMESPACES))


def units_of(root: Any) -> Callable[[str], Unit]:
    """Looks up a unit's name among those that this document defines."""
    units = {}
    for base in children(root, "{*}Units/ssc:Unit/ssc:BaseUnit"):
        name, exponents = base.getparent().get("name"), {key: int(base.get(key, 0)) for key in BASE_UNITS}
        units[name] = defined_unit(name, exponents, float(base.get("factor", 1)), float(base.get("offset", 0)))
    return lambda name: units.get(name, Unit(name))


def leg_of(element: Any, start: Unit, end: Unit, origin: Origin) -> Leg:
    """What a Connection or a MappingEntry does to a value."""
    factor, offset = 1.0, 0.0
    for child in children(element, "ssc:*"):
        if (kind := etree.QName(child).localname) != "LinearTransformation":
            raise origin.error(child, f"a {kind} is not supported")
        factor, offset = float(child.get("factor", 1)), float(child.get("offset", 0))
    return Leg(start, end, factor, offset, converts=element.get("suppressUnitConversion") not in ("true", "1"))
