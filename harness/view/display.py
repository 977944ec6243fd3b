"""Whether there is anything to draw on. Without OpenGL, VTK crashes its process, so another process finds out."""

import os
import subprocess
import sys
from pathlib import Path

from singletrack.harness.extras import check_installed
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
    if on_screen and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise no_screen
    probe = subprocess.run([sys.executable, "-P", "-c", _PROBE], capture_output=True, text=True, errors="replace")
    if probe.returncode or not probe.stdout.strip():
        raise SingletrackError(
            "OpenGL is not available. Install a graphics driver; on Debian or Ubuntu: "
            f"apt install libgl1 libegl1 libgl1-mesa-dri. {_INSTEAD}"
        )
    if on_screen and any(
        name in probe.stdout for name in ("EGL", "OSOpenGL")
    ):  # VTK has fallen back to drawing off screen
        raise no_screen
