"""Sums up a run as it goes, in memory that does not grow with it.

All that is measured is booked to the groups of a road user. The summary and each row of groups.csv
are then worked out in the same way, from the totals of more groups or of fewer.
"""

import math
from collections import Counter, defaultdict, deque
from typing import Any

from colossumo_ros.core.events import INCIDENTS
from colossumo_ros.core.state import Trip
from colossumo_ros.results.messages import Messages
from colossumo_ros.results.summary import Mean, Summary
from colossumo_ros.results.totals import Member, Totals

_COUNTS = ("vehicles", "pedestrians", "hard_brakings", "fallbacks", "junction_splits")
_MEANS = ("entry_delay", "travel_time", "time_loss", "stops", "fuel_per_100km", "mean_age")
_SUMS = ("fuel", "co2")
_LEAST = ("min_gap", "min_time_to_collision")
_MOST = ("max_gap_error", "amplitude_ratio", "string_gain")
_OF_A_WALK = ("travel_time", "time_loss", "stops")
GROUP_COLUMNS = (
    *("group", "kind", *_COUNTS, "unserved", "throughput", *_MEANS, *_SUMS, *_LEAST, *_MOST),
    *(kind.COUNTER for kind in INCIDENTS),
    *("packets_sent", "packets_on_air", "delivery_ratio", "air_delivery_ratio"),
    *("delay_p50", "delay_p99"),
)
_NOBODY = Member("", "")  # a sender from outside the run
_REMEMBERED = 300.0  # s after a road user has left, by when its last packets have been settled


class Tally:
    def __init__(self) -> None:
        self._members: dict[str, Member] = {}
        self._gone: deque[tuple[float, str]] = deque()
        self._incidents: Counter[tuple[str, frozenset[Member]]] = Counter()
        self._latest: dict[str, dict[str, float]] = {}
        self.knows_unserved = False  # only a run that ends in good order can ask SUMO
        self.has_throughput = False  # whether it is 0, and not null, if no vehicle passes
        self.first_passing = math.inf
        self.restart(-math.inf)

    def restart(self, time: float) -> None:
        """Forgets all up to `time`, but for the incidents."""
        self.since = time
        self.totals: defaultdict[Member, Totals] = defaultdict(Totals)
        self.messages = Messages(self._member_of, time)
        self._walks: defaultdict[str, Totals] = defaultdict(Totals)  # by group
        self._metrics: defaultdict[str, Mean] = defaultdict(Mean)

    def enter(self, name: str, member: Member) -> None:
        if name in self._members:  # SUMO lets an id be used again
            self._gone = deque(entry for entry in self._gone if entry[1] != name)
        self._members[name] = member

    def leave(self, name: str, time: float) -> None:
        self._fold(name)
        self._gone.append((time, name))
        while self._gone[0][0] < time - _REMEMBERED:
            del self._members[self._gone.popleft()[1]]

    def of(self, name: str) -> Totals:
        """Returns the totals to which a road user's figures go."""
        return self.totals[self._member_of(name)]

    def incident(self, counter: str, *parties: str) -> None:
        self._incidents[counter, frozenset(map(self._member_of, parties))] += 1

    def passes(self, vehicle: str, time: float) -> None:
        """Counts a vehicle towards the throughput."""
        self.of(vehicle).add("passed")
        self.first_passing = min(self.first_passing, time)

    def trip(self, trip: Trip) -> None:
        totals = self.of(trip.vehicle)
        totals.add("vehicles")
        self._add_way(totals, trip)
        if trip.entry_delay is not None:
            totals.add_to_mean("entry_delay", trip.entry_delay)
            totals.add("entered")
            totals.add("finished" if trip.arrived else "unfinished")
        if trip.fuel is not None and trip.co2 is not None:
            totals.add("fuel", trip.fuel)
            totals.add("co2", trip.co2)
            totals.add_to_mean("fuel_per_100km", trip.fuel, trip.distance / 1e5)

    def walk(self, trip: Trip) -> None:
        self.of(trip.vehicle).add("pedestrians")
        self._add_way(self._walks[trip.group], trip)

    def metric(self, vehicle: str, name: str, value: float) -> None:
        self._latest.setdefault(vehicle, {})[name] = value

    def fill(self, summary: Summary, seconds: float) -> None:
        """Call once, when the run is over. It has measured for so many `seconds`."""
        for vehicle in sorted(self._latest):
            self._fold(vehicle)
        summary.metrics = {name: mean.value or 0.0 for name, mean in sorted(self._metrics.items())}
        for name, value in self._figures({_NOBODY, *self._everyone()}, seconds).items():
            setattr(summary, name, value)

    def group_rows(self, seconds: float) -> list[list[Any]]:
        """Returns the rows of groups.csv."""
        groups: defaultdict[tuple[int, str, str], set[Member]] = defaultdict(set)
        for member in self._everyone() - {_NOBODY}:
            groups[0, member.kind, member.group].add(member)
            if member.type:
                groups[1, "radio", "radio" if member.radio else "no_radio"].add(member)
                groups[2, "type", member.type].add(member)
        rows: dict[str, list[Any]] = {}
        for (_, kind, group), members in sorted(groups.items()):
            name = f"{kind}:{group}" if group in rows else group
            row = self._figures(members, seconds) | {"group": name, "kind": kind}
            if kind not in ("platoon", "flow"):  # a vehicle has a type and a radio once it enters
                row["unserved"] = None
            if kind in ("station", "pedestrians"):
                row["throughput"] = None
            if kind == "pedestrians":
                row |= {figure: _rounded(self._walks[group].mean(figure)) for figure in _OF_A_WALK}
            rows[name] = [row[column] for column in GROUP_COLUMNS]
        return list(rows.values())

    def _figures(self, members: set[Member], seconds: float) -> dict[str, Any]:
        totals = Totals(each for member, each in self.totals.items() if member in members)
        figures: dict[str, Any] = {name: totals.count(name) for name in _COUNTS}
        figures |= {name: _rounded(totals.mean(name)) for name in _MEANS}
        figures |= {name: _rounded(totals.sums.get(name)) for name in _SUMS}
        figures |= {name: totals.least(name) for name in _LEAST}
        figures |= {name: totals.most(name) for name in _MOST}
        figures["unserved"] = totals.count("unserved") if self.knows_unserved else None
        figures["throughput"] = None
        if seconds and (self.has_throughput or self.first_passing < math.inf):
            figures["throughput"] = _rounded(totals.count("passed") * 3600 / seconds)
        figures |= {kind.COUNTER: 0 for kind in INCIDENTS}
        for (counter, parties), count in self._incidents.items():
            if not parties.isdisjoint(members):
                figures[counter] += count
        return figures | self.messages.of(members).figures()

    def _everyone(self) -> set[Member]:
        involved = [member for _, parties in self._incidents for member in parties]
        return {*self.totals, *self._members.values(), *involved, *self.messages.senders}

    def _member_of(self, name: str) -> Member:
        return self._members.get(name, _NOBODY)

    def _add_way(self, totals: Totals, trip: Trip) -> None:
        totals.add_to_mean("time_loss", trip.time_loss)
        totals.add_to_mean("stops", trip.stops)
        if trip.arrived and trip.depart >= self.since:
            totals.add_to_mean("travel_time", trip.travel_time)

    def _fold(self, vehicle: str) -> None:
        """Takes the last values of a vehicle's metrics into their means."""
        for name, value in self._latest.pop(vehicle, {}).items():
            self._metrics[name].add(value)


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 6)
