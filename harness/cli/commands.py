"""What each command does with its options: call the Python API, then print, write and draw."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from singletrack import harness
from singletrack.harness.files.csv_writing import csv_line, write_csv
from singletrack.harness.files.writing import replacing, writable
from singletrack.model.errors import SingletrackError

_READ = ("inputs", "recording", "system", "bike", "rider_file", "terrain", "path", "controller", "joystick_settings")
_WRITTEN = ("output", "plot", "record", "screenshot", "video")


def run(command: str, options: dict[str, Any]) -> None:
    for name in {"values", "connect", "vary"} & options.keys():
        options[name] = dict(options[name])
    if "controller" in options:
        usual = "rider" if command in ("ride", "sweep") else None
        options["controller"] = None if options["controller"] == "none" else options["controller"] or usual
    _check_files(options)
    _COMMANDS[command](**options)


def _check_files(options: dict[str, Any]) -> None:
    """Before any work: each result can be written, and none would replace a file that is being read."""
    used = {Path(options[name]).resolve() for name in _READ if options.get(name) and Path(options[name]).is_file()}
    for path in (options[name] for name in _WRITTEN if isinstance(options.get(name), Path)):
        if writable(path) in used:
            raise SingletrackError(f"{path} is named twice; writing to it would lose what it holds")
        used.add(writable(path))
    if options.get("plot"):
        _plots().check_picture(options["plot"])


def _plots() -> Any:
    from singletrack.harness.analysis import plots

    return plots


def _title(options: dict[str, Any]) -> str:
    return Path(options["bike"] or "trail").stem


def _build(**options: Any) -> None:
    print(*harness.build(**options).values(), sep="\n")


def _simulate(plot: Path | None, **options: Any) -> None:
    from singletrack.harness.runs.summary import summary_text

    result = harness.simulate(**options, keep=_plots().RIDE_COLUMNS if plot else ())
    print(summary_text(result.summary))
    if plot:
        _plots().save(_plots().ride_figure(result), plot)


def _ride(**options: Any) -> None:
    ride = harness.ride(**options)
    print(f"Rode {ride.simulated:.2f} s in {ride.elapsed:.2f} s, at {ride.frames / ride.elapsed:.1f} frames a second")


def _stability(speeds: str, state_space: float | None, output: Path | None, plot: Path | None, **options: Any) -> None:
    if state_space is not None:
        if plot:
            raise SingletrackError("--state-space gives matrices, which have no --plot")
        model = harness.state_space(state_space, **options)
        rows = [[name, *row] for name, row in zip(model.states, np.hstack([model.A, model.B]).tolist(), strict=True)]
        _table(output, ["rate_of", *model.states, *model.inputs], rows)
        return
    axis = _axis("--speeds", speeds)
    if isinstance(axis, tuple) and not 0 < (axis[2] or 0) < 1e6:
        raise SingletrackError(f"--speeds {speeds}: give LOW:HIGH:COUNT, with a count from 1 to 10,000")
    result = harness.stability(np.linspace(*axis) if isinstance(axis, tuple) else _numbers("--speeds", axis), **options)
    print(result.verdict())
    if output:
        modes = ([speed, name, value.real, value.imag] for speed, name, value in result.modes)
        write_csv(output, ["speed", "mode", "real", "imaginary"], modes)
    if plot:
        _plots().save(_plots().stability_figure(result, _title(options)), plot)


def _linkage(output: Path | None, plot: Path | None, **options: Any) -> None:
    result = harness.linkage(**options)
    print(
        f"travel      {result['travel'][-1] * 1e3:.1f} mm, of which {result.sag / result['travel'][-1]:.0%} is sag\n"
        f"leverage    {result['leverage'][0]:.2f} to {result['leverage'][-1]:.2f}\n"
        f"spring      {result.setup.number('shock.stiffness') / 1e3:.1f} N/mm\n"
        f"anti-squat  {result.at_sag('anti_squat'):.0f}% at sag\n"
        f"anti-rise   {result.at_sag('anti_rise'):.0f}% at sag"
    )
    if output:
        write_csv(output, list(result.columns), np.column_stack(list(result.columns.values())).tolist())
    if plot:
        _plots().save(_plots().linkage_figure(result, _title(options)), plot)


def _sweep(vary: dict[str, str], output: Path | None, **options: Any) -> None:
    from singletrack.harness.runs.sweeps import Range

    axes = {name: _axis(f"--vary {name}", text) for name, text in vary.items()}
    ranges = {name: Range(*axis) if isinstance(axis, tuple) else axis for name, axis in axes.items()}
    if failed := harness.sweep(ranges, output=output or sys.stdout.buffer, **options):
        print(f"{len(failed)} rides failed; the first: {failed[0]['error']}", file=sys.stderr)


def _joystick(joystick_settings: str | None, duration: float | None) -> None:
    from singletrack.harness.scenario.joystick_settings import show_axes

    show_axes(joystick_settings, duration)


def _terrain(output: Path, **options: Any) -> None:
    from singletrack.harness.scenario.setups import resolve

    setup = resolve(**options)
    if not setup.parameters["terrain.file"]:
        raise SingletrackError("this terrain has no grid: the FMU's terrain.* parameters describe it in full")
    with replacing(output) as unfinished:
        shutil.copyfile(str(setup.parameters["terrain.file"]), unfinished)
    values = setup.layers.values | {"terrain.file": str(output.absolute())}
    print(*(f"{n} = {v}" for n, v in values.items() if v and n.startswith(("terrain.", "initial."))), sep="\n")


def _table(output: Path | None, names: list[str], rows: list[list[Any]]) -> None:
    if output:
        write_csv(output, names, rows)
    else:
        print(b"".join(map(csv_line, [names, *rows])).decode(), end="")


def _axis(option: str, text: str) -> tuple[float, float, Any] | list[str]:
    if ":" not in text:
        return [value.strip() for value in text.split(",")]
    low, high, *count = _numbers(option, text.split(":"))
    if len(count) > 1 or not all(number.is_integer() for number in count):
        raise SingletrackError(f"{option}: {text} is not LOW:HIGH or LOW:HIGH:COUNT")
    return low, high, int(count[0]) if count else None


def _numbers(option: str, texts: list[str]) -> list[float]:
    try:
        return list(np.asarray_chkfinite(texts, float).tolist())
    except ValueError:
        raise SingletrackError(f"{option}: {', '.join(texts)} are not all finite numbers") from None


_COMMANDS: dict[str, Callable[..., None]] = {
    "build": _build,
    "ride": _ride,
    "simulate": _simulate,
    "replay": lambda **options: harness.replay(**options),
    "stability": _stability,
    "linkage": _linkage,
    "sweep": _sweep,
    "joystick": _joystick,
    "terrain": _terrain,
}
