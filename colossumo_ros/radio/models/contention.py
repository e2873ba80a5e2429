"""Delivery by distance and load: the stage that runs an analytical model."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Set
from functools import lru_cache
from itertools import compress
from operator import attrgetter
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


class AnalyticalModel(Hashable, Protocol):
    """What `Contention` needs of a technology's published equations."""

    propagation: Propagation
    most_load: float  # sensed airtime a second, beyond which there are no published results

    def airtime(self, size: int) -> float:
        """Returns the seconds that a packet of so many bytes is on the air."""

    def undisturbed(self, density: float, rate: float, airtime: float, longer: float) -> Floats:
        """Returns, for each distance, the chance that other senders spare a packet.

        The road is straight, with `density` senders a metre that each send `rate` packets a second.
        This packet takes `longer` times their `airtime`.
        """


Models = Callable[[int, float | None], AnalyticalModel]  # by a packet's size and data rate
_Stream = tuple[str, int, float | None, float | None]  # a sender, a size, a data rate and a power
_stream_of = attrgetter("sender", "size", "data_rate", "tx_power")


class Meter:
    """Measures how much each radio has sent in about the last second."""

    def __init__(self, models: Models, beacon_interval: float) -> None:
        self._models, self._power = models, models(1, None).propagation.budget.power
        self._interval = beacon_interval
        self._window = milliseconds(math.ceil(_WINDOW / self._interval - 1e-6) * self._interval)
        self._history: deque[tuple[int, list[Packet]]] = deque()
        self._packets: Counter[_Stream] = Counter()
        self._since: dict[str, int] = {}  # the moment of each one's first packet

    def add(self, moment: int, packets: list[Packet]) -> None:
        self._history.append((moment, packets))
        for packet in packets:
            self._since.setdefault(packet.sender, moment)
            self._packets[_stream_of(packet)] += 1
        while self._history[0][0] <= moment - self._window:
            for packet in self._history.popleft()[1]:
                self._packets[_stream_of(packet)] -= 1

    def read(self, moment: int, roster: Roster) -> dict[int, Floats]:
        """Returns a row of each radio's packets a second, and one of its airtime a second.

        There are such rows for each power that is in use, in whole dB above the scenario's.
        """
        self._packets = +self._packets
        senders = {stream[0] for stream in self._packets}
        for name in self._since.keys() - roster.row.keys() - senders:
            del self._since[name]
        sent: defaultdict[int, Floats] = defaultdict(lambda: np.zeros((2, len(roster.names))))
        for (sender, size, data_rate, power), count in self._packets.items():
            if (row := roster.row.get(sender)) is not None:
                totals = sent[0 if power is None else round(power - self._power)]
                totals[0, row] += count
                totals[1, row] += count * self._models(size, data_rate).airtime(size)
        age = moment - np.array([self._since.get(name, moment) for name in roster.names])
        # A newcomer has not filled the window. Its last packet stands for one more interval.
        intervals = np.floor(age / 1000 / self._interval + 1e-6) + 1
        seconds = np.minimum(intervals * self._interval, self._window / 1000)
        return {gain: sent[gain] / seconds for gain in sorted(sent)}


class Contention:
    """Loses packets by their distance and by the load at their receiver.

    A *curve* is the chance, by distance, that other senders spare a packet. It follows from the
    receiver's *levels*: the load, packet rate and airtime that it senses. Levels are renewed at
    fixed moments, and found for a newcomer as it arrives, whether or not anyone sends then.
    Otherwise a far-off sender would decide when that is done, and so change the result.

    A packet with a power of its own fares like a usual one from where that would be as strong.
    """

    def __init__(self, models: Models, beacon_interval: float, published: bool, seed: int) -> None:
        """If `published`, each packet is as open to interference as one of the mean size."""
        self._models, self._published = models, published
        self._model = models(1, None)
        self._path = path = self._model.propagation
        # By whole metres, and then 0 for any greater distance.
        self._sensed = np.append(path.sensed(np.arange(path.distances[-1] + 1) + 0.5), 0)
        self._meter = Meter(models, beacon_interval)
        self._seed = seed
        self._next_update = 0
        # The positions for an update, which waits for any packets of its moment.
        self._survey: tuple[int, Layout] | None = None
        self._roster: Roster | None = None
        self._levels: dict[str, tuple[int, ...]] = {}  # by receiver, until the next update
        # For each model and level of airtime, a curve for each radio of the roster.
        self._curves: dict[tuple[AnalyticalModel, int], Floats] = {}
        self._assigned = self._overloaded = 0
        self._curve = lru_cache(maxsize=10_000)(self._work_out_curve)

    def begin(self, moment: int, radios: Set[str], layout: Callable[[int], Layout]) -> None:
        """Takes the radios' positions if any needs new levels. Call it before any packets."""
        if self._survey and self._survey[0] < moment:
            self._meter.add(self._survey[0], [])
            self._assign_levels()
        if moment >= self._next_update:
            wait = min(max(moment / 1000, _FIRST_UPDATE), _UPDATE)
            self._next_update = moment + milliseconds(wait)
            self._levels = {}
        if not radios <= self._levels.keys():
            self._survey = moment, layout(moment)

    def __call__(self, batch: Batch) -> None:
        self._meter.add(batch.moment, list(compress(batch.packets, batch.aired.tolist())))
        self._assign_levels()
        if batch.layout.roster is not self._roster:
            self._roster, self._curves = batch.layout.roster, {}
        budget = self._path.budget
        gains = batch.powers(budget.power) - budget.power
        distance = budget.equivalent(batch.distance, gains[batch.packet])
        clear, spared = np.zeros((2, len(batch)))
        kinds = [self._kind(packet) for packet in batch.packets]
        for kind in dict.fromkeys(kinds):
            these = np.array([each == kind for each in kinds])[batch.packet]
            path = kind[0].propagation
            clear[these] = np.interp(distance[these], path.distances, path.clear, right=0)
            spared[these] = self._spared(
                kind, batch.layout.roster, batch.receiver[these], distance[these]
            )
        draws = batch.draws(self._seed)
        batch.lose(draws >= clear, "weak_signal")
        batch.lose(draws >= clear * spared, "interference")
        # The lowest draws stand for the strongest signals, so none that arrives is too weak to.
        heard = slice(batch.listened)
        batch.rssi = self._path.power(
            distance[heard], draws[heard] / np.maximum(spared[heard], _LEAST)
        )

    def warnings(self) -> Iterator[str]:
        if self._overloaded > _NOTABLE_OVERLOAD * self._assigned:
            yield (
                f"for {self._overloaded / self._assigned:.0%} of the radios' time the channel was "
                "busier than its model was ever checked for, so delivery there is a guess"
            )

    def _kind(self, packet: Packet) -> tuple[AnalyticalModel, int]:
        """Returns a packet's model, and its airtime as a power of the last of _RATIOS."""
        model = self._models(packet.size, packet.data_rate)
        return model, round(math.log(model.airtime(packet.size), _RATIOS[-1]))

    def _spared(
        self, kind: tuple[AnalyticalModel, int], roster: Roster, receivers: Ints, distance: Floats
    ) -> Floats:
        """Reads the receivers' curves for this kind of packet at these distances."""
        if kind not in self._curves:
            model, own = kind
            self._curves[kind] = np.array(
                [
                    self._curve(model, *levels, 0 if self._published else own - levels[-1])
                    for levels in map(self._levels.__getitem__, roster.names)
                ]
            )
        place = np.minimum(distance / SPACING, len(self._path.distances) - 1.000001)
        below, curves = place.astype(np.int64), self._curves[kind]
        low, high = curves[receivers, below], curves[receivers, below + 1]
        return np.asarray(low + (high - low) * (place - below))

    def _assign_levels(self) -> None:
        """Gives levels to each radio of the waiting survey that has none."""
        if self._survey:
            moment, layout = self._survey
            new = [name for name in layout.roster.names if name not in self._levels]
            levels = self._levels_at(moment, layout, layout.roster.rows(new))
            self._levels.update(zip(new, map(tuple, levels.tolist()), strict=True))
            self._survey = self._roster = None

    def _levels_at(self, moment: int, layout: Layout, receivers: Ints) -> Ints:
        """Returns each receiver's levels: those of an even road on which it would sense as much."""
        sent, path = self._meter.read(moment, layout.roster), self._path
        all_packets = np.maximum(sum(rate for rate, _ in sent.values()), _LEAST)
        totals = np.zeros((3, len(receivers)))
        for gain, (rate, airtime) in sent.items():
            place, sender, distance = layout.near(receivers, np.flatnonzero(rate), path.reach(gain))
            metres = path.budget.equivalent(distance, gain).astype(np.int64)
            sensed = self._sensed[np.minimum(metres, len(self._sensed) - 1)]
            for total, each in zip(totals, (rate / all_packets, rate, airtime), strict=True):
                total += each[receivers] + np.bincount(place, sensed * each[sender], len(receivers))
        senders, packets, load = np.maximum(totals, _LEAST)
        self._assigned += len(load)
        self._overloaded += int((load > self._model.most_load).sum())
        values = np.stack([load, packets / senders, load / packets], axis=1)
        return np.asarray(np.rint(np.log(values) / np.log(_RATIOS)), np.int64)

    def _work_out_curve(self, model: AnalyticalModel, *levels: int) -> Floats:
        """Computes a curve from a receiver's levels, and by how many a packet's airtime is more."""
        load, rate, airtime, longer = (np.append(_RATIOS, _RATIOS[-1]) ** np.array(levels)).tolist()
        if load < 2 * _LEAST:
            return np.ones(len(self._path.distances))
        density = load / (rate * airtime * self._path.sensed_length)
        return model.undisturbed(density, rate, airtime, longer)
