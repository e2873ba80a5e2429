"""Delivery by distance and load: the stage behind `80211p` and `cv2x`."""

from collections import Counter, deque
from functools import lru_cache
from typing import Protocol

import numpy as np

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.packets import Packet
from colossumo_ros.radio.batch import Batch
from colossumo_ros.radio.layout import Floats, Layout, Roster
from colossumo_ros.radio.propagation import SPACING, Propagation

_UPDATE = 0.1  # s between reckonings of the load
_WINDOW = 1.0  # s over which a radio's sending is measured
# Curves are kept for values of the load, the packet rate and the airtime that are these ratios
# apart. The load is the product of those two and the density, and matters far more than they do.
_RATIOS = np.array([1.02, 1.1, 1.2])
_LEAST = 1e-9


class Technology(Protocol):
    propagation: Propagation

    def airtime(self, size: Floats) -> Floats:
        """Seconds for a packet of so many bytes."""

    def undisturbed(self, density: float, rate: float, airtime: float) -> Floats:
        """At each distance, the chance that other senders spare a packet, on a straight road
        with `density` of them a metre that each send `rate` packets a second."""


class Meter:
    """How much each radio has sent of late."""

    def __init__(self, clock: Clock, beacon_interval: float) -> None:
        self._step_length = clock.step_length
        self._interval = max(beacon_interval, clock.step_length)
        self._window = clock.steps(max(_WINDOW, beacon_interval))
        self._history: deque[tuple[int, list[Packet]]] = deque()
        self._packets: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._since: dict[str, int] = {}  # the step of each one's first packet

    def add(self, step: int, packets: list[Packet]) -> None:
        self._history.append((step, packets))
        for packet in packets:
            self._since.setdefault(packet.sender, step)
            self._packets[packet.sender] += 1
            self._bytes[packet.sender] += packet.size
        while self._history[0][0] <= step - self._window:
            for packet in self._history.popleft()[1]:
                self._packets[packet.sender] -= 1
                self._bytes[packet.sender] -= packet.size

    def read(self, step: int, roster: Roster) -> tuple[Floats, Floats]:
        """Each radio's packets a second, and their mean size."""
        for name in self._since.keys() - roster.row.keys():
            if not self._packets[name]:
                del self._since[name], self._packets[name], self._bytes[name]
        count = np.array([self._packets.get(name, 0) for name in roster.names], np.float64)
        size = np.array([self._bytes.get(name, 0) for name in roster.names]) / np.maximum(count, 1)
        age = step - np.array([self._since.get(name, step) for name in roster.names])
        # A newcomer has not filled the window. Its last packet stands for one more interval.
        intervals = np.floor(age * self._step_length / self._interval + 1e-6) + 1
        return count / np.minimum(
            intervals * self._interval, self._window * self._step_length
        ), size


class Contention:
    def __init__(
        self,
        technology: Technology,
        clock: Clock,
        beacon_interval: float,
        random: np.random.Generator,
    ) -> None:
        self._technology = technology
        self._path = path = technology.propagation
        self._sensed = path.sensed(np.arange(path.distances[-1] + 1) + 0.5)  # by whole metres
        self._meter = Meter(clock, beacon_interval)
        self._random = random
        self._update_steps = clock.steps(_UPDATE)
        self._next_update = 0
        self._roster: Roster | None = None
        self._curves = np.empty((0, len(path.distances)))  # a row for each radio
        self._curve = lru_cache(maxsize=10_000)(self._work_out_curve)

    def __call__(self, batch: Batch) -> None:
        self._meter.add(
            batch.step, [batch.packets[i] for i in np.flatnonzero(batch.aired).tolist()]
        )
        if batch.step >= self._next_update or batch.layout.roster is not self._roster:
            self._next_update, self._roster = batch.step + self._update_steps, batch.layout.roster
            self._update(batch.step, batch.layout)
        place = np.minimum(batch.distance / SPACING, len(self._path.distances) - 1.000001)
        below = place.astype(np.int64)
        low, high = self._curves[batch.receiver, below], self._curves[batch.receiver, below + 1]
        clear = np.interp(batch.distance, self._path.distances, self._path.clear, right=0)
        draws = self._random.random(len(batch))
        batch.lose(draws >= clear, "weak_signal")
        batch.lose(draws >= clear * (low + (high - low) * (place - below)), "interference")

    def _update(self, step: int, layout: Layout) -> None:
        """Gives each receiver the curve of the even road on which it would sense as much."""
        radios = layout.roster.all
        rate, size = self._meter.read(step, layout.roster)
        receiver, sender, distance = layout.near(radios, radios[rate > 0], self._path.distances[-1])
        sensed = self._sensed[distance.astype(np.int64)]
        senders, packets, load = (
            np.maximum(own + np.bincount(receiver, sensed * own[sender], len(radios)), _LEAST)
            for own in (np.sign(rate), rate, rate * self._technology.airtime(size))
        )
        values = np.stack([load, packets / senders, load / packets], axis=1)
        levels = np.rint(np.log(values) / np.log(_RATIOS)).astype(np.int64)
        self._curves = np.array([self._curve(*row) for row in levels.tolist()])

    def _work_out_curve(self, *levels: int) -> Floats:
        load, rate, airtime = (_RATIOS ** np.array(levels)).tolist()
        density = load / (rate * airtime * self._path.sensed_length)
        return self._technology.undisturbed(density, rate, airtime)
