"""One vehicle's place in the current step, shared by its application and its interfaces."""

import random
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from colossumo_ros.core.commands import Command
from colossumo_ros.core.events import Event
from colossumo_ros.core.exchange import Arrival, Complete, Idle, Part, Record, StepInput, StepOutput
from colossumo_ros.core.packets import to_json
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.core.state import EdgeAndLane, Fleet, Snapshot, State
from colossumo_ros.core.walls import Walls
from colossumo_ros.vehicle.timers import Timers

T = TypeVar("T")
_MOST_REQUESTS = 10_000


class Context:
    """The host calls `enter` before it calls into the application."""

    input: StepInput
    output: StepOutput
    _latest: Snapshot

    def __init__(
        self,
        arrival: Arrival,
        walls: Callable[[], Walls] = Walls,
        complete: Complete = lambda given, part: None,
    ) -> None:
        self._complete = complete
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
        if snapshot:
            self.snapshot = self._latest = snapshot
        else:
            vars(self).pop("snapshot", None)

    @cached_property
    def snapshot(self) -> Snapshot:
        return self._fetch("states")

    def whole_state(self) -> State:
        """Unlike `snapshot.state`, this is sure to have the controller's command."""
        if self.id in self.input.lack_command or self.id in self.input.lack_state:
            self.snapshot = self._fetch("commands")
        return self.snapshot.state

    def place(self) -> EdgeAndLane:
        """The vehicle's edge and lane, which need no snapshot."""
        if place := self.input.lack_state.get(self.id):
            return place
        return self.snapshot.state.edge, self.snapshot.state.lane

    def fleet(self) -> Fleet:
        if self.input.lacks_fleet:
            self._complete(self.input, "fleet")
        return self.input.fleet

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

    def _fetch(self, part: Part) -> Snapshot:
        self._complete(self.input, part)
        self._latest = self.input.states.get(self.id, self._latest)
        return self._latest
