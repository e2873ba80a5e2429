"""Delivery by distance and load: the stage that runs an analytical model."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterator, Set
from functools import lru_cache
from itertools import compress
from typing import Protocol

import numpy as np

from colossumo_ros.core.clock import milliseconds
from colossumo_ros.core.packets import Packet
from colossumo_ros.radio.batch import Batch
from colossumo_ros.radio.layout import Floats, Ints, Layout, Roster
from colossumo_ros.radio.models.propagation import SPACING, Propagation

_UPDATE = 0.5  # s between updates of the curves
_FIRST_UPDATE = 0.1  # they come sooner at the start, while the radios begin to send
_WINDOW = 1.0  # s over which a radio's sending is measured, in whole beacon intervals
# Curves are kept for values of the load, the packet rate and the airtime that are these ratios
# apart. The load is the product of those two and the density, and matters far more than they do.
_RATIOS = np.array([1.02, 1.1, 1.2])
_LEAST = 1e-9
_NOTABLE_OVERLOAD = 0.05


class AnalyticalModel(Protocol):
    """What `Contention` needs of a technology's published equations."""

    propagation: Propagation
    most_load: float  # sensed airtime a second, beyond which there are no published results

    def airtime(self, size: Floats) -> Floats:
        """Returns the seconds that a packet of so many bytes is on the air."""

    def undisturbed(self, density: float, rate: float, airtime: float) -> Floats:
        """Returns, for each distance, the chance that other senders spare a packet.

        The road is straight, with `density` senders a metre that each send `rate` packets a second.
        """


class Meter:
    """Measures how much each radio has sent in about the last second."""

    def __init__(self, beacon_interval: float) -> None:
        self._interval = beacon_interval
        self._window = milliseconds(math.ceil(_WINDOW / self._interval - 1e-6) * self._interval)
        self._history: deque[tuple[int, list[Packet]]] = deque()
        self._packets: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._since: dict[str, int] = {}  # the moment of each one's first packet

    def add(self, moment: int, packets: list[Packet]) -> None:
        self._history.append((moment, packets))
        for packet in packets:
            self._since.setdefault(packet.sender, moment)
            self._packets[packet.sender] += 1
            self._bytes[packet.sender] += packet.size
        while self._history[0][0] <= moment - self._window:
            for packet in self._history.popleft()[1]:
                self._packets[packet.sender] -= 1
                self._bytes[packet.sender] -= packet.size

    def read(self, moment: int, roster: Roster) -> tuple[Floats, Floats]:
        """Returns each radio's packets a second, and their mean size."""
        for name in self._since.keys() - roster.row.keys():
            if not self._packets[name]:
                del self._since[name], self._packets[name], self._bytes[name]
        count = np.array([self._packets.get(name, 0) for name in roster.names], np.float64)
        size = np.array([self._bytes.get(name, 0) for name in roster.names]) / np.maximum(count, 1)
        age = moment - np.array([self._since.get(name, moment) for name in roster.names])
        # A newcomer has not filled the window. Its last packet stands for one more interval.
        intervals = np.floor(age / 1000 / self._interval + 1e-6) + 1
        seconds = np.minimum(intervals * self._interval, self._window / 1000)
        return count / seconds, size


class Contention:
    """Loses packets by their distance and by the load at their receiver.

    Each receiver has a *curve*: the chance, by distance, that other senders spare a packet. Curves
    are renewed at fixed moments, and made for a newcomer as it arrives, whether or not anyone sends
    then. Otherwise a far-off sender would decide when that is done, and so change the result.
    """

    def __init__(self, model: AnalyticalModel, beacon_interval: float, seed: int) -> None:
        self._model = model
        self._path = path = model.propagation
        self._sensed = path.sensed(np.arange(path.distances[-1] + 1) + 0.5)  # by whole metres
        self._meter = Meter(beacon_interval)
        self._seed = seed
        self._next_update = 0
        # The positions for an update, which waits for any packets of its moment.
        self._survey: tuple[int, Layout] | None = None
        self._roster: Roster | None = None
        self._curve_of: dict[str, Floats] = {}  # by receiver, until the next update
        self._curves = np.empty(0)  # the same, with a row for each radio of the roster
        self._assigned = self._overloaded = 0
        self._curve = lru_cache(maxsize=10_000)(self._work_out_curve)

    def begin(self, moment: int, radios: Set[str], layout: Callable[[int], Layout]) -> None:
        """Takes the radios' positions if any needs a new curve. Call it before any packets."""
        if self._survey and self._survey[0] < moment:
            self._meter.add(self._survey[0], [])
            self._assign_curves()
        if moment >= self._next_update:
            wait = min(max(moment / 1000, _FIRST_UPDATE), _UPDATE)
            self._next_update = moment + milliseconds(wait)
            self._curve_of = {}
        if not radios <= self._curve_of.keys():
            self._survey = moment, layout(moment)

    def __call__(self, batch: Batch) -> None:
        self._meter.add(batch.moment, list(compress(batch.packets, batch.aired.tolist())))
        self._assign_curves()
        if batch.layout.roster is not self._roster:
            self._roster = batch.layout.roster
            self._curves = np.array([self._curve_of[name] for name in self._roster.names])
        place = np.minimum(batch.distance / SPACING, len(self._path.distances) - 1.000001)
        below = place.astype(np.int64)
        low, high = self._curves[batch.receiver, below], self._curves[batch.receiver, below + 1]
        clear = np.interp(batch.distance, self._path.distances, self._path.clear, right=0)
        draws = batch.draws(self._seed)
        batch.lose(draws >= clear, "weak_signal")
        batch.lose(draws >= clear * (low + (high - low) * (place - below)), "interference")

    def warnings(self) -> Iterator[str]:
        if self._overloaded > _NOTABLE_OVERLOAD * self._assigned:
            yield (
                f"for {self._overloaded / self._assigned:.0%} of the radios' time the channel was "
                "busier than its model was ever checked for, so delivery there is a guess"
            )

    def _assign_curves(self) -> None:
        """Gives a curve to each radio of the waiting survey that has none."""
        if self._survey:
            moment, layout = self._survey
            new = [name for name in layout.roster.names if name not in self._curve_of]
            curves = self._curves_at(moment, layout, layout.roster.rows(new))
            self._curve_of.update(zip(new, curves, strict=True))
            self._survey = self._roster = None

    def _curves_at(self, moment: int, layout: Layout, receivers: Ints) -> list[Floats]:
        """Returns each receiver's curve: that of the even road on which it would sense as much."""
        rate, size = self._meter.read(moment, layout.roster)
        place, sender, distance = layout.near(
            receivers, np.flatnonzero(rate), self._path.distances[-1]
        )
        sensed = self._sensed[distance.astype(np.int64)]

        def total(each: Floats) -> Floats:
            others = np.bincount(place, sensed * each[sender], len(receivers))
            return np.asarray(np.maximum(each[receivers] + others, _LEAST))

        senders, packets = total(np.sign(rate)), total(rate)
        load = total(rate * self._model.airtime(size))
        self._assigned += len(load)
        self._overloaded += int((load > self._model.most_load).sum())
        values = np.stack([load, packets / senders, load / packets], axis=1)
        levels = np.rint(np.log(values) / np.log(_RATIOS)).astype(np.int64)
        return [self._curve(*row) for row in levels.tolist()]

    def _work_out_curve(self, *levels: int) -> Floats:
        """Computes the curve for a load, a rate and an airtime, given as powers of _RATIOS."""
        load, rate, airtime = (_RATIOS ** np.array(levels)).tolist()
        if load < 2 * _LEAST:
            return np.ones(len(self._path.distances))
        density = load / (rate * airtime * self._path.sensed_length)
        return self._model.undisturbed(density, rate, airtime)
