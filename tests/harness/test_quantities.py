"""Units as people type them and as FMI spells them, against their definitions."""

import math
import subprocess
import sys

import pytest

from singletrack.harness.files.quantities import conversion, quantity
from singletrack.model.errors import SingletrackError

POUND_FORCE, INCH = 0.45359237 * 9.80665, 0.0254


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("64.5 deg", "rad", math.radians(64.5)),
        ("64.5°", "rad", math.radians(64.5)),
        ("475mm", "m", 0.475),
        ("−3e1 MM", "m", -0.03),
        ('29"', "m", 29 * INCH),
        ("5'10\"", "m", 70 * INCH),
        ("5 ft 10.5 in", "m", 70.5 * INCH),
        ("26 psi", "Pa", 26 * POUND_FORCE / INCH**2),
        ("1.8 bar", "N/m2", 1.8e5),
        ("450 lbf/in", "N/m", 450 * POUND_FORCE / INCH),
        ("450 lbs/in", "N/m", 450 * POUND_FORCE / INCH),
        ("160 lb", "kg", 160 * 0.45359237),
        ("80 N/mm", "N/m", 8e4),
        ("5 Nm", "N.m", 5),
        ("5 N·m", "N.m", 5),
        ("5 N-m", "N.m", 5),
        ("5 N m", "N.m", 5),
        ("1 ft.lbf", "N.m", 12 * INCH * POUND_FORCE),
        ("2 Nms/deg", "N.m.s/rad", math.degrees(2)),
        ("0.2 1/deg", "1/rad", math.degrees(0.2)),
        ("3 kg m²", "kg.m2", 3),
        ("3 kgm^2", "kg.m2", 3),
        ("9 m.s-2", "m/s2", 9),
        ("2 g", "m/s2", 2 * 9.80665),
        ("2 g", "kg", 0.002),
        ("36 KM/H", "m/s", 10),
        ("60 rpm", "rad/s", 2 * math.pi),
        ("30 %", "1", 0.3),
        ("5 Ms", "s", 0.005),
        ("1 J/(kg.K)", "m2/(s2.K)", 1),
        ("20 degC", "K", 293.15),
        ("212 °F", "degC", 100),
        ("1e-3", "m", 0.001),
    ],
)
def test_quantity(text, unit, value):
    assert quantity(text, unit, "here") == pytest.approx(value, rel=1e-14)


@pytest.mark.parametrize(
    ("text", "unit"),
    [("5 deg", "1"), ("5 %", "rad"), ("5 Hz", "rad/s"), ("5 kg", "m"), ("5 furlongz", "m"), ("5 m**9**9**9", "m"),
     ("5 m/", "m"), ("5 (m", "m"), ("mm", "m"), ("1,5 m", "m"), ("5 5 m", "m"), ("nan", "m"), ("5 m{}", "m")],
)  # fmt: skip
def test_refused(text, unit):
    with pytest.raises(SingletrackError, match=r"^here"):
        quantity(text, unit, "here")


def test_decimal_factors_are_exact():
    assert conversion("ft", "m", "") == (0.3048, 0)
    assert conversion("m/s^2", "m/s2", "") == conversion("N*m", "N.m", "") == (1, 0)


def test_pint_is_imported_only_for_a_new_pair_of_units():
    conversion("mm", "m", "")
    code = (
        "import sys; from singletrack.harness.files.quantities import quantity;"
        "assert quantity('5 mm', 'm', '') == 0.005 and quantity('5 N.m', 'N.m', '') == 5 and 'pint' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
