"""The medium at packet level: a link's fate is open until its frame has left the air."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import Link, Packet
from colossumo_ros.radio import delivery_stats
from colossumo_ros.radio.batch import FATES, Batch
from colossumo_ros.radio.draws import mixed
from colossumo_ros.radio.layout import Ints, Layout, Locate
from colossumo_ros.radio.medium import Medium
from colossumo_ros.radio.models.custom import Custom
from colossumo_ros.radio.packet.path_loss import ODOMETER_INTERVAL
from colossumo_ros.radio.packet.shared_channel import SharedChannel
from colossumo_ros.radio.packet.statistics import ChannelStatistics
from colossumo_ros.radio.surroundings import Surroundings

Columns = dict[str, Any]  # arrays with one entry a link


class ListeningMedium(Medium):
    """Carries to its listeners what a channel settles, and does not act on that channel."""

    def __init__(
        self, setup: Setup, parameters: dict[str, Any], locate: Locate, channel: SharedChannel
    ) -> None:
        super().__init__(setup, parameters, locate)
        self._channel = channel
        self._listened: Columns = {}

    def send(self, step: int, packets: list[Packet]) -> None:
        self._track(self._batch(step, packets, np.zeros(0, int)))

    def settle(self, step: int) -> list[Link]:
        if done := self._take_done(self._listened):
            times = (done[key].tolist() for key in ("end", "delay", "fate", "aired"))
            for packet, name, end, delay, fate, aired in zip(
                done["packet"], done["name"], *times, strict=True
            ):
                due = max(self._clock.steps(end / 1e6 + delay + self._delay), step)
                received = None if fate else self._clock.time(due)
                self._in_flight[due].append(Link(packet, name, received, FATES[fate], aired))
        return super().settle(step)

    def _still_listened_for(self, step: int, links: list[Link]) -> list[Link]:
        """Checks every link, since a frame's arrival is unknown while it waits for the channel."""
        hears, radios = self._audience.hears, self._radios
        return [
            link
            for link in links
            if link.receiver not in radios
            or hears(link.receiver, link.packet.sender, link.packet.type)
        ]

    def _track(self, batch: Batch) -> Columns:
        """Keeps the listened links until their frames are done. Returns all the batch's links."""
        channel, count = self._channel, batch.listened
        frames = channel.submitted[batch.packet]
        places = channel.find(frames, channel.slots(batch.layout.roster)[batch.receiver])
        links: Columns = {"frame": frames, "place": places, "fate": batch.fate}
        if count:
            listened = {name: column[:count] for name, column in links.items()}
            listened["delay"] = (batch.delay - batch.held[batch.packet])[:count]
            listened["packet"] = np.fromiter(batch.packets, object)[batch.packet[:count]]
            listened["name"] = np.array(batch.layout.roster.names, object)[batch.receiver[:count]]
            _extend(self._listened, listened)
        return links

    def _take_done(self, links: Columns) -> Columns:
        """Removes the links whose frames are done, and returns them with their fates and `end`."""
        frames = self._channel.frames
        if not links or not (is_done := frames["done"][links["frame"]]).any():
            return {}
        these, others = np.flatnonzero(is_done), np.flatnonzero(~is_done)
        done = {name: column[these] for name, column in links.items()}
        links.update({name: column[others] for name, column in links.items()})
        ours, added = self._channel.fates(done["frame"], done["place"]), done["fate"]
        # FATES is in the order in which the causes apply.
        done["fate"] = np.where((ours == 0) | ((added > 0) & (added < ours)), added, ours)
        done["end"] = frames["end"][done["frame"]]
        done["aired"] = ~frames["dropped"][done["frame"]]
        return done


class PacketMedium(ListeningMedium):
    """Owns the shared channel: it submits the packets, advances time and keeps the statistics."""

    def __init__(
        self, setup: Setup, parameters: dict[str, Any], locate: Locate, surroundings: Surroundings
    ) -> None:
        channel = SharedChannel(setup, parameters["beacon_interval"], surroundings)
        super().__init__(setup, parameters, locate, channel)
        self.statistics = ChannelStatistics(setup.clock)
        channel.on_load = self.statistics.load
        for stage in self._stages:
            if isinstance(stage, Custom) and stage.attenuates:
                channel.attenuation = stage.attenuation
        self.busy_ratio = channel.busy_ratio
        self._counted: Columns = {}
        self._packets: dict[int, Packet] = {}  # by their frames' places, which are used again
        self._measured_from = 0  # the serial number of the first frame after the warm-up
        self._largest = 0

    def copy(self) -> Medium:
        return ListeningMedium(*self._made_from, self._channel)

    def add(self, vehicle: str) -> None:
        super().add(vehicle)
        self._channel.add(vehicle)

    def remove(self, vehicle: str) -> None:
        super().remove(vehicle)
        self._channel.remove(vehicle)

    def advance(self, step: int) -> None:
        self._channel.advance(step)
        frames = self._channel.frames
        ended = frames["live"] & frames["done"] & (frames["serial"] >= self._measured_from)
        if dropped := np.flatnonzero(ended & frames["dropped"]).tolist():
            self.on_withheld([self._packets[frame] for frame in dropped])
        if len(sent := frames[ended & ~frames["dropped"]]):
            self.statistics.access_delays(sent["start"] - sent["born"])
        if done := self._take_done(self._counted):
            distance, fates, weight = done["distance"], done["fate"], done["weight"]
            aired = done["aired"]
            self.stats.add(distance[aired], fates[aired] == 0, weight[aired])
            self.statistics.links(done["pair"], done["end"], distance, fates, weight)

    def settle(self, step: int) -> list[Link]:
        length = self._clock.step_ms
        if step * length // ODOMETER_INTERVAL > (step - 1) * length // ODOMETER_INTERVAL:
            self._channel.path_loss.read_odometers(self._layout(step))
        self.statistics.step(len(self._radios))
        return super().settle(step)

    def send(self, step: int, packets: list[Packet]) -> None:
        layout = self._layout(step)
        followed, size = _followed(layout), len(layout.x)
        ends = [(packet.sender, packet.recipient) for packet in packets]
        place, row, _ = delivery_stats.links_within_radius(layout, ends, followed)
        batch = self._batch(step, packets, place * size + row)
        self._channel.submit(batch)
        self._packets.update(zip(self._channel.submitted.tolist(), packets, strict=True))
        links = self._track(batch)
        is_followed = np.bincount(followed, minlength=size)[batch.receiver] > 0
        keep = np.flatnonzero(is_followed & (batch.distance <= delivery_stats.RADIUS))
        counted = {name: column[keep] for name, column in links.items()}
        keys = layout.roster.keys
        counted["pair"] = mixed(keys.copy())[batch.sender[keep]] + keys[batch.receiver[keep]]
        counted["distance"] = batch.distance[keep]
        counted["weight"] = np.full(len(keep), size / len(followed))
        _extend(self._counted, counted)
        self.statistics.senders(len(np.unique(batch.sources)), size)
        self._largest = max(self._largest, *[packet.size for packet in packets])

    def restart(self) -> None:
        super().restart()
        self._counted, self._measured_from = {}, self._channel.serial
        self.statistics.restart()

    def results(self) -> tuple[dict[str, float | None], dict[str, list[tuple[Any, ...]]]]:
        return self.statistics.figures(), super().results()[1] | self.statistics.tables()

    def warnings(self) -> Iterator[str]:
        yield from super().warnings()
        yield from self.statistics.warnings()
        if self._largest > (most := self._channel.access.largest):
            yield (
                f"packets had up to {self._largest} bytes and a frame holds {most}, so they were "
                "sent in parts; give `size` if the real message is more compact"
            )


def _followed(layout: Layout) -> Ints:
    """Returns the rows of the receivers that the statistics follow.

    They are the same from step to step, so that the gaps between receptions show.
    """
    return np.sort(np.argsort(layout.roster.keys)[: delivery_stats.EXACT_UP_TO])


def _extend(links: Columns, more: Columns) -> None:
    for name, column in more.items():
        links[name] = np.concatenate([links[name], column]) if name in links else column
