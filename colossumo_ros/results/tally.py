"""Sums a run up as it goes, in memory that does not grow with its length."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from colossumo_ros.core.packets import Link
from colossumo_ros.core.state import Sample
from colossumo_ros.results.summary import Summary

_HARD_BRAKING = -4.0  # m/s^2
_BRAKING_OVER = -1.0
_STEADY = 0.01  # m/s: a leader that swings less gives no amplitude ratio


class Mean:
    def __init__(self) -> None:
        self.total, self.count = 0.0, 0

    def add(self, value: float) -> None:
        self.total += value
        self.count += 1

    @property
    def value(self) -> float | None:
        return self.total / self.count if self.count else None


class Tally:
    """`ends` holds each platoon's leader and last car, whose swings count from `half_time` on."""

    def __init__(self, ends: list[tuple[str, str]], half_time: float) -> None:
        self._ends = ends
        self._half_time = half_time
        self._speeds = {car: [math.inf, -math.inf] for pair in ends for car in pair}
        self._entered: dict[str, float] = {}
        self._seen = 0
        self._travel_time, self._time_loss = Mean(), Mean()
        self._braking: set[str] = set()
        self._hard_brakings = 0
        self._time_to_collision = math.inf
        self._links = 0
        self._delays: Counter[int] = Counter()  # in tenths of a millisecond
        self._latest: dict[str, dict[str, float]] = {}
        self._metrics: defaultdict[str, Mean] = defaultdict(Mean)
        self.time_losses: dict[str, float] = {}
        self.packets_sent = 0

    def enter(self, vehicle: str, time: float) -> None:
        self._entered[vehicle] = time
        self._seen += 1

    def leave(self, vehicle: str, time: float) -> None:
        self._travel_time.add(time - self._entered.pop(vehicle))
        self._braking.discard(vehicle)
        self._fold(vehicle)

    def metric(self, vehicle: str, name: str, value: float) -> None:
        self._latest.setdefault(vehicle, {})[name] = value

    def samples(self, time: float, samples: Iterable[Sample]) -> None:
        speeds = self._speeds if time >= self._half_time else {}
        for sample in samples:
            state, radar = sample.snapshot.state, sample.snapshot.radar
            if radar and radar.relative_speed < -0.1:
                time_left = max(radar.gap, 0) / -radar.relative_speed
                self._time_to_collision = min(self._time_to_collision, time_left)
            if state.acceleration > _BRAKING_OVER:
                self._braking.discard(sample.vehicle)
            elif state.acceleration < _HARD_BRAKING and sample.vehicle not in self._braking:
                self._braking.add(sample.vehicle)
                self._hard_brakings += 1
            if bounds := speeds.get(sample.vehicle):
                bounds[:] = min(bounds[0], state.speed), max(bounds[1], state.speed)

    def links(self, links: list[Link]) -> None:
        self._links += len(links)
        self._delays.update(
            [
                round((link.received - link.packet.sent) * 1e4)
                for link in links
                if link.received is not None
            ]
        )

    def fill(self, summary: Summary) -> None:
        """Call once, when the run is over and `simulated_time` is set."""
        for vehicle in sorted({*self._latest, *self.time_losses}):
            self._fold(vehicle)
        summary.vehicles = self._seen
        summary.hard_brakings = self._hard_brakings
        summary.min_time_to_collision = finite(self._time_to_collision)
        summary.amplitude_ratio = self._amplitude_ratio()
        summary.travel_time, summary.time_loss = self._travel_time.value, self._time_loss.value
        if self._travel_time.count:
            summary.throughput = self._travel_time.count * 3600 / summary.simulated_time
        summary.packets_sent = self.packets_sent
        summary.delivery_ratio = self._delays.total() / self._links if self._links else None
        summary.delay_p50, summary.delay_p99 = self._delay(0.5), self._delay(0.99)
        summary.metrics = {name: m.total / m.count for name, m in sorted(self._metrics.items())}

    def _fold(self, vehicle: str) -> None:
        for name, value in self._latest.pop(vehicle, {}).items():
            self._metrics[name].add(value)
        if vehicle in self.time_losses:
            self._time_loss.add(self.time_losses.pop(vehicle))

    def _amplitude_ratio(self) -> float | None:
        swing = {car: high - low for car, (low, high) in self._speeds.items()}
        ratios = [
            swing[last] / swing[first] for first, last in self._ends if swing[first] > _STEADY
        ]
        return finite(max(ratios, default=math.nan))

    def _delay(self, share: float) -> float | None:
        wanted, seen = share * self._delays.total(), 0
        for delay in sorted(self._delays):
            seen += self._delays[delay]
            if seen >= wanted:
                return delay / 1e4
        return None


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
