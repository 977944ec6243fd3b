"""What users may ask for, under the names that every function of the Python API takes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict, TypeVar

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

File: TypeAlias = str | Path
Columns: TypeAlias = Mapping[str, "ArrayLike"]
Given = TypeVar("Given", bound=Mapping[str, Any])


class Choices(TypedDict, total=False):
    """The bicycle, its ground and its line."""

    bike: File | None
    rider_file: File | None
    parts: Sequence[File]
    terrain: File | None
    path: "File | Columns | ArrayLike | None"
    values: Mapping[str, Any] | None


class Control(Choices, total=False):
    """With who rides it."""

    controller: object
    """`"rider"`, a file or an object; or a list of those, in order. None or `"none"` is open loop."""
    connect: Mapping[str, str | float | Sequence[str]] | None
    step: float | None


class Options(Control, total=False):
    """With what else a whole ride takes."""

    inputs: File | Columns | None
    duration: float | None


class Controller(NamedTuple):
    name: str
    """`rider`, or for the user's own `controller`, `controller2` and so on. Its settings and columns begin with it."""
    source: object
    """`"rider"`, a `Path`, or the user's object."""
    values: Mapping[str, Any]
    """As given; only the unit itself can check them."""


class Use(NamedTuple):
    """What a command brings to a ride, beside the user's options."""

    terrain: str | None = None
    """The ground when none is asked for; by default, level."""
    takes_path: bool = False
    """It has a use for a path even if the built-in rider does not ride."""
    has_joystick: bool = False
    joystick_settings: File | None = None
    names: tuple[str, ...] = ()
    """Inputs and outputs that it asks for. The optional parts that they belong to are switched on."""


def only(kind: type[Given], options: Given) -> Given:
    """Python does not hold `**options` to their type, and an option that is passed on unread would be dropped."""
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"unknown argument {min(unknown)!r}")
    return options
