"""C-V2X mode 4: sensing, semi-persistent scheduling, and reception.

A *resource* is some neighbouring subchannels in one subframe, of a millisecond. Here subframes
are counted from the start of the run. A packet takes a reservation of its radio that is free and
of its width, or else makes one, so each periodic stream comes to have its own. A one-shot packet
does neither.
"""

import numpy as np

from colossumo_ros.radio.layout import Floats, Ints
from colossumo_ros.radio.packet.frames import LIFETIME, Records, with_room
from colossumo_ros.radio.packet.sidelink_loops import _AHEAD, _OWN, _RESERVATIONS, _SENSED, advance

# For each period, the fewest packets that a reservation is kept for. The most is three times that.
_KEPT_FOR = {100: 5, 50: 10, 20: 25}

_RADIO = np.dtype(
    [
        ("on", "?"),
        ("random", "u8"),
        ("busy", "i8"),  # subchannels, summed over subframes
        ("sending", "i8"),  # the latest subframe in which it sent, plus 1
        *[(name, "i8", _RESERVATIONS) for name in ("used", "subchannel", "width", "left")],
    ],
    align=True,
)
_RULES = np.dtype(
    [(name, "i8") for name in ("period", "kept_for", "bytes", "lifetime")]
    + [(name, "f8") for name in ("keep", "threshold", "meter")]
)


class Sidelink:
    """The `Access` of C-V2X. A subchannel holds `size` bytes.

    `interval`, the seconds between beacons, sets the period. From `threshold` dBm a packet is
    heard, and from `meter` dBm a subchannel counts towards the busy ratio.
    """

    jitter = 0

    def __init__(
        self,
        subchannels: int,
        size: int,
        threshold: float,
        meter: float,
        interval: float,
        keep: float,
    ) -> None:
        self._subchannels, self._size = subchannels, size
        self.largest = subchannels * size
        period = next((each for each in _KEPT_FOR if each <= interval * 1000 + 1e-6), 20)
        rules = (
            period,
            _KEPT_FOR[period],
            size,
            LIFETIME,
            keep,
            10 ** (threshold / 10),
            10 ** (meter / 10),
        )
        self._rules = np.array([rules], _RULES)
        self._radios: Records = np.zeros(0, _RADIO)
        # Rings by subframe and then by slot. In mW: what was sensed, and what others have reserved.
        self._sensed: Records = np.zeros((_SENSED, 0, subchannels), np.float32)
        self._reserved: Records = np.zeros((_AHEAD, 0, subchannels), np.float32)
        self._own: Records = np.zeros((0, _OWN), np.int64)  # holds each subframe that it sends in
        self._calendar = np.full(_AHEAD, -1)  # the first frame of each subframe's list

    def switch_on(self, slot: int, key: int, now: int) -> None:
        if slot < len(self._radios) and self._radios["random"][slot]:  # it had another radio
            self._sensed[:, slot] = self._reserved[:, slot] = 0
        self._radios, self._own = with_room(self._radios, slot + 1), with_room(self._own, slot + 1)
        self._sensed = with_room(self._sensed, len(self._radios), 1)
        self._reserved = with_room(self._reserved, len(self._radios), 1)
        self._radios[slot], self._own[slot] = 0, -1
        self._radios[["on", "random"]][slot] = True, key

    def switch_off(self, slot: int) -> None:
        self._radios["on"][slot] = False

    def widths(self, sizes: Ints) -> Ints:
        return np.minimum(-(-sizes // self._size), self._subchannels)

    def airtimes(self, sizes: Ints, rates: Floats) -> Floats:
        return 1000.0 * -(-sizes // self.largest) * self.widths(sizes) / self._subchannels

    def advance(self, frames: Records, links: Records, ready: Ints, now: int, until: int) -> None:
        memory = self._sensed, self._reserved, self._own, self._calendar
        scratch = np.empty((2, _AHEAD * self._subchannels))
        times = now // 1000, until // 1000
        advance(self._radios, frames, links, ready, times, (*memory, scratch), self._rules)

    def busy_times(self, now: int) -> Floats:
        return np.asarray(self._radios["busy"] * (1000 / self._subchannels))
