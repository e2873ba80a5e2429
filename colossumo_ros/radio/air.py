"""What a medium shares with its carrier: the radios, their audience, and the links on their way."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import Link, Packet
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.radio.audience import Audience
from colossumo_ros.radio.batch import FATES, Batch, Stage
from colossumo_ros.radio.delivery_stats import DeliveryStats
from colossumo_ros.radio.draws import PacketKeys
from colossumo_ros.radio.layout import Ints, Layout, Radios

Results = tuple[dict[str, float | None], dict[str, list[tuple[Any, ...]]]]  # figures and tables

_MOST_LINKS = 3_000_000  # on their way at once, which is about half a gigabyte


class Air:
    """Passes packets through the `stages`, and holds their links until they arrive.

    A listener to anyone gets no link from beyond the `horizon`, in metres.
    """

    def __init__(self, setup: Setup, radios: Radios, stages: list[Stage], horizon: float) -> None:
        self.clock, self.settings = setup.clock, setup.v2x
        self.radios, self.stages, self._horizon = radios, stages, horizon
        self.audience = Audience()
        self.stats = DeliveryStats(derive_seed(setup.seed, "radio/census"))
        self.in_flight: defaultdict[int, list[Link]] = defaultdict(list)  # by step of arrival
        self.flying = 0  # those links, and the ones whose arrival is not known yet
        self.on_withheld: Callable[[list[Packet]], None] = lambda _: None
        self._packet_keys = PacketKeys()

    def check_room(self, packets: list[Packet]) -> None:
        """Raises before the links are made, since there may be more than memory holds."""
        if math.isinf(self._horizon) and len(packets) * len(self.radios.keys) > _MOST_LINKS:
            broadcasts = [packet.type for packet in packets if not packet.recipient]
            _check_links(sum(len(self.audience.of(None, kind)) for kind in broadcasts))

    def take_off(self, links: int) -> None:
        self.flying += links
        _check_links(self.flying)

    def batch(self, step: int, packets: list[Packet], counted: Ints) -> Batch:
        """Passes through the stages the links that are listened for, and those `counted`."""
        layout = self.radios.layout(step)
        listened = self._listened_links(layout, packets)
        self.take_off(len(listened))
        is_new = np.searchsorted(listened, counted, "right") == np.searchsorted(listened, counted)
        links = np.concatenate([listened, counted[is_new]])
        keys = self._packet_keys.of(step, packets)
        batch = Batch(step, packets, keys, layout, links, len(listened))
        for stage in self.stages:
            stage(batch)
        return batch

    def schedule(self, step: int, packet: Packet, receiver: str, fate: int, aired: bool) -> None:
        """Has a link arrive, or fail to, at `step`. Its fate is a place in FATES."""
        received = None if fate else self.clock.time(step)
        self.in_flight[step].append(Link(packet, receiver, received, FATES[fate], aired))

    def _listened_links(self, layout: Layout, packets: list[Packet]) -> Ints:
        """Returns the links to those that listen, in Batch's form and sorted."""
        roster, audience, size = layout.roster, self.audience, len(layout.x)
        named: list[int] = []
        broadcasts: defaultdict[str, list[int]] = defaultdict(list)
        for place, packet in enumerate(packets):
            if packet.recipient:
                receivers = audience.receivers(packet)
            else:
                receivers = audience.of(packet.sender, packet.type)
                broadcasts[packet.type].append(place)
            named += [place * size + roster.row[name] for name in receivers]
        links = [np.array(named, np.int64)]
        for message_type, places in broadcasts.items():
            if open_to_all := audience.of(None, message_type):
                senders = roster.rows([packets[place].sender for place in places])
                which, row, _ = layout.near(senders, roster.rows(open_to_all), self._horizon)
                links.append(np.array(places)[which] * size + row)
        return np.sort(np.concatenate(links))


class Carrier:
    """Decides when and whether packets arrive, and counts them for delivery.csv.

    The medium passes on to it each call of the same name. Only `send` must be overridden.
    """

    busy_ratio: Callable[[str], float] | None = None  # a radio's, if it is measured

    def __init__(self, air: Air) -> None:
        self.air = air

    def copy(self, air: Air) -> "Carrier":
        return type(self)(air)

    def send(self, step: int, packets: list[Packet]) -> None:
        raise NotImplementedError

    def advance(self, step: int) -> None: ...

    def add(self, vehicle: str) -> None: ...

    def remove(self, vehicle: str) -> None: ...

    def settle(self, step: int) -> None: ...

    def restart(self) -> None: ...

    def results(self) -> Results:
        return {}, {}

    def warnings(self) -> Iterable[str]:
        return ()


def _check_links(count: int) -> None:
    if count > _MOST_LINKS:
        raise RunError(
            f"over {_MOST_LINKS} packets would be on their way to listeners at once; "
            "set v2x.communication_range, or listen to fewer senders"
        )
