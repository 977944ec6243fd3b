"""One ride in each FMI host. Each runs in a process of its own, so that a host's crash is only its own.

PyFMI and OMSimulator come from conda-forge and are not in the test suite. To try them too:

    tests/try_conda_hosts.sh
"""

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import fmpy
import numpy as np

from singletrack.fmu.packaging.compiler import package_folder
from singletrack.harness import build, simulate
from singletrack.harness.cosim.fmu_component import FmuComponent

SECONDS = 3
WATCHED = ["frame.x", "frame.y", "frame.z", "frame.roll", "steer_angle", "fork.travel"]
CHOICES = {"terrain": "hills", "values": {"initial.speed": 8, "initial.roll_rate": 0.3, "initial.yaw": 0.2}}

_SCRIPTS = {
    "libcosim": """
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimObserver import CosimObserver
from libcosimpy.CosimSlave import CosimLocalSlave
if file.endswith(".ssp"):
    execution = CosimExecution.from_ssp_file(ssp_path=file, step_size=10_000_000)
else:
    execution = CosimExecution.from_step_size(10_000_000)
    execution.add_local_slave(CosimLocalSlave(fmu_path=file, instance_name="bicycle"))
observer = CosimObserver.create_last_value()
execution.add_observer(observer)
slave = execution.slave_index_from_instance_name("bicycle")
references = {variable.name.decode(): variable.reference for variable in execution.slave_variables(slave)}
for _ in range(seconds):
    execution.step(100)
    rows.append(observer.last_real_values(slave, [references[name] for name in names]))
""",
    "ecos": """
from ecospy import EcosSimulation, EcosSimulationStructure
if file.endswith(".ssp"):
    simulation = EcosSimulation(ssp_path=file, step_size=0.01)
else:
    structure = EcosSimulationStructure()
    structure.add_model("bicycle", file)
    simulation = EcosSimulation(structure=structure, step_size=0.01)
simulation.init(parameter_set="initialValues" if file.endswith(".ssp") else None)
for _ in range(seconds):
    simulation.step(100)
    rows.append([simulation.get_real(f"bicycle::{name}") for name in names])
simulation.terminate()
""",
    "pyfmi": """
import pyfmi
model = pyfmi.load_fmu(file)
model.initialize()
for step in range(100 * seconds):
    assert model.do_step(step * 0.01, 0.01) == 0
    rows += [[float(model.get(name)[0]) for name in names]] * (step % 100 == 99)
""",
    "pyfmi, integrating": """
import pyfmi
model = pyfmi.load_fmu(file)
options = model.simulate_options()
options.update(ncp=seconds)
options["CVode_options"].update(verbosity=50)
result = model.simulate(final_time=seconds, options=options)
rows = [[float(result[name][second]) for name in names] for second in range(1, seconds + 1)]
""",
}


def in_python_host(host, file, python=sys.executable):
    with tempfile.TemporaryDirectory() as folder:
        head = "import json, sys\nfile, names, seconds = json.loads(sys.argv[1])\nrows = []"
        script = f"{head}{_SCRIPTS[host]}\njson.dump(rows, open('rows.json', 'w'))"
        subprocess.run([python, "-c", script, json.dumps([str(file), WATCHED, SECONDS])], cwd=folder, check=True)
        return np.array(json.loads(Path(folder, "rows.json").read_text()))


def in_fmpy(file):
    return fmpy.simulate_fmu(file, stop_time=SECONDS, output_interval=0.01, output=WATCHED)[WATCHED][100::100].tolist()


def in_c_loader(file, folder, launcher=(), compiler=(), environment=None):
    """By default natively, in an empty environment. With a Windows `compiler` and `launcher`, the win64 binary."""
    description, windows = fmpy.read_model_description(fmpy.extract(file, folder)), bool(launcher)
    compiler = compiler or [package_folder("ziglang") / "zig", "cc"]
    source, loader = Path(__file__).parent / "fmu" / "loader.c", folder / "loader.exe"
    subprocess.run([*compiler, f"-I{package_folder('fmpy') / 'c-code'}", source, "-o", loader], check=True)
    library = (
        folder
        / "binaries"
        / ("win64/bicycle.dll" if windows else f"{fmpy.platform}/bicycle{fmpy.sharedLibraryExtension}")
    )
    resources = (folder / "resources").as_uri().replace("file://", "file:///Z:" if windows else "file://")
    references = {variable.name: str(variable.valueReference) for variable in description.modelVariables}
    wanted = [word for name in WATCHED for word in ("get", references[name])]
    command = [*launcher, loader, library, description.guid, resources, str(100 * SECONDS), *wanted]
    result = subprocess.run(command, env=environment or {}, stdout=subprocess.PIPE, text=True, check=True)
    return np.array(result.stdout.split(), float).reshape(SECONDS, -1)


def in_singletrack(system):
    result = simulate(system, duration=SECONDS)
    return np.column_stack([result[name][100::100] for name in WATCHED])


def in_jacobi_order(files):
    """The autopilot as most masters step it: both units from the outputs of the step before."""
    with zipfile.ZipFile(files["autopilot.ssp"]) as system:
        wires = [
            each.attrib
            for each in ElementTree.fromstring(system.read("SystemStructure.ssd")).iterfind(".//{*}Connection")
        ]
    with FmuComponent(files["rider.fmu"]) as rider, FmuComponent(files["bicycle.fmu"]) as bicycle:
        rows, units = [], {"rider": rider, "bicycle": bicycle}
        for unit in units.values():
            unit.initialise({})
            unit.start()
        for step in range(100 * SECONDS):
            values = [units[wire["startElement"]].get([wire["startConnector"]])[0] for wire in wires]
            for wire, value in zip(wires, values, strict=True):
                units[wire["endElement"]].set({wire["endConnector"]: value})
            for unit in units.values():
                unit.step(step * 0.01, 0.01)
            rows.append(bicycle.get(WATCHED))
    return np.array(rows[99::100])


def in_omsimulator(program, file, mode="cs"):
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--stopTime={SECONDS}", "--stepSize=0.01", "--resultFile=rows.csv", f"--mode={mode}"]
        subprocess.run([program, *options, file], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        header, *lines = (
            line.replace('"', "").split(",") for line in Path(folder, "rows.csv").read_text().splitlines()
        )
    table = np.array([line for line in lines if len(line) == len(header)], float)
    names = [re.split(r"\.bicycle(?:_me)?\.", column)[-1] for column in header]
    columns = [names.index(name) for name in WATCHED]
    # In Model Exchange its rows are the solver's steps.
    return np.column_stack([np.interp(range(1, SECONDS + 1), table[:, 0], table[:, column]) for column in columns])


def in_conda_hosts(pyfmi, omsimulator, folder):
    """Each run, its difference from fmpy's, and the bound on that."""
    for bike in ("trail", "benchmark"):
        two, three = (
            build(folder / f"{bike}{fmi}", bike=bike, fmi=fmi, model_exchange=True, portable=False, **CHOICES)
            for fmi in (2, 3)
        )
        ride = in_fmpy(two["bicycle.fmu"])
        yield f"{bike}: PyFMI", in_python_host("pyfmi", two["bicycle.fmu"], pyfmi) - ride, 1e-9
        yield f"{bike}: OMSimulator", in_omsimulator(omsimulator, two["bicycle.fmu"]) - ride, 1e-9
        yield (
            f"{bike}: OMSimulator, SSP",
            in_omsimulator(omsimulator, two["autopilot.ssp"]) - in_jacobi_order(two),
            1e-9,
        )
        for fmi, files in ((2, two), (3, three)):
            found = in_python_host("pyfmi, integrating", files["bicycle_me.fmu"], pyfmi)
            yield f"{bike}: PyFMI, Model Exchange {fmi}", found - ride, 1e-4
        yield (
            f"{bike}: OMSimulator, Model Exchange 2",
            in_omsimulator(omsimulator, two["bicycle_me.fmu"], "me") - ride,
            1e-4,
        )


if __name__ == "__main__":
    failed = False
    with tempfile.TemporaryDirectory() as output:
        for run, difference, bound in in_conda_hosts(*sys.argv[1:], Path(output)):
            print(f"{run}: differs by {np.abs(difference).max():.1e} (bound {bound:g})")
            failed |= not np.abs(difference).max() < bound
    sys.exit(failed)
