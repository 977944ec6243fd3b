"""The `singletrack` command."""

from singletrack.harness.cli.arguments import main as main
