"""Sums up trips, packets and metrics as a run goes, in memory that does not grow with it."""

import math
from collections import Counter, defaultdict

from colossumo_ros.core.packets import Link
from colossumo_ros.results.summary import Mean, Summary


class Tally:
    def __init__(self) -> None:
        self._entered: dict[str, float] = {}
        self._latest: dict[str, dict[str, float]] = {}
        self.restart(-math.inf, 0.0)

    def restart(self, time: float, warm_up: float) -> None:
        """Forgets all up to `time`, which is `warm_up` seconds into the run."""
        self._since, self._warm_up = time, warm_up
        self._seen, self._arrived = len(self._entered), 0
        self._travel_time = Mean()
        self._links = 0
        self._delays: Counter[int] = Counter()  # in tenths of a millisecond
        self._metrics: defaultdict[str, Mean] = defaultdict(Mean)
        self.packets_sent = 0

    def enter(self, vehicle: str, time: float) -> None:
        self._entered[vehicle] = time
        self._seen += 1

    def leave(self, vehicle: str, time: float) -> None:
        self._arrived += 1
        if (entered := self._entered.pop(vehicle)) >= self._since:
            self._travel_time.add(time - entered)
        self.fold(vehicle)

    def metric(self, vehicle: str, name: str, value: float) -> None:
        self._latest.setdefault(vehicle, {})[name] = value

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
        for vehicle in sorted(self._latest):
            self.fold(vehicle)
        summary.vehicles = self._seen
        summary.travel_time = self._travel_time.value
        if self._arrived:
            summary.throughput = self._arrived * 3600 / (summary.simulated_time - self._warm_up)
        summary.packets_sent = self.packets_sent
        summary.delivery_ratio = self._delays.total() / self._links if self._links else None
        summary.delay_p50, summary.delay_p99 = self._delay(0.5), self._delay(0.99)
        summary.metrics = {name: mean.value or 0.0 for name, mean in sorted(self._metrics.items())}

    def fold(self, vehicle: str) -> None:
        """Takes the last values of a vehicle's metrics into their means."""
        for name, value in self._latest.pop(vehicle, {}).items():
            self._metrics[name].add(value)

    def _delay(self, share: float) -> float | None:
        wanted, seen = share * self._delays.total(), 0
        for delay in sorted(self._delays):
            seen += self._delays[delay]
            if seen >= wanted:
                return delay / 1e4
        return None
