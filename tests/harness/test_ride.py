"""`ride` and `replay`, in a real window on a virtual screen."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image
from support import ROOT, SINGLETRACK, needs

from singletrack.harness import simulate
from singletrack.harness.view import CAMERAS

NO_SCREEN = {name: value for name, value in os.environ.items() if name != "DISPLAY"}


def recorded(path="ride.csv"):
    header, *lines = Path(path).read_text().split("\n")[:-1] or [""]
    return dict(zip(header.split(","), np.array([line.split(",") for line in lines], float).T, strict=False))


class Session:
    def __init__(self, process, environment):
        self.process, self._environment = process, environment

    def keys(self, *words):
        subprocess.run(["xdotool", *words], env=self._environment, check=True)

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not (Path("ride.csv").exists() and (columns := recorded()) and condition(columns)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.process.communicate(timeout=1)
            time.sleep(0.1)
        return columns

    def wait(self, seconds):
        end = self.until(lambda _: True)["time"][-1] + seconds
        return self.until(lambda columns: columns["time"][-1] >= end)

    def ends_cleanly(self):
        printed, errors = self.process.communicate(timeout=30)
        assert self.process.returncode == 0 and "frames a second" in printed and "Traceback" not in errors, errors


@pytest.fixture
def riding(display, here):
    """The window opens at the screen's corner, under the pointer, which gives it the keyboard."""
    needs("xdotool", "it presses the keys")
    folders = filter(None, (str(ROOT / "tests"), os.environ.get("PYTHONPATH")))
    environment = os.environ | {"DISPLAY": display, "PYTHONPATH": os.pathsep.join(folders)}

    @contextmanager
    def start(options, program=(SINGLETRACK,)):
        command = [*program, "ride", "--record", "ride.csv", *options.split()]
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                session = Session(process, environment)
                session.keys("mousemove", "600", "400")
                session.wait(0.1)
                yield session
            finally:
                process.kill()

    return start


def test_real_keys_ride_it_and_the_recording_repeats_bit_for_bit(riding):
    with riding("--screenshot last.png") as ride:
        ride.keys("keydown", "Left", "keydown", "w")
        turning = ride.wait(2)
        assert (
            turning["frame.yaw_rate"][-1] > 0.2
            and turning["frame.roll"][-1] < -0.1
            and turning["rider.target_speed"][-1] > 6.5
        )
        ride.keys("keydown", "Shift_L", "keyup", "w", "keyup", "Left", "keyup", "Shift_L")
        ride.until(lambda columns: columns["joystick.stick.pedal"][-1] == columns["joystick.stick.steer"][-1] == 0)

        ride.keys("key", "p")
        time.sleep(0.7)
        paused = len(recorded()["time"])
        time.sleep(0.4)
        assert len(recorded()["time"]) == paused
        ride.keys("key", "m", "keydown", "d", "keydown", "s", "key", "p", "key", "c", "key", "g")
        fallen = ride.until(lambda columns: columns["fallen"][-1])
        assert fallen["steer_torque"].min() < -2
        ride.keys("keyup", "d", "keyup", "s", "key", "m", "key", "r")
        again = ride.until(lambda columns: not columns["fallen"][-1])
        first = np.flatnonzero(again["fallen"])[-1] + 1
        assert (again["frame.x"][first], again["frame.roll"][first]) == pytest.approx((fallen["frame.x"][-1], 0))
        ride.wait(0.3)
        ride.keys("key", "Escape")
        ride.ends_cleanly()
    original, repeated = recorded(), simulate(inputs="ride.csv")
    assert all(np.array_equal(original[name], repeated[name]) for name in repeated.columns)
    assert Image.open("last.png").size == (1280, 720)


WITH_DEVICE = """
import sys
from virtual_device import VirtualDevice
from singletrack.harness import cli
from singletrack.harness.runs import riding
VirtualDevice(3).move(0, 0.3)
{}
sys.exit(cli.main())
"""


NO_BINARY = "riding.package_folder = lambda _: riding.Path('nowhere'); riding.packed_joystick = None"


@pytest.mark.parametrize("patch", ["", NO_BINARY], ids=["as an FMU", "where pythonfmu has no binary"])
def test_a_joystick_to_the_right_leans_it_left(riding, patch):
    program = [sys.executable, "-P", "-c", WITH_DEVICE.format(patch)]
    with riding("--direct --terrain flat --set initial.speed=8", program) as ride:
        columns = ride.wait(1)
        ride.process.send_signal(signal.SIGTERM if patch else signal.SIGINT)
        ride.ends_cleanly()
    assert columns["steer_torque"][-1] < -1 and columns["frame.roll"][-1] < -0.05 and columns["frame.yaw"][-1] > 0


CLOSE = """
import ctypes, sys
x = ctypes.CDLL("libX11.so.6")
x.XOpenDisplay.restype = ctypes.c_void_p
screen, window = ctypes.c_void_p(x.XOpenDisplay(None)), int(sys.argv[1])
protocols, delete = (x.XInternAtom(screen, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
x.XSendEvent(screen, ctypes.c_ulong(window), 0, 0, (ctypes.c_long * 24)(33, 0, 1, 0, window, protocols, 32, delete))
x.XSync(screen, 0)
"""


def test_closing_the_window_ends_a_ride_with_a_users_controller(riding, display, here):
    (here / "mine.py").write_text(
        'class Mine:\n inputs, outputs = ["stick.pedal"], ["lean_command"]\n'
        ' def step(self, t, dt, i): return {"lean_command": 0.01}'
    )
    environment = os.environ | {"DISPLAY": display}
    with riding("--controller mine.py") as ride:
        window = subprocess.check_output(
            ["xdotool", "search", "--name", "^singletrack$"], env=environment, text=True
        ).split()[-1]
        subprocess.run([sys.executable, "-c", CLOSE, window], env=environment, check=True)
        ride.ends_cleanly()
    assert recorded()["lean_command"][-1] == 0.01


def test_a_killed_ride_leaves_a_whole_recording(riding):
    with riding("--terrain gravel") as ride:
        seen = ride.wait(0.5)["time"][-1]
    original = recorded()
    assert original["time"][-1] >= seen and np.array_equal(simulate(inputs="ride.csv")["frame.z"], original["frame.z"])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_or_no_opengl_it_says_what_to_do(display):
    for environment, message in (
        (NO_SCREEN, "xvfb"),
        (
            NO_SCREEN
            | {
                "DISPLAY": display,
                "VTK_DEFAULT_OPENGL_WINDOW": "vtkOSOpenGLRenderWindow",
                "LIBGL_DRIVERS_PATH": "/nowhere",
            },
            "install",
        ),
    ):
        result = subprocess.run([SINGLETRACK, "ride"], env=environment, capture_output=True, text=True)
        assert result.returncode == 1 and message in result.stderr and "singletrack simulate" in result.stderr


EVERY_CAMERA = """
from singletrack.harness.runs import replaying
from singletrack.harness import replay
from singletrack.harness.view import CAMERAS
replay("ride.csv", video="film.mp4", end=0.2)
replaying.check_view = lambda *_: None
replay("ride.csv", video="film.gif", start=0.8)
for camera in CAMERAS:
    replay("ride.csv", screenshot=f"{camera}.png", camera=camera)
"""


def test_replay_films_with_no_screen_and_every_camera_sees_the_bicycle(here):
    needs("Xvfb", "with it comes the software OpenGL that this needs")
    simulate(bike="enduro", terrain="hills", controller="rider", duration=1, output="ride.csv")
    subprocess.run([sys.executable, "-c", EVERY_CAMERA], env=NO_SCREEN, check=True)
    assert imageio_ffmpeg.count_frames_and_secs("film.mp4")[0] == Image.open("film.gif").n_frames == 6
    for camera in CAMERAS:
        red, green, blue = np.asarray(Image.open(f"{camera}.png"), int)[80:, 150:880, :3].T
        assert np.sum((red > 1.9 * green) & (green > 2.5 * blue) & (red > 90)) > 10, f"no orange frame from {camera}"
