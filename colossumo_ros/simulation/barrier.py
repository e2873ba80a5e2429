"""The lock-step: hands each participant its part of a step, and waits for those that are due."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Protocol
from weakref import WeakSet

from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import NEVER, Arrival, StepInput, StepOutput
from colossumo_ros.core.packets import Link
from colossumo_ros.sensing.walls import Walls
from colossumo_ros.traffic.road_users.snapshots import Snapshots
from colossumo_ros.vehicle.host import Host
from colossumo_ros.vehicle.vehicle import Vehicle

_VEHICLE, _SENDER, _RECEIVER = attrgetter("vehicle"), attrgetter("sender"), attrgetter("receiver")


class Participant(Protocol):
    """Runs some vehicles' applications, in this process or at the far end of a transport."""

    name: str

    def offer(self, given: StepInput) -> None:
        """Hands over a step without waiting, so that participants work at the same time."""

    def collect(self) -> StepOutput:
        """Returns the answer to the last offer, or raises RunError if none will come."""


Assign = Callable[[Arrival], Participant]


class LocalHost:
    """A vehicle host behind a function call."""

    name = "host"

    def __init__(self) -> None:
        self._host = Host()
        self._output = StepOutput(0)
        self.vehicle, self.act = self._host.vehicle, self._host.act

    def offer(self, given: StepInput) -> None:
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
        reader: Snapshots,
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
        self.owners: dict[str, Participant] = {}

    def is_due(self, step: int) -> bool:
        return step in self._agenda

    def exchange(
        self,
        step: int,
        time: float,
        arrivals: list[Arrival],
        departures: list[str],
        links: list[Link],
    ) -> StepOutput:
        """Returns everyone's output as one, in an order that does not depend on the hosts."""
        offered = []
        for participant, given in self._inputs(step, time, arrivals, departures, links):
            participant.offer(given)
            offered.append(participant)
        merged = StepOutput(step)
        for participant in offered:
            output = participant.collect()
            self._check(participant, output, departures)
            merged.commands += output.commands
            merged.packets += output.packets
            merged.listens += output.listens
            merged.records += output.records
            if output.error:
                merged.error = min(output.error, merged.error or output.error)
            self._note_wakes(output.wakes, step)
        for vehicle in departures:
            del self.owners[vehicle]
            self._wakes.pop(vehicle, None)
        for rows in (merged.commands, merged.listens, merged.records):
            rows.sort(key=_VEHICLE)
        merged.packets.sort(key=_SENDER)
        return merged

    def act(
        self, name: str, step: int, time: float, action: Callable[[Vehicle], None]
    ) -> StepOutput:
        """Has a vehicle whose application is in this process give some commands."""
        host, states = self.owners[name], self._reader.of([name], time)
        assert isinstance(host, LocalHost)
        output = host.act(
            name, StepInput(step, time, states=states, fleet=self._reader.fleet(time)), action
        )
        self._note_wakes(output.wakes, step)
        return output

    def _inputs(
        self,
        step: int,
        time: float,
        arrivals: list[Arrival],
        departures: list[str],
        links: list[Link],
    ) -> Iterator[tuple[Participant, StepInput]]:
        """Yields one at a time, so that a host can work while the next one's states are read."""
        owners, wakes, reader = self.owners, self._wakes, self._reader
        for arrival in arrivals:
            owners[arrival.vehicle] = self._assign(arrival)
        due = {name for name in self._agenda.pop(step, ()) if wakes.get(name) == step}
        due.update(map(_VEHICLE, arrivals), map(_RECEIVER, links))
        everyone = sorted(due.difference(departures))
        for owner in dict.fromkeys(map(owners.__getitem__, [*departures, *everyone])):
            names = [name for name in everyone if owners[name] is owner]
            leaving = [name for name in departures if owners[name] is owner]
            busy_ratio = self._busy_ratio
            yield (
                owner,
                StepInput(
                    step,
                    time,
                    [arrival for arrival in arrivals if owners[arrival.vehicle] is owner],
                    leaving,
                    reader.of(names, time),
                    [link for link in links if owners[link.receiver] is owner],
                    reader.fleet(time),
                    last_states=reader.of(leaving, time) if leaving else {},
                    walls=self._walls_for(owner),
                    busy_ratios={name: busy_ratio(name) for name in names} if busy_ratio else {},
                ),
            )

    def _walls_for(self, owner: Participant) -> list[float]:
        """Returns the walls the first time that it is called for a participant."""
        if not self._walls or owner in self._have_walls:
            return []
        self._have_walls.add(owner)
        return list(self._walls.numbers)

    def _note_wakes(self, wanted: dict[str, int], now: int) -> None:
        wakes, agenda = self._wakes, self._agenda
        for vehicle, step in wanted.items():
            if NEVER < step <= now:
                step = now + 1
            if wakes.get(vehicle) != step:
                wakes[vehicle] = step
                if step != NEVER:
                    agenda[step].append(vehicle)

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
