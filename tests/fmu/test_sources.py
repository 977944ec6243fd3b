"""The shipped sources of several units in one program, as a real-time target builds them."""

import re
import subprocess
from pathlib import Path

import fmpy
import pytest
from spring import spring_unit
from support import needs

from singletrack.fmu.packaging import native

HEADERS = Path(fmpy.__file__).parent / "c-code"
PREFIXING = """
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define fmi2FullName(name) JOIN(FMI2_FUNCTION_PREFIX, name)
"""
MAIN = """
#include <stdio.h>
#include "fmi{fmi}FunctionTypes.h"
fmi{fmi}GetVersionTYPE {first}_fmi{fmi}GetVersion, {second}_fmi{fmi}GetVersion;
int main(void) {{ printf("%s %s", {first}_fmi{fmi}GetVersion(), {second}_fmi{fmi}GetVersion()); }}
"""


def with_prefixes(folder):
    """fmpy has changed its FMI 2 header to ignore the prefix. This puts back what the standard's does."""
    for header in HEADERS.glob("fmi[23]*.h"):
        (folder / header.name).write_text(header.read_text().replace("#define fmi2FullName(name) name", PREFIXING))
    return f"-I{folder}"


def main_files(units, fmi, folder):
    for unit in units:
        unpacked = fmpy.extract(native.packed(unit, {}, portable=False, fmi=fmi), folder / unit.name)
        (configuration,) = fmpy.read_model_description(unpacked, validate=False).buildConfigurations
        yield from (Path(unpacked, "sources", name) for name in configuration.sourceFileSets[0].sourceFiles)


@pytest.mark.parametrize("fmi", [2, 3])
def test_two_units_link_into_one_program(fmi, here):
    compiler, units = needs("gcc", "it compiles the sources"), (spring_unit(2), native.RIDER)
    Path("main.c").write_text(MAIN.format(fmi=fmi, first="spring", second="rider"))
    subprocess.run([compiler, "-std=c99", with_prefixes(here), "-c", *main_files(units, fmi, here)], check=True)
    subprocess.run([compiler, f"-I{here}", "main.c", "spring.o", "rider.o", "-lm", "-o", "both"], check=True)
    assert subprocess.check_output([here / "both"], text=True) == f"{fmi}.0 {fmi}.0"
    symbols = subprocess.check_output([needs("nm", "it lists symbols"), "-g", "--defined-only", "rider.o"], text=True)
    assert set(re.findall(r"(?m) ([a-z]+)\w*$", symbols)) == {"rider"}


@pytest.mark.parametrize("fmi", [2, 3])
def test_the_bicycle_and_the_rider_compile_as_one_file(fmi, here):
    includes = "".join(f'#include "{file}"\n' for file in main_files((native.BICYCLE, native.RIDER), fmi, here))
    Path("all.c").write_text(includes + MAIN.format(fmi=fmi, first="bicycle", second="rider"))
    options = ["-std=c99", "-Werror", "-fsyntax-only", with_prefixes(here)]
    subprocess.run([needs("gcc", "it compiles the sources"), *options, "all.c"], check=True)
