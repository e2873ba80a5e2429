"""Random numbers that belong to a link, so that no link's luck depends on who else is on the air.

A generator would hand out its numbers in the order of the links, and one more radio would shift
them all. Here each is a hash of what identifies its link. A *key* is a 64-bit hash.
"""

import math

import numpy as np

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.packets import Packet
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.radio.layout import Floats, Ints, Keys

# The constants of the SplitMix64 generator's output function.
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


class PacketKeys:
    """Tells a sender's packets apart: by time, type and recipient, and then by their order."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._time = clock, math.nan
        # Kept between calls, because a ROS node's packets follow the applications' at one moment.
        self._counts: dict[tuple[str, str, str], int] = {}

    def of(self, packets: list[Packet]) -> Keys:
        """Takes packets in order of time."""
        counts, kinds = self._counts, []
        for packet in packets:
            if packet.sent != self._time:
                self._time = packet.sent
                counts.clear()
            stream = packet.sender, packet.type, packet.recipient
            number = counts[stream] = counts.get(stream, 0) + 1
            # A unicast's recipient is its link's receiver, which the draw takes in anyway.
            kinds.append((packet.sent, packet.type, not packet.recipient, number))
        keys = {kind: self._key(*kind) for kind in set(kinds)}
        return np.fromiter(map(keys.__getitem__, kinds), np.uint64, len(kinds))

    def _key(self, sent: float, message_type: str, broadcast: bool, number: int) -> int:
        step, later = divmod(self._clock.moment(sent), self._clock.step_ms)
        name = f"{number}:{broadcast}:{message_type}"
        return derive_seed(step, f"+{later}:{name}" if later else name)


def uniform(seed: int, sources: Keys, source: Ints, receivers: Keys) -> Floats:
    """Draws a number in [0, 1) for each link, from `sources[source]` and its receiver's key."""
    # A source is mixed before the receiver is added, so that a link differs from its reverse.
    keys = mixed(mixed(sources ^ np.uint64(seed))[source] + receivers)
    return np.asarray((keys >> 11).view(np.int64) * 2.0**-53)


def mixed(keys: Keys) -> Keys:
    """Makes each bit depend on all the others, in place."""
    keys ^= keys >> 30
    keys *= _FIRST
    keys ^= keys >> 27
    keys *= _SECOND
    keys ^= keys >> 31
    return keys
