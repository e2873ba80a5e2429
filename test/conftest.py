import itertools
import os
import shutil
import subprocess

import pytest

from colossumo_ros.ros.domain import hold
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import run_locally
from support import COMMAND, Results, colossumo

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
os.environ.pop("ROS_DOMAIN_ID", None)


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run the tests marked so")


def pytest_runtest_setup(item):
    if item.get_closest_marker("thorough") and not item.config.getoption("thorough"):
        pytest.skip("runs with --thorough")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros-log"))


@pytest.fixture
def folders(tmp_path):
    return (tmp_path / f"out{number}" for number in itertools.count())


@pytest.fixture
def simulate(folders):
    """Runs a scenario in this process, with no graph: simulate("sine", {"seed": 2})."""

    def simulate(scenario, changes=None, status="completed"):
        options = Options(out=next(folders), on_warning=lambda _: None)
        summary = run_locally(load_scenario(str(scenario), changes), options)
        assert summary.status == status, summary.error
        return Results(options.out)

    return simulate


@pytest.fixture
def run(folders):
    """Runs `colossumo run` as a user would, and checks its exit status."""

    def run(*arguments, status=0, report=False, **options):
        folder = next(folders)
        flags = ["--out", folder, *["--no-report"] * (not report)]
        done = colossumo("run", *flags, *arguments, **options)
        assert done.returncode == status, done.stderr
        return Results(folder, done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def start():
    """Starts a colossumo command in the background. It is ended with the test."""
    started = []

    def start(*arguments, command=COMMAND, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*command, *map(str, arguments)], **pipes | options))
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        try:
            process.wait(10)
        finally:
            process.kill()


@pytest.fixture
def domain(monkeypatch):
    """A ROS domain that no other test uses, set for this process's children too."""
    number, claim = next((n, held) for n in range(40, 100) if (held := hold(n, "test")))
    monkeypatch.setenv("ROS_DOMAIN_ID", str(number))
    with claim:
        yield number


@pytest.fixture
def screen(monkeypatch):
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "640x480x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield
        server.terminate()
