from concurrent.futures import ThreadPoolExecutor

import pytest

from colossumo_ros.colosseum.rehearsal.mosquitto import local_broker
from colossumo_ros.colosseum.relay.nodes import load_nodes
from colossumo_ros.colosseum.relay.relay import Relay, RelaySettings
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment
from plain_mqtt import PlainClient
from support import Results, wait_until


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


@pytest.fixture
def node(start, flags):
    """Starts `colossumo node`, with its radio on loopback."""
    return lambda *more, **options: start(
        "node", *flags, "--listen", "127.0.0.1:0", *more, **options
    )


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
        begun.append(Background(threads, load_scenario(str(scenario), changes), options, settings))
        begun[-1].wait_until(lambda: begun[-1].run)
        return begun[-1]

    with ThreadPoolExecutor(1) as threads:
        yield relayed
        for background in begun:
            if background.run:
                background.run.stopping = True
