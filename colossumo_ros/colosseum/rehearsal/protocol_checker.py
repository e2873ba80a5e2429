"""Checks all the messages on a broker against the protocol, and follows what they say."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from colossumo_ros.colosseum.protocol import agent_wire, wire
from colossumo_ros.colosseum.protocol.agent_wire import FROM_AGENT, TO_AGENT

TOPICS = (
    wire.UPDATES,
    wire.SIGNALS,
    f"{wire.CALLS}#",
    f"{wire.RETURNS}#",
    f"{TO_AGENT}+",
    f"{FROM_AGENT}+",
)
_MOST_OPEN_CALLS = 100_000
_ANSWER_SECONDS = 2.0  # simulated; a call made this near a run's end may go unanswered


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise wire.Malformed(problem, "against the protocol")


class ProtocolChecker:
    """Follows the runs on a broker, and calls `on_run` as each begins."""

    def __init__(self, on_run: Callable[[], None]) -> None:
        self.checked = 0
        self.time: float | None = None  # None between runs
        self.vehicles: dict[int, wire.NewVehicle] = {}  # by node
        self.ready: set[str] = set()  # the agents that have their vehicle's application loaded
        self._on_run = on_run
        self._first_time = 0.0
        self._open: Counter[tuple[str, int]] = Counter()
        self._asked_at: dict[tuple[str, int], float] = {}

    def check(self, topic: str, payload: bytes) -> None:
        """Raises Malformed if a message breaks the protocol."""
        self.checked += 1
        root, _, level = topic.partition("/")
        if topic == wire.UPDATES:
            self._update(wire.decode_update(payload))
        elif topic == wire.SIGNALS:
            if not wire.decode_signals(payload) and b"newPosition" in payload:
                self._check_has_vehicle(wire.parse(payload, wire.NodeMove).id)
        elif f"{root}/" == wire.CALLS:
            self._call(level, wire.decode(payload, wire.Call))
        elif f"{root}/" == wire.RETURNS:
            self._answer(level, wire.decode(payload, wire.Return))
        elif f"{root}/" == TO_AGENT:
            wire.decode(payload, *agent_wire.ORDERS)
        else:
            report = wire.decode(payload, agent_wire.Report)
            if report.allocation and not (report.ended or report.error):
                self.ready.add(level)
            else:
                self.ready.discard(level)

    def _update(self, contents: list[Any]) -> None:
        if not (contents and isinstance(contents[0], wire.Time)):
            self._last_update(contents)
            return
        time, before = contents[0].time, self.time
        self.time = time
        # A run that was killed outright has sent no last update.
        if before is None or time <= self._first_time:
            self._first_time, self.vehicles, before = time, {}, None
            self._open.clear()
            self._asked_at.clear()
            self._on_run()
        for content in contents[1:]:
            self._follow(content)
        _require(before is None or time > before, f"the time went from {before} to {time}")
        for key, asked in list(self._asked_at.items()):
            if time - asked > _ANSWER_SECONDS:
                del self._asked_at[key]
                _require(False, f"call {key[1]} of {key[0]} was not answered")

    def _last_update(self, contents: list[Any]) -> None:
        self.time = None
        for content in contents:
            _require(isinstance(content, wire.DeleteVehicle), "an update must begin with the time")
            self._follow(content)
        left, self.vehicles = self.vehicles, {}
        _require(not left, f"the last update does not delete the vehicles on nodes {list(left)}")

    def _follow(self, content: wire.Content) -> None:
        match content:
            case wire.NewVehicle(colosseum_id=node):
                _require(node not in self.vehicles, f"node {node} already has a vehicle")
                self.vehicles[node] = content
            case wire.DeleteVehicle(sumo_id=vehicle, colosseum_id=node):
                had = self.vehicles.pop(node, None)
                _require(had and had.sumo_id == vehicle, f"{vehicle} is not on node {node}")
            case wire.Position(colosseum_id=node):
                self._check_has_vehicle(node)
            case _:
                _require(False, "an update has one time")

    def _check_has_vehicle(self, node: int) -> None:
        _require(node in self.vehicles, f"node {node} has a position but no vehicle")

    def _call(self, level: str, call: wire.Call) -> None:
        key = level, call.transaction_id
        if len(self._open) < _MOST_OPEN_CALLS:
            self._open[key] += 1
            if self.time is not None:
                self._asked_at[key] = self.time
        texts = call.sumo_id, call.api_code, call.parameters
        _require(all(isinstance(text, str) for text in texts), "a call's values are strings")
        _require(call.sumo_id == wire.name_in(level), "a call's sumo_id is that of its topic")

    def _answer(self, level: str, answer: wire.Return) -> None:
        key = level, answer.transaction_id
        _require(key in self._open, f"answer {key[1]} to {level} was not asked for, or came twice")
        self._open[key] -= 1
        if not self._open[key]:
            del self._open[key]
            self._asked_at.pop(key, None)
        _require((answer.response is None) == bool(answer.error), "null comes with an error")
