"""Watches whether the broker is there, and whether we are its only relay."""

import time
import uuid
from collections.abc import Callable

from colossumo_ros.colosseum.protocol import wire
from colossumo_ros.colosseum.protocol.agent_wire import RELAYS, Presence
from colossumo_ros.colosseum.protocol.connection import Connection
from colossumo_ros.colosseum.relay.events import BrokerBack, BrokerLost
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.simulation.run import Run

_RIVAL_SECONDS = 0.2  # for another relay to speak up
_ECHO_INTERVAL = 0.25
_ECHO_SECONDS = 2.0  # MQTT's own keep-alive would take ten to notice a broken cable
_RETURN_SECONDS = 2.0  # for the nodes to find a broker that is back


class BrokerWatch:
    """Holds a run while its broker is away, or the cars would drive on with no commands."""

    def __init__(self, connection: Connection, patience: float, say: Callable[[str], None]) -> None:
        self.outages = 0
        self.away_since: float | None = None
        self.holding = False
        self._connection = connection
        self._patience = patience
        self._say = say
        self._id = uuid.uuid4().hex
        self._alone = False  # the check for another relay is over
        self._echoes = False  # the broker has sent our own presence back at least once
        self._rival = False  # another relay has spoken since that check
        self._unanswered_since: float | None = None
        self._next_echo = self._hold_until = 0.0

    def check_alone(self) -> None:
        """Raises InputError if another relay is there: both would answer every call."""
        self._announce(asking=True)
        self._connection.poll_until(lambda: False, _RIVAL_SECONDS)
        self._alone = True

    def check_again(self) -> None:
        """Repeats `check_alone` after a long time without polling, and reconnects if it must."""
        connection = self._connection
        self._alone, self._unanswered_since = False, time.monotonic()
        connection.poll(0)
        deadline = time.monotonic() + self._patience
        while not connection.up or (self._echoes and self._unanswered_since):
            if time.monotonic() > deadline:
                raise self._failure(connection.problem or "it does not answer")
            self._announce(asking=True)
            connection.poll_until(lambda: not self._unanswered_since, _ECHO_INTERVAL)
        self._alone, self._unanswered_since = True, None

    def hear(self, presence: Presence) -> None:
        if presence.run == self._id:
            self._echoes, self._unanswered_since = True, None
        elif presence.asking:
            self._announce(asking=False)
        elif not self._alone:
            raise InputError(f"another run is using the broker at {self._connection.broker}")
        else:
            self._rival = True

    def tick(self, run: Run, nodes_are_back: Callable[[], bool]) -> None:
        now = time.monotonic()
        if self._rival:
            run.simulation.log.warn(
                "another run used the broker too, so calls may have gone astray"
            )
        if problem := self._problem(now):
            self._hold(run, problem, now)
        elif self.away_since is not None:
            run.simulation.log.outside("", BrokerBack(round(now - self.away_since, 2)))
            self._say("the broker is back")
            self.away_since, self._hold_until = None, now + _RETURN_SECONDS
        elif self.holding and (now > self._hold_until or nodes_are_back()):
            self.holding = run.paused = False

    def _problem(self, now: float) -> str:
        if now >= self._next_echo:
            self._next_echo = now + _ECHO_INTERVAL
            self._unanswered_since = self._unanswered_since or now
            self._announce(asking=False)
        if not self._connection.up:
            return self._connection.problem or "it does not answer"
        # A broker's access rules may forbid our topic, and then there never is an echo.
        silent = self._echoes and now - (self._unanswered_since or now) > _ECHO_SECONDS
        return "it does not answer" if silent else ""

    def _hold(self, run: Run, problem: str, now: float) -> None:
        log = run.simulation.log
        if self.away_since is None:
            self.away_since = now
            self.outages += 1
            log.outside("", BrokerLost(problem))
            log.warn(f"lost the broker at {log.time:g} s, so the run waited for it", "broker")
        if now - self.away_since > self._patience:
            raise self._failure(problem)
        self.holding |= not run.paused
        run.paused = True

    def _failure(self, problem: str) -> RunError:
        broker = self._connection.broker
        return RunError(f"the broker at {broker} was away for {self._patience:g} s: {problem}")

    def _announce(self, asking: bool) -> None:
        self._connection.publish(RELAYS, wire.encode(Presence(self._id, asking)))
