"""What many tests share."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
THESIS = DATA / "thesis_ride.toml"
SINGLETRACK = str(Path(sys.executable).with_name("singletrack"))
WHEELS = ("rear_wheel", "front_wheel")
BODIES = ("frame", "torso", "handlebar", "fork", "swingarm", *WHEELS)
UNDAMPED = {f"{unit}.{way}_damping": 0 for unit in ("fork", "shock") for way in ("compression", "rebound")}


def unavailable(reason):
    """Users may lack a system program; CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def needs(program, why):
    return shutil.which(program) or unavailable(f"{program} is not installed: {why}")


def run_examples(text, title):
    """The blocks of a page, in order, in the present folder. `test_docs.py` says which."""
    from singletrack.harness.cli import main

    names = {}
    for language, code in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text):
        if file := re.match(r"# ([\w.]+\.\w+)\n", code):
            Path(file[1]).write_text(code if language != "csv" else code[file.end() :])
        elif language == "python":
            exec(compile(code, title, "exec"), names)
        elif language == "sh":
            lines = (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines())
            for program, *words in filter(None, lines):
                if program == "singletrack":
                    assert main(words) == 0, words
                else:
                    subprocess.run([sys.executable, "-m", program, *words], check=True)


def published(name):
    return json.loads((DATA / f"{name}.json").read_text())


def both_wheels(**values):
    return {f"{wheel}.{name}": value for wheel in WHEELS for name, value in values.items()}


def within(error, bound, what):
    """Asserts a bound, and prints what was reached: `pytest -n0 -s` gives the figures of docs/verification.md."""
    worst = float(np.max(np.abs(error)))
    print(f"\n{what}: {worst:.1e} (bound {bound:g})", end="")
    assert worst < bound, what


class Ride(dict):
    """Columns by name."""

    def vectors(self, prefix, parts="xyz"):
        return np.column_stack([self[prefix + part] for part in parts])

    def rotation(self, body):
        return Rotation.from_quat(self.vectors(f"{body}.q", "xyzw"))


def ride(duration, values=None, inputs=None, step=0.01, **choices):
    """Through the FMU. `inputs` is a dict, or a function of the time and the latest outputs that gives one.

    A row's inputs are those of the step that ended there.
    """
    from singletrack.fmu.packaging import native
    from singletrack.harness.cosim.fmu_component import FmuComponent
    from singletrack.harness.scenario.scenario import resolve

    setup = resolve(values=values, **choices)
    with FmuComponent(native.bicycle(setup.configuration)) as unit:
        names = tuple(unit.names("input") + unit.names("output") + unit.names("local"))
        unit.initialise(setup.parameters | (inputs if isinstance(inputs, dict) else {}))
        unit.start()
        rows = [unit.get(names)]
        for count in range(round(duration / step)):
            if callable(inputs):
                unit.set(inputs(count * step, dict(zip(names, rows[-1].tolist(), strict=True))))
            unit.step(count * step, step)
            rows.append(unit.get(names))
    result = Ride(zip(names, np.array(rows).T, strict=True), time=np.arange(len(rows)) * step)
    result.parameters = setup.parameters
    return result


def weight(parameters):
    return parameters["gravity"] * sum(parameters[f"{body}.mass"] for body in BODIES)


def inertia(parameters, body):
    xx, yy = parameters[f"{body}.Ixx"], parameters[f"{body}.Iyy"]
    xz, zz = parameters.get(f"{body}.Ixz", 0), parameters.get(f"{body}.Izz", xx)
    return np.array([[xx, 0, xz], [0, yy, 0], [xz, 0, zz]])


def terrain_file(folder, text):
    (folder / "terrain.toml").write_text(text)
    return folder / "terrain.toml"
