"""The window of `ride` and `replay`: the keys that they share, and a clock that can pause and slow down."""

import signal
import threading
import time
from contextlib import ExitStack

from singletrack.harness.view import CAMERAS
from singletrack.harness.view.keyboard import Keyboard
from singletrack.harness.view.scene import Scene

SLOW_MOTION = 0.2
LONGEST_FRAME = 0.5
"""After a longer stall the ride goes on from where it was, instead of rushing to catch up."""
_TOGGLES = {"i": "readout", "b": "travel", "f": "forces", "g": "graphs", "h": "help"}
HELP = """\
 C, 1-9      camera
 P           pause
 T           slow motion
 I B F G     readout, bars, forces, graphs
 H           this help
 Esc         quit"""


class Window:
    def __init__(self, scene: Scene, cleanup: ExitStack) -> None:
        self._scene, self._keyboard = scene, Keyboard(scene.plotter.iren.interactor)
        self._last_poll: float | None = None
        self.is_open, self.paused, self.slow = True, False, False
        self.held: set[str] = set()
        self.struck: list[str] = []
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                cleanup.callback(
                    signal.signal, number, signal.signal(number, lambda *_: setattr(self, "is_open", False))
                )

    def poll(self) -> float:
        """Takes in the keys, and returns the seconds of the ride that have passed since the last poll."""
        self.held, self.struck = self._keyboard.poll()
        cameras = self._scene.cameras
        for key in self.struck:
            self.paused ^= key == "p"
            self.slow ^= key == "t"
            self._scene.shown ^= {_TOGGLES[key]} if key in _TOGGLES else set()
            if key == "c":
                cameras.name = CAMERAS[(CAMERAS.index(cameras.name) + 1) % len(CAMERAS)]
            elif key in map(str, range(1, len(CAMERAS) + 1)):
                cameras.name = CAMERAS[int(key) - 1]
        self.is_open &= not (self._keyboard.closed or "escape" in self.struck)
        time.sleep(
            max(0.0, (self._last_poll or 0) + 0.01 - time.perf_counter())
        )  # a hundred frames a second are enough
        now = time.perf_counter()
        passed, self._last_poll = min(now - (self._last_poll or now), LONGEST_FRAME), now
        return 0.0 if self.paused else passed * (SLOW_MOTION if self.slow else 1)

    def status(self) -> str:
        return self._scene.cameras.name + (", slow motion" if self.slow else "")
