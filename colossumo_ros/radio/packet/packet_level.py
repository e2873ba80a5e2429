"""The carrier at packet level: a link's fate is open until its frame has left the air."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from colossumo_ros.core.packets import Packet
from colossumo_ros.radio.batch import Batch
from colossumo_ros.radio.delivery_stats import EXACT_UP_TO, RADIUS, links_within_radius
from colossumo_ros.radio.draws import mixed
from colossumo_ros.radio.medium import Carrier, Medium, Results
from colossumo_ros.radio.models.custom import Custom
from colossumo_ros.radio.packet.path_loss import ODOMETER_INTERVAL
from colossumo_ros.radio.packet.shared_channel import SharedChannel
from colossumo_ros.radio.packet.statistics import ChannelStatistics

Columns = dict[str, Any]  # arrays with one entry a link


class Listeners(Carrier):
    """Carries to its listeners what a channel settles, and does not act on that channel."""

    def __init__(self, medium: Medium, channel: SharedChannel) -> None:
        super().__init__(medium)
        self._channel = channel
        self._open = _OpenLinks(channel)

    def send(self, step: int, packets: list[Packet]) -> None:
        self.track(self.medium.batch(step, packets, np.zeros(0, int)))

    def track(self, batch: Batch) -> Columns:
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
            self._open.extend(listened)
        return links

    def settle(self, step: int) -> None:
        if done := self._open.take_done():
            medium = self.medium
            done["time"] = done["end"] / 1e6 + done["delay"] + medium.delay
            columns = (done[key].tolist() for key in ("time", "packet", "name", "fate", "aired"))
            for time, packet, name, fate, aired in zip(*columns, strict=True):
                medium.schedule(max(medium.clock.steps(time), step), packet, name, fate, aired)


class PacketLevel(Carrier):
    """Owns the shared channel: it submits the packets, advances time and keeps the statistics."""

    def __init__(self, medium: Medium, channel: SharedChannel) -> None:
        super().__init__(medium)
        self._channel, self.busy_ratio = channel, channel.busy_ratio
        self._listeners = Listeners(medium, channel)
        self._statistics = ChannelStatistics(medium.clock)
        channel.on_load = self._statistics.load
        for stage in medium.stages:
            if isinstance(stage, Custom) and stage.attenuates:
                channel.attenuation = stage.attenuation
        self._counted = _OpenLinks(channel)
        self._packets: dict[int, Packet] = {}  # by their frames' places, which are used again
        self._measured_from = 0  # the serial number of the first frame after the warm-up
        self._largest = 0

    def copy(self, medium: Medium) -> Carrier:
        return Listeners(medium, self._channel)

    def add(self, vehicle: str) -> None:
        self._channel.add(vehicle)

    def remove(self, vehicle: str) -> None:
        self._channel.remove(vehicle)

    def advance(self, step: int) -> None:
        self._channel.advance(step)
        frames = self._channel.frames
        ended = frames["live"] & frames["done"] & (frames["serial"] >= self._measured_from)
        if dropped := np.flatnonzero(ended & frames["dropped"]).tolist():
            self.medium.on_withheld([self._packets[frame] for frame in dropped])
        if len(sent := frames[ended & ~frames["dropped"]]):
            self._statistics.access_delays(sent["start"] - sent["born"])
        if done := self._counted.take_done():
            distance, fates, weight = done["distance"], done["fate"], done["weight"]
            aired = done["aired"]
            self.medium.stats.add(distance[aired], fates[aired] == 0, weight[aired])
            self._statistics.links(done["pair"], done["end"], distance, fates, weight)

    def settle(self, step: int) -> None:
        length = self.medium.clock.step_ms
        if step * length // ODOMETER_INTERVAL > (step - 1) * length // ODOMETER_INTERVAL:
            self._channel.path_loss.read_odometers(self.medium.layout(step))
        self._statistics.step(len(self.medium.radios))
        self._listeners.settle(step)

    def send(self, step: int, packets: list[Packet]) -> None:
        layout = self.medium.layout(step)
        keys, size = layout.roster.keys, len(layout.x)
        # The statistics follow the same receivers at each step, so that gaps in reception show.
        followed = np.sort(np.argsort(keys)[:EXACT_UP_TO])
        ends = [(packet.sender, packet.recipient) for packet in packets]
        place, row, _ = links_within_radius(layout, ends, followed)
        batch = self.medium.batch(step, packets, place * size + row)
        self._channel.submit(batch)
        self._packets.update(zip(self._channel.submitted.tolist(), packets, strict=True))
        links = self._listeners.track(batch)
        is_followed = np.bincount(followed, minlength=size)[batch.receiver] > 0
        keep = np.flatnonzero(is_followed & (batch.distance <= RADIUS))
        counted = {name: column[keep] for name, column in links.items()}
        counted["pair"] = mixed(keys.copy())[batch.sender[keep]] + keys[batch.receiver[keep]]
        counted["distance"] = batch.distance[keep]
        counted["weight"] = np.full(len(keep), size / len(followed))
        self._counted.extend(counted)
        self._statistics.senders(len(np.unique(batch.sources)), size)
        self._largest = max(self._largest, *[packet.size for packet in packets])

    def restart(self) -> None:
        self._counted, self._measured_from = _OpenLinks(self._channel), self._channel.serial
        self._statistics.restart()

    def results(self) -> Results:
        return self._statistics.figures(), self._statistics.tables()

    def warnings(self) -> Iterator[str]:
        yield from self._statistics.warnings()
        if self._largest > (most := self._channel.access.largest):
            yield (
                f"packets had up to {self._largest} bytes and a frame holds {most}, so they were "
                "sent in parts; give `size` if the real message is more compact"
            )


class _OpenLinks:
    """Links whose frames are not done yet, each with its `frame`, its `place` and a `fate`."""

    def __init__(self, channel: SharedChannel) -> None:
        self._channel = channel
        self._links: Columns = {}

    def extend(self, more: Columns) -> None:
        links = self._links
        for name, column in more.items():
            links[name] = np.concatenate([links[name], column]) if name in links else column

    def take_done(self) -> Columns:
        """Removes the links whose frames are done, and returns them with their fates and `end`."""
        links, frames = self._links, self._channel.frames
        if not links or not (is_done := frames["done"][links["frame"]]).any():
            return {}
        these, others = np.flatnonzero(is_done), np.flatnonzero(~is_done)
        done = {name: column[these] for name, column in links.items()}
        self._links = {name: column[others] for name, column in links.items()}
        ours, added = self._channel.fates(done["frame"], done["place"]), done["fate"]
        # FATES is in the order in which the causes apply.
        done["fate"] = np.where((ours == 0) | ((added > 0) & (added < ours)), added, ours)
        done["end"] = frames["end"][done["frame"]]
        done["aired"] = ~frames["dropped"][done["frame"]]
        return done
