"""The first joystick or gamepad that is plugged in, read through SDL without a window."""

import os
from typing import Any

GAMEPAD_AXES = ("left x", "left y", "right x", "right y", "left trigger", "right trigger")
"""SDL's own order. A plain joystick's axes are as its maker numbered them."""


class Device:
    def __init__(self) -> None:
        os.environ.setdefault("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL swallows SIGTERM
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame
        from pygame._sdl2 import controller

        self._pygame, self._controllers = pygame, controller
        pygame.display.init()
        pygame.joystick.init()
        controller.init()
        self._joystick: Any = None
        self._gamepad: Any = None
        self._first: list[float] = []
        self._moved: set[int] = set()

    @property
    def name(self) -> str:
        return self._joystick.get_name() if self._joystick else ""

    @property
    def is_gamepad(self) -> bool:
        return self._gamepad is not None

    def has_moved(self, axis: int) -> bool:
        """Until then a trigger may read half, whatever its true position."""
        return axis in self._moved

    def axes(self) -> list[float]:
        """Each from −1 to 1, triggers too; none with no device."""
        self._follow_plugs()
        if self._gamepad:
            axes = [self._gamepad.get_axis(axis) / 32767 for axis in range(len(GAMEPAD_AXES))]
            axes[4:] = [2 * trigger - 1 for trigger in axes[4:]]
        else:
            axes = [self._joystick.get_axis(n) for n in range(self._joystick.get_numaxes())] if self._joystick else []
        self._first = self._first or axes
        self._moved.update(n for n, (now, first) in enumerate(zip(axes, self._first, strict=True)) if now != first)
        return axes

    def _follow_plugs(self) -> None:
        """By the list of devices and not by events, which another instance in this process could have taken."""
        pygame = self._pygame
        pygame.event.clear()
        try:
            present = [pygame.joystick.Joystick(index) for index in range(pygame.joystick.get_count())]
            if self._joystick in present:
                return
            self._joystick, self._gamepad, self._first, self._moved = next(iter(present), None), None, [], set()
            if self._joystick and self._controllers.is_controller(0):
                self._gamepad = self._controllers.Controller(0)
            pygame.event.clear()
        except pygame.error:  # pulled out while it was being opened
            self._joystick, self._gamepad, self._first = None, None, []
