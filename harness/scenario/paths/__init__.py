"""Lines for the rider to follow: from presets, files and arrays to the rider's table file."""

from singletrack.harness.scenario.paths.line import read_path as read_path
