import os
import platform
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import colossumo_ros
from colossumo_ros.colosseum.kit.libraries import locked_libraries
from colossumo_ros.colosseum.rehearsal.mosquitto import local_broker
from colossumo_ros.colosseum.relay.nodes import load_nodes
from colossumo_ros.colosseum.relay.relay import Relay, RelaySettings
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment
from plain_mqtt import PlainClient
from support import COMMAND, Results, wait_until


@pytest.fixture
def broker():
    with local_broker() as broker:
        yield broker


@pytest.fixture
def client(broker):
    client = PlainClient(broker.port)
    yield client
    client.close()


@pytest.fixture
def flags(broker):
    return ["--broker", broker.host, "--port", broker.port]


@pytest.fixture(scope="session")
def found_python310():
    """A real Python 3.10, or None. CI names one, so that nothing skips there."""
    if named := os.environ.get("COLOSSUMO_PYTHON310"):
        return named
    found = shutil.which("python3.10")  # it may be a version manager's stub
    works = found and not subprocess.run([found, "-V"], capture_output=True).returncode
    return found if works and platform.machine() == "x86_64" else None


@pytest.fixture
def python310(found_python310):
    return found_python310 or pytest.skip("needs python3.10 on x86-64")


@pytest.fixture
def node(start, flags, found_python310, pytestconfig, tmp_path_factory):
    """Starts `colossumo node`, with its radio on loopback and `path` first on Python's."""
    command, usual = COMMAND, os.environ.get("PYTHONPATH", "")
    if found_python310 and pytestconfig.getoption("thorough"):
        site = tmp_path_factory.mktemp("site-packages")
        (site / "colossumo_ros").symlink_to(colossumo_ros.__path__[0])
        # As -P does on later versions, it keeps the working folder off the path.
        code = "import sys; assert sys.version_info[:2] == (3, 10); del sys.path[0]; "
        code += "from colossumo_ros.cli.main import main; sys.exit(main())"
        libraries = site / "libraries-packages"
        libraries.symlink_to(locked_libraries(print))
        command, usual = [found_python310, "-s", "-c", code], f"{site}{os.pathsep}{libraries}"

    def node(*more, path=(), **options):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([*map(str, path), usual])}
        words = ["node", *flags, "--listen", "127.0.0.1:0", *more]
        return start(*words, command=command, env=environment, **options)

    return node


class Background(Attachment):
    """A run through the relay, on another thread."""

    def __init__(self, threads, scenario, options, settings):
        self.run = None
        self.relay = Relay(scenario, settings)
        self.results = Results(options.out)
        self.future = threads.submit(self.relay.run, scenario, options, [self])

    def on_tick(self, run):
        if run.simulation.step:  # a paced run ticks before its first step too
            self.run = run

    def wait_until(self, condition):
        def met():
            assert condition() or not self.future.done(), self.future.result()
            return condition()

        wait_until(met)

    def wait_for_agents(self, count):
        remotes = self.relay.agents.remotes
        self.wait_until(
            lambda: sum(bool(r.report.allocation) for r in list(remotes.values())) >= count
        )

    def finish(self, status="completed"):
        summary = self.future.result(90)
        assert summary.status == status, summary.error
        return self.results


@pytest.fixture
def relayed(request, folders):
    """Begins a run, and returns once its first step has run."""
    begun = []

    def relayed(scenario, changes=None, pace=1, nodes=32, broker=None, **settings):
        options = Options(out=next(folders), pace=pace, on_warning=lambda _: None)
        broker = broker or request.getfixturevalue("broker")
        settings = RelaySettings(broker, load_nodes(str(nodes)), **settings)
        background = Background(threads, load_scenario(str(scenario), changes), options, settings)
        begun.append(background)
        # An agent that is already there can fail the run within its first step, before any tick.
        future = background.future
        wait_until(lambda: background.run or (future.done() and future.result()))
        return background

    with ThreadPoolExecutor(1) as threads:
        yield relayed
        for background in begun:
            if background.run:
                background.run.stopping = True
