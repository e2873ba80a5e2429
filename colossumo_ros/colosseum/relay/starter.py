"""Gives the start signal where nobody else will, as in a batch job."""

import time

from colossumo_ros.colosseum.protocol import wire
from colossumo_ros.colosseum.protocol.connection import Connection
from colossumo_ros.colosseum.relay.agents import Agents
from colossumo_ros.colosseum.relay.nodes import Pool
from colossumo_ros.core.errors import RunError

READY_SECONDS = 60.0
_AGAIN = 1.0  # s; a signal may be lost


class Starter:
    """The signal goes through the broker, so that others who wait for it hear it too."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._deadline = time.monotonic() + READY_SECONDS
        self._next_signal = 0.0

    def tick(self, agents: Agents, pool: Pool) -> None:
        """Call until the run has started. Raises RunError if an agent does not come."""
        now = time.monotonic()
        late = [str(a.node.id) for name, a in pool.allocations.items() if not agents.is_ready(name)]
        if now > self._deadline:
            cause = f"no agent was ready on node {', '.join(late)}" if late else "no signal came"
            raise RunError(f"the run did not start: {cause} in {READY_SECONDS:g} s")
        if not late and now >= self._next_signal:
            self._next_signal = now + _AGAIN
            self._connection.publish(wire.SIGNALS, wire.encode(wire.Start()))
