"""Decentralised congestion control, after ETSI TS 102 687: a gate before each radio's queues."""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from colossumo_ros.core.packets import Packet
from colossumo_ros.its.congestion import (
    ALPHA,
    BETA,
    CHANGES,
    DUTIES,
    INTERVALS,
    LOADS,
    PAUSES,
    TARGET,
)
from colossumo_ros.its.records import DenmRecord, frame_of
from colossumo_ros.radio.layout import Floats, Ints
from colossumo_ros.radio.packet.frames import LIFETIME, QUEUE_LENGTH, with_room

_STATE = np.dtype([("level", "i8"), ("duty", "f8"), ("earlier", "f8"), ("opens", "i8")])
_MOST_OWED = 10_000  # streams at one gate


class Waiting(NamedTuple):
    """A packet at a gate. Such tuples sort by when they were handed over."""

    born: int
    serial: int
    frame: int
    priority: int
    airtime: float
    stream: Hashable  # see `stream_of`
    sent: float


def stream_of(packet: Packet) -> Hashable:
    """Returns what a packet has in common with those that it makes out of date."""
    if packet.type == "denm" and (frame := frame_of(packet)):
        assert isinstance(frame.message, DenmRecord)
        return packet.type, packet.recipient, frame.message.originator, frame.message.sequence
    return packet.type, packet.recipient


class _Queue:
    """The packets that wait at one gate, and the streams that it has had to drop a packet of.

    Those go first in their class. Otherwise, of streams that repeat in step, the same ones would
    be dropped every time.
    """

    def __init__(self) -> None:
        self.packets: list[Waiting] = []
        self._owed: dict[Hashable, int] = {}  # with the birth of the first packet that was dropped

    def admit(self, packet: Waiting) -> list[int]:
        """Queues a packet, and returns any frame that it replaces or that no longer fits."""
        packets = self.packets
        for place, older in enumerate(packets):
            if older.stream == packet.stream and older.sent < packet.sent:
                packets[place] = packet
                return [older.frame]
        packets.append(packet)
        alike = [each for each in packets if each.priority == packet.priority]
        if len(alike) <= QUEUE_LENGTH:
            return []
        return self._drop([max(reversed(alike), key=self._rank)])

    def expire(self, now: int) -> list[int]:
        return self._drop([each for each in self.packets if now - each.born > LIFETIME])

    def take(self) -> Waiting:
        first = min(self.packets, key=self._rank)
        self.packets.remove(first)
        self._owed.pop(first.stream, None)
        return first

    def _rank(self, packet: Waiting) -> tuple[int, float]:
        return packet.priority, self._owed.get(packet.stream, math.inf)

    def _drop(self, packets: list[Waiting]) -> list[int]:
        for packet in packets:
            self.packets.remove(packet)
            self._owed.setdefault(packet.stream, packet.born)
            if len(self._owed) > _MOST_OWED:
                del self._owed[next(iter(self._owed))]
        return [packet.frame for packet in packets]


class Gates:
    """Holds each radio's packets until congestion control lets the next one pass.

    A packet takes the place of a waiting one of its stream from an earlier step, so that a radio
    which may send less often than its application does sends fresh data.
    """

    def __init__(self, adaptive: bool) -> None:
        self._adaptive = adaptive
        self._states = np.zeros(0, _STATE)
        self._coming: defaultdict[int, list[Waiting]] = defaultdict(list)  # heaps, by slot
        self._queues: defaultdict[int, _Queue] = defaultdict(_Queue)

    def switch_on(self, slot: int) -> None:
        self._states = with_room(self._states, slot + 1)
        self._states[slot] = 0, sum(DUTIES) / 2, math.nan, 0

    def switch_off(self, slot: int) -> list[int]:
        """Forgets a radio's packets, and returns their frames."""
        packets = self._coming.pop(slot, []) + self._queues.pop(slot, _Queue()).packets
        return [each.frame for each in packets]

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
            queue = self._queues[slot]
            waiting = queue.packets
            level, duty, _, opens = states[slot]
            while True:
                if coming and coming[0].born < until and not (waiting and opens < coming[0].born):
                    opens = max(opens, coming[0].born)
                    dropped += queue.admit(heapq.heappop(coming))
                elif waiting and opens < until:
                    dropped += queue.expire(opens)
                    if waiting:
                        first = queue.take()
                        passed.append((first.frame, opens))
                        opens += self._interval(first.airtime, level, duty)
                else:
                    break
            self._states["opens"][slot] = opens
            if not (coming or waiting):
                del self._coming[slot]
        return passed, dropped

    def _interval(self, airtime: float, level: int, duty: float) -> int:
        """Returns the µs for which a gate stays shut after a packet has passed."""
        if not self._adaptive:
            return INTERVALS[level]
        return round(airtime + min(max(airtime / duty, PAUSES[0]), PAUSES[1]))
