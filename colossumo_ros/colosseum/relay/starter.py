"""Gives the start signal where nobody else will, as in a batch job."""

import time

from colossumo_ros.colosseum.protocol import wire
from colossumo_ros.colosseum.protocol.connection import Connection
from colossumo_ros.colosseum.relay.agents import Agents
from colossumo_ros.colosseum.relay.nodes import Pool
from colossumo_ros.core.errors import RunError

READY_SECONDS = 60.0
_REPEAT_SECONDS = 0.25  # a signal may be lost
_MOST_LATE = 1.0  # s after a time that was set


class Starter:
    """Sends the signal through the broker, so that others who wait for it hear it too.

    With `due`, a time on the wall clock, it starts the run then or not at all.
    """

    def __init__(self, connection: Connection, due: float | None) -> None:
        self._connection = connection
        self._due = due
        self._next_signal = time.monotonic() + (due - time.time() if due else 0)
        self._deadline = self._next_signal + (_MOST_LATE if due else READY_SECONDS)

    def tick(self, agents: Agents, pool: Pool) -> None:
        """Sends the signal if every agent is ready. Raises RunError if that takes too long."""
        now = time.monotonic()
        late = [str(a.node.id) for name, a in pool.allocations.items() if not agents.is_ready(name)]
        if now > self._deadline:
            cause = f"no agent was ready on node {', '.join(late)}" if late else "no signal came"
            when = (
                "before the RF scenario's drive began" if self._due else f"in {READY_SECONDS:g} s"
            )
            raise RunError(f"the run did not start: {cause} {when}")
        if not late and now >= self._next_signal:
            self._next_signal = now + _REPEAT_SECONDS
            self._connection.publish(wire.SIGNALS, wire.encode(wire.Start()))
