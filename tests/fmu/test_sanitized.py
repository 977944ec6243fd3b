"""The shipped C under AddressSanitizer and UBSan, fed damaged tables and states.

For a long run: FUZZ_ROUNDS=25000 uv run pytest -n0 tests/fmu/test_sanitized.py -s
"""

import os
import re
import subprocess
from pathlib import Path

import fmpy
import pytest
from support import needs, terrain_file

from singletrack.harness.scenario import paths
from singletrack.harness.scenario.setups import resolve

GROUND = '[grid]\nx = [-2, 3]\ny = [-1, 1]\ncell = 0.2\n[roughness]\nclass = "D"\n[[feature]]\nkind = "patch"\nx = 0\n'


@pytest.mark.parametrize("unit", ["bicycle", "rider"])
def test_damaged_tables_and_states_do_no_harm(unit, dist, tmp_path):
    compiler = needs("gcc", "its sanitizers check the C")
    sources = Path(fmpy.extract(dist[f"{unit}.fmu"], tmp_path / "fmu")) / "sources"
    grid = Path(resolve(terrain=terrain_file(tmp_path, GROUND)).parameters["terrain.file"])
    (tmp_path / "table").write_bytes((grid if unit == "bicycle" else paths.from_preset("circle", 0, 0, 0)).read_bytes())
    checks = ["-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    includes = [f"-I{sources}", f"-I{Path(fmpy.__file__).parent / 'c-code'}"]
    files = [Path(__file__).with_name("fuzzer.c"), *(file for file in sources.glob("*.c") if file.stem != unit)]
    subprocess.run([compiler, *checks, *includes, *files, "-lm", "-o", tmp_path / "fuzzer"], check=True)
    rounds = os.environ.get("FUZZ_ROUNDS", "400")
    result = subprocess.run([tmp_path / "fuzzer", tmp_path, "table", rounds, "1"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[:3000]
    print(result.stdout)
    assert all(int(count) > int(rounds) / 10 for count in re.findall(r"\d+", result.stdout)), (
        "the damage must get through"
    )
