"""Summary figures of real bicycles and a real tyre. docs/validation.md has the whole comparison."""

import numpy as np
import pytest
import validation
from support import within
from validation import rms

CITY_TYRE = {
    # Dell'Orto, Moore, Mastinu and Happee 2023 (BSD licence): by pressure in kPa and load in N, the side force at
    # 1°, 2°, 4° and 6°, and the aligning moment at 1°, 2° and 3°.
    (300, 340): ([91, 171, 276, 313], [1.37, 2.08, 1.94]),
    (300, 490): ([111, 210, 343, 394], [2.23, 3.64, 3.71]),
    (400, 340): ([85, 161, 262, 307], [1.22, 1.66, 1.61]),
    (400, 490): ([121, 224, 352, 398], [1.94, 3.11, 3.17]),
}
STEER_BY_WIRE = [
    # Pasma, Dialynas and Draukšas, TU Delft (MIT licence), as means over the pushes at each speed: the gain, the start
    # (speed, roll, roll rate, steer, steer rate), and the weave.
    (7.99, (2.5, 0.004, -0.478, -0.053, 0.783), -2.75 + 7.33j),
    (5.87, (3.5, -0.008, -0.804, -0.030, 1.044), -2.36 + 8.40j),
    (3.61, (4.5, 0.001, -0.764, -0.028, 0.735), -2.12 + 8.17j),
]
# Haitjema, Alizadehsaravi and Moore 2026 (public domain): their bicycle, and its weave by speed at a kappa of 3.9.
BALANCE_ASSIST = """w=1.113 c=0.04175 lam=0.2545 g=9.807 rR=0.3489 mR=4.085 IRxx=0.1023 IRyy=0.1887 rF=0.3523 mF=2.235
IFxx=0.09953 IFyy=0.1902 mB=22.5 xB=0.5192 zB=-0.5213 IBxx=1.12 IByy=3.161 IBzz=2.119 IBxz=0.04678 mH=4.3 xH=0.9208
zH=-0.86 IHxx=0.2984 IHyy=0.2566 IHzz=0.05656 IHxz=-0.03826"""
ASSISTED_WEAVES = {
    1.66: -1.97 + 8.98j, 2.22: -1.67 + 9.59j, 2.78: -1.09 + 9.83j,
    3.33: -0.82 + 9.28j, 3.89: -0.56 + 8.26j, 4.44: -0.71 + 5.97j,
}  # fmt: skip


@pytest.mark.parametrize(("pressure", "load"), CITY_TYRE)
def test_the_city_tyre_follows_the_rig(pressure, load):
    forces, moments = CITY_TYRE[pressure, load]
    lateral, aligning = validation.tyre_curves(pressure, load, [1, 2, 3, 4, 6])
    within(rms(lateral[[0, 1, 3, 4]] + forces), 15, f"side force at {pressure} kPa and {load} N")
    within(rms(aligning[:3] - moments), 0.6, f"aligning moment at {pressure} kPa and {load} N")


def test_the_steer_by_wire_weave_is_within_one_runs_scatter():
    with validation.steered(bike="steer_by_wire") as bicycle:
        errors = [
            validation.fitted_weave(validation.roll_rates(bicycle, start, gain, np.zeros(100))) - weave
            for gain, start, weave in STEER_BY_WIRE
        ]
    within(rms(np.real(errors)), 0.25, "steer-by-wire weave, real")
    within(rms(np.imag(errors)), 0.39, "steer-by-wire weave, imaginary")


def test_the_balance_assist_weave_is_closer_than_whipples(here):
    (here / "bike.txt").write_text("\n".join(BALANCE_ASSIST.split()))
    whipple, on_tyres = (
        np.array([validation.assisted_weave(v, 3.9, bike="bike.txt", values=values) for v in ASSISTED_WEAVES])
        - list(ASSISTED_WEAVES.values())
        for values in ({}, {"tyre": "city"})
    )
    within(rms(on_tyres.real), rms(whipple.real), "balance-assist weave, real, against Whipple's")
    within(rms(on_tyres.imag), rms(whipple.imag), "balance-assist weave, imaginary, against Whipple's")
