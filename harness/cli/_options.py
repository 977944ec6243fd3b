"""The groups of options that commands share, and how they become arguments of the Python API."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, cast

from cyclopts import Group, Parameter, Token

from singletrack.harness.files.writing import claim
from singletrack.harness.scenario.options import Choices, Control
from singletrack.harness.view import CAMERAS
from singletrack.model.errors import SingletrackError


def _seconds(_: type, tokens: Sequence[Token]) -> float:
    from singletrack.harness.files.names import seconds

    (token,) = tokens
    return seconds(token.value, f"{token.keyword} {token.value}")


_BIKES = "trail (the default), enduro, downhill, emtb, hardtail, gravel, road, city, benchmark or steer_by_wire"

Output = Annotated[Path | None, Parameter(alias="-o", metavar="F.csv", help="Write the numbers.")]
Plot = Annotated[Path | None, Parameter(metavar="F.png", help="Draw a figure.")]
Duration = Annotated[float | None, Parameter(metavar="S", converter=_seconds, help="Simulated seconds.")]
Inputs = Annotated[str | None, Parameter(metavar="F.csv", help="Inputs over time.")]
Joystick = Annotated[str | None, Parameter(metavar="F.toml", help="Axes, dead zones and gains.")]


@Parameter(name="*", group=Group("Bicycle and ground", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class BikeOptions:
    bike: Annotated[str | None, Parameter(metavar="PRESET|FILE", help=f"{_BIKES}; or a .toml, .txt or .yml file.")] = (
        None
    )
    rider_file: Annotated[str | None, Parameter(metavar="FILE")] = None
    """A BicycleParameters rider, for a measured bicycle."""
    part: Annotated[tuple[str, ...], Parameter(metavar="FILE.py", show_default=False)] = ()
    """A part of your own: a force, a sensor, a body or a tyre law. Its code is run."""
    terrain: Annotated[str | None, Parameter(metavar="PRESET|FILE")] = None
    """flat, hills, gravel, cobbles, course or descent; or a .toml, .tif, .asc, .png, .crg or .csv file."""
    set: Annotated[tuple[str, ...], Parameter(metavar="NAME=VALUE", show_default=False)] = ()
    """A setting, over those of any file, in SI units or with its unit. Begin with rider. or controller. for theirs."""

    @property
    def title(self) -> str:
        return Path(self.bike or "trail").stem

    def choices(self) -> Choices:
        values = dict(assignments("--set", self.set))
        return Choices(bike=self.bike, rider_file=self.rider_file, parts=self.part, terrain=self.terrain, values=values)


@Parameter(name="*", group=Group("Control", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class ControlOptions:
    controller: Annotated[tuple[str, ...], Parameter(metavar="C", show_default=False)] = ()
    """rider (built in), an FMU, a Python file, or none. Several act in the order given."""
    connect: Annotated[tuple[str, ...], Parameter(metavar="PORT=NAME", show_default=False)] = ()
    """Wire a controller's port to a variable, or hold it at a number."""
    path: Annotated[str | None, Parameter(metavar="PRESET|FILE")] = None
    """For the rider to follow: circle, slalom, lane_change, a CSV of x and y, or a GPX track."""
    step: Annotated[float | None, Parameter(metavar="S", converter=_seconds)] = None
    """The communication step (0.01)."""

    def options(self, bike: BikeOptions, usual_controller: str | None = None) -> Control:
        connect: dict[str, list[str]] = {}
        for port, name in assignments("--connect", self.connect):
            connect.setdefault(port, []).append(name)
        options = cast(Control, bike.choices())
        options["controller"], options["connect"] = self.controller or usual_controller, connect
        options["path"], options["step"] = self.path, self.step
        return options


@Parameter(name="*", group=Group("View", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class ViewOptions:
    camera: Annotated[str, Parameter(metavar="NAME", choices=CAMERAS)] = CAMERAS[0]
    """Where the picture is taken from."""
    screenshot: Annotated[Path | None, Parameter(metavar="F.png")] = None
    """Save the last frame."""
    smooth: bool = False
    """Anti-alias the window, which takes a graphics card."""


def assignments(option: str, texts: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = []
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise SingletrackError(f"{option} {text}: that is not NAME=VALUE")
        pairs.append((name.strip(), value.strip()))
    return pairs


def claim_results(output: Path | None, plot: Path | None) -> None:
    """Before the work whose results they are to hold."""
    claim(output, plot)
    if plot:
        from singletrack.harness.analysis.plots import check_picture

        check_picture(plot)
