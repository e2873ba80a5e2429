"""Keeps count of what is dropped, and of how fast things arrive."""

import time
from collections import Counter
from collections.abc import Callable

from colossumo_ros.colosseum.protocol.wire import Malformed


class Drops:
    """Counts dropped messages by their reason, and warns of the first for each reason."""

    def __init__(self, warn: Callable[[str], None], what: str = "dropped a message") -> None:
        self.counts: Counter[str] = Counter()
        self.warn = warn
        self._what = what

    def add(self, where: str, problem: Malformed) -> None:
        if problem.reason not in self.counts:
            self.warn(f"{self._what} on {where[:100]!r} ({problem.reason}): {problem}")
        self.counts[problem.reason] += 1


class RateLimit:
    """Allows each source `most` events in each second of wall time."""

    def __init__(self, most: int, what: str) -> None:
        self._most = most
        self._what = what
        self._second = 0
        self._counts: Counter[str] = Counter()

    def check(self, source: str = "") -> None:
        """Counts one event, and raises Malformed if it is over the limit."""
        if (second := int(time.monotonic())) != self._second:
            self._second = second
            self._counts.clear()
        self._counts[source] += 1
        if self._counts[source] > self._most:
            raise Malformed(f"the limit is {self._most} {self._what} a second", "too frequent")
