"""For two tests, until they have moved."""

from singletrack.harness.scenario.scenario import resolve as resolve
