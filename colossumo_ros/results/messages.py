"""Sums up packets: their delivery, their delay, and the age of what each listener knows."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from colossumo_ros.core.packets import CELLULAR, DIRECT, LEFT, Link, Packet, Via
from colossumo_ros.results.figure import Figure
from colossumo_ros.results.layout import COLUMNS
from colossumo_ros.results.totals import Member, percentile

SENT = Figure.counting("packets_sent", "Packets sent")
ON_AIR = Figure.counting("packets_on_air", "Packets on the air")
DELIVERY = Figure("delivery_ratio", "Delivery ratio", "", "given", "share")
AIR_DELIVERY = Figure("air_delivery_ratio", "Delivery ratio on the air", "", "given", "share")
DELAY_P50 = Figure("delay_p50", "Median delay", "s", "given", "not negative")
DELAY_P99 = Figure("delay_p99", "99th-percentile delay", "s", "given", "not negative")
# Those are of the direct link alone, and these of the cellular one.
_of_the_cellular_link = partial(Figure, total="given", values="not negative", in_groups=False)
CELLULAR_SENT = _of_the_cellular_link("cellular_packets_sent", "Cellular packets sent", "")
CELLULAR_DELIVERY = _of_the_cellular_link(
    "cellular_delivery_ratio", "Cellular delivery ratio", "", values="share"
)
CELLULAR_P50 = _of_the_cellular_link("cellular_delay_p50", "Median cellular delay", "s")
CELLULAR_P99 = _of_the_cellular_link("cellular_delay_p99", "99th-percentile cellular delay", "s")
# The radio gives these four at packet level, for the channel as a whole.
_of_the_channel = partial(Figure, total="given", values="not negative", in_groups=False)
BUSY_RATIO = _of_the_channel("busy_ratio", "Channel busy ratio", "", values="share")
BUSY_SWING = _of_the_channel("busy_ratio_swing", "Swing of the busy ratio", "", values="share")
ACCESS_DELAY = _of_the_channel("access_delay_p99", "99th-percentile access delay", "s")
RECEPTION_GAP = _of_the_channel("reception_gap_p99", "99th-percentile reception gap", "s")
# These are the columns of messages.csv that the summary does not have under the same name.
MESSAGE_FIGURES = (
    SENT._replace(name="sent"),
    ON_AIR._replace(name="on_air"),
    Figure.counting("links", "Packets listened for"),
    Figure.counting("delivered", "Packets delivered"),
    Figure("peak_age", "Mean peak age", "s", "given", "not negative"),
    Figure("max_age", "Largest age", "s", "given", "not negative"),
    Figure("gap_p50", "Median reception gap", "s", "given", "not negative"),
    RECEPTION_GAP._replace(name="gap_p99"),
)
_TICKS = 1e4  # in a second. Times are rounded to these, so that few different ones are kept.
_OUT_OF_REACH = frozenset({"range", "weak_signal"})
_LONGEST_SILENCE = 60.0  # s, which ends a stream
# An application may make up a new type for each packet.
_MOST_TYPES, _OTHER_TYPES = 200, "(other types)"


class Deliveries:
    """What became of some packets. A link is one packet at one listener."""

    __slots__ = ("delays", "links", "sent", "withheld", "withheld_links")

    def __init__(self, parts: Iterable["Deliveries"] = ()) -> None:
        self.sent = self.withheld = self.links = self.withheld_links = 0
        self.delays: Counter[int] = Counter()
        for part in parts:
            self.sent += part.sent
            self.withheld += part.withheld
            self.links += part.links
            self.withheld_links += part.withheld_links
            self.delays.update(part.delays)

    def figures(self) -> dict[str, Any]:
        delivered, on_air = self.delays.total(), self.links - self.withheld_links
        return {
            SENT.name: self.sent,
            ON_AIR.name: self.sent - self.withheld,
            DELIVERY.name: delivered / self.links if self.links else None,
            AIR_DELIVERY.name: delivered / on_air if on_air else None,
            DELAY_P50.name: _seconds(self.delays, 0.5),
            DELAY_P99.name: _seconds(self.delays, 0.99),
        }


@dataclass(slots=True)
class _Stream:
    """One type's packets from one sender to one listener."""

    newest: float  # when the newest packet that has arrived was sent
    received: float  # when the latest arrived
    until: float  # when the sender was last known to be in reach


class _Ages:
    """Measures the age of information in one type's streams. It grows between receptions."""

    def __init__(self) -> None:
        self._streams: dict[tuple[str, str], _Stream] = {}
        self._area = self._seconds = self._peaks = self._largest = 0.0
        self._gaps: Counter[int] = Counter()

    def receive(self, ends: tuple[str, str], sent: float, received: float) -> None:
        stream = self._streams.get(ends)
        if stream is None or received - stream.until > _LONGEST_SILENCE:
            if stream:
                self._grow(stream, stream.until)
            self._streams[ends] = _Stream(sent, received, received)
        elif received >= stream.received:  # Nodes may report receptions out of order.
            self._peaks += self._grow(stream, received)
            self._gaps[round((received - stream.received) * _TICKS)] += 1
            stream.received = stream.until = received
            if sent > stream.newest:
                stream.newest = sent

    def miss(self, ends: tuple[str, str], sent: float) -> None:
        stream = self._streams.get(ends)
        if stream and 0 < sent - stream.until <= _LONGEST_SILENCE:
            stream.until = sent

    def end_streams(self, silent_since: float) -> None:
        for ends in [ends for ends, each in self._streams.items() if each.until < silent_since]:
            stream = self._streams.pop(ends)
            self._grow(stream, stream.until)

    def figures(self) -> dict[str, float | None]:
        self.end_streams(math.inf)
        receptions = self._gaps.total()
        return {
            "mean_age": round(self._area / self._seconds, 6) if self._seconds else None,
            "peak_age": round(self._peaks / receptions, 6) if receptions else None,
            "max_age": round(self._largest, 6) if self._seconds else None,
            "gap_p50": _seconds(self._gaps, 0.5),
            "gap_p99": _seconds(self._gaps, 0.99),
        }

    def _grow(self, stream: _Stream, time: float) -> float:
        """Counts the ages from the stream's latest reception up to `time`, and returns the last."""
        seconds, age = time - stream.received, time - stream.newest
        self._seconds += seconds
        self._area += seconds * (age - seconds / 2)
        if age > self._largest:
            self._largest = age
        return age


class Messages:
    """Counts the packets that are sent after `since`, by link, type and their sender's groups."""

    def __init__(self, member_of: Callable[[str], Member]) -> None:
        self._member_of = member_of
        self.restart(-math.inf)

    def restart(self, since: float) -> None:
        self.since = since
        self._deliveries: dict[tuple[Member, str, Via], Deliveries] = {}
        self._ages: dict[str, _Ages] = {}
        self._next_sweep = since

    def sent(self, packets: Iterable[Packet]) -> None:
        for packet in packets:
            if packet.sent > self.since:
                self._totals(packet)[0].sent += 1

    def withheld(self, packets: Iterable[Packet]) -> None:
        """Notes that these packets, which were counted as sent, never went on the air."""
        for packet in packets:
            if packet.sent > self.since:
                self._totals(packet)[0].withheld += 1

    def links(self, links: Iterable[Link]) -> None:
        packet = None
        for link in links:
            if link.packet.sent <= self.since or link.fate == LEFT:
                continue
            if link.packet is not packet:
                packet = link.packet
                deliveries, ages = self._totals(packet)
            deliveries.links += 1
            if (received := link.received) is not None:
                deliveries.delays[round((received - packet.sent) * _TICKS)] += 1
                ages.receive((packet.sender, link.receiver), packet.sent, received)
                continue
            if not link.on_air:
                deliveries.withheld_links += 1
            if link.fate not in _OUT_OF_REACH:
                ages.miss((packet.sender, link.receiver), packet.sent)
        if packet and packet.sent > self._next_sweep:
            self._next_sweep = packet.sent + _LONGEST_SILENCE
            for ages in self._ages.values():
                ages.end_streams(packet.sent - _LONGEST_SILENCE)

    @property
    def senders(self) -> set[Member]:
        return {member for member, _, _ in self._deliveries}

    def of(self, members: set[Member], via: Via = DIRECT) -> Deliveries:
        parts = self._deliveries.items()
        return Deliveries(each for key, each in parts if key[0] in members and key[2] == via)

    def cellular_figures(self) -> dict[str, Any]:
        """Returns the figures that the summary has in a run with a cellular link."""
        figures = self.of(self.senders, CELLULAR).figures()
        wanted = CELLULAR_SENT, CELLULAR_DELIVERY, CELLULAR_P50, CELLULAR_P99
        return {each.name: figures[each.name.removeprefix("cellular_")] for each in wanted}

    def rows(self) -> list[list[Any]]:
        """Returns the rows of messages.csv. Call it once, as the run ends."""
        rows = []
        for name, ages in sorted(self._ages.items()):
            whole = Deliveries(each for key, each in self._deliveries.items() if key[1] == name)
            row = whole.figures() | ages.figures()
            row |= {"type": name, "sent": row["packets_sent"], "on_air": row["packets_on_air"]}
            row |= {"links": whole.links, "delivered": whole.delays.total()}
            rows.append([row[column] for column in COLUMNS["messages"]])
        return rows

    def _totals(self, packet: Packet) -> tuple[Deliveries, _Ages]:
        prefix = "" if packet.via == DIRECT else f"{packet.via}:"
        if (name := prefix + packet.type) not in self._ages:
            name = name if len(self._ages) < _MOST_TYPES else prefix + _OTHER_TYPES
            self._ages.setdefault(name, _Ages())
        key = self._member_of(packet.sender), name, packet.via
        if (deliveries := self._deliveries.get(key)) is None:
            deliveries = self._deliveries[key] = Deliveries()
        return deliveries, self._ages[name]


def _seconds(counts: Counter[int], share: float) -> float | None:
    ticks = percentile(counts, share)
    return None if ticks is None else ticks / _TICKS
