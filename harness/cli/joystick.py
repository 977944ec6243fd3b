"""`singletrack joystick`."""

from typing import Annotated

from cyclopts import Parameter

from singletrack.harness.cli._options import Joystick


def joystick(
    *,
    joystick: Joystick = None,
    duration: Annotated[float | None, Parameter(metavar="S", help="End after this long.")] = None,
) -> None:
    """Show the live axes, for writing a settings file."""
    from singletrack.harness.scenario.joystick_settings import show_axes

    show_axes(joystick, duration)
