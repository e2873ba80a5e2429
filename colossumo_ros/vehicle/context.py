"""One vehicle's place in the current step, shared by its application and its interfaces."""

import random
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from colossumo_ros.core.beliefs import Belief, Flag, Lie
from colossumo_ros.core.commands import Command
from colossumo_ros.core.events import Event
from colossumo_ros.core.exchange import Arrival, Record, StepInput, StepOutput
from colossumo_ros.core.packets import to_json
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.core.state import Snapshot, State
from colossumo_ros.sensing.walls import Walls
from colossumo_ros.vehicle.timers import Timers

T = TypeVar("T")
_MOST_REQUESTS = 10_000


class Context:
    """Holds the latest moment at which the vehicle was due, and what it knew then."""

    # The host sets these three before it calls into the application.
    input: StepInput
    output: StepOutput
    snapshot: Snapshot

    def __init__(self, arrival: Arrival, walls: Callable[[], Walls] = Walls) -> None:
        self.walls = walls  # a testbed node is told of them as it drives
        self.id = arrival.vehicle
        self.kind = arrival.kind
        self.setup = arrival.setup
        self.parameters: dict[str, Any] = msgspec.json.decode(arrival.parameters)
        self.timers = Timers(arrival.setup.clock, lambda: self.input.time)
        self.busy_ratio = 0.0
        self.requests = 0  # at this moment
        self.cruise_speed: float | None = None  # as last commanded; a leader tells its followers
        self.asked: dict[str, tuple[Any, ...]] = {}  # each command's last arguments, oldest first

    def enter(self, given: StepInput, output: StepOutput, snapshot: Snapshot) -> None:
        self.input, self.output, self.snapshot, self.requests = given, output, snapshot, 0

    @property
    def state(self) -> State:
        if self.kind == "server":
            raise RuntimeError(f"{self.id} is a server, so it has no place or state of its own")
        return self.snapshot.state

    def random(self, stream: str) -> random.Random:
        return random.Random(derive_seed(self.setup.seed, f"{stream}/{self.id}"))

    def command(self, command: Command) -> None:
        self.request(self.output.commands, command)

    def record(self, event: str, details: dict[str, Any]) -> None:
        self.request(self.output.records, Record(self.id, event, to_json(details)))

    def report(self, event: Event) -> None:
        self.request(self.output.records, Record(self.id, event.NAME, to_json(event), builtin=True))

    def confide(self, what: Belief | Flag | Lie) -> None:
        """Tells the run something that is for its monitors, and is no event."""
        name = type(what).__name__.lower()
        self.request(self.output.records, Record(self.id, name, to_json(what), builtin=True))

    def note(self, event: Event) -> None:
        """Reports an event unless there is a flood of them, which must not end the run."""
        if self.requests < _MOST_REQUESTS // 2:
            self.report(event)

    def request(self, rows: list[T], row: T) -> None:
        """Adds to one of the output's lists, which a loop with no end must not fill for ever."""
        self.requests += 1
        if self.requests > _MOST_REQUESTS:
            raise RuntimeError(f"over {_MOST_REQUESTS} commands, records and listens at once")
        rows.append(row)
