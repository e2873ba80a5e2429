"""How far apart two radios were as a packet left, for delivery.csv."""

import bisect
import math
from collections import deque
from operator import itemgetter

from colossumo_ros.core.state import Snapshot

_INTERVAL = 0.02  # s; two cars that meet on a motorway close in by a metre and a half in it


class Distances:
    """Remembers positions for `memory` simulated seconds, since fates are reported late."""

    def __init__(self, memory: float) -> None:
        self._history: deque[tuple[float, dict[str, tuple[float, float]]]] = deque(
            maxlen=math.ceil(min(memory, 100) / _INTERVAL)
        )

    def note(self, time: float, snapshots: dict[str, Snapshot]) -> None:
        places = {name: (each.state.x, each.state.y) for name, each in snapshots.items()}
        time_before, before = self._history[-1] if self._history else (-math.inf, {})
        if time - time_before > _INTERVAL - 1e-9 or places.keys() - before.keys():
            self._history.append((time, places))

    def between(self, one: str, other: str, time: float) -> float | None:
        """Returns the metres between two vehicles at a time, or None if one was off the road."""
        index = bisect.bisect(self._history, time + 1e-9, key=itemgetter(0)) - 1
        places = self._history[index][1] if index >= 0 else {}
        return math.dist(places[one], places[other]) if {one, other} <= places.keys() else None
