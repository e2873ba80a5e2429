"""Sums up a run as it goes, in memory that does not grow with it.

All that is measured is booked to the groups of a road user. The summary and each row of groups.csv
are then worked out in the same way, from the totals of more groups or of fewer.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Collection
from fractions import Fraction
from typing import Any

from colossumo_ros.results.figure import Figure, ordered
from colossumo_ros.results.layout import COLUMNS
from colossumo_ros.results.messages import Messages
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.totals import Member, Totals

THROUGHPUT = Figure("throughput", "Throughput", "vehicles/h", "sum", "not negative")
UNSERVED = Figure.counting("unserved", "Vehicles that never entered", hide_zero=True)
_NOBODY = Member("", "")  # stands for a sender from outside, and for the run as a whole
_REMEMBERED = 300.0  # s after a road user has left, by when its last packets have been settled


class Tally:
    def __init__(self, figures: Collection[Figure]) -> None:
        self._declared = figures
        self._members: dict[str, Member] = {}
        self._gone: deque[tuple[float, str]] = deque()
        self._incidents: Counter[tuple[str, frozenset[Member]]] = Counter()
        self._latest: dict[str, dict[str, float]] = {}
        self.knows_unserved = False  # Only a run that ends in good order can ask SUMO for them.
        self.has_throughput = False  # If true, the throughput is 0 and not null when none pass.
        self.first_passing = math.inf
        self.messages = Messages(self._member_of)
        self.restart(-math.inf)

    def restart(self, time: float) -> None:
        """Forgets all that was measured up to `time`, except the incidents and the packets."""
        self.since = time
        self.totals: defaultdict[Member, Totals] = defaultdict(Totals)
        # Pedestrians' trips are kept by their group, apart from the totals that make the summary.
        self.walks: defaultdict[str, Totals] = defaultdict(Totals)
        # Each metric's sum and count. The sum is exact, so that huge values cannot overflow.
        self._metrics: dict[str, tuple[Fraction, int]] = {}

    def enter(self, name: str, member: Member) -> None:
        if name in self._members:  # SUMO lets an id be used again.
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

    def metric(self, vehicle: str, name: str, value: float) -> None:
        self._latest.setdefault(vehicle, {})[name] = value

    def fill(self, summary: Summary, seconds: float) -> None:
        """Completes the summary of a run that is over, and has measured for so many `seconds`."""
        for vehicle in sorted(self._latest):
            self._fold(vehicle)
        metrics = sorted(self._metrics.items())
        summary.metrics = {name: float(total / count) for name, (total, count) in metrics}
        summary.figures = self.figures({_NOBODY, *self._everyone()}, seconds)

    def group_table(self, seconds: float) -> list[list[Any]]:
        """Returns the header of groups.csv, and then its rows."""
        names = [figure.name for figure in self._declared if figure.in_groups]
        columns = ordered(["group", "kind", *names], COLUMNS["groups"])
        groups: defaultdict[tuple[int, str, str], set[Member]] = defaultdict(set)
        for member in self._everyone() - {_NOBODY}:
            groups[0, member.kind, member.group].add(member)
            if member.type:
                groups[1, "radio", "radio" if member.radio else "no_radio"].add(member)
                groups[2, "type", member.type].add(member)
        rows: dict[str, list[Any]] = {}
        for (_, kind, group), members in sorted(groups.items()):
            name = f"{kind}:{group}" if group in rows else group
            row = self.figures(members, seconds) | {"group": name, "kind": kind}
            if kind not in ("platoon", "flow"):  # Only those that entered have a type and a radio.
                row["unserved"] = None
            if kind in ("station", "pedestrians"):
                row["throughput"] = None
            if kind == "pedestrians":
                walks = self.walks[group]
                row |= {f.name: walks.figure(f) for f in self._declared if f.name in walks.sums}
            rows[name] = [row[column] for column in columns]
        return [columns, *rows.values()]

    def figures(self, members: set[Member], seconds: float) -> dict[str, Any]:
        """Works out every figure for these members together."""
        totals = Totals(each for member, each in self.totals.items() if member in members)
        figures: dict[str, Any] = {each.name: totals.figure(each) for each in self._declared}
        if not self.knows_unserved:
            figures["unserved"] = None
        if seconds and (self.has_throughput or self.first_passing < math.inf):
            figures["throughput"] = round(totals.count("passed") * 3600 / seconds, 6)
        for (counter, parties), count in self._incidents.items():
            if not parties.isdisjoint(members):
                figures[counter] += count
        return figures | self.messages.of(members).figures()

    def _everyone(self) -> set[Member]:
        involved = [member for _, parties in self._incidents for member in parties]
        return {*self.totals, *self._members.values(), *involved, *self.messages.senders}

    def _member_of(self, name: str) -> Member:
        return self._members.get(name, _NOBODY)

    def _fold(self, vehicle: str) -> None:
        """Takes the last values of a vehicle's metrics into their means."""
        for name, value in self._latest.pop(vehicle, {}).items():
            total, count = self._metrics.get(name, (Fraction(), 0))
            self._metrics[name] = total + Fraction(value), count + 1
