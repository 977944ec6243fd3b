"""One picture of the ride: ground, bicycle, shadow, forces, camera and overlay."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyvista
from numpy.typing import NDArray

from singletrack.harness.files.writing import replacing
from singletrack.harness.scenario.paths import read_path
from singletrack.harness.scenario.scenario import Scenario
from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.harness.view.cameras import Cameras
from singletrack.harness.view.figure import Figure
from singletrack.harness.view.landscape import Landscape
from singletrack.harness.view.meshes import HAZE, SUN, Capsule, Layer, Surface, capsules
from singletrack.harness.view.overlay import FRONT, REAR, Overlay
from singletrack.model.analysis.state_space import Array
from singletrack.model.bicycle.layout import WHEELS

SIZE = (1280, 720)
METRES_PER_NEWTON = 1 / 900
LOADS = ("time", "rear_wheel.normal_force", "front_wheel.normal_force")


class Scene:
    def __init__(self, scenario: Scenario, camera: str, on_screen: bool, smooth: bool) -> None:
        parameters, path = scenario.parameters, scenario.path
        pyvista.vtk_verbosity("error")  # or it warns of the missing display when drawing off screen
        theme = pyvista.themes.Theme()
        theme.multi_samples = 4 if smooth else 0
        self.plotter = pyvista.Plotter(
            window_size=list(SIZE), off_screen=not on_screen, lighting="none", theme=theme, title="singletrack"
        )
        self.plotter.set_background(HAZE)
        self._ground, self._figure = Ground(parameters), Figure(scenario.bike)
        start = np.array([parameters[f"initial.{name}"] for name in ("x", "y", "yaw")])
        self._landscape = Landscape(self.plotter, self._ground, read_path(path)[1] if path else None, start, smooth)
        self._bicycle, self._shadow, self._arrows = (Layer(self.plotter) for _ in range(3))
        self.cameras = Cameras(self.plotter.camera, self._ground, camera)
        self.overlay = Overlay(self.plotter.renderer, parameters)
        self.shown = {"readout", "travel", "forces", "graphs"}
        self.plotter.show(interactive_update=True, auto_close=False, interactive=on_screen)

    def draw(self, outputs: Mapping[str, float], status: str = "", banner: str = "", help_text: str = "") -> None:
        self._figure.poses.update(outputs)
        self._landscape.centre_on(outputs["frame.x"], outputs["frame.y"])
        solid, thin = self._figure.surfaces(self.cameras.name)
        self._bicycle.show_surfaces([*solid, *thin])
        red, green, blue = (
            round(0.5 * part) for part in self._landscape.colour_at(outputs["frame.x"], outputs["frame.y"])
        )
        level = self._ground.height(outputs["frame.x"], outputs["frame.y"])
        self._shadow.show_surfaces([self._flattened(surface, level) for surface in solid], (red, green, blue))
        self._arrows.actor.SetVisibility("forces" in self.shown)
        self._arrows.show_surfaces(
            [
                capsules(
                    [part for arrow in zip(WHEELS, (REAR, FRONT), strict=True) for part in self._arrow(outputs, *arrow)]
                )
            ]
        )
        self.cameras.aim(outputs, self._figure)
        self.overlay.draw(outputs, self.shown, self.plotter.render_window.GetSize(), status, banner, help_text)
        self.plotter.render_window.Render()

    def pixels(self) -> NDArray[np.uint8]:
        return np.ascontiguousarray(self.plotter.screenshot(return_img=True))

    def save(self, path: Path) -> None:
        with replacing(path) as unfinished:
            self.plotter.screenshot(unfinished)

    def close(self) -> None:
        self.plotter.close()

    def _flattened(self, surface: Surface, level: Array) -> Surface:
        """Along the sun's rays onto the ground, with every other point only."""
        points = surface.points[:, :, ::2] if surface.points.shape[1] > 6 else surface.points[:, [0, 2, 3, 5], ::2]
        points = points - SUN * ((points[..., 2] - level) / SUN[2])[..., None]
        points[..., 2] = self._ground.height(points[..., 0], points[..., 1]) + 0.01
        return surface._replace(points=points)

    def _arrow(self, outputs: Mapping[str, float], wheel: str, colour: tuple[int, int, int]) -> list[Capsule]:
        """Beside the wheel, where it can be seen."""
        foot = np.array([outputs[f"{wheel}.contact_{axis}"] for axis in "xyz"]) - 0.13 * self._figure.poses.axis(
            wheel, 1
        )
        force = np.array([outputs[f"{wheel}.ground_f{axis}"] for axis in "xyz"]) * METRES_PER_NEWTON
        length = float(np.linalg.norm(force))
        head = min(0.1, length / 2)
        neck = foot + force * (1 - head / max(length, 1e-9))
        return [Capsule(foot, neck, head / 9, colour), Capsule(neck, foot + force, head / 3.5, colour, 0.0)]
