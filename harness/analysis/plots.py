"""What all figures share: their colours, their style and their files."""

from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from singletrack.harness.files.writing import replacing
from singletrack.model.errors import SingletrackError

REAR, FRONT, THIRD = "#d9480f", "#1971c2", "#2f9e44"


def check_picture(path: Path) -> None:
    """Before the work whose result it is to show."""
    if path.suffix.lower().lstrip(".") not in FigureCanvasBase.get_supported_filetypes():
        raise SingletrackError(f"{path}: a plot's name ends in .png, .svg or .pdf")


def save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    with replacing(path) as unfinished:
        figure.savefig(unfinished, dpi=110)
