"""Decentralised congestion control, after ETSI TS 102 687.

Each object is one radio's. It is told the busy ratio every 100 ms. Times are in µs.
"""

from bisect import bisect_right

from msgspec import Struct


class Reactive(Struct):
    """Moves by one state at a time towards the state of the busy ratio."""

    loads: tuple[float, ...] = 0.3, 0.4, 0.5, 0.6  # from which each state but the first begins
    intervals: tuple[int, ...] = 100_000, 200_000, 400_000, 500_000, 1_000_000
    state: int = 0

    def measure(self, busy_ratio: float) -> None:
        goal = bisect_right(self.loads, busy_ratio)
        self.state = min(max(goal, self.state - 1), self.state + 1)

    def pause(self, airtime: float) -> float:
        """Returns how long a radio must wait after a packet of this airtime."""
        return self.intervals[self.state]

    interval = pause  # from the start of such a packet to the start of the next


class Limeric(Struct):
    """Adapts the share of time that a radio may send for, which is its duty cycle."""

    alpha: float = 0.016  # the share of the duty cycle that each update takes away
    beta: float = 0.0012  # the share of the spare capacity that each update adds
    target: float = 0.68  # busy ratio
    change_limits: tuple[float, float] = -0.00025, 0.0005
    duty_limits: tuple[float, float] = 0.0006, 0.03
    pause_limits: tuple[float, float] = 25_000, 1_000_000
    duty: float = sum(duty_limits) / 2
    earlier: float | None = None  # a busy ratio that waits for the next

    def measure(self, busy_ratio: float) -> None:
        """Updates the duty cycle at every second call, from the mean of the two busy ratios."""
        if self.earlier is None:
            self.earlier = busy_ratio
            return
        spare, self.earlier = self.target - (self.earlier + busy_ratio) / 2, None
        change = _within(self.beta * spare, *self.change_limits)
        self.duty = _within((1 - self.alpha) * self.duty + change, *self.duty_limits)

    def pause(self, airtime: float) -> float:
        return _within(airtime / self.duty, *self.pause_limits)

    def interval(self, airtime: float) -> float:
        return airtime + self.pause(airtime)


Control = Reactive | Limeric
CONTROLS: dict[str, type[Control]] = {"reactive": Reactive, "adaptive": Limeric}


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
