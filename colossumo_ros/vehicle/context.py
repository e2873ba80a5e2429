"""One vehicle's place in the current step, shared by its application and its interfaces."""

import random
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from colossumo_ros.core.commands import Command
from colossumo_ros.core.events import Event
from colossumo_ros.core.exchange import Arrival, Idle, Part, Record, StepInput, StepOutput
from colossumo_ros.core.packets import to_json
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.core.state import EdgeAndLane, Fleet, Snapshot, State
from colossumo_ros.sensing.walls import Walls
from colossumo_ros.vehicle.timers import Timers

T = TypeVar("T")
Fetch = Callable[[StepInput | None, Part], StepInput | None]  # see Host._fetch
_MOST_REQUESTS = 10_000


class Context:
    """The host calls `enter` before it calls into the application."""

    input: StepInput
    output: StepOutput
    _last_whole: Snapshot  # for a read outside its own step, when nothing more can be fetched

    def __init__(
        self,
        arrival: Arrival,
        walls: Callable[[], Walls] = Walls,
        fetch: Fetch = lambda given, part: None,
    ) -> None:
        self._fetch = fetch
        self.walls = walls  # a testbed node is told of them as it drives
        self.id = arrival.vehicle
        self.kind = arrival.kind
        self.setup = arrival.setup
        self.parameters: dict[str, Any] = msgspec.json.decode(arrival.parameters)
        self.timers = Timers(arrival.setup.clock)
        self.busy_ratio = 0.0
        self.idle: Callable[[], Idle | None] | None = None  # set while it sends CAMs
        self.requests = 0  # in this step
        self.cruise_speed: float | None = None  # as last commanded; a leader tells its followers
        self.asked: dict[str, tuple[Any, ...]] = {}  # each command's last arguments, oldest first

    def enter(self, given: StepInput, output: StepOutput, snapshot: Snapshot | None) -> None:
        """Begins this vehicle's part of a step. With no snapshot, its first use fetches it."""
        self.input, self.output = given, output
        if not snapshot:
            vars(self).pop("snapshot", None)  # which is how a cached_property is cleared
            return
        self.snapshot = snapshot
        if self.id not in given.unread_controllers:
            self._last_whole = snapshot

    @cached_property
    def snapshot(self) -> Snapshot:
        self._fetch(self.input, "states")
        return self.input.states.get(self.id) or self._last_whole

    def whole_state(self) -> State:
        """Unlike `snapshot.state`, this is sure to have the controller's command."""
        if self.id in self.input.unread_controllers or self.id in self.input.unread_states:
            if not self._fetch(self.input, "controllers"):
                return self._last_whole.state
            self.snapshot = self._last_whole = self.input.states[self.id]
        return self.snapshot.state

    def place(self) -> EdgeAndLane:
        """The vehicle's edge and lane, which need no snapshot."""
        if place := self.input.unread_states.get(self.id):
            return place
        return self.snapshot.state.edge, self.snapshot.state.lane

    def fleet(self) -> Fleet:
        if not self.input.unread_fleet:
            return self.input.fleet
        if not (given := self._fetch(None, "fleet")):
            raise RuntimeError("a sensor can be read only while an application's callback runs")
        return given.fleet

    def random(self, stream: str) -> random.Random:
        return random.Random(derive_seed(self.setup.seed, f"{stream}/{self.id}"))

    def command(self, command: Command) -> None:
        self.request(self.output.commands, command)

    def record(self, event: str, details: dict[str, Any]) -> None:
        self.request(self.output.records, Record(self.id, event, to_json(details)))

    def report(self, event: Event) -> None:
        self.request(self.output.records, Record(self.id, event.NAME, to_json(event), builtin=True))

    def request(self, rows: list[T], row: T) -> None:
        """Adds to one of the output's lists, which a loop with no end must not fill for ever."""
        self.requests += 1
        if self.requests > _MOST_REQUESTS:
            raise RuntimeError(f"over {_MOST_REQUESTS} commands, records and listens in one step")
        rows.append(row)
