"""One vehicle's timers, on simulated time."""

import heapq
import itertools
import math
from collections.abc import Callable

from colossumo_ros.core.clock import Clock, milliseconds
from colossumo_ros.core.exchange import NEVER

_MOST_TIMERS = 10_000
_MOST_CALLS_AT_ONCE = 100_000


class Timer:
    """What `every` and `after` return."""

    __slots__ = ("_callback", "_count", "_first", "_interval")

    def __init__(self, first: float, interval: float, callback: Callable[[], object]) -> None:
        self._first = first  # in seconds since the run began
        self._interval = interval  # 0: once
        self._callback: Callable[[], object] | None = callback
        self._count = 0

    def cancel(self) -> None:
        self._callback = None


class Timers:
    """`now` gives the present time in seconds."""

    def __init__(self, clock: Clock, now: Callable[[], float]) -> None:
        self._clock, self._now = clock, now
        self._queue: list[tuple[int, int, Timer]] = []  # by the moment at which each is due
        self._order = itertools.count()
        self._shifted, self._phase = math.nan, 0.0

    def shift(self, phase: float) -> None:
        """Delays the periodic timers that are added at this moment by a share of their interval.

        Otherwise cars that enter together would all send together, as real cars do not. A timer
        that is added later answers some event, and so must not wait.
        """
        self._shifted, self._phase = self._now(), phase

    def in_step(self, interval: float, callback: Callable[[], object]) -> Timer:
        """Adds a timer that keeps to SUMO's steps. Its interval is a whole number of them."""
        moment = self._clock.moment(self._now())
        delay = (self._clock.whole_step(moment) - moment) / 1000
        return self.add(delay, interval, callback, exact=True)

    def add(
        self,
        delay: float,
        interval: float,
        callback: Callable[[], object],
        exact: bool = False,
        first: bool = False,
    ) -> Timer:
        """Adds a timer. A `first` one runs before the others that are due at the same moment."""
        if not callable(callback):
            raise TypeError("a timer needs a function, such as self.greet, not self.greet()")
        if not 0 <= delay < 1e9:
            raise ValueError(f"a timer's delay must be 0 or more seconds, not {delay}")
        if len(self._queue) >= _MOST_TIMERS:
            self._queue = sorted(entry for entry in self._queue if entry[2]._callback)
        if len(self._queue) >= _MOST_TIMERS:
            raise RuntimeError(f"more than {_MOST_TIMERS} timers are waiting")
        if self._now() == self._shifted and not exact:
            delay += math.floor(self._phase * interval * 1000) / 1000
        timer = Timer(self._clock.moment(self._now()) / 1000 + delay, interval, callback)
        order = ~next(self._order) if first else next(self._order)
        heapq.heappush(self._queue, (milliseconds(timer._first), order, timer))
        return timer

    def run(self, moment: int) -> int:
        """Calls the timers that are due, and returns the moment at which the next one is."""
        calls = 0
        while self._queue:
            due, order, timer = self._queue[0]
            callback = timer._callback
            if callback and due > moment:
                return due
            if (calls := calls + 1) >= _MOST_CALLS_AT_ONCE:
                raise RuntimeError("timers keep starting timers with no delay, so time cannot pass")
            if callback and timer._interval:
                heapq.heapreplace(self._queue, (_next_call(timer, moment), order, timer))
            else:
                heapq.heappop(self._queue)
            if callback:
                callback()
        return NEVER


def _next_call(timer: Timer, moment: int) -> int:
    # It is counted from the first call, so that rounding to milliseconds does not add up.
    # Calls that would fall at the same moment, or have been missed on a testbed, become one.
    passed = math.floor((moment / 1000 - timer._first) / timer._interval + 1e-6)
    timer._count = count = (passed if passed > timer._count else timer._count) + 1
    due = milliseconds(timer._first + count * timer._interval)
    return due if due > moment else moment + 1
