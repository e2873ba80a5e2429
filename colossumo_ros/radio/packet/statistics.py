"""What a packet-level run measures of its channel. It only observes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from colossumo_ros.core.clock import Clock
from colossumo_ros.radio.batch import FATES
from colossumo_ros.radio.delivery_stats import BIN, BINS, bins_of
from colossumo_ros.radio.layout import Floats, Ints, Keys

_NEAR = 300.0  # m within which the gaps between receptions are measured
_LEAVING = 400.0  # m within which a pair is seen to have parted
_LONGEST_GAP = 60_000_000  # µs, after which a pair is forgotten
_MOST_UNCOUNTED = 50_000  # receptions
_CROWD = 10  # radios, below which it is no fault that they send together


class ChannelStatistics:
    """Collects load, fates and waits. All but the load over time leave out the warm-up."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._load: list[tuple[float, int, float, float]] = []
        self._sent = self._sent_in_a_crowd = 0  # packets
        self.restart()

    def restart(self) -> None:
        """Forgets what was counted during the warm-up."""
        # For each reception, and each sign that a pair has parted: the pair, the time, which it is.
        self._heard = [(np.zeros(0, np.uint64), np.zeros(0, int), np.zeros(0, bool))]
        self._uncounted = 0
        self._first_load = len(self._load)
        self._fates = np.zeros(BINS * len(FATES))
        self._delays: Counter[int] = Counter()
        self._gaps: Counter[int] = Counter()

    def load(self, time: int, ratios: Floats) -> None:
        if len(ratios):
            when = self._clock.time_at(time // 1000)
            self._load.append((when, len(ratios), float(ratios.mean()), float(ratios.max())))

    def senders(self, count: int, radios: int) -> None:
        """Notes how many of the radios sent at one moment, for the warning that they bunch."""
        self._sent += count
        if radios >= _CROWD and count > radios / 2:
            self._sent_in_a_crowd += count

    def access_delays(self, delays: Ints) -> None:
        self._delays.update(_rounded(delays))

    def links(
        self, pairs: Keys, times: Ints, distance: Floats, fates: Ints, weight: Floats
    ) -> None:
        """Counts settled links by distance and fate, and keeps the times of near receptions."""
        places = bins_of(distance) * len(FATES) + fates
        self._fates += np.bincount(places, weight, len(self._fates))
        near = distance <= _NEAR
        keep = np.where(near, fates == 0, distance <= _LEAVING)
        self._heard.append((pairs[keep], times[keep], near[keep]))
        self._uncounted += len(self._heard[-1][0]) + 50  # even empty arrays take memory
        if self._uncounted > _MOST_UNCOUNTED:
            self._count_gaps()

    def figures(self) -> dict[str, float | None]:
        """Returns the values that the summary gains at packet level."""
        self._count_gaps()
        _, radios, means, _ = np.reshape(self._load[self._first_load :], (-1, 4)).T
        mean = swing = None
        if len(means):
            mean = float(radios @ means / radios.sum())
            swing = float(np.ptp(np.percentile(means, [5, 95])))
        return {
            "busy_ratio": mean,
            "busy_ratio_swing": swing,
            "access_delay_p99": _p99(self._delays),
            "reception_gap_p99": _p99(self._gaps),
        }

    def tables(self) -> dict[str, list[tuple[Any, ...]]]:
        self._count_gaps()
        fates = np.rint(self._fates).astype(int).reshape(BINS, len(FATES))
        times = {"access_delay": self._delays, "reception_gap": self._gaps}
        return {
            "load": [(time, n, round(mean, 5), round(top, 5)) for time, n, mean, top in self._load],
            "fates": [(row * BIN, FATES[f], fates[row, f]) for row, f in np.argwhere(fates)],
            "waits": [
                (name, time / 1e6, count)
                for name, counts in times.items()
                for time, count in sorted(counts.items())
            ],
        }

    def warnings(self) -> Iterator[str]:
        if self._sent_in_a_crowd > self._sent / 2:
            yield (
                "most radios send at the same moments, so the channel looks busier than it would "
                "be; start periodic sending with `every` in on_start, or add a random offset"
            )

    def _count_gaps(self) -> None:
        """Counts the gaps between the receptions that were kept, and keeps each pair's last."""
        pairs, times, near = map(np.concatenate, zip(*self._heard, strict=True))
        order = np.lexsort((times, pairs))
        pairs, times, near = pairs[order], times[order], near[order]
        same = pairs[1:] == pairs[:-1]
        self._gaps.update(_rounded(np.diff(times)[same & near[1:] & near[:-1]]))
        keep = near & (times > times.max(initial=0) - _LONGEST_GAP)
        keep[:-1] &= ~same
        self._heard, self._uncounted = [(pairs[keep], times[keep], near[keep])], 0


def _rounded(times: Ints) -> dict[int, int]:
    """Counts how often each time in µs occurs, to three digits, so that memory stays flat."""
    unit = 10 ** np.maximum(np.log10(np.maximum(times, 1)).astype(int) - 2, 0)
    values, counts = np.unique((times + unit // 2) // unit * unit, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _p99(counts: Counter[int]) -> float | None:
    """Returns the 99th percentile, in seconds, of times that were counted in µs."""
    if not counts:
        return None
    times, numbers = np.array(sorted(counts.items())).T
    return float(times[np.searchsorted(numbers.cumsum(), 0.99 * numbers.sum())] / 1e6)
