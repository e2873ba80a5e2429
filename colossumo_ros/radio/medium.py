"""Carries packets from their senders to the vehicles that listen for them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import LEFT, Link, Listen, Packet
from colossumo_ros.radio import delivery_stats
from colossumo_ros.radio.audience import Audience
from colossumo_ros.radio.batch import FATES, Batch
from colossumo_ros.radio.draws import PacketKeys, radio_key
from colossumo_ros.radio.layout import Flags, Ints, Layout, Locate, Roster
from colossumo_ros.radio.models.contention import Contention
from colossumo_ros.radio.technologies.recorded_settings import without_recorded
from colossumo_ros.radio.technologies.registry import build_channel, stage_seed

_MOST_RADIOS = 20_000
_MOST_LINKS = 3_000_000  # on their way at once, which is about half a gigabyte
_SURVEY = 1.0  # s between readings of the positions, when only delivery.csv needs them


class Medium:
    """`parameters` are the scenario's, and `locate` gives vehicles' positions at this step."""

    def __init__(self, setup: Setup, parameters: dict[str, Any], locate: Locate) -> None:
        self._made_from = setup, parameters, locate
        self.busy_ratio: Callable[[str], float] | None = None  # a radio's, if it is measured
        self.on_withheld: Callable[[list[Packet]], None] = lambda _: None  # they never go on air
        setup = replace(setup, v2x=without_recorded(setup.v2x))
        self._clock = setup.clock
        self._delay = setup.v2x.delay
        self._delay_steps = max(setup.clock.steps(self._delay), 1)
        self._stages, self._horizon = build_channel(setup, parameters)
        self._contention = next((s for s in self._stages if isinstance(s, Contention)), None)
        self._locate = locate
        self._audience = Audience()
        self._radios: dict[str, int] = {}  # with their keys
        self._packet_keys = PacketKeys()
        self._newcomers = False
        self._roster: Roster | None = None
        self._latest_layout: tuple[int, Layout] | None = None  # with its step
        self._in_flight: defaultdict[int, list[Link]] = defaultdict(list)
        self._flying = 0
        # Vehicles that changed what they listen for, with the last arrival of what was then flying.
        self._retuned: dict[str, int] = {}
        self.stats = delivery_stats.DeliveryStats(
            np.random.default_rng(stage_seed(setup, "census"))
        )
        # A perfect channel's packets are counted in bulk, against one reading of the positions.
        self._uncounted: list[Packet] = []
        self._survey: Layout | None = None
        self._next_survey = 0
        self._never_seen = {name for o in setup.v2x.outages for name in o.vehicles or ()}

    def copy(self) -> "Medium":
        """A medium with no radios yet, for listeners who must change nothing in this one.

        Give it each batch of packets after this one, and settle each step after this one.
        """
        return Medium(*self._made_from)

    def advance(self, step: int) -> None:
        """Lets the time up to `step` pass. Call it before that step's radios come and go."""

    def add(self, vehicle: str) -> None:
        if len(self._radios) >= _MOST_RADIOS:
            raise RunError(f"over {_MOST_RADIOS} vehicles have a radio at once; lower their share")
        self._never_seen.discard(vehicle)
        self._radios[vehicle] = radio_key(vehicle)
        self._newcomers = True
        self._note_change()

    def remove(self, vehicle: str) -> None:
        del self._radios[vehicle]
        self._audience.remove(vehicle)
        self._retuned.pop(vehicle, None)
        self._note_change()

    def listen(self, listen: Listen) -> None:
        self._audience.listen(listen)
        if self._in_flight:
            self._retuned[listen.vehicle] = max(self._in_flight)

    def hears(self, receiver: str, sender: str, message_type: str) -> bool:
        return self._audience.hears(receiver, sender, message_type)

    def send(self, step: int, packets: list[Packet]) -> None:
        """Takes the packets sent at `step`, ordered by sender."""
        if math.isinf(self._horizon) and len(packets) * len(self._radios) > _MOST_LINKS:
            # Before the links are made, since there may be more of them than memory holds.
            broadcasts = [packet.type for packet in packets if not packet.recipient]
            _check_links(sum(len(self._audience.of(None, kind)) for kind in broadcasts))
        if self._stages:
            self._send_impaired(step, packets)
            return
        if step >= self._next_survey:
            self._count()
            self._survey, self._next_survey = self._layout(step), step + self._clock.steps(_SURVEY)
        self._uncounted += packets
        arrival = self._clock.time(step + self._delay_steps)
        everyone, addressed = self._audience.everyone, self._addressed
        links = [
            Link(packet, receiver, arrival)
            for packet in packets
            for receiver in (
                addressed(packet) if packet.recipient else everyone(packet.sender, packet.type)
            )
        ]
        self._take_off(len(links))
        self._in_flight[step + self._delay_steps] += links

    def settle(self, step: int) -> list[Link]:
        """The links that arrive at `step`, and the lost ones that would have. Call it each step."""
        self._begin(step)
        if step not in self._in_flight:
            return []
        links = self._in_flight.pop(step)
        self._flying -= len(links)
        links = self._still_listened_for(step, links)
        return [
            link
            if link.receiver in self._radios
            else Link(link.packet, link.receiver, None, LEFT, link.on_air)
            for link in links
        ]

    def restart(self) -> None:
        """Forgets the packets that have been sent so far, as the warm-up is over."""
        self._uncounted = []
        self.stats.restart()

    def results(self) -> tuple[dict[str, float | None], dict[str, list[tuple[Any, ...]]]]:
        """Further figures for the summary, and the rows of the radio's tables.

        It asks nothing of SUMO, which may have gone.
        """
        self._count()
        return {}, {"delivery": self.stats.rows()}

    def warnings(self) -> Iterator[str]:
        """Warnings about a run that has ended."""
        for name in sorted(self._never_seen):
            yield f"v2x.outages names '{name}', but no such vehicle had a radio"
        if self._contention:
            yield from self._contention.warnings()

    def _begin(self, step: int) -> None:
        if self._contention:
            self._contention.begin(step, self._newcomers, lambda: self._layout(step))
            self._newcomers = False

    def _still_listened_for(self, step: int, links: list[Link]) -> list[Link]:
        """Drops links that nobody listens for any more. As on a node, they count as nothing."""
        retuned, hears = self._retuned, self._audience.hears
        if not retuned:
            return links
        self._retuned = {vehicle: last for vehicle, last in retuned.items() if last > step}
        return [
            link
            for link in links
            if link.receiver not in retuned
            or hears(link.receiver, link.packet.sender, link.packet.type)
        ]

    def _take_off(self, links: int) -> None:
        self._flying += links
        _check_links(self._flying)

    def _note_change(self) -> None:
        self._roster = self._latest_layout = None
        if len(self._radios) <= delivery_stats.EXACT_UP_TO:
            self._next_survey = 0

    def _layout(self, step: int) -> Layout:
        if not self._latest_layout or self._latest_layout[0] != step:
            self._roster = self._roster or Roster(self._radios)
            self._latest_layout = step, Layout(self._roster, self._locate)
        return self._latest_layout[1]

    def _count(self) -> None:
        if self._survey:
            self.stats.add_delivered(self._survey, self._uncounted)
        self._uncounted = []

    def _addressed(self, packet: Packet) -> list[str]:
        hears = self._audience.hears(packet.recipient, packet.sender, packet.type)
        return [packet.recipient] if hears else []

    def _send_impaired(self, step: int, packets: list[Packet]) -> None:
        self._begin(step)
        layout = self._layout(step)
        sample, weight = self.stats.sample(layout, len(packets))
        ends = [(packets[place].sender, packets[place].recipient) for place in sample]
        place, row, _ = delivery_stats.links_within_radius(layout, ends, layout.roster.all)
        counted = (sample.start + place * sample.step) * len(layout.x) + row
        batch = self._batch(step, packets, counted)
        keep = (batch.packet % sample.step == sample.start) & batch.aired[batch.packet]
        keep &= batch.distance <= delivery_stats.RADIUS
        self.on_withheld([packets[place] for place in np.flatnonzero(~batch.aired).tolist()])
        self.stats.add(batch.distance[keep], batch.fate[keep] == 0, weight)
        self._launch(batch)

    def _batch(self, step: int, packets: list[Packet], counted: Ints) -> Batch:
        """The links that are listened for and those that are `counted`, after every stage."""
        layout = self._layout(step)
        listened = self._listened_links(layout, packets)
        self._take_off(len(listened))
        links = np.concatenate([listened, counted[~_among(counted, listened)]])
        keys = self._packet_keys.of(step, packets)
        batch = Batch(step, packets, keys, layout, links, len(listened))
        for stage in self._stages:
            stage(batch)
        return batch

    def _listened_links(self, layout: Layout, packets: list[Packet]) -> Ints:
        """In Batch's form, sorted. Listening to anyone reaches no farther than the horizon."""
        roster, audience, size = layout.roster, self._audience, len(layout.x)
        named: list[int] = []
        broadcasts: defaultdict[str, list[int]] = defaultdict(list)
        for place, packet in enumerate(packets):
            if packet.recipient:
                receivers = self._addressed(packet)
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

    def _launch(self, batch: Batch) -> None:
        clock, names, packets = self._clock, batch.layout.roster.names, batch.packets
        columns = batch.packet, batch.receiver, batch.fate, batch.delay, batch.aired[batch.packet]
        lists = (column[: batch.listened].tolist() for column in columns)
        for place, row, fate, delay, aired in zip(*lists, strict=True):
            step = batch.step + (clock.steps(delay + self._delay) or 1)
            received = None if fate else clock.time(step)
            link = Link(packets[place], names[row], received, FATES[fate], aired)
            self._in_flight[step].append(link)


def _check_links(count: int) -> None:
    if count > _MOST_LINKS:
        raise RunError(
            f"over {_MOST_LINKS} packets would be on their way to listeners at once; "
            "set v2x.communication_range, or listen to fewer senders"
        )


def _among(values: Ints, ordered: Ints) -> Flags:
    return np.searchsorted(ordered, values, "right") > np.searchsorted(ordered, values)
