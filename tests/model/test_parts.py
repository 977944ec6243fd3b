"""Users' own parts, through the FMU that is built with them."""

import re
import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import simpson
from support import ROOT

from singletrack.harness import SingletrackError, simulate
from singletrack.model.bicycle.configuration import Configuration, PartFile
from singletrack.model.bicycle.equations import define

HEAD = "import sympy\nfrom singletrack.model.parts import *\n"
LUGGAGE = f"""{HEAD}
class Luggage(Part):
    bag = RigidBody("bag", mass=6, com=(0.0, 0.8), Ixx=0.05, Iyy=0.05, Izz=0.05)
    sag = Freedom("m", "Of the rack", settles=0.05)
    stiffness = Parameter(6000, "N/m", (100, 1e6), "Of the rack")
    shake = Input("N", (-100, 100), "Between rack and bag")
    felt = State("m/s2", "The bag's acceleration, smoothed")
    drop = Output("m", "Of the bag")
    acceleration = Outputs("m/s2", "Of the bag")

    def act(self, bicycle):
        bag = bicycle.attach(self.bag, bicycle.frame, slide(self.bag.com, -Z, self.sag))
        bicycle.resist(bag, linear_spring(self.sag.position, self.stiffness).plus(linear_damper(self.sag.rate, 20)))
        bicycle.drive(bag, self.shake)
        speed = bag.velocity[0]
        drag = lookup(speed, [0, 5, 10], [0, 4, 20]) * sympy.tanh(speed) + 0.1 * sympy.Abs(speed) ** 1.5
        bicycle.push(bag, -X * drag, dissipative=True)
        bicycle.integrate(self.felt, 10 * (self.sag.position * self.stiffness / self.bag.mass - self.felt), 10)

    def report(self, motion):
        self.drop = self.sag.position
        self.acceleration = motion.specific_force(self.bag.body)
"""


@pytest.fixture
def luggage(here):
    (here / "luggage.py").write_text(LUGGAGE)
    return ["luggage.py"]


@pytest.mark.parametrize("ideal", [False, True])
def test_a_sprung_body_starts_settled(luggage, ideal):
    values = {"initial.speed": 0, "ideal_rolling": ideal}
    columns = ["luggage.drop", "luggage.acceleration_z", "state.luggage.felt", "frame.pitch"]
    ride = simulate(parts=luggage, values=values, duration=1, keep=columns)
    along_rack = 9.81 * np.cos(ride["frame.pitch"][0])
    assert ride["luggage.drop"] == pytest.approx(6 * along_rack / 6000, rel=1e-6)
    assert ride["luggage.acceleration_z"] == pytest.approx(along_rack, rel=1e-6)
    assert ride["state.luggage.felt"] == pytest.approx(along_rack * (1 - np.exp(-10 * ride["time"])), rel=1e-6)


def test_its_energy_and_power_are_accounted_for(luggage):
    inputs = {"time": [0, 1], "luggage.shake": [80, 80]}
    ride = simulate(parts=luggage, terrain="hills", inputs=inputs, step=2e-4, values={"initial.speed": 8})
    work = simpson(ride["power.input"] - ride["power.loss"], x=ride["time"])
    assert np.ptp(ride["luggage.drop"]) > 0.01
    assert ride["energy"][-1] - ride["energy"][0] == pytest.approx(work, abs=1e-3)


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("def act(self, bicycle):\n  bicycle.push(bicycle.frame, Z * self.lfit)", 5, "no attribute 'lfit'"),
        ("def act(self, bicycle):\n  bicycle.drive(bicycle.fork, sympy.Symbol('k'))", 5, "k"),
        ("def act(self, bicycle):\n  bicycle.drive(bicycle.fork, sympy.erf(bicycle.up[0]))", 5, "erf"),
        ("def act(self, bicycle):\n  if bicycle.up[0] > 0: pass", 5, "truth value"),
        ("def act(self, bicycle):\n  bicycle.push(bicycle.frame, 5.0)", 5, "vector"),
        ("def act(self, bicycle):\n  bicycle.drive(bicycle.fork, Z)", 5, "number"),
        ("def act(self, bicycle)\n  pass", 4, "SyntaxError"),
        ("x = State('m', 'Idle')", 4, "has no derivative"),
        ("x = Output('m', 'Forgotten')", 4, "never assigned"),
        ("x = Parameter(1, 'kg', (0, 2), 'Taken', name='frame.mass')", 4, "already"),
        ("x = Parameter(3, 'kg', (0, 2), 'Outside')", 4, "limits"),
        ("x = Parameter(1, 'kg', (0, 2), 'Odd', name='a\"; b')", 4, "name"),
        ("x = RigidBody('bag', mass=1)", 4, "never attached"),
    ],
)
def test_a_mistake_is_reported_with_its_line(body, line, cause):
    source = f"{HEAD}class Mine(Part):\n {body}\n"
    with pytest.raises(SingletrackError, match=rf"(?s)mine.py, line {line}: .*{re.escape(cause)}"):
        define(Configuration(files=(PartFile("mine.py", source),)))


def test_a_file_without_a_part_is_refused():
    with pytest.raises(SingletrackError, match="defines no part"):
        define(Configuration(files=(PartFile("mine.py", HEAD),)))


TYPED = """\
from singletrack.model.bicycle.parts.steering import Steering
from singletrack.model.parts import X, Y, hinge

steering = Steering()
hinge(X, Y, steering.steer)
hinge(X, Y, steering.stear)
hinge(steering.damping, Y, steering.steer)
X + steering.damping
"""


@pytest.mark.long
def test_mypy_refuses_a_misspelt_name_and_a_scalar_for_a_vector(here):
    (here / "typed.py").write_text(TYPED)
    command = [sys.executable, "-m", "mypy", "--config-file", ROOT / "pyproject.toml", "typed.py"]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    assert re.findall(r"typed.py:(\d+): error", printed) == ["6", "7", "8"]
