"""Where the radios are at one step, and which of them are near each other."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from colossumo_ros.core.settings import derive_seed

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Locate = Callable[[Sequence[str]], Iterable[tuple[float, float]]]

_FEW_PAIRS = 5000  # below this, trying every pair is quicker than sorting
_COLUMN = 1 << 31  # more cells than any column of the grid has


def radio_key(name: str) -> int:
    """Returns the hash that stands for a radio in random draws."""
    return derive_seed(0, name)


class Roster:
    """The radios, in order of id. Arrays refer to them by row. It is replaced when they change."""

    def __init__(self, keys: dict[str, int]) -> None:
        self.names = sorted(keys)
        self.row = {name: row for row, name in enumerate(self.names)}
        self.keys = np.array([keys[name] for name in self.names], np.uint64)  # for random draws
        self.all = np.arange(len(self.names))

    def rows(self, names: Iterable[str]) -> Ints:
        return np.fromiter(map(self.row.__getitem__, names), np.int64)


class Layout:
    def __init__(self, roster: Roster, locate: Locate) -> None:
        self.roster = roster
        points = np.fromiter(chain.from_iterable(locate(roster.names)), np.float64)
        self.x, self.y = points[0::2].copy(), points[1::2].copy()

    def distance(self, first: Ints, second: Ints) -> Floats:
        return np.sqrt(
            (self.x[first] - self.x[second]) ** 2 + (self.y[first] - self.y[second]) ** 2
        )

    def near(self, sources: Ints, targets: Ints, radius: float) -> tuple[Ints, Ints, Floats]:
        """Finds the pairs within `radius`: a place in `sources`, a target's row, and the distance.

        A radio is not near itself. The cost follows the pairs that are found, not all there are.
        """
        if len(sources) * len(targets) < _FEW_PAIRS or math.isinf(radius):
            place = np.repeat(np.arange(len(sources)), len(targets))
            target = np.tile(targets, len(sources))
        else:
            place, target = self._in_touching_cells(sources, targets, radius)
        source = sources[place]
        distance = self.distance(source, target)
        keep = (distance <= radius) & (source != target)
        return place[keep], target[keep], distance[keep]

    def runs(self, sources: Ints, targets: Ints, size: float) -> tuple[Ints, Ints, Ints]:
        """Sorts the targets by their square cell, and finds three runs of them for each source.

        The runs hold every target within `size`. Returns the order, the starts and the lengths.
        """
        cell = (self.x // size).astype(np.int64) * _COLUMN + (self.y // size).astype(np.int64)
        targets = targets[np.argsort(cell[targets], kind="stable")]
        # In this order, the nine cells around a source are three runs of targets.
        middles = (cell[sources, None] + np.array([-_COLUMN, 0, _COLUMN])).ravel()
        starts = np.searchsorted(cell[targets], middles - 1)
        return targets, starts, np.searchsorted(cell[targets], middles + 2) - starts

    def _in_touching_cells(self, sources: Ints, targets: Ints, size: float) -> tuple[Ints, Ints]:
        targets, starts, counts = self.runs(sources, targets, size)
        found = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
        return np.repeat(np.arange(len(sources)), counts.reshape(-1, 3).sum(axis=1)), targets[found]
