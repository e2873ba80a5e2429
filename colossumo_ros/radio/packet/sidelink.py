"""The sidelink's channel access: LTE's mode 4 and NR's mode 2, which differ only in their `Pool`.

A *resource* is some neighbouring subchannels in one slot of time, which LTE calls a subframe.
A packet takes a reservation of its radio that is free and of its width, or else makes one, so each
periodic stream comes to have its own. A one-shot packet does neither.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from colossumo_ros.radio.layout import Floats, Ints
from colossumo_ros.radio.packet.frames import LIFETIME, MOST_COPIES, Records, with_room
from colossumo_ros.radio.packet.sidelink_loops import RESERVATIONS, SENSED, SPAN, advance

_LONGEST_WAIT = 100  # ms within which a resource is chosen, however long the period is
_LATER_PARTS = 20  # ms within which the next part of a large packet is sent
_LAPSE = 1000  # ms after which an unused reservation is given up

_RADIO = np.dtype(
    [
        ("busy", "i8"),  # subchannels, summed over slots
        ("sending", "i8"),  # the latest slot in which it sent, plus 1
        ("jamming", "f8"),  # mW in each subchannel
        ("on", "?"),
        ("random", "u8"),
        ("used", "i8", RESERVATIONS),  # the slot of each one's latest first copy
        *[(name, "i2", RESERVATIONS) for name in ("width", "left", "copies")],
        # For each copy: its slots after the first copy, and its first subchannel.
        *[(name, "i1", (RESERVATIONS, MOST_COPIES)) for name in ("later", "subchannel")],
    ],
    align=True,
)
_SLOTS = "period", "window", "later_parts", "lapse", "remembered", "processing"
_LEVELS = "noise", "threshold", "reserved_from", "meter"
_RULES = np.dtype(
    [(name, "i8") for name in (*_SLOTS, "slot", "kept_for", "largest", "lifetime", "copies")]
    + [(name, "f8") for name in (*_LEVELS, "keep")]
    + [(name, "?") for name in ("mode_2", "leaks", "jammed")],
    align=True,
)


class Pool(Struct, frozen=True, kw_only=True):
    """The resources of a sidelink, and the rules for their use. Powers are in dBm.

    In mode 2 a radio heeds only the reservations that it decodes, remembers one period, does not
    rank resources by their energy, and reserves only for packets that are periodic.
    """

    subchannels: int
    channel_width: float  # in subchannels, with the blocks that none of them has
    holds: Sequence[int]  # the bytes that fit in each of equal steps up to all the subchannels
    period: int  # ms
    keep: float  # the chance that a reservation is kept when it runs out
    noise: float  # in a subchannel
    threshold: float  # of the weakest packet that is heard
    reserved_from: float  # in a subchannel, from which another's reservation is heeded
    meter: float  # from which a subchannel counts towards the busy ratio
    slot: int = 1000  # µs
    mode_2: bool = False
    copies: int = 1  # of each packet
    processing: int = 0  # slots before its use at which a resource is re-evaluated; 0 is never
    # By a packet's width and first subchannel: the share of its power in one of its subchannels
    # that falls in each subchannel. With None, nothing leaks.
    leakage: Floats | None = None


class Sidelink:
    """The `Access` of both sidelinks."""

    jitter = 0

    def __init__(self, pool: Pool) -> None:
        self._pool, self._holds, count = pool, np.array(pool.holds), pool.subchannels
        self.largest, self.copies = pool.holds[-1], pool.copies
        self.channel_width = pool.channel_width
        self._rules = _rules_of(pool)
        period, remembered, window = self._rules[["period", "remembered", "window"]][0].tolist()
        ahead = period + SPAN + 1
        self._radios: Records = np.zeros(0, _RADIO)
        # Rings by time and then by radio. In mW: what was sensed, and what others have reserved.
        self._sensed: Records = np.zeros((1 if pool.mode_2 else SENSED, 0, count), np.float32)
        self._reserved: Records = np.zeros((ahead, 0, count), np.float32)
        # Rings by radio and then by time: the slots that it sends in, and the ms of its packets.
        self._own: Records = np.zeros((0, 1 << (remembered + ahead).bit_length()), np.int64)
        self._handed: Records = np.zeros((0, pool.period + 1), np.int64)
        self._calendar = np.full(ahead, -1)  # the first frame of each slot's list
        self._scratch = np.empty((2, window * count))
        self._leakage = np.ones((count + 1, count, count)) if pool.leakage is None else pool.leakage

    def switch_on(self, slot: int, key: int, now: int) -> None:
        if slot < len(self._radios) and self._radios["random"][slot]:  # it had another radio
            self._sensed[:, slot] = self._reserved[:, slot] = 0
        self._radios = with_room(self._radios, slot + 1)
        room = len(self._radios)
        self._own, self._handed = with_room(self._own, room), with_room(self._handed, room)
        self._sensed = with_room(self._sensed, room, 1)
        self._reserved = with_room(self._reserved, room, 1)
        self._radios[slot], self._own[slot], self._handed[slot] = 0, -1, -1
        self._radios[["on", "random"]][slot] = True, key

    def switch_off(self, slot: int) -> None:
        self._radios["on"][slot] = False

    def bands(self, sizes: Ints) -> Floats:
        steps = np.minimum(np.searchsorted(self._holds, sizes) + 1, len(self._holds))
        # A packet's control message fills a subchannel, however small the packet is.
        return np.asarray(np.maximum(steps * self._pool.subchannels / len(self._holds), 1))

    def airtimes(self, sizes: Ints, rates: Floats) -> Floats:
        slots = self.copies * -(-sizes // self.largest)
        return self._pool.slot * slots * np.ceil(self.bands(sizes)) / self._pool.subchannels

    def jam(self, powers: Floats, now: int) -> None:
        self._radios["jamming"][: len(powers)], self._rules["jammed"] = powers, powers.any()

    def advance(self, frames: Records, links: Records, ready: Ints, now: int, until: int) -> None:
        memory = self._sensed, self._reserved, self._own, self._calendar, self._scratch
        times = now // self._pool.slot, until // self._pool.slot
        tables = self._rules, self._handed, self._leakage
        advance(self._radios, frames, links, ready, times, memory, tables)

    def busy_times(self, now: int) -> Floats:
        return np.asarray(self._radios["busy"] * (self._pool.slot / self._pool.subchannels))


def _rules_of(pool: Pool) -> Records:
    """Returns the pool's rules as the compiled loops read them, in slots and mW."""
    rules, in_a_ms = np.zeros(1, _RULES), 1000 // pool.slot
    for name in ("slot", "keep", "mode_2", "copies", "processing"):
        rules[name] = getattr(pool, name)
    for name in _LEVELS:
        rules[name] = 10 ** (getattr(pool, name) / 10)
    window = min(pool.period, _LONGEST_WAIT)
    rules["period"], rules["window"] = pool.period * in_a_ms, window * in_a_ms
    rules["later_parts"], rules["lapse"] = min(window, _LATER_PARTS) * in_a_ms, _LAPSE * in_a_ms
    rules["remembered"] = rules["period"] if pool.mode_2 else SENSED
    # The fewest packets that a reservation is kept for. The most is three times that.
    rules["kept_for"] = 500 // max(window, 20)
    rules["largest"], rules["lifetime"] = pool.holds[-1], LIFETIME
    rules["leaks"] = pool.leakage is not None
    return rules
