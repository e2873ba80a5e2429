"""A node's clock and packets, with no socket."""

import pytest

from colossumo_ros import Application
from colossumo_ros.colosseum.node.vehicle_session import VehicleSession
from colossumo_ros.colosseum.protocol.agent_wire import Assignment, Push, Transmission
from colossumo_ros.core.clock import Clock
from colossumo_ros.core.exchange import Arrival, Setup
from colossumo_ros.core.state import Fleet, Snapshot, State
from colossumo_ros.vehicle.host import Host


@pytest.fixture
def heard():
    return []


@pytest.fixture
def session(heard):
    class Listener(Application):
        def on_start(self):
            self.v2x.listen("first")
            self.after(0.02, lambda: self.v2x.listen("later"))

        def on_message(self, message):
            heard.append((message.message_type, message.timestamp))

    setup = Setup(Clock(10))
    assignment = Assignment("a", 0, "listener", "{}", "allocation", "vehicle", setup)
    arrival = Arrival("a", "vehicle", "listener", "{}", setup)
    return VehicleSession(assignment, arrival, Host(lambda _: Listener), lambda: 0)


def reach(session, step):
    session.update(
        Push("allocation", step, True, 1, Snapshot(State(step / 100, 0, 0)), Fleet()), now=0
    )
    session.advance(now=0)


def test_a_packet_from_a_neighbour_that_is_a_moment_ahead_is_not_lost(session, heard):
    session.hear(Transmission("b", "first", "0", 0.01, 0, 0), 0)  # before the start
    reach(session, 1)
    for serial, sent in enumerate((0.02, 0.03), 1):
        session.hear(Transmission("b", "later", "0", sent, 0, serial), 0)
    reach(session, 3)
    reach(session, 4)
    assert heard == [("first", 0.01), ("later", 0.03)]
    assert [kind for kind, _ in session.to_report] == ["heard", "heard"]


def test_a_nodes_timers_run_between_the_states_of_a_long_step():
    calls = []

    class Ticker(Application):
        def on_start(self):
            self.every(0.25, lambda: calls.append((self.now, self.vehicle.state.time)))

    setup = Setup(Clock(1000))
    assignment = Assignment("a", 0, "ticker", "{}", "allocation", "vehicle", setup)
    arrival = Arrival("a", "vehicle", "ticker", "{}", setup)
    session = VehicleSession(assignment, arrival, Host(lambda _: Ticker), lambda: 0)
    now = 0.0
    for step in (1, 2):
        session.update(Push("allocation", step, True, 1, Snapshot(State(step, 0, 0)), Fleet()), now)
        while now < step:
            session.advance(now)
            now = min(now + session.patience(), step)
    assert calls == [(1 + count / 4, 1 + count // 4) for count in range(8)]
