"""The `singletrack` command. Each module NAME whose name has no leading underscore holds one command, NAME.

Their docstrings are the help, and `--help` imports them all. So they import what is slow inside the function.
"""

from singletrack.harness.cli._main import main as main
