"""One step's links in columns, as they pass through the stages of a channel."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np

from colossumo_ros.core.packets import Packet
from colossumo_ros.radio.draws import uniform
from colossumo_ros.radio.layout import Flags, Floats, Ints, Keys, Layout

Fate = Literal[
    "delivered",
    "outage",
    "queue",
    "range",
    "weak_signal",
    "half_duplex",
    "interference",
    "channel",
    "loss",
]
FATES: tuple[Fate, ...] = get_args(Fate)
LONGEST_DELAY = 60.0  # s from any one stage, which bounds the packets in flight


class Batch:
    """The first `listened` links go to applications. The rest are there for delivery.csv."""

    def __init__(
        self,
        step: int,
        packets: list[Packet],
        keys: Keys,
        layout: Layout,
        links: Ints,
        listened: int,
    ) -> None:
        """Each link is given as its packet's place times the number of radios, plus a row."""
        self.step = step
        self.packets = packets
        self.layout = layout
        self.listened = listened
        # One entry a packet.
        self.sources = layout.roster.rows([packet.sender for packet in packets])
        self._own_keys, self.keys = keys, keys + layout.roster.keys[self.sources]
        self.aired = np.ones(len(packets), np.bool_)
        self.held = np.zeros(len(packets))  # s before it reaches the radio; a part of `delay`
        # One entry a link.
        self.packet, self.receiver = np.divmod(links, len(layout.x))
        self.sender = self.sources[self.packet]
        self.distance = layout.distance(self.sender, self.receiver)
        self.delay = np.zeros(len(links))
        self.fate = np.zeros(len(links), np.int8)  # places in FATES

    def __len__(self) -> int:
        return len(self.fate)

    def with_links(self, links: Ints) -> "Batch":
        """The same packets, with other links."""
        return Batch(self.step, self.packets, self._own_keys, self.layout, links, 0)

    def draws(self, seed: int) -> Floats:
        """A uniform number for each link, which no other link affects. Each stage has a seed."""
        return uniform(seed, self.keys, self.packet, self.layout.roster.keys[self.receiver])

    def lose(self, links: Flags, cause: Fate) -> None:
        """A link that is already lost keeps its first cause."""
        self.fate[links & (self.fate == 0)] = FATES.index(cause)

    def withhold(self, packets: Flags, cause: Fate) -> None:
        """These packets never reach the air."""
        self.aired &= ~packets
        self.lose(packets[self.packet], cause)


Stage = Callable[[Batch], None]
