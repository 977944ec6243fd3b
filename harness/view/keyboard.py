"""Which keys are down, and which have just been struck."""

import time
from typing import Any

_LEAVING = ("alt_l", "alt_r", "super_l", "super_r", "meta_l", "win_l", "win_r")
SILENCE = 1.0
"""A held key repeats sooner than this. If it does not, the window has lost the keyboard, and the release with it."""


class Keyboard:
    def __init__(self, interactor: Any) -> None:
        self._interactor = interactor
        self._held: set[str] = set()
        self._pressed: list[str] = []
        self._last_press: float | None = None
        self._repeats = self.closed = False
        interactor.SetInteractorStyle(None)  # its keys and mouse would fight ours
        for event, handler in (
            ("KeyPressEvent", self._press),
            ("KeyReleaseEvent", self._release),
            ("LeaveEvent", lambda *_: self._held.clear()),
            ("ExitEvent", lambda *_: setattr(self, "closed", True)),
            ("CharEvent", lambda *_: None),
        ):
            interactor.RemoveObservers(event)
            interactor.AddObserver(event, handler)

    def poll(self) -> tuple[set[str], list[str]]:
        """The keys that have been down at any time since the last poll, and those among them that went down anew."""
        before, self._pressed = set(self._held), []
        self._interactor.ProcessEvents()
        self._repeats |= not before.isdisjoint(self._pressed)
        if self._repeats and self._last_press and time.monotonic() - self._last_press > SILENCE:
            self._held.clear()
        return self._held | set(self._pressed), [key for key in self._pressed if key not in before]

    def _key(self) -> str:
        """In lower case, since Shift turns an `a` that went down into an `A` that comes up."""
        return str(self._interactor.GetKeySym()).lower()

    def _press(self, *_: object) -> None:
        key = self._key()
        self._last_press = None if key.endswith(("_l", "_r")) else time.monotonic()  # modifiers do not repeat
        self._held = set() if key in _LEAVING else self._held | {key}
        self._pressed.append(key)

    def _release(self, *_: object) -> None:
        self._held.discard(self._key())
        self._last_press = None  # the keys that are still held do not take up repeating again
