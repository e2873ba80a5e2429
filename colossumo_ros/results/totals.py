"""Running totals for a part of the traffic, which can be added up to those of a larger part."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple


class Member(NamedTuple):
    """The groups that a road user is in. Only a vehicle has a `type`, and a word on its radio."""

    kind: str  # platoon, flow, station or pedestrians
    group: str
    type: str = ""
    radio: bool | None = None


class Totals:
    """Sums, means and extremes, each under the name of its figure."""

    def __init__(self, parts: Iterable["Totals"] = ()) -> None:
        self.sums: dict[str, float] = {}
        self.extremes: dict[str, tuple[float, float]] = {}
        self._means: dict[str, tuple[float, float]] = {}  # each one's total, and its weight
        for part in parts:
            for name, amount in part.sums.items():
                self.add(name, amount)
            for name, (total, weight) in part._means.items():
                self.add_to_mean(name, total, weight)
            for name, values in part.extremes.items():
                for value in values:
                    self.note(name, value)

    def add(self, name: str, amount: float = 1) -> None:
        self.sums[name] = self.sums.get(name, 0) + amount

    def add_to_mean(self, name: str, total: float, weight: float = 1) -> None:
        known_total, known_weight = self._means.get(name, (0.0, 0.0))
        self._means[name] = known_total + total, known_weight + weight

    def note(self, name: str, value: float) -> None:
        """Keeps the least and the largest of the values that are noted under a name."""
        least, most = self.extremes.get(name, (value, value))
        self.extremes[name] = min(least, value), max(most, value)

    def count(self, name: str) -> int:
        return int(self.sums.get(name, 0))

    def mean(self, name: str) -> float | None:
        total, weight = self._means.get(name, (0.0, 0.0))
        return total / weight if weight else None

    def least(self, name: str) -> float | None:
        return self.extremes[name][0] if name in self.extremes else None

    def most(self, name: str) -> float | None:
        return self.extremes[name][1] if name in self.extremes else None


def percentile(counts: Counter[int], share: float) -> int | None:
    """Returns the least value that has this share of all the counted ones at or below it."""
    wanted, seen = share * counts.total(), 0
    for value in sorted(counts):
        seen += counts[value]
        if seen >= wanted:
            return value
    return None
