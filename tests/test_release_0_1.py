"""The examples of release 0.1's manual still run. Their copies in `data/manual_0.1` are never renewed."""

import pytest
from support import DATA, run_examples


@pytest.mark.long
@pytest.mark.parametrize("page", sorted((DATA / "manual_0.1").glob("*.md")), ids=lambda page: page.name)
def test_its_examples_run_unchanged(page, here):
    run_examples(page.read_text(), page.name)
