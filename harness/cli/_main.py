"""Finds the command that is asked for, runs it, and turns its errors into messages and exit codes."""

import importlib
import logging
import os
import pkgutil
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from cyclopts import App, CycloptsError, Parameter

from singletrack.harness.files.writing import guard
from singletrack.model.errors import ControllerError, SingletrackError

FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def _version() -> str:
    from importlib import metadata

    return metadata.version("singletrack")


def command_line(arguments: Sequence[str] = ()) -> App:
    """With only the command that these arguments name, if they name one."""
    app = App(
        "singletrack",
        "A full-suspension bicycle and its rider, as an FMU.",
        default_parameter=Parameter(negative=(), json_dict=False, json_list=False),
        version=_version,
        help_format="plaintext",
        result_action="return_value",
        exit_on_error=False,
        print_error=False,
        suppress_keyboard_interrupt=False,
    )
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    names = {module.name for module in modules if not module.name.startswith("_")}
    for name in sorted(names.intersection(arguments[:1]) or names):
        app.command(getattr(importlib.import_module(f"{__package__}.{name}"), name))
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    logger, handler = logging.getLogger("singletrack"), logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it keeps results as Ctrl-C does
    try:
        with guard():
            code = command_line(arguments)(arguments)
        sys.stdout.flush()
        return int(code or 0)
    except BrokenPipeError:  # as after `| head`; Python's last flush must not complain either
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except CycloptsError as error:
        _report(error)
        return MISUSED
    except (SingletrackError, OSError, KeyboardInterrupt) as error:
        _report(error)
        return INTERRUPTED if isinstance(error, KeyboardInterrupt) else FAILED
    finally:
        signal.signal(signal.SIGTERM, before)
        logger.removeHandler(handler)
        logger.setLevel(level)


def _report(error: BaseException) -> None:
    if isinstance(error, ControllerError) and error.__cause__:
        traceback.print_exception(error.__cause__)
    cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    print(f"singletrack: {cause or 'interrupted'}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
