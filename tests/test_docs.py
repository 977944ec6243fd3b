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

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_examples(page, here):
    text = page.read_text()
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists(), target
    run_examples(text, page.name)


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
