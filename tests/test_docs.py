"""The manual's examples run, its links lead somewhere, and its page of variables is current.

On each page, in order: a block that begins with `# name.ext` is saved under that name, `python` blocks are run, and
`sh` blocks are run line by line. `console` blocks need a screen, a network or a long time, and are not.
To renew the page of variables: RENEW=1 uv run pytest tests/test_docs.py
"""

import os
import re

import pytest
from support import ROOT, run_examples

from singletrack.fmu.packaging import native
from singletrack.fmu.packaging.documentation import COLUMNS, sections
from singletrack.fmu.python_units import joystick
from singletrack.model.bicycle.bicycle import Bicycle
from singletrack.model.bicycle.equations import optional_part
from singletrack.model.bicycle.solving.table import table

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, here):
    run_examples(page.read_text(), page.name)


OPTIONAL = (
    "brakes",
    "flex",
    "fork_imu",
    "front_encoder",
    "handlebar_push",
    "host_ground",
    "steer_motor",
    "steer_servo",
)
INTRODUCTION = """\
# Variables

Generated from the units' own tables. Start values are those of `trail` on level ground; `singletrack build` replaces
them with your choices. [The model](model.md) explains the frames and signs.

For each `state.NAME` that moves continuously, the bicycle also has a parameter `offset.NAME` and a local `rate.NAME`:
what is added to that state at the start, and its derivative. The rider's `gains.node_00.*` repeat for each higher
node, at 1.2 times the speed of the one before; `build` designs them."""


def tables(title, summary, variables):
    yield from ["", f"## {title}", "", summary]
    listed = [v for v in variables if not re.match(r"offset\.|rate\.|gains\.node_(?!00)", v.name)]
    for role, rows in sections(listed, {}):
        kept = [n for n in range(len(COLUMNS)) if any(row[n] for row in rows)]
        cells = [COLUMNS, ["---"] * len(COLUMNS), *([f"`{name}`", *rest] for name, *rest in rows)]
        yield from ["", f"### {role}", "", *("| " + " | ".join(row[n] for n in kept) + " |" for row in cells)]


def variables_page():
    lines = [INTRODUCTION]
    for interface in (native.BICYCLE.interface, native.RIDER.interface, joystick.INTERFACE):
        lines += tables(f"`{interface.name}.fmu`", f"{interface.summary}.", interface.variables)
    standard = {variable.name for variable in native.BICYCLE.interface.variables}
    fitted = table(Bicycle([optional_part(name) for name in OPTIONAL]))
    summary = "A setting that names one [fits it](instruments.md). Those for other bodies and wheels are alike."
    lines += tables("Optional parts", summary, [variable for variable in fitted if variable.name not in standard])
    return "\n".join(lines) + "\n"


def test_the_page_of_variables_is_current():
    page = ROOT / "docs" / "variables.md"
    if os.environ.get("RENEW"):
        page.write_text(variables_page())
    assert page.read_text() == variables_page()
