"""Turns the time for which each radio has sensed the channel busy into busy ratios."""

import numpy as np

from colossumo_ros.radio.layout import Floats, Ints
from colossumo_ros.radio.packet.frames import Records, with_room

WINDOW = 100_000  # µs over which a busy ratio is measured
TICK = 10_000  # µs. Each radio's windows end at one of the ten ticks of a WINDOW.
_METER = np.dtype([("since", "i8"), ("busy_time", "f8"), ("ratio", "f8"), ("phase", "i8")])
_OFF = -1


class Meters:
    """Has a meter for each slot, whose windows end `phase` µs after each multiple of WINDOW.

    A first window that is shorter than `shortest` µs gives no ratio.
    """

    def __init__(self, shortest: int) -> None:
        self._shortest = shortest
        self._meters: Records = np.zeros(0, _METER)
        self._used = 0
        self.ratios: Floats = self._meters["ratio"]  # by slot

    def switch_on(self, slot: int, now: int, phase: int) -> None:
        self._meters, self._used = with_room(self._meters, slot + 1), max(self._used, slot + 1)
        self._meters[slot] = now, 0, 0, phase
        self.ratios = self._meters["ratio"]

    def switch_off(self, slot: int) -> None:
        self._meters["phase"][slot] = _OFF

    def ending(self, now: int) -> Ints:
        """Returns the slots whose windows end now."""
        return np.flatnonzero(self._meters["phase"][: self._used] == now % WINDOW)

    def read(self, now: int, slots: Ints, busy_times: Floats) -> Ints:
        """Ends the windows of these slots, and returns those that have a new ratio."""
        since, before = self._meters["since"], self._meters["busy_time"]
        whole: Ints = slots[now - since[slots] >= self._shortest]
        self.ratios[whole] = (busy_times[whole] - before[whole]) / (now - since[whole])
        since[slots], before[slots] = now, busy_times[slots]
        return whole
