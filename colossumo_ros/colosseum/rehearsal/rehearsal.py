"""Stands in for Colosseum on one machine: an agent for each node in use, and the start signal."""

import sys
import time
from collections.abc import Callable

from colossumo_ros.colosseum.protocol import wire
from colossumo_ros.colosseum.protocol.connection import Broker, Connection
from colossumo_ros.colosseum.protocol.limits import Drops
from colossumo_ros.colosseum.rehearsal.agent_pool import AgentPool
from colossumo_ros.colosseum.rehearsal.protocol_checker import TOPICS, ProtocolChecker
from colossumo_ros.core.errors import RunError

COMMAND = [sys.executable, "-P", "-m", "colossumo_ros"]
_READY_SECONDS = 120.0
_POLL = 0.02


class Rehearsal:
    def __init__(self, broker: Broker, agents: AgentPool, say: Callable[[str], None]) -> None:
        self.checker = ProtocolChecker(self._on_run)
        self.faults = Drops(say, "found a fault in a message")
        self.connection = Connection(broker, TOPICS, self.checker.check, self.faults)
        self._agents = agents
        self._start_by: float | None = None  # set while a run waits for its signal

    def serve(self, on_ready: Callable[[], None]) -> None:
        """Serves one run after another until interrupted. Raises RunError if it cannot go on."""
        self.connection.open()
        on_ready()
        try:
            while True:
                # Reading in batches spares the processor, which the agents need more.
                time.sleep(_POLL)
                self._catch_up()
                self._start_what_is_due()
        finally:
            self._catch_up()
            self._agents.close()
            self.connection.close()

    def _catch_up(self) -> None:
        for _ in range(100):
            before = self.checker.checked
            self.connection.poll(0)
            if self.checker.checked == before:
                return

    def _on_run(self) -> None:
        self._start_by = time.monotonic() + _READY_SECONDS
        self._agents.renew_spares()

    def _start_what_is_due(self) -> None:
        """Starts an agent for each node in use, and the run once they are all ready."""
        if not self.connection.up:
            raise RunError(f"the testbed lost its broker: {self.connection.problem}")
        wanted = [node for node, vehicle in self.checker.vehicles.items() if vehicle.application]
        for node in wanted:
            if node not in self._agents:
                self._agents.start(node)
        if self._start_by is None or self.checker.time is None:
            return
        late = [node for node in wanted if str(node) not in self.checker.ready]
        overdue = time.monotonic() > self._start_by
        for node in late:
            if (fate := self._agents.fate(node)) or overdue:
                raise RunError(f"the agent of node {node} {fate or 'did not become ready'}")
        if not late and (self._agents.spares_loaded or overdue):
            self._start_by = None
            self.connection.publish(wire.SIGNALS, wire.encode(wire.Start()))
