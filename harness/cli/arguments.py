"""The `singletrack` command's arguments. What each command does is in `commands`, which is slower to import."""

import argparse
import logging
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from singletrack.harness.view import CAMERAS
from singletrack.model.errors import ControllerError, SingletrackError


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip(), value.strip()


def _parser() -> argparse.ArgumentParser:
    bike = argparse.ArgumentParser(add_help=False)
    add = bike.add_argument_group("the bicycle and its ground; the later wins").add_argument
    add("--bike", metavar="PRESET|FILE", help="trail (default), enduro, city, benchmark; or a .toml, .txt or .yml file")
    add("--rider-file", metavar="FILE", help="a BicycleParameters rider, for a measured bicycle")
    add(
        "--terrain",
        metavar="PRESET|FILE",
        help="flat, hills, gravel, cobbles, course; or .toml .tif .asc .png .crg .csv",
    )
    add("--set", dest="values", metavar="NAME=VALUE", type=_assignment, action="append", default=[],
        help="a parameter; begin with rider., controller. or joystick. for theirs")  # fmt: skip

    control = argparse.ArgumentParser(add_help=False)
    add = control.add_argument_group("control").add_argument
    add("--controller", metavar="C", help="rider (built in), an FMU, a Python file, or none")
    add("--path", metavar="PRESET|FILE", help="for the rider to follow: circle, slalom, lane_change, or a CSV of x, y")
    add("--step", metavar="S", type=float, help="the communication step (0.01)")

    running = argparse.ArgumentParser(add_help=False)
    running.add_argument("--connect", metavar="PORT=NAME", type=_assignment, action="append", default=[],
                         help="wire a controller's port to a variable, or hold it at a number")  # fmt: skip
    running.add_argument("--duration", metavar="S", type=float, help="simulated seconds")

    stick = argparse.ArgumentParser(add_help=False)
    stick.add_argument("--joystick", dest="joystick_settings", metavar="F.toml", help="axes, dead zones and gains")

    view = argparse.ArgumentParser(add_help=False)
    view.add_argument("--camera", choices=CAMERAS, default=CAMERAS[0], metavar="NAME", help=", ".join(CAMERAS))
    view.add_argument("--screenshot", metavar="F.png", type=Path, help="save the last frame")
    view.add_argument("--smooth", action="store_true", help="anti-alias the window, which takes a graphics card")

    results = argparse.ArgumentParser(add_help=False)
    results.add_argument("-o", "--output", metavar="F.csv", type=Path, help="write the numbers")
    results.add_argument("--plot", metavar="F.png", type=Path, help="draw a figure")

    parser = argparse.ArgumentParser("singletrack", description="A full-suspension bicycle and its rider, as an FMU.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *parents: argparse.ArgumentParser) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, parents=parents)

    add = command("build", "Write the FMUs and SSPs", bike, control, stick).add_argument
    add("-o", "--output", metavar="DIR", default="dist", help="where they go (dist)")
    add("--this-platform", dest="portable", action="store_false", help="compile only for this machine")

    add = command("ride", "Ride in a window, with keys or a joystick", bike, control, running, stick, view).add_argument
    add("--direct", action="store_true", help="give the torques yourself, instead of asking the rider")
    add("--record", metavar="F.csv", type=Path, help="stream the ride to disk")

    add = command(
        "simulate", "Ride without a window, and print a summary", bike, control, running, results
    ).add_argument
    add("system", nargs="?", metavar="SYSTEM.ssp", help="run this system instead")
    add("--inputs", metavar="F.csv", help="inputs over time")

    add = command("replay", "Show a recording or a result, or film it", bike, view).add_argument
    add("recording", metavar="F.csv", type=Path)
    add("--video", metavar="F.mp4|F.gif", type=Path, help="write a film; needs no screen")
    add("--start", metavar="S", type=float, help="the first moment to show")
    add("--end", metavar="S", type=float, help="the last moment to show")

    add = command("stability", "Eigenvalues against speed, and the self-stable range", bike, results).add_argument
    add("--speeds", metavar="LOW:HIGH:COUNT", default="0:15:151", help="or a list a,b,c (0:15:151)")
    add("--state-space", metavar="SPEED", type=float, help="instead, the matrices A and B at this speed")

    command("linkage", "The rear suspension's curves", bike, results)

    add = command("sweep", "Ride many variants, with one summary row each", bike, control, running).add_argument
    add("--vary", metavar="NAME=VALUES", type=_assignment, action="append", required=True,
        help="a,b,c or LOW:HIGH:COUNT; with --samples also LOW:HIGH")  # fmt: skip
    add("--samples", metavar="N", type=int, help="so many random points instead of the whole grid")
    add("--seed", type=int, default=0, help="of the random points (0)")
    add("--inputs", metavar="F.csv", help="inputs over time")
    add("--workers", metavar="N", type=int, help="processes (all cores)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("-o", "--output", metavar="F.csv", type=Path, help="write the rows here instead of printing them")

    add = command("joystick", "Show the live axes, for writing a settings file", stick).add_argument
    add("--duration", metavar="S", type=float, help="end after this long")

    add = command("terrain", "Write a terrain as the grid file that the FMU's terrain.file takes", bike).add_argument
    add("-o", "--output", metavar="F.grid", type=Path, required=True)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    logger, handler = logging.getLogger("singletrack"), logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it keeps results as Ctrl-C does
    try:
        from singletrack.harness.cli import commands

        commands.run(options.pop("command"), options)
    except (SingletrackError, OSError, KeyboardInterrupt) as error:
        _report(error)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    finally:
        signal.signal(signal.SIGTERM, before)
        logger.removeHandler(handler)
    return 0


def _report(error: BaseException) -> None:
    if isinstance(error, ControllerError) and error.__cause__:
        traceback.print_exception(error.__cause__)
    cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    print(f"singletrack: {cause or 'interrupted'}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
