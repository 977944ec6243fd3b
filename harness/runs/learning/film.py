"""Pictures of an episode, drawn with no window."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from singletrack.harness.scenario.scenario import Scenario
from singletrack.harness.view.display import check_view
from singletrack.model.symbolic.variables import Value

if TYPE_CHECKING:
    from singletrack.harness.view.scene import Scene


class Film:
    def __init__(self, camera: str) -> None:
        check_view(camera, None, on_screen=False)
        self._camera = camera
        self._scene: Scene | None = None
        self._shown: Mapping[str, Value] = {}

    def picture(self, scenario: Scenario, outputs: Mapping[str, float]) -> NDArray[np.uint8]:
        from singletrack.harness.view.scene import Scene

        looks = {name: value for name, value in scenario.parameters.items() if not name.startswith("initial.")}
        if self._scene is None or looks != self._shown:
            self.close()
            self._scene = Scene(scenario, self._camera, on_screen=False, smooth=False)
            self._scene.shown -= {"graphs"}
            self._shown = looks
        self._scene.draw(outputs)
        return self._scene.pixels()

    def close(self) -> None:
        if self._scene:
            self._scene.close()
            self._scene = None
