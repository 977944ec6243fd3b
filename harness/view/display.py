"""Whether there is anything to draw on. Without OpenGL, VTK crashes its process, so another process finds out."""

import contextlib
import ctypes
import functools
import os
import subprocess
import sys
from pathlib import Path

from singletrack.harness.files.extras import check_installed
from singletrack.harness.view import CAMERAS
from singletrack.model.errors import SingletrackError

_PROBE = """
import vtkmodules.vtkRenderingOpenGL2, vtkmodules.vtkRenderingUI
from vtkmodules.vtkRenderingCore import vtkRenderWindow
window = vtkRenderWindow()
window.SetOffScreenRendering(True)
window.Render()
print(window.GetClassName() if window.SupportsOpenGL() else "")
"""
_INSTEAD = "`singletrack simulate` rides without a picture"


def check_view(camera: str, screenshot: str | Path | None, on_screen: bool) -> None:
    if camera not in CAMERAS:
        raise SingletrackError(f"there is no camera {camera}; there are {', '.join(CAMERAS)}")
    if screenshot and Path(screenshot).suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise SingletrackError(f"{screenshot}: a screenshot's name ends in .png or .jpg")
    check_installed("pyvista", "ride")
    no_screen = SingletrackError(
        "there is no display to open a window on. Run it on a desktop, or install xvfb and xauth and use xvfb-run. "
        f"{_INSTEAD}, and `singletrack replay --video` films the result with no screen"
    )
    if sys.platform == "linux":
        if display := os.environ.get("DISPLAY"):
            _stay_connected(display)
        elif on_screen:
            raise no_screen
    probe = subprocess.run([sys.executable, "-P", "-c", _PROBE], capture_output=True, text=True, errors="replace")
    if probe.returncode or not probe.stdout.strip():
        raise SingletrackError(
            "OpenGL is not available. Install a graphics driver; on Debian or Ubuntu: "
            f"apt install libgl1 libegl1 libgl1-mesa-dri. {_INSTEAD}"
        )
    if on_screen and ("EGL" in probe.stdout or "OSOpenGL" in probe.stdout):  # VTK draws off screen instead
        raise no_screen


@functools.cache
def _stay_connected(display: str) -> None:
    """An X server resets when its last client leaves. VTK connects several times, and crashes if it meets a reset."""
    with contextlib.suppress(OSError):  # with no Xlib, VTK does not connect either
        ctypes.CDLL("libX11.so.6").XOpenDisplay(display.encode())
