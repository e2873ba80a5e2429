"""Decentralised congestion control, after ETSI TS 102 687.

Each object is one radio's. It is told the busy ratio every 100 ms. Times are in µs.
"""

from bisect import bisect_right

from colossumo_ros.core.radio_settings import AdaptiveSettings, ReactiveSettings, V2XSettings


class Reactive:
    """Moves by one state at a time towards the state of the busy ratio."""

    def __init__(self, settings: ReactiveSettings) -> None:
        self._settings, self._state = settings, 0

    def measure(self, busy_ratio: float) -> None:
        goal = bisect_right(self._settings.loads, busy_ratio)
        self._state = min(max(goal, self._state - 1), self._state + 1)

    def interval(self, airtime: float) -> float:
        """Returns the time from the start of a packet of this airtime to the start of the next."""
        settings = self._settings
        interval = settings.intervals[self._state] * 1e6
        # The standard's table for short packets has half the intervals, but for the last state's.
        if airtime <= settings.short_airtime * 1e6 and self._state < len(settings.loads):
            return interval / 2
        return interval


class Limeric:
    """Adapts the share of time that a radio may send for, which is its duty cycle."""

    def __init__(self, settings: AdaptiveSettings) -> None:
        self._settings = settings
        self.duty = (settings.min_duty + settings.max_duty) / 2
        self._earlier: float | None = None  # a busy ratio that waits for the next
        self._load: float | None = None  # the smoothed busy ratio

    def measure(self, busy_ratio: float) -> None:
        """Updates the duty cycle at every second call, from the mean of the two busy ratios."""
        if self._earlier is None:
            self._earlier = busy_ratio
            return
        latest, self._earlier = (self._earlier + busy_ratio) / 2, None
        self._load = latest if self._load is None else (self._load + latest) / 2
        settings = self._settings
        change = settings.beta * (settings.target - self._load)
        change = _within(change, -settings.max_decrease, settings.max_increase)
        duty = (1 - settings.alpha) * self.duty + change
        self.duty = _within(duty, settings.min_duty, settings.max_duty)

    def interval(self, airtime: float) -> float:
        limits = self._settings.min_interval * 1e6, self._settings.max_interval * 1e6
        return _within(airtime / self.duty, *limits)


Control = Reactive | Limeric


def control_of(settings: V2XSettings) -> Control | None:
    """Makes one radio's congestion control, if the run has any."""
    if settings.congestion_control == "reactive":
        return Reactive(settings.reactive)
    return Limeric(settings.adaptive) if settings.congestion_control == "adaptive" else None


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
