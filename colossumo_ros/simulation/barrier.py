"""The lock-step: hands each participant its part of a step, and waits for those that are due."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Protocol
from weakref import WeakSet

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import NEVER, Arrival, StepInput, StepOutput
from colossumo_ros.core.packets import Link
from colossumo_ros.core.state import Snapshot
from colossumo_ros.sensing.walls import Walls
from colossumo_ros.traffic.road_users.snapshots import Snapshots
from colossumo_ros.vehicle.host import Host
from colossumo_ros.vehicle.vehicle import Vehicle

_VEHICLE, _SENDER, _RECEIVER = attrgetter("vehicle"), attrgetter("sender"), attrgetter("receiver")


class Participant(Protocol):
    """Runs some vehicles' applications, in this process or at the far end of a transport."""

    name: str
    between_steps: bool  # If False, its wakes and its packets wait for the end of a step.

    def offer(self, given: StepInput) -> None:
        """Hands over a step without waiting, so that participants work at the same time."""

    def collect(self) -> StepOutput:
        """Returns the answer to the last offer, or raises RunError if none will come."""


Assign = Callable[[Arrival], Participant]


class LocalHost:
    """A vehicle host behind a function call."""

    name, between_steps = "host", True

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
        clock: Clock,
        assign: Assign,
        reader: Snapshots,
        walls: Walls,
        busy_ratio: Callable[[str], float] | None,
    ) -> None:
        self._clock = clock
        self._busy_ratio = busy_ratio
        self._assign = assign
        self._reader = reader
        self._walls = walls
        self._have_walls: WeakSet[Participant] = WeakSet()
        self._wakes: dict[str, int] = {}
        self._agenda: dict[int, list[str]] = {}  # by moment; it may hold outdated wakes
        self._moments: list[int] = []  # those of the agenda, as a heap
        self._held: list[Link] = []  # for participants that keep to whole steps
        self._known: tuple[int, dict[str, Snapshot]] = 0, {}  # the snapshots of one step
        self.owners: dict[str, Participant] = {}

    def is_due(self, moment: int) -> bool:
        return bool(self._held) or self.next_due() == moment

    def next_due(self) -> float:
        """Returns the next moment at which a vehicle has asked to be woken."""
        return self._moments[0] if self._moments else math.inf

    def exchange(
        self,
        step: int,
        moment: int,
        arrivals: list[Arrival],
        departures: list[str],
        links: list[Link],
    ) -> StepOutput:
        """Returns everyone's output as one, in an order that does not depend on the hosts."""
        offered = []
        for participant, given in self._inputs(step, moment, arrivals, departures, links):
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
            self._note_wakes(participant, output.wakes, moment)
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
        self._note_wakes(host, output.wakes, self._clock.moment(time))
        return output

    def _inputs(
        self,
        step: int,
        moment: int,
        arrivals: list[Arrival],
        departures: list[str],
        links: list[Link],
    ) -> Iterator[tuple[Participant, StepInput]]:
        """Yields one at a time, so that a host can work while the next one's states are read."""
        owners, reader, clock = self.owners, self._reader, self._clock
        latest_step, between_steps = divmod(moment, clock.step_ms)
        time, step_time = clock.time_at(moment), clock.time(latest_step)
        for arrival in arrivals:
            owners[arrival.vehicle] = self._assign(arrival)
        if between_steps:
            self._held += [link for link in links if not owners[link.receiver].between_steps]
            links = [link for link in links if owners[link.receiver].between_steps]
        elif self._held:
            links = [link for link in self._held if link.receiver not in departures] + links
            self._held = []
        due = self._woken(moment)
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
                    self._snapshots(names, latest_step),
                    [link for link in links if owners[link.receiver] is owner],
                    reader.fleet(step_time),
                    last_states=reader.of(leaving, step_time) if leaving else {},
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

    def _snapshots(self, names: list[str], step: int) -> dict[str, Snapshot]:
        """Reads each vehicle once in a step, however often it is due."""
        if self._known[0] != step:
            self._known = step, {}
        known = self._known[1]
        found = self._reader.of(
            [name for name in names if name not in known], self._clock.time(step)
        )
        known |= found
        return found if len(found) == len(names) else {name: known[name] for name in names}

    def _woken(self, moment: int) -> set[str]:
        if self.next_due() != moment:
            return set()
        names = self._agenda.pop(heapq.heappop(self._moments))
        return {name for name in names if self._wakes.get(name) == moment}

    def _note_wakes(self, owner: Participant, wanted: dict[str, int], now: int) -> None:
        wakes, agenda = self._wakes, self._agenda
        for vehicle, moment in wanted.items():
            if NEVER < moment <= now:
                moment = now + 1
            if not owner.between_steps:
                moment = self._clock.whole_step(moment)
            if wakes.get(vehicle) != moment:
                wakes[vehicle] = moment
                if moment in agenda:
                    agenda[moment].append(vehicle)
                elif moment != NEVER:
                    agenda[moment] = [vehicle]
                    heapq.heappush(self._moments, moment)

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
