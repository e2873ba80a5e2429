"""Carries packets from their senders to the vehicles that listen for them."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from colossumo_ros.core.clock import milliseconds
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import CELLULAR, DELIVERED, DIRECT, LEFT, Link, Listen, Packet
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.radio.audience import Audience
from colossumo_ros.radio.batch import FATES, Batch, Stage
from colossumo_ros.radio.delivery_stats import DeliveryStats
from colossumo_ros.radio.draws import PacketKeys
from colossumo_ros.radio.layout import Ints, Layout, Locate, Roster, radio_key

Results = tuple[dict[str, float | None], dict[str, list[tuple[Any, ...]]]]  # figures and tables

_MOST_RADIOS = 20_000
_MOST_LINKS = 3_000_000  # on their way at once, which is about half a gigabyte


class Medium:
    """Keeps the radios, who listens, and the links on their way. Its carriers decide the fates.

    On the direct link, a listener to anyone gets no link from beyond the `horizon`: so many metres,
    by the packet's `tx_power`. A server is no radio, so that link's `carrier` never learns of it.
    """

    def __init__(
        self,
        setup: Setup,
        locate: Locate,
        horizon: Callable[[float | None], float],
        stages: Callable[[], Iterable[Stage]],
        cellular: Callable[["Medium"], "Carrier"] | None,
        carrier: Callable[["Medium"], "Carrier"],
    ) -> None:
        self._made_from = setup, locate, horizon, stages, cellular
        self._locate, self._horizon = locate, horizon
        self.clock, self.delay, self.stages = setup.clock, setup.v2x.delay, list(stages())
        self.radios: dict[str, int] = {}  # with their keys
        self.servers = setup.servers
        self.audience = Audience()
        self.subscribers = Audience() if cellular else self.audience  # The servers are among these.
        self.hears = self.subscribers.hears
        self.stats = DeliveryStats(derive_seed(setup.seed, "radio/census"))
        self.on_withheld: Callable[[list[Packet]], None] = lambda _: None  # they never go on air
        self._in_flight: dict[int, list[Link]] = {}  # by the moment of arrival
        self._arrivals: list[int] = []  # those moments, as a heap
        self._flying = 0  # those links, and the ones whose arrival is not known yet
        self._retuned = False  # whether any of them may have lost its listener
        self._roster: Roster | None = None
        self._latest_layout: tuple[int, Layout] | None = None  # with its step
        self._packet_keys = PacketKeys(setup.clock)
        outages = [*setup.v2x.outages, *(setup.cellular.outages if setup.cellular else ())]
        self._never_seen = {name for outage in outages for name in outage.vehicles or ()}
        self._cellular = cellular(self) if cellular else None
        self._carrier = carrier(self)
        self.advance, self.busy_ratio = self._carrier.advance, self._carrier.busy_ratio
        if self.servers and (of_a_radio := self.busy_ratio):
            self.busy_ratio = lambda name: 0.0 if name in self.servers else of_a_radio(name)

    def copy(self) -> "Medium":
        """Returns a medium with no radios yet, for listeners who must change nothing in this one.

        Give it each batch of packets after this one, and settle each moment after this one.
        """
        return Medium(*self._made_from, self._carrier.copy)

    def add(self, vehicle: str) -> None:
        if len(self.radios) >= _MOST_RADIOS:
            raise RunError(f"over {_MOST_RADIOS} vehicles have a radio at once; lower their share")
        self._never_seen.discard(vehicle)
        if vehicle in self.servers:
            return
        self.radios[vehicle] = radio_key(vehicle)
        self._roster = self._latest_layout = None
        self._carrier.add(vehicle)

    def remove(self, vehicle: str) -> None:
        del self.radios[vehicle]
        self.audience.remove(vehicle)
        self.subscribers.remove(vehicle)
        self._roster = self._latest_layout = None
        self._retuned = self._flying > 0
        self._carrier.remove(vehicle)

    def listen(self, listen: Listen) -> None:
        if listen.vehicle not in self.servers:
            self.audience.listen(listen)
        if self._cellular:
            self.subscribers.listen(listen)
        self._retuned = self._flying > 0

    def send(self, moment: int, packets: list[Packet]) -> None:
        """Takes the packets sent at `moment`, ordered by sender."""
        if self._cellular and (cellular := [each for each in packets if each.via == CELLULAR]):
            self._cellular.send(moment, cellular)
            if not (packets := [each for each in packets if each.via == DIRECT]):
                return
        if math.isinf(self._horizon(None)) and len(packets) * len(self.radios) > _MOST_LINKS:
            # This check comes first, since the links may be more than memory holds.
            broadcasts = [packet.type for packet in packets if not packet.recipient]
            _check_links(sum(len(self.audience.of(None, kind)) for kind in broadcasts))
        self._carrier.send(moment, packets)

    def next_due(self) -> float:
        """Returns the next moment at which `settle` must be called, besides each step's end."""
        return min(self._arrivals[0] if self._arrivals else math.inf, self._carrier.next_due())

    def settle(self, moment: int) -> list[Link]:
        """Returns the links that have arrived by now, and lost ones that would have."""
        self._carrier.settle(moment)
        links: list[Link] = []
        while self._arrivals and self._arrivals[0] <= moment:
            links += self._in_flight.pop(heapq.heappop(self._arrivals))
        self._flying -= len(links)
        if self._retuned:
            self._retuned = self._flying > 0
            return list(self._to_present_listeners(links))
        return links

    def restart(self) -> None:
        """Forgets the packets that have been sent so far, as the warm-up is over."""
        self.stats.restart()
        self._carrier.restart()

    def results(self) -> Results:
        """Returns further figures for the summary, and the rows of the radio's tables.

        It asks nothing of SUMO, which may have gone.
        """
        figures, tables = self._carrier.results()
        return figures, {"delivery": self.stats.rows(), **tables}

    def warnings(self) -> Iterator[str]:
        """Yields warnings about a run that has ended."""
        for name in sorted(self._never_seen):
            yield f"an outage names '{name}', but no such vehicle had a radio"
        yield from self._carrier.warnings()

    def _to_present_listeners(self, links: list[Link]) -> Iterator[Link]:
        """Loses the links whose receiver has left, and drops those that it no longer listens for.

        As on a testbed node, a dropped link is neither delivered nor lost.
        """
        for link in links:
            if link.receiver not in self.radios and link.receiver not in self.servers:
                yield Link(link.packet, link.receiver, None, LEFT, link.on_air)
            elif self.hears(link.receiver, link.packet.sender, link.packet.type):
                yield link

    # What a carrier calls

    def layout(self, moment: int) -> Layout:
        """Returns the radios' positions at the latest step, which are read once at most."""
        step = moment // self.clock.step_ms
        if not self._latest_layout or self._latest_layout[0] != step:
            self._roster = self._roster or Roster(self.radios)
            self._latest_layout = step, Layout(self._roster, self._locate)
        return self._latest_layout[1]

    def arrival(self, moment: int, delay: float) -> int:
        """Returns when a packet that is sent at this moment arrives, after so many seconds."""
        return moment + max(milliseconds(delay), 1)

    def arriving_at(self, moment: int) -> list[Link]:
        if moment not in self._in_flight:
            heapq.heappush(self._arrivals, moment)
        return self._in_flight.setdefault(moment, [])

    def take_off(self, links: int) -> None:
        self._flying += links
        _check_links(self._flying)

    def batch(self, moment: int, packets: list[Packet], counted: Ints, heard: bool = True) -> Batch:
        """Passes through the stages the links that are listened for, and those `counted`."""
        layout = self.layout(moment)
        listened = self._listened_links(layout, packets if heard else [])
        self.take_off(len(listened))
        is_new = np.searchsorted(listened, counted, "right") == np.searchsorted(listened, counted)
        links = np.concatenate([listened, counted[is_new]])
        keys = self._packet_keys.of(packets)
        batch = Batch(moment, packets, keys, layout, links, len(listened))
        for stage in self.stages:
            stage(batch)
        return batch

    def schedule(
        self,
        moment: int,
        packet: Packet,
        receiver: str,
        fate: int,
        aired: bool,
        *signal: float | None,
    ) -> None:
        """Has a link arrive, or fail to, at `moment`.

        Its fate is a place in FATES. `signal` is its RSSI and its SINR, as far as they are known.
        """
        if fate:
            link = Link(packet, receiver, None, FATES[fate], aired)
        else:
            link = Link(packet, receiver, self.clock.time_at(moment), DELIVERED, aired, *signal)
        self.arriving_at(moment).append(link)

    def _listened_links(self, layout: Layout, packets: list[Packet]) -> Ints:
        """Returns the links to those that listen, in Batch's form and sorted."""
        roster, audience, size = layout.roster, self.audience, len(layout.x)
        named: list[int] = []
        broadcasts: defaultdict[str, list[int]] = defaultdict(list)
        for place, packet in enumerate(packets):
            if packet.recipient:
                receivers = audience.addressed(packet)
            else:
                receivers = audience.of(packet.sender, packet.type)
                broadcasts[packet.type].append(place)
            named += [place * size + roster.row[name] for name in receivers]
        links = [np.array(named, np.int64)]
        for message_type, places in broadcasts.items():
            if open_to_all := audience.of(None, message_type):
                senders = roster.rows([packets[place].sender for place in places])
                reach = np.array([self._horizon(packets[place].tx_power) for place in places])
                which, row, distance = layout.near(senders, roster.rows(open_to_all), reach.max())
                links.append((np.array(places)[which] * size + row)[distance <= reach[which]])
        return np.sort(np.concatenate(links))


class Carrier:
    """Decides when and whether packets arrive, and counts them for delivery.csv.

    The medium passes on to it each call of the same name. Only `send` must be overridden.
    """

    busy_ratio: Callable[[str], float] | None = None  # a radio's, if it is measured

    def __init__(self, medium: Medium) -> None:
        self.medium = medium

    def copy(self, medium: Medium) -> "Carrier":
        return type(self)(medium)

    def send(self, moment: int, packets: list[Packet]) -> None:
        raise NotImplementedError

    def advance(self, moment: int) -> None:
        """Lets the time up to a step's end pass. Call it before SUMO makes that step."""

    def next_due(self) -> float:
        return math.inf

    def add(self, vehicle: str) -> None: ...

    def remove(self, vehicle: str) -> None: ...

    def settle(self, moment: int) -> None: ...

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
