"""The shipped C under AddressSanitizer and UBSan, fed damaged tables and states, and calls in any order.

For a long run: FUZZ_ROUNDS=25000 uv run pytest -n0 tests/fmu/test_sanitized.py -s
"""

import os
import re
import subprocess
from pathlib import Path

import fmpy
import pytest
from spring import spring_unit
from support import needs, terrain_file

from singletrack.fmu.packaging import native
from singletrack.harness.scenario.paths.presets import preset_table
from singletrack.harness.scenario.scenario import resolve

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "400"))
GROUND = '[grid]\nx = [-2, 3]\ny = [-1, 1]\ncell = 0.2\n[roughness]\nclass = "D"\n[[feature]]\nkind = "patch"\nx = 0\n'
LAYERS = """feature = [
    {kind = "kerb", x = 0.5, heading = 0.4, height = 0.02, length = 1, width = 1},
    {kind = "patch", x = -0.8, length = 2, width = 1},
]"""
FOR_EXCHANGE = {
    "EnterEventMode", "UpdateDiscreteStates", "EnterContinuousTimeMode", "SetTime", "SetContinuousStates",
    "GetContinuousStates", "GetDerivatives", "GetEventIndicators", "CompletedIntegratorStep",
}  # fmt: skip


def run_sanitized(program, unit, fmi, folder, *arguments):
    compiler = needs("gcc", "its sanitizers check the C")
    sources = Path(fmpy.extract(native.packed(unit, {}, portable=False, fmi=fmi), folder / "fmu")) / "sources"
    checks = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    options = [f"-DFMI={fmi}", f"-I{sources}", f"-I{Path(fmpy.__file__).parent / 'c-code'}"]
    files = [Path(__file__).with_name(program), *(file for file in sources.glob("*.c") if file.stem != unit.name)]
    subprocess.run([compiler, *checks, *options, *files, "-lm", "-o", folder / "program"], check=True)
    result = subprocess.run([folder / "program", *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[:3000]
    print(result.stdout)
    return result.stdout


@pytest.mark.parametrize(
    "ground",
    [
        pytest.param(GROUND, marks=pytest.mark.long, id="grid"),
        pytest.param(LAYERS, marks=pytest.mark.long, id="layers"),
        pytest.param(None, id="path"),
    ],
)
def test_damaged_tables_and_states_do_no_harm(ground, tmp_path):
    if ground:
        unit, table = native.BICYCLE, Path(resolve(terrain=terrain_file(tmp_path, ground)).parameters["terrain.file"])
    else:
        unit, table = native.RIDER, preset_table("circle", 0, 0, 0)
    (tmp_path / "table").write_bytes(table.read_bytes())
    printed = run_sanitized("fuzzer.c", unit, 2, tmp_path, tmp_path, "table", ROUNDS, 1)
    tables, states = map(int, re.fullmatch(r"rode on (\d+) tables and (\d+) states\n", printed).groups())
    assert min(tables, states) > ROUNDS / 10, "the damage must get through"


@pytest.mark.parametrize(
    ("name", "fmi", "model_exchange"),
    [
        *(("spring", fmi, model_exchange) for fmi in (2, 3) for model_exchange in (False, True)),
        pytest.param("bicycle", 3, True, marks=pytest.mark.long),
    ],
)
def test_calls_in_any_order_do_no_harm(name, fmi, model_exchange, tmp_path):
    unit = native.BICYCLE if name == "bicycle" else spring_unit(2)
    unit = native.for_model_exchange(unit) if model_exchange else unit
    printed = run_sanitized("caller.c", unit, fmi, tmp_path, 50 * ROUNDS, 1)
    tally = {call: (int(accepted), int(refused)) for call, accepted, refused in map(str.split, printed.splitlines())}
    assert len(tally) == 19 + fmi and all(refused for _, refused in tally.values())
    never_accepted = {call for call, (accepted, _) in tally.items() if not accepted}
    assert never_accepted == ({"DoStep"} if model_exchange else FOR_EXCHANGE)
