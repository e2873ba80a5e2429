"""Decentralised congestion control, after ETSI TS 102 687: a gate before each radio's queues."""

import heapq
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from colossumo_ros.core.congestion import (
    ALPHA,
    BETA,
    CHANGES,
    DUTIES,
    INTERVALS,
    LOADS,
    PAUSES,
    TARGET,
)
from colossumo_ros.radio.layout import Floats, Ints
from colossumo_ros.radio.packet.frames import LIFETIME, QUEUE_LENGTH, with_room

_STATE = np.dtype([("level", "i8"), ("duty", "f8"), ("earlier", "f8"), ("opens", "i8")])


class Waiting(NamedTuple):
    """A packet at a gate. Such tuples sort by when they were handed over."""

    born: int
    serial: int
    frame: int
    priority: int
    airtime: float
    stream: tuple[str, str]  # its type and recipient
    sent: float


class Gates:
    """Holds each radio's packets until congestion control lets the next one pass.

    A packet takes the place of a waiting one of its stream from an earlier step, so that a radio
    which may send less often than its application does sends fresh data.
    """

    def __init__(self, adaptive: bool) -> None:
        self._adaptive = adaptive
        self._states = np.zeros(0, _STATE)
        self._coming: defaultdict[int, list[Waiting]] = defaultdict(list)  # heaps, by slot
        self._waiting: dict[int, list[Waiting]] = {}

    def switch_on(self, slot: int) -> None:
        self._states = with_room(self._states, slot + 1)
        self._states[slot] = 0, sum(DUTIES) / 2, math.nan, 0

    def switch_off(self, slot: int) -> list[int]:
        """Forgets a radio's packets, and returns their frames."""
        return [each.frame for each in self._coming.pop(slot, []) + self._waiting.pop(slot, [])]

    def add(self, slot: int, packet: Waiting) -> None:
        heapq.heappush(self._coming[slot], packet)

    def measure(self, slots: Ints, busy_ratios: Floats) -> None:
        """Updates each radio's reactive level and adaptive duty cycle. Call it every 100 ms."""
        states = self._states[slots]
        states["level"] += np.sign(np.searchsorted(LOADS, busy_ratios, "right") - states["level"])
        second = ~np.isnan(states["earlier"])
        change = np.clip(BETA * (TARGET - (states["earlier"] + busy_ratios) / 2), *CHANGES)
        states["duty"][second] = np.clip((1 - ALPHA) * states["duty"] + change, *DUTIES)[second]
        states["earlier"] = np.where(second, math.nan, busy_ratios)
        self._states[slots] = states

    def release(self, until: int) -> tuple[list[tuple[int, int]], list[int]]:
        """Returns the frames that pass before `until`, with their times, and those it drops."""
        passed: list[tuple[int, int]] = []
        dropped: list[int] = []
        states = self._states.tolist()
        for slot, coming in list(self._coming.items()):
            waiting = self._waiting.setdefault(slot, [])
            level, duty, _, opens = states[slot]
            while True:
                if coming and coming[0].born < until and not (waiting and opens < coming[0].born):
                    opens = max(opens, coming[0].born)
                    dropped += _admit(waiting, heapq.heappop(coming))
                elif waiting and opens < until:
                    dropped += [each.frame for each in waiting if opens - each.born > LIFETIME]
                    waiting[:] = [each for each in waiting if opens - each.born <= LIFETIME]
                    if first := min(waiting, key=lambda each: each.priority, default=None):
                        waiting.remove(first)
                        passed.append((first.frame, opens))
                        opens += self._interval(first.airtime, level, duty)
                else:
                    break
            self._states["opens"][slot] = opens
            if not (coming or waiting):
                del self._coming[slot], self._waiting[slot]
        return passed, dropped

    def _interval(self, airtime: float, level: int, duty: float) -> int:
        """Returns the µs for which a gate stays shut after a packet has passed."""
        if not self._adaptive:
            return INTERVALS[level]
        return round(airtime + min(max(airtime / duty, PAUSES[0]), PAUSES[1]))


def _admit(waiting: list[Waiting], packet: Waiting) -> list[int]:
    """Queues a packet, and returns any frame that is dropped: the one it replaces, or its own."""
    for place, older in enumerate(waiting):
        if older.stream == packet.stream and older.sent < packet.sent:
            waiting[place] = packet
            return [older.frame]
    if sum(each.priority == packet.priority for each in waiting) >= QUEUE_LENGTH:
        return [packet.frame]
    waiting.append(packet)
    return []
