"""Keeps running totals for parts of the traffic, which add up to those of a larger part."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from colossumo_ros.results.figure import Figure


class Member(NamedTuple):
    """The groups that a road user is in. Only a vehicle has a `type` and a `radio`."""

    kind: str  # platoon, flow, station or pedestrians
    group: str
    type: str = ""
    radio: bool | None = None


class Totals:
    """Keeps the sum, the mean and the extremes of the values that are added under each name."""

    def __init__(self, parts: Iterable["Totals"] = ()) -> None:
        self.sums: dict[str, float] = {}
        self._least: dict[str, float] = {}
        self._most: dict[str, float] = {}
        self._weights: dict[str, float] = {}
        for part in parts:
            for name, total in part.sums.items():
                self._merge(name, total, part._weights[name], part._least[name], part._most[name])

    def add(self, name: str, value: float = 1, weight: float = 1) -> None:
        """Adds a value. A mean is the sum of the values over the sum of their weights."""
        self._merge(name, value, weight, value, value)

    def count(self, name: str) -> int:
        return int(self.sums.get(name, 0))

    def mean(self, name: str) -> float | None:
        return self.sums[name] / self._weights[name] if self._weights.get(name) else None

    def figure(self, figure: Figure) -> float | None:
        """Works out a figure in the way that it was declared with."""
        name = figure.name
        if figure.total in ("sum", "mean"):
            value = self.sums.get(name) if figure.total == "sum" else self.mean(name)
            return None if value is None else round(value, 6)
        if figure.total in ("least", "most"):
            return (self._least if figure.total == "least" else self._most).get(name)
        return self.count(name) if figure.total == "count" else None

    def _merge(self, name: str, total: float, weight: float, least: float, most: float) -> None:
        self.sums[name] = self.sums.get(name, 0.0) + total
        self._weights[name] = self._weights.get(name, 0.0) + weight
        self._least[name] = min(self._least.get(name, least), least)
        self._most[name] = max(self._most.get(name, most), most)


def percentile(counts: Counter[int], share: float) -> int | None:
    """Returns the least value that has this share of all the counted ones at or below it."""
    wanted, seen = share * counts.total(), 0
    for value in sorted(counts):
        seen += counts[value]
        if seen >= wanted:
            return value
    return None
