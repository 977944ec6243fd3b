"""A real SDL joystick that exists only in this process."""

import ctypes
from pathlib import Path

from singletrack.fmu.python_units.gamepad import Device


class VirtualDevice:
    def __init__(self, axes, gamepad=False):
        Device()  # starts SDL as the joystick unit does
        library = next(
            line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "libSDL2-2" in line
        )
        self._sdl = sdl = ctypes.CDLL(library)
        sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        self._index = sdl.SDL_JoystickAttachVirtual(int(gamepad), axes, 15 * gamepad, 0)
        self._handle = ctypes.c_void_p(sdl.SDL_JoystickOpen(self._index))

    def move(self, axis, position):
        assert self._sdl.SDL_JoystickSetVirtualAxis(self._handle, axis, ctypes.c_int16(round(32767 * position))) == 0

    def pull_out(self):
        if self._index is not None:
            self._sdl.SDL_JoystickDetachVirtual(self._index)
        self._index = None
