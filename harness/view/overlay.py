"""What is written and plotted over the picture."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyvista
from vtkmodules.vtkRenderingCore import vtkActor2D, vtkPolyDataMapper2D, vtkTextActor

from singletrack.harness.view.meshes import Colour
from singletrack.model.analysis.state_space import Array
from singletrack.model.bicycle.layout import BODIES

REAR, FRONT, PANEL, RULE = (255, 146, 43), (116, 192, 252), (24, 30, 38), (110, 120, 132)
GRAPH_SECONDS = 5.0
TEXT_PERIOD = 0.15
"""Text is the dearest thing to redraw, and digits that change faster cannot be read."""
_MARGIN = 16
_Box = tuple[float, float, float, float]
"""Left, bottom, width and height."""


class _Text:
    def __init__(self, renderer: Any, size: int, colour: Colour = (255, 255, 255), backed: bool = False) -> None:
        self.actor = vtkTextActor()
        self.style = style = self.actor.GetTextProperty()
        style.SetFontSize(size)
        style.SetFontFamilyToCourier()
        style.BoldOn()
        style.SetColor(*(part / 255 for part in colour))
        style.SetBackgroundColor(*(part / 255 for part in PANEL))
        style.SetBackgroundOpacity(0.75 if backed else 0)
        renderer.AddViewProp(self.actor)

    def show(self, text: str, x: float, y: float) -> None:
        self.actor.SetVisibility(bool(text))
        self.actor.SetInput(text)
        self.actor.SetPosition(round(x), round(y))


class _Shapes:
    """Filled rectangles or lines, in pixels."""

    def __init__(self, renderer: Any, colour: Colour, opacity: float = 1.0) -> None:
        self._mapper, actor = vtkPolyDataMapper2D(), vtkActor2D()
        actor.SetMapper(self._mapper)
        actor.GetProperty().SetColor(*(part / 255 for part in colour))
        actor.GetProperty().SetOpacity(opacity)
        self._mesh = pyvista.PolyData()
        self._mapper.SetInputData(self._mesh)
        renderer.AddViewProp(actor)

    def show(self, boxes: Sequence[_Box], line: Array | None = None) -> None:
        corners = [(x + w * i, y + h * j) for x, y, w, h in boxes for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))]
        flat = np.concatenate([np.reshape(corners, (-1, 2)), np.empty((0, 2)) if line is None else line])
        self._mesh.points = np.column_stack([flat, np.zeros(len(flat))])
        self._mesh.SetPolys(pyvista.CellArray.from_regular_cells(np.arange(len(corners)).reshape(-1, 4), deep=True))
        self._mesh.SetLines(pyvista.CellArray([len(flat) - len(corners), *range(len(corners), len(flat))]))


class Overlay:
    def __init__(self, renderer: Any, parameters: Mapping[str, Any]) -> None:
        self._longest = parameters["shock.max_stroke"], parameters["fork.max_travel"]
        weight = sum(parameters[f"{body}.mass"] for body in BODIES) * 9.81
        self._full_load = float(f"{2 * weight:.1g}")
        self._panels, self._rules = _Shapes(renderer, PANEL, 0.75), _Shapes(renderer, RULE)
        self._curves = [_Shapes(renderer, colour) for colour in (REAR, FRONT)]
        self._readout, self._help, self._banner = (_Text(renderer, size, backed=True) for size in (20, 15, 22))
        self._help.style.SetVerticalJustificationToTop()
        self._readout.style.SetVerticalJustificationToTop()
        self._banner.style.SetJustificationToCentered()
        self._labels = [_Text(renderer, 14, colour) for colour in (REAR, FRONT, (230, 230, 230), REAR, FRONT)]
        self._history, self._written = np.empty((0, 3)), -math.inf

    def note_loads(self, rows: Array) -> None:
        """Rows of time, rear load and front load, since the last call."""
        history = np.concatenate([self._history[self._history[:, 0] < rows[0, 0]], rows])
        self._history = history[history[:, 0] >= rows[-1, 0] - GRAPH_SECONDS]

    def draw(
        self,
        outputs: Mapping[str, float],
        shown: set[str],
        size: tuple[int, int],
        status: str,
        banner: str,
        help_text: str,
    ) -> None:
        width, height = size
        if "readout" not in shown or not 0 < outputs["time"] - self._written < TEXT_PERIOD:
            self._written, speed, roll = outputs["time"], outputs["speed"] * 3.6, math.degrees(outputs["frame.roll"])
            readout = f" {speed:5.1f} km/h  roll {roll:+z3.0f}°  {self._written:6.1f} s "
            readout += f"\n {status} " if status else ""
            self._readout.show(readout if "readout" in shown else "", _MARGIN, height - _MARGIN)
        hint = " H: help " if help_text else ""
        self._help.show(help_text if "help" in shown else hint, _MARGIN, height - 5 * _MARGIN)
        self._banner.show(banner and f" {banner} ", width / 2, height * 0.8)

        panels: list[_Box] = []
        rules: list[_Box] = []
        bars: list[list[_Box]] = [[], []]
        lines: list[Array | None] = [None, None]
        texts = [("", 0.0, 0.0)] * len(self._labels)
        if "travel" in shown:
            panels.append((_MARGIN, _MARGIN, 120, 160))
            for n, (name, label) in enumerate((("shock.stroke", "shock"), ("fork.travel", "fork"))):
                rules.append((_MARGIN + 22 + 54 * n, _MARGIN + 28, 22, 120))
                bars[n].append((*rules[-1][:3], 120 * min(max(outputs[name] / self._longest[n], 0), 1)))
                texts[n] = label, _MARGIN + 12 + 58 * n, _MARGIN + 5
        if "graphs" in shown:
            left = width - _MARGIN - 380
            panels.append((left, _MARGIN, 380, 160))
            rules += [(left + 10, _MARGIN + 10 + 60 * n, 360, 1) for n in range(3)]
            along = left + 370 + 360 * (self._history[:, 0] - outputs["time"]) / GRAPH_SECONDS
            loads = _MARGIN + 10 + 120 * np.clip(self._history[:, 1:] / self._full_load, -0.08, 1.05)
            lines = [np.column_stack([along, load]) for load in loads.T]
            titles = {f"normal force, 0 to {self._full_load:g} N": 10, "rear": 275, "front": 325}
            texts[2:] = [(title, left + indent, _MARGIN + 138) for title, indent in titles.items()]
        self._panels.show(panels)
        self._rules.show(rules)
        for shapes, boxes, line in zip(self._curves, bars, lines, strict=True):
            shapes.show(boxes, line)
        for text, arguments in zip(self._labels, texts, strict=True):
            text.show(*arguments)
