"""One vehicle's timers, on simulated time."""

import heapq
import itertools
import math
from collections.abc import Callable

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.exchange import NEVER

_MOST_TIMERS = 10_000
_MOST_CALLS_A_STEP = 100_000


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
    def __init__(self, clock: Clock) -> None:
        self._clock, self._step_length = clock, clock.step_length
        self._queue: list[tuple[int, int, Timer]] = []
        self._order = itertools.count()
        self._shifted_step, self._phase = NEVER, 0.0

    def shift(self, step: int, phase: float) -> None:
        """Delays the periodic timers that are added in this step by a share of their interval.

        Otherwise cars that enter together would all send together, as real cars do not. A timer
        that is added later answers some event, and so must not wait.
        """
        self._shifted_step, self._phase = step, phase

    def add(
        self,
        step: int,
        delay: float,
        interval: float,
        callback: Callable[[], object],
        exact: bool = False,
        first: bool = False,
    ) -> Timer:
        """A `first` timer runs before the others that are due in the same step."""
        if not callable(callback):
            raise TypeError("a timer needs a function, such as self.greet, not self.greet()")
        if not 0 <= delay < 1e9:
            raise ValueError(f"a timer's delay must be 0 or more seconds, not {delay}")
        if len(self._queue) >= _MOST_TIMERS:
            self._queue = sorted(entry for entry in self._queue if entry[2]._callback)
        if len(self._queue) >= _MOST_TIMERS:
            raise RuntimeError(f"more than {_MOST_TIMERS} timers are waiting")
        if step == self._shifted_step and not exact:
            length = self._step_length
            delay += math.floor(self._phase * interval / length) * length
        timer = Timer(step * self._step_length + delay, interval, callback)
        order = ~next(self._order) if first else next(self._order)
        heapq.heappush(self._queue, (self._clock.steps(timer._first), order, timer))
        return timer

    def run(self, step: int) -> int:
        """Calls the timers that are due, and returns the step at which the next one is."""
        for _ in range(_MOST_CALLS_A_STEP):
            if not self._queue:
                return NEVER
            due, order, timer = self._queue[0]
            callback = timer._callback
            if callback and due > step:
                return due
            if callback and timer._interval:
                heapq.heapreplace(self._queue, (self._next(timer, step), order, timer))
            else:
                heapq.heappop(self._queue)
            if callback:
                callback()
        raise RuntimeError("timers keep starting timers with no delay, so time cannot pass")

    def _next(self, timer: Timer, step: int) -> int:
        # Counted from the first call, so that rounding to steps does not add up.
        # Calls that would fall in the same step are merged into one.
        passed = math.floor((step * self._step_length - timer._first) / timer._interval + 1e-6)
        timer._count = count = (passed if passed > timer._count else timer._count) + 1
        due = self._clock.steps(timer._first + count * timer._interval)
        return due if due > step else step + 1
