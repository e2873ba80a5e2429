"""The lock-step: hands each participant its part of a step, and waits for those that are due."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Protocol
from weakref import WeakSet

from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import NEVER, Arrival, Idle, StepInput, StepOutput
from colossumo_ros.core.packets import Link
from colossumo_ros.core.state import Fleet, Snapshot
from colossumo_ros.core.walls import Walls
from colossumo_ros.its.cam_thresholds import has_changed
from colossumo_ros.vehicle.host import Host
from colossumo_ros.vehicle.vehicle import Vehicle


class Participant(Protocol):
    """Runs some vehicles' applications, in this process or at the far end of a transport."""

    name: str

    def offer(self, given: StepInput) -> None:
        """Hands over a step without waiting, so that participants work at the same time."""

    def collect(self) -> StepOutput:
        """The answer to the last offer. Raises RunError once it is clear that none will come."""


class Reader(Protocol):
    def snapshots(self, names: Iterable[str], time: float) -> dict[str, Snapshot]: ...

    def fleet(self, time: float) -> Fleet: ...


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
        inputs = self._inputs(step, time, arrivals, departures, links)
        for participant, given in inputs.items():
            participant.offer(given)
        merged = StepOutput(step)
        for participant in inputs:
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
        for rows in (merged.commands, merged.listens, merged.records):
            rows.sort(key=attrgetter("vehicle"))
        merged.packets.sort(key=attrgetter("sender"))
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
    ) -> dict[Participant, StepInput]:
        owners = self.owners
        due = {name for name in self._agenda.pop(step, ()) if self._wakes.get(name) == step}
        due.update([link.receiver for link in links], [arrival.vehicle for arrival in arrivals])
        if self._idle:
            due |= self._idle.keys() - self._unchanged(time)
            for name in [*due, *departures]:
                self._idle.pop(name, None)
        due.difference_update(departures)
        if not (due or departures):
            return {}
        fleet = self._reader.fleet(time)
        inputs: defaultdict[Participant, StepInput] = defaultdict(
            lambda: StepInput(step, time, fleet=fleet)
        )
        for arrival in arrivals:
            owner = owners[arrival.vehicle] = self._assign(arrival)
            inputs[owner].arrivals.append(arrival)
            if self._walls and owner not in self._have_walls:
                self._have_walls.add(owner)
                inputs[owner].walls = list(self._walls.numbers)
        for name, snapshot in self._reader.snapshots(departures, time).items():
            inputs[owners[name]].departures.append(name)
            inputs[owners[name]].last_states[name] = snapshot
        for name, snapshot in self._reader.snapshots(sorted(due), time).items():
            inputs[owners[name]].states[name] = snapshot
            if self._busy_ratio:
                inputs[owners[name]].busy_ratios[name] = self._busy_ratio(name)
        for link in links:
            inputs[owners[link.receiver]].packets.append(link)
        return inputs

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
        step = wanted and max(wanted, now + 1)
        if self._wakes.get(vehicle) != step:
            self._wakes[vehicle] = step
            if step != NEVER:
                self._agenda[step].append(vehicle)

    def _check(self, participant: Participant, output: StepOutput, departures: list[str]) -> None:
        names = {*output.wakes, *[packet.sender for packet in output.packets]}
        for rows in (output.commands, output.listens, output.records):
            names.update([row.vehicle for row in rows])
        for name in names:
            if self.owners.get(name) is not participant:
                raise RunError(f"{participant.name} spoke for '{name}', which is not its vehicle")
        if departures:
            output.commands = [row for row in output.commands if row.vehicle not in departures]
            output.listens = [row for row in output.listens if row.vehicle not in departures]
            output.packets = [row for row in output.packets if row.sender not in departures]
