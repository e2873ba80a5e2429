"""The lock-step: hands each participant its part of a step, and waits for those that are due."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Protocol
from weakref import WeakSet

from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import (
    NEVER,
    PARTS,
    Arrival,
    FillIn,
    Idle,
    Part,
    StepInput,
    StepOutput,
)
from colossumo_ros.core.packets import Link
from colossumo_ros.core.state import EdgeAndLane, Fleet, Snapshot
from colossumo_ros.its.cam_thresholds import has_changed
from colossumo_ros.sensing.walls import Walls
from colossumo_ros.vehicle.host import Host
from colossumo_ros.vehicle.vehicle import Vehicle

_OLDEST_STATE = 0.099  # s, after which a packet brings its receiver a state unasked
_VEHICLE, _SENDER = attrgetter("vehicle"), attrgetter("sender")


class Participant(Protocol):
    """Runs some vehicles' applications, in this process or at the far end of a transport."""

    name: str

    def offer(self, given: StepInput, fill_in: FillIn) -> None:
        """Hands over a step without waiting, so that participants work at the same time."""

    def collect(self) -> StepOutput:
        """The answer to the last offer. Raises RunError once it is clear that none will come."""


class Reader(Protocol):
    def snapshots(
        self, names: Iterable[str], time: float, controllers: bool = True
    ) -> dict[str, Snapshot]: ...

    def places(self, names: Iterable[str], time: float) -> dict[str, EdgeAndLane]: ...

    def read_controllers(self, snapshots: dict[str, Snapshot], names: Iterable[str]) -> None: ...

    def fleet(self, time: float) -> Fleet: ...


Assign = Callable[[Arrival], Participant]


class LocalHost:
    """A vehicle host behind a function call.

    An `eager` one reads all of each step's input, for a caller that looks at it between steps.
    """

    name = "host"

    def __init__(self, eager: bool = False) -> None:
        self._host = Host()
        self._eager = eager
        self._output = StepOutput(0)
        self.vehicle, self.act = self._host.vehicle, self._host.act

    def offer(self, given: StepInput, fill_in: FillIn) -> None:
        for part in PARTS if self._eager else ():
            fill_in(given, part)
        self._host.fill_in = fill_in
        self._output = self._host.advance(given)

    def collect(self) -> StepOutput:
        return self._output


def in_turn(participants: Sequence[Participant]) -> Assign:
    turns = itertools.cycle(participants)
    return lambda _: next(turns)


class Barrier:
    def __init__(
        self,
        assign: Assign,
        reader: Reader,
        walls: Walls,
        busy_ratio: Callable[[str], float] | None,
    ) -> None:
        self._busy_ratio = busy_ratio
        self._assign = assign
        self._reader = reader
        self._walls = walls
        self._have_walls: WeakSet[Participant] = WeakSet()
        self._wakes: dict[str, int] = {}
        self._agenda: defaultdict[int, list[str]] = defaultdict(list)  # may hold outdated wakes
        self._idle: dict[str, Idle] = {}
        self._last_read: dict[str, float] = {}  # when each was last given its state unasked
        self.owners: dict[str, Participant] = {}

    def is_due(self, step: int) -> bool:
        return step in self._agenda or bool(self._idle)

    def exchange(
        self,
        step: int,
        time: float,
        arrivals: list[Arrival],
        departures: list[str],
        links: list[Link],
    ) -> StepOutput:
        """Everyone's output as one, in an order that does not depend on who ran which vehicle."""
        offered = []
        for participant, given in self._inputs(step, time, arrivals, departures, links):
            participant.offer(given, self._fill_in)
            offered.append(participant)
        merged = StepOutput(step)
        for participant in offered:
            output = participant.collect()
            self._check(participant, output, departures)
            merged.commands += output.commands
            merged.packets += output.packets
            merged.listens += output.listens
            merged.records += output.records
            merged.error = min(merged.error, output.error) or merged.error or output.error
            for vehicle, wake in output.wakes.items():
                idle = output.idle.get(vehicle)
                self._wake(vehicle, idle.until if idle else wake, step)
            self._idle |= output.idle
        for vehicle in departures:
            del self.owners[vehicle]
            self._wakes.pop(vehicle, None)
            self._last_read.pop(vehicle, None)
        for rows in (merged.commands, merged.listens, merged.records):
            rows.sort(key=_VEHICLE)
        merged.packets.sort(key=_SENDER)
        return merged

    def act(
        self, name: str, step: int, time: float, action: Callable[[Vehicle], None]
    ) -> StepOutput:
        """Has a vehicle whose application is in this process give some commands."""
        host, states = self.owners[name], self._reader.snapshots([name], time)
        assert isinstance(host, LocalHost)
        output = host.act(
            name, StepInput(step, time, states=states, fleet=self._reader.fleet(time)), action
        )
        self._wake(name, output.wakes[name], step)
        return output

    def _inputs(
        self,
        step: int,
        time: float,
        arrivals: list[Arrival],
        departures: list[str],
        links: list[Link],
    ) -> Iterator[tuple[Participant, StepInput]]:
        """One at a time, so that a host can work while the next one's states are read."""
        owners = self.owners
        due = {name for name in self._agenda.pop(step, ()) if self._wakes.get(name) == step}
        due.update([arrival.vehicle for arrival in arrivals])
        # Many applications do not look at their own car as a packet comes in.
        receivers, lately = {link.receiver for link in links}, time - _OLDEST_STATE
        unread = {name for name in receivers - due if self._last_read[name] > lately}
        due |= receivers
        if self._idle:
            due |= self._idle.keys() - self._unchanged(time)
            for name in [*due, *departures]:
                self._idle.pop(name, None)
        due.difference_update(departures)
        inputs: defaultdict[Participant, StepInput] = defaultdict(
            lambda: StepInput(step, time, unread_fleet=True)
        )
        for arrival in arrivals:
            owner = owners[arrival.vehicle] = self._assign(arrival)
            inputs[owner].arrivals.append(arrival)
            if self._walls and owner not in self._have_walls:
                self._have_walls.add(owner)
                inputs[owner].walls = list(self._walls.numbers)
        for name in departures:
            inputs[owners[name]].departures.append(name)
        for link in links:
            inputs[owners[link.receiver]].packets.append(link)
        shares: defaultdict[Participant, list[str]] = defaultdict(list)
        for name in sorted(due):
            shares[owners[name]].append(name)
        for owner in dict.fromkeys([*inputs, *shares]):
            given, names = inputs[owner], shares[owner]
            if given.departures:
                given.last_states = self._reader.snapshots(given.departures, time)
            given.states = self._reader.snapshots([n for n in names if n not in unread], time)
            given.unread_states = self._reader.places(unread.intersection(names), time)
            self._last_read.update(dict.fromkeys(given.states, time))
            if self._busy_ratio:
                given.busy_ratios = {name: self._busy_ratio(name) for name in names}
            yield owner, given

    def _fill_in(self, given: StepInput, part: Part) -> None:
        if part == "fleet":
            given.fleet, given.unread_fleet = self._reader.fleet(given.time), False
            return
        if given.unread_states:
            more = self._reader.snapshots(given.unread_states, given.time, controllers=False)
            states = given.states | more
            given.states = {name: states[name] for name in given.due}
            given.unread_states, given.unread_controllers = {}, set(given.unread_states)
        if part == "controllers":
            self._reader.read_controllers(given.states, given.unread_controllers)
            given.unread_controllers = set()

    def _unchanged(self, time: float) -> list[str]:
        """The idle vehicles that may stay so."""
        fleet, idle = self._reader.fleet(time), self._idle
        rows = zip(fleet.id, fleet.x, fleet.y, fleet.yaw, fleet.speed, strict=True)
        return [
            name
            for name, x, y, yaw, speed in rows
            if name in idle and not has_changed(idle[name].since, x, y, yaw, speed)
        ]

    def _wake(self, vehicle: str, wanted: int, now: int) -> None:
        step = wanted if wanted > now or wanted == NEVER else now + 1
        if self._wakes.get(vehicle) != step:
            self._wakes[vehicle] = step
            if step != NEVER:
                self._agenda[step].append(vehicle)

    def _check(self, participant: Participant, output: StepOutput, departures: list[str]) -> None:
        names = {*output.wakes, *map(_SENDER, output.packets)}
        names.update(map(_VEHICLE, [*output.commands, *output.listens, *output.records]))
        for name in names:
            if self.owners.get(name) is not participant:
                raise RunError(f"{participant.name} spoke for '{name}', which is not its vehicle")
        if departures:
            output.commands = [row for row in output.commands if row.vehicle not in departures]
            output.listens = [row for row in output.listens if row.vehicle not in departures]
            output.packets = [row for row in output.packets if row.sender not in departures]
