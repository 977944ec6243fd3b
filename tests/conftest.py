import os
import subprocess
from pathlib import Path

import pytest
from support import needs

# Before singletrack is imported, so that tests leave the user's own cache and settings alone.
_SCRATCH = Path(__file__).parent.parent / ".pytest_cache"
os.environ.setdefault("SINGLETRACK_CACHE", str(_SCRATCH / "singletrack"))
os.environ["XDG_CONFIG_HOME"] = str(_SCRATCH / "config")


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not os.environ.get("CI"):
        pytest.skip("a long run; set CI=true to include it")


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """What `singletrack build` writes by default."""
    from singletrack.harness import build

    return build(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def display():
    needs("Xvfb", "the window's tests need a virtual screen")
    reading, writing = os.pipe()
    command = ["Xvfb", "-displayfd", str(writing), "-screen", "0", "1400x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        os.close(writing)
        with os.fdopen(reading) as number:
            name = f":{number.readline().strip()}"
        yield name
        server.terminate()


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(here, capfd):
    """Runs `singletrack` in this process, in an empty folder, and returns its exit code and what it printed."""
    from singletrack.harness.cli import main

    def run(line, *more):
        code = main([*line.split(), *map(str, more)])
        return code, *capfd.readouterr()

    return run


@pytest.fixture
def refused(command):
    """Runs a command that must fail without a traceback, and returns its message."""

    def run(line, *more):
        code, _, errors = command(line, *more)
        assert code == 1, errors
        assert "Traceback" not in errors
        return errors[errors.index("singletrack: ") :]

    return run
