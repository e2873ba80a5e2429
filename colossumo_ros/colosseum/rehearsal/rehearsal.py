"""Stands in for Colosseum on one machine: an agent for each node in use, and the start signal."""

import sys
import time
from collections.abc import Callable, Sequence

from colossumo_ros.colosseum.protocol import wire
from colossumo_ros.colosseum.protocol.connection import Broker, Connection
from colossumo_ros.colosseum.protocol.limits import Drops
from colossumo_ros.colosseum.rehearsal.mosquitto import LOOPBACK
from colossumo_ros.colosseum.rehearsal.protocol_checker import TOPICS, ProtocolChecker
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.processes import Child, end_children, how_it_ended, start_child

COMMAND = [sys.executable, "-P", "-m", "colossumo_ros"]
MOST_AGENTS = 128  # each is a process
_READY_SECONDS = 120.0
_POLL = 0.02


class Rehearsal:
    """`agent_flags` are given to each `colossumo node`."""

    def __init__(
        self, broker: Broker, agent_flags: Sequence[str], say: Callable[[str], None]
    ) -> None:
        self.checker = ProtocolChecker(self._on_run)
        self.faults = Drops(say, "found a fault in a message")
        self.connection = Connection(broker, TOPICS, self.checker.check, self.faults)
        self._command = [*COMMAND, "node", "--broker", broker.host, "--port", str(broker.port)]
        self._command += ["--listen", f"{LOOPBACK}:0", "--quiet", *agent_flags]
        self._say = say
        self._agents: dict[int, Child] = {}
        self._start_by: float | None = None  # set while a run waits for its signal

    def serve(self, on_ready: Callable[[], None]) -> None:
        """Until it is interrupted. Raises RunError if it cannot go on."""
        self.connection.open()
        on_ready()
        try:
            while True:
                # Reading in batches spares the processor, which the agents need more.
                time.sleep(_POLL)
                self._catch_up()
                self._provide()
        finally:
            self._catch_up()
            end_children(list(self._agents.values()))
            self.connection.close()

    def _catch_up(self) -> None:
        for _ in range(100):
            before = self.checker.checked
            self.connection.poll(0)
            if self.checker.checked == before:
                return

    def _on_run(self) -> None:
        self._start_by = time.monotonic() + _READY_SECONDS

    def _provide(self) -> None:
        if not self.connection.up:
            raise RunError(f"the testbed lost its broker: {self.connection.problem}")
        wanted = [node for node, vehicle in self.checker.vehicles.items() if vehicle.application]
        for node in wanted:
            if node not in self._agents:
                self._start_agent(node)
        if self._start_by is None or self.checker.time is None:
            return
        late = [node for node in wanted if str(node) not in self.checker.ready]
        if not late:
            self._start_by = None
            self.connection.publish(wire.SIGNALS, wire.encode(wire.Start()))
        for node in late:
            fate = how_it_ended(self._agents[node])
            if fate or time.monotonic() > (self._start_by or 0):
                raise RunError(f"the agent of node {node} {fate or 'did not become ready'}")

    def _start_agent(self, node: int) -> None:
        if len(self._agents) >= MOST_AGENTS:
            raise RunError(f"a rehearsal runs {MOST_AGENTS} agents at most; give fewer --nodes")
        self._agents[node] = start_child([*self._command, "--colosseumid", str(node)])
