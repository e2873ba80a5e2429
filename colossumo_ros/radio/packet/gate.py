"""The gate at which a radio's packets wait for congestion control, before they are queued."""

import heapq
import math
from collections.abc import Hashable
from typing import NamedTuple

from colossumo_ros.core.packets import Packet
from colossumo_ros.its.congestion import Control
from colossumo_ros.its.records import DenmRecord, frame_of
from colossumo_ros.radio.packet.frames import LIFETIME, QUEUE_LENGTH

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


class Gate:
    """Holds one radio's packets until its `control` lets the next one pass.

    A packet takes the place of a waiting one of its stream from an earlier time, so that a radio
    which may send less often than its application does sends fresh data. A stream that had a packet
    dropped goes first in its class. Otherwise, of streams that repeat in step, the same ones would
    be dropped every time.
    """

    def __init__(self, control: Control) -> None:
        self.control = control
        self.coming: list[Waiting] = []  # a heap of the packets that are not handed over yet
        self.waiting: list[Waiting] = []
        self._owed: dict[Hashable, int] = {}  # with the birth of the first packet that was dropped
        self.opens = 0  # when the next packet may pass

    def add(self, packet: Waiting) -> None:
        heapq.heappush(self.coming, packet)

    def release(self, until: int, passed: dict[int, int], dropped: list[int]) -> None:
        """Notes the frames that pass before `until`, with their times, and those that it drops."""
        coming, waiting = self.coming, self.waiting
        while True:
            opens = self.opens
            if coming and coming[0].born < until and not (waiting and opens < coming[0].born):
                self.opens = max(opens, coming[0].born)
                dropped += self._admit(heapq.heappop(coming))
            elif waiting and opens < until:
                dropped += self._drop([each for each in waiting if opens - each.born > LIFETIME])
                if waiting:
                    waiting.remove(first := min(waiting, key=self._rank))
                    self._owed.pop(first.stream, None)
                    passed[first.frame] = opens
                    self.opens += round(self.control.interval(first.airtime))
            else:
                return

    def _admit(self, packet: Waiting) -> list[int]:
        """Queues a packet, and returns any frame that it replaces or that no longer fits."""
        for place, older in enumerate(self.waiting):
            if older.stream == packet.stream and older.sent < packet.sent:
                self.waiting[place] = packet
                return [older.frame]
        self.waiting.append(packet)
        alike = [each for each in self.waiting if each.priority == packet.priority]
        if len(alike) <= QUEUE_LENGTH:
            return []
        return self._drop([max(reversed(alike), key=self._rank)])

    def _rank(self, packet: Waiting) -> tuple[int, float]:
        return packet.priority, self._owed.get(packet.stream, math.inf)

    def _drop(self, packets: list[Waiting]) -> list[int]:
        for packet in packets:
            self.waiting.remove(packet)
            self._owed.setdefault(packet.stream, packet.born)
            if len(self._owed) > _MOST_OWED:
                del self._owed[next(iter(self._owed))]
        return [packet.frame for packet in packets]
