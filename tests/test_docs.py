"""The manual's examples run, its links lead somewhere, and its page of variables is current.

On each page, in order: a block that begins with `# name.ext` is saved under that name, `python` blocks are run, and
`sh` blocks are run line by line. `console` blocks need a screen, a network or a long time, and are not.
To renew the page of variables: RENEW=1 uv run pytest tests/test_docs.py
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from singletrack.fmu.packaging import native
from singletrack.fmu.packaging.documentation import COLUMNS, sections
from singletrack.fmu.python_units import joystick
from singletrack.harness.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_examples(page, here):
    text, names = page.read_text(), {}
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for language, code in BLOCK.findall(text):
        if file := re.match(r"# ([\w.]+\.\w+)\n", code):
            Path(file[1]).write_text(code if language != "csv" else code[file.end() :])
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            lines = (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines())
            for program, *words in filter(None, lines):
                if program == "singletrack":
                    assert main(words) == 0, words
                else:
                    subprocess.run([sys.executable, "-m", program, *words], check=True)


def variables_page():
    lines = [
        "# Variables",
        "",
        "Generated from the units' own tables. Start values are those of `trail` on level ground; `singletrack build`",
        "replaces them with your choices. [The model](model.md) explains the frames and signs.",
        "",
        "The bicycle also has a parameter `offset.NAME` and a local `rate.NAME` for each `state.NAME`: what is added",
        "to that state at the start, and its derivative. The rider's `gains.node_00.*` repeat up to `node_15`, each",
        "for 1.2 times the speed of the one before; `build` designs them.",
    ]
    for interface in (native.BICYCLE.interface, native.RIDER.interface, joystick.INTERFACE):
        lines += ["", f"## `{interface.name}.fmu`", "", f"{interface.summary}."]
        listed = [v for v in interface.variables if not re.match(r"offset\.|rate\.|gains\.node_(?!00)", v.name)]
        for title, rows in sections(listed, {}):
            kept = [n for n in range(len(COLUMNS)) if any(row[n] for row in rows)]
            table = [COLUMNS, ["---"] * len(COLUMNS), *([f"`{name}`", *rest] for name, *rest in rows)]
            lines += ["", f"### {title}", "", *("| " + " | ".join(row[n] for n in kept) + " |" for row in table)]
    return "\n".join(lines) + "\n"


def test_the_page_of_variables_is_current():
    page = ROOT / "docs" / "variables.md"
    if os.environ.get("RENEW"):
        page.write_text(variables_page())
    assert page.read_text() == variables_page()


LIFTED = """
from singletrack.harness import simulate
for lift in 0, 2:
    result = simulate(controller="rider", terrain="flat", duration=3, values={"aero.lift": lift})
    print(result["rear_wheel.normal_force"][-1] + result["front_wheel.normal_force"][-1], result["torso.roll_rate"][-1])
"""


def test_a_force_and_an_output_can_be_added_as_the_architecture_page_shows(here):
    for package in ("model", "fmu", "ssp", "harness"):
        shutil.copytree(ROOT / package, here / "singletrack" / package)
    (here / "singletrack" / "__init__.py").touch()
    page = (ROOT / "docs" / "architecture.md").read_text()
    for name, kept, added in re.findall(r"`(model/\w+\.py)`.*:\n\n```diff\n (.*\n)((?:\+.*\n)+)", page):
        source = here / "singletrack" / name
        source.write_text(source.read_text().replace(kept, kept + re.sub(r"(?m)^\+", "", added)))
    printed = subprocess.run([sys.executable, "-c", LIFTED], check=True, stdout=subprocess.PIPE).stdout
    load, _, lifted_load, roll_rate = map(float, printed.split())
    assert load - lifted_load == pytest.approx(2 * 5**2, rel=0.03)
    assert roll_rate == pytest.approx(0, abs=1e-9)
