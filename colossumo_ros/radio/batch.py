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
    "jamming",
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
        moment: int,
        packets: list[Packet],
        keys: Keys,
        layout: Layout,
        links: Ints,
        listened: int,
    ) -> None:
        """Takes each link as its packet's place times the number of radios, plus a row."""
        self.moment = moment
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
        self.rssi: Floats | None = None  # dBm of the listened links, if a stage knows them

    def __len__(self) -> int:
        return len(self.fate)

    def with_links(self, links: Ints) -> "Batch":
        """Returns the same packets, with other links."""
        return Batch(self.moment, self.packets, self._own_keys, self.layout, links, 0)

    def powers(self, usual: float) -> Floats:
        """Returns the dBm of each packet, given those of one that sets none."""
        return np.array([usual if p.tx_power is None else p.tx_power for p in self.packets], float)

    def draws(self, seed: int) -> Floats:
        """Draws a uniform number for each link, whatever the others. Each stage has a seed."""
        return uniform(seed, self.keys, self.packet, self.layout.roster.keys[self.receiver])

    def lose(self, links: Flags, cause: Fate) -> None:
        """Loses these links. One that is already lost keeps its first cause."""
        self.fate[links & (self.fate == 0)] = FATES.index(cause)

    def add_delays(self, delays: Floats) -> None:
        """Delays each link by so many seconds, or loses it where the delay is infinite."""
        lost = np.isinf(delays)
        self.lose(lost, "channel")
        self.delay += np.where(lost, 0, delays)

    def withhold(self, packets: Flags, cause: Fate) -> None:
        """Keeps these packets off the air, and loses their links."""
        self.aired &= ~packets
        self.lose(packets[self.packet], cause)


Stage = Callable[[Batch], None]


class Links:
    """What a Channel is shown. The arrays are its own, so it may write to them."""

    def __init__(self, batch: Batch, seed: int) -> None:
        layout, packets = batch.layout, batch.packets
        names = np.array(layout.roster.names, object)
        self.time = packets[0].sent
        self.sender, self.receiver = names[batch.sender], names[batch.receiver]
        self.type = np.array([packet.type for packet in packets], object)[batch.packet]
        self.size = np.array([packet.size for packet in packets])[batch.packet]
        self.distance = batch.distance.copy()
        self.sender_x, self.sender_y = layout.x[batch.sender], layout.y[batch.sender]
        self.receiver_x, self.receiver_y = layout.x[batch.receiver], layout.y[batch.receiver]
        self.draw = batch.draws(seed)

    def __len__(self) -> int:
        return len(self.distance)
