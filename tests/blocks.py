"""FMUs as another maker might write them, from harness/block.c, and system descriptions to wire them with."""

import subprocess
import zipfile
from pathlib import Path

import fmpy

from singletrack.fmu.cache import cached, file_digest
from singletrack.fmu.packaging.compiler import package_folder
from singletrack.ssp.documents import NAMESPACES

SOURCE = Path(__file__).parent / "harness" / "block.c"
_PARAMETER, _COUNTED = 'causality="parameter" variability="fixed"', 'causality="output" variability="discrete"'
# In the order of their value references: the name, what it is, its type in FMI 2 and in FMI 3, and its attributes.
_VARIABLES = [
    ("{u}", 'causality="input"', "Real", "Float64", 'start="0" unit="{u_unit}"'),
    ("{y}", 'causality="output"', "Real", "Float64", 'unit="{y_unit}"'),
    ("gain", _PARAMETER, "Real", "Float64", 'start="1" declaredType="Gain"'),
    ("bias", _PARAMETER, "Real", "Float64", 'start="0" unit="{y_unit}"'),
    ("x", 'causality="local" initial="exact"', "Real", "Float64", 'start="0"'),
    ("rate", _PARAMETER, "Real", "Float64", 'start="0"'),
    ("divides", _PARAMETER, "Boolean", "Boolean", 'start="false"'),
    *((name, _PARAMETER, "Real", "Float64", 'start="1e9"') for name in ("stop_at", "nan_at", "fatal_at")),
    ("span", f'{_COUNTED} initial="exact"', "Real", "Float32", 'start="0"'),
    ("steps", f'{_COUNTED} initial="exact"', "Integer", "UInt16", 'start="0"'),
    ("flag", 'causality="{flag}" variability="discrete" {flag_initial}', "Boolean", "Boolean", 'start="false"'),
    ("mode", _PARAMETER, "Enumeration", "Enumeration", 'start="1" declaredType="Mode"'),
]
_ITEMS = '<Item name="single" value="1"/><Item name="double" value="2"/>'
_TYPES = {
    2: f"""<SimpleType name="Gain"><Real min="-100" max="100"/></SimpleType>
        <SimpleType name="Mode"><Enumeration>{_ITEMS}</Enumeration></SimpleType>""",
    3: f'<Float64Type name="Gain" min="-100" max="100"/><EnumerationType name="Mode">{_ITEMS}</EnumerationType>',
}


def _binary():
    def make(folder):
        compiler = [package_folder("ziglang") / "zig", "cc", "-O1", "-shared", "-fPIC"]
        subprocess.run([*compiler, SOURCE, "-o", folder / "block", "-lm"], check=True)

    return cached("test-block", file_digest(SOURCE), make, code=()) / "block"


def block(path, version=2, *, u="u", y="y", u_unit="", y_unit="", own_step=None, flag=False, units="", more=""):
    """With `flag` it has a Boolean input. `units` and `more` are XML: unit definitions, and further variables."""
    variables = "".join(
        f'<ScalarVariable name="{name}" valueReference="{number}" {what}><{old} {details}/></ScalarVariable>'
        if version == 2
        else f'<{new} name="{name}" valueReference="{number}" {what} {details}/>'
        for number, (name, what, old, new, details) in enumerate(_VARIABLES)
    )
    role = {"flag": "input", "flag_initial": ""} if flag else {"flag": "local", "flag_initial": 'initial="exact"'}
    variables = variables.format(u=u, y=y, u_unit=u_unit, y_unit=y_unit, **role).replace(' unit=""', "")
    structure = (
        '<InitialUnknowns><Unknown index="2"/></InitialUnknowns>'
        if version == 2
        else '<InitialUnknown valueReference="1" dependencies="0 2 3"/>'
    )
    description = f"""<fmiModelDescription fmiVersion="{version}.0" modelName="block" guid="b" instantiationToken="b">
        <CoSimulation modelIdentifier="block" canHandleVariableCommunicationStepSize="{str(not own_step).lower()}"/>
        {units and f"<UnitDefinitions>{units}</UnitDefinitions>"}<TypeDefinitions>{_TYPES[version]}</TypeDefinitions>
        <DefaultExperiment stepSize="{own_step or 0.5}"/><ModelVariables>{variables}{more}</ModelVariables>
        <ModelStructure>{structure}</ModelStructure></fmiModelDescription>"""
    platform = fmpy.platform if version == 2 else fmpy.platform_tuple
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("modelDescription.xml", description)
        archive.write(_binary(), f"binaries/{platform}/block{fmpy.sharedLibraryExtension}")
    return Path(path)


def connectors(**kinds):
    """Each is a kind, or a kind and a unit: `u="input deg"`."""
    each = (
        f'<ssd:Connector name="{name}" kind="{kind}"><ssc:Real unit="{unit}"/></ssd:Connector>'.replace(' unit=""', "")
        for name, (kind, _, unit) in ((name, text.partition(" ")) for name, text in kinds.items())
    )
    return f"<ssd:Connectors>{''.join(each)}</ssd:Connectors>" if kinds else ""


def bindings(values, mapping="", attributes=""):
    """A value is a number, a number and its unit, or XML."""

    def typed(text):
        number, _, unit = text.partition(" ")
        return text if text[0] == "<" else f'<ssv:Real value="{number}" unit="{unit}"/>'.replace(' unit=""', "")

    parameters = "".join(f'<ssv:Parameter name="{n}">{typed(str(v))}</ssv:Parameter>' for n, v in values.items())
    mapping = (
        mapping
        and f"""<ssd:ParameterMapping><ssm:ParameterMapping version="1.0">{mapping}
        </ssm:ParameterMapping></ssd:ParameterMapping>"""
    )
    return f"""<ssd:ParameterBindings><ssd:ParameterBinding {attributes}><ssd:ParameterValues>
        <ssv:ParameterSet version="1.0" name="values"><ssv:Parameters>{parameters}</ssv:Parameters></ssv:ParameterSet>
        </ssd:ParameterValues>{mapping}</ssd:ParameterBinding></ssd:ParameterBindings>"""


def component(name, source="block.fmu", u="input", y="output", **values):
    inside = connectors(u=u, y=y) + (bindings(values) if values else "")
    return f'<ssd:Component name="{name}" source="{source}">{inside}</ssd:Component>'


def connection(start, end, inside="", attributes=""):
    """An end is `element:connector`, or a connector of the system."""
    for side, text in (("start", start), ("end", end)):
        element, _, connector = text.rpartition(":")
        attributes += f' {side}Connector="{connector}"' + (f' {side}Element="{element}"' if element else "")
    return f"<ssd:Connection {attributes}>{inside}</ssd:Connection>"


def system(name, elements, connections=(), head=""):
    """`head` has its connectors and bindings."""
    wiring = f"<ssd:Connections>{''.join(connections)}</ssd:Connections>" if connections else ""
    return f'<ssd:System name="{name}">{head}<ssd:Elements>{"".join(elements)}</ssd:Elements>{wiring}</ssd:System>'


def description(elements, connections=(), head="", tail="", path="system.ssd", version="1.0"):
    """`tail` follows the system: its units and experiment."""
    prefixes = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in NAMESPACES.items())
    Path(path).write_text(
        f'<ssd:SystemStructureDescription version="{version}" name="test" {prefixes}>'
        f"{system('test', elements, connections, head)}{tail}</ssd:SystemStructureDescription>"
    )
    return Path(path)
