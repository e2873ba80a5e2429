"""The carrier at packet level: a link's fate is open until its frame has left the air."""

import math
from collections.abc import Iterator
from typing import Any
from weakref import WeakSet

import numpy as np

from colossumo_ros.core.clock import milliseconds
from colossumo_ros.core.packets import Packet
from colossumo_ros.radio.batch import Batch
from colossumo_ros.radio.delivery_stats import EXACT_UP_TO, RADIUS, links_within_radius
from colossumo_ros.radio.draws import mixed
from colossumo_ros.radio.layout import Ints, Roster
from colossumo_ros.radio.medium import Carrier, Medium, Results
from colossumo_ros.radio.models.custom import Custom
from colossumo_ros.radio.packet.jamming import Jamming
from colossumo_ros.radio.packet.meters import TICK
from colossumo_ros.radio.packet.path_loss import ODOMETER_INTERVAL
from colossumo_ros.radio.packet.shared_channel import SharedChannel
from colossumo_ros.radio.packet.statistics import ChannelStatistics

_TICK = TICK // 1000  # ms, after which some applications get new busy ratios
_MOST_UNCOUNTED = 20  # advances whose results wait for the statistics
Columns = dict[str, Any]  # arrays with one entry a link


class Listeners(Carrier):
    """Carries to its listeners what a channel settles, and does not act on that channel."""

    def __init__(self, medium: Medium, channel: SharedChannel) -> None:
        super().__init__(medium)
        self._channel = channel
        self.open = _OpenLinks(channel)

    def send(self, moment: int, packets: list[Packet]) -> None:
        """Does nothing, since the channel's owner calls `track` once it has submitted them."""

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
            self.open.extend(listened)
        return links

    def collect(self) -> None:
        """Schedules the links whose frames are done. Call it whenever the channel has advanced."""
        if done := self.open.take_done():
            medium = self.medium
            done["time"] = done["end"] / 1e6 + done["delay"] + medium.delay
            signals = self._channel.signals(done["frame"], done["place"])
            columns = *(done[key] for key in ("time", "packet", "name", "fate", "aired")), *signals
            for time, *link in zip(*(column.tolist() for column in columns), strict=True):
                medium.schedule(milliseconds(time), *link)


class PacketLevel(Carrier):
    """Owns the shared channel: it submits the packets, advances time and keeps the statistics.

    The channel costs much for each call, and little for each packet. So it is advanced only at each
    tick, and when a frame that a listener waits for could end. Packets that nobody listens for are
    submitted many moments at a time.
    """

    def __init__(self, medium: Medium, channel: SharedChannel, jamming: Jamming | None) -> None:
        super().__init__(medium)
        self._channel, self.busy_ratio = channel, channel.busy_ratio
        self._jamming = jamming
        self._next_switch = math.inf  # the moment at which a jammer starts or ends
        if jamming:
            self._next_switch = jamming.next_switch(0)
            channel.jam(Roster({}), np.zeros(0))  # so that no step waits for the compiler
        self._listeners = Listeners(medium, channel)
        self._statistics = ChannelStatistics(medium.clock)
        channel.on_load = self._statistics.load
        for stage in medium.stages:
            if isinstance(stage, Custom) and stage.attenuates:
                channel.attenuation = stage.attenuation
        self._counted = _OpenLinks(channel)
        self._delays: list[Ints] = []  # these two wait for `_count`
        self._settled: list[Columns] = []
        self._packets: dict[int, Packet] = {}  # by their frames' places, which are used again
        self._measured_from = 0  # the serial number of the first frame after the warm-up
        self._largest = 0
        self._copies: WeakSet[Listeners] = WeakSet()
        self._unheard: list[Packet] = []  # that have yet to be submitted
        self._reached = self._latest = 0  # the moments that the channel and the run have come to
        self._awaited = math.inf  # the `first_due` of the listeners' open links

    def copy(self, medium: Medium) -> Carrier:
        self._copies.add(listeners := Listeners(medium, self._channel))
        return listeners

    def add(self, vehicle: str) -> None:
        self._catch_up(self._latest)
        self._channel.add(vehicle)

    def remove(self, vehicle: str) -> None:
        self._catch_up(self._latest)
        self._channel.remove(vehicle)
        self._awaited = self._listeners.open.first_due()

    def next_due(self) -> float:
        tick = (self._reached // _TICK + 1) * _TICK
        return min(tick, self._next_switch, max(self._awaited, self._latest + 1))

    def advance(self, moment: int) -> None:
        self._submit_unheard()  # Their senders are about to move.
        if any(copy.open for copy in self._copies):
            self._catch_up(moment)
        self._pass_time(moment)

    def settle(self, moment: int) -> None:
        self._pass_time(moment)
        length = self.medium.clock.step_ms
        ends_a_step = moment % length == 0
        if ends_a_step and moment // ODOMETER_INTERVAL > (moment - length) // ODOMETER_INTERVAL:
            self._channel.path_loss.read_odometers(self.medium.layout(moment))
        jamming = self._jamming
        if jamming and (moment >= self._next_switch or (ends_a_step and jamming.on_at(moment))):
            self._catch_up(moment)
            layout, self._next_switch = self.medium.layout(moment), jamming.next_switch(moment)
            self._channel.jam(layout.roster, jamming.powers(layout, moment))

    def send(self, moment: int, packets: list[Packet]) -> None:
        medium = self.medium
        self._statistics.senders(len({packet.sender for packet in packets}), len(medium.radios))
        # A stage takes all of a batch's packets to be sent at one moment.
        if medium.stages or medium.audience.awaits(packets):
            self._submit_unheard()
            self._submit(moment, packets, heard=True)
        else:
            self._unheard += packets

    def _pass_time(self, moment: int) -> None:
        if moment >= self.next_due():
            self._catch_up(moment)
        self._latest = moment

    def _submit_unheard(self) -> None:
        if packets := self._unheard:
            self._unheard = []
            self._submit(self.medium.clock.moment(packets[-1].sent), packets, heard=False)

    def _catch_up(self, moment: int) -> None:
        if moment == self._reached:
            return
        self._submit_unheard()
        self._reached = moment
        self._channel.advance(moment)
        for listeners in (self._listeners, *self._copies):
            listeners.collect()
        self._awaited = self._listeners.open.first_due()
        frames = self._channel.frames
        if not len(ended := np.flatnonzero(frames["live"] & frames["done"])):
            return
        ended = ended[frames["serial"][ended] >= self._measured_from]
        is_dropped = frames["dropped"][ended]
        if dropped := ended[is_dropped].tolist():
            self.medium.on_withheld([self._packets[frame] for frame in dropped])
        sent = ended[~is_dropped]
        self._delays.append(frames["start"][sent] - frames["born"][sent])
        if done := self._counted.take_done():
            self._settled.append(done)
        if len(self._delays) >= _MOST_UNCOUNTED:
            self._count()

    def _count(self) -> None:
        """Hands many advances' results to the statistics at once, which saves calls."""
        if delays := self._delays:
            self._statistics.access_delays(np.concatenate(delays))
        if settled := self._settled:
            done = {name: np.concatenate([each[name] for each in settled]) for name in settled[0]}
            distance, fates, weight = done["distance"], done["fate"], done["weight"]
            aired = done["aired"]
            self.medium.stats.add(distance[aired], fates[aired] == 0, weight[aired])
            self._statistics.links(done["pair"], done["end"], distance, fates, weight)
        self._delays, self._settled = [], []

    def _submit(self, moment: int, packets: list[Packet], heard: bool) -> None:
        layout = self.medium.layout(moment)
        keys, size = layout.roster.keys, len(layout.x)
        # The statistics follow the same receivers at each step, so that gaps in reception show.
        followed = np.sort(np.argsort(keys)[:EXACT_UP_TO])
        ends = [(packet.sender, packet.recipient) for packet in packets]
        place, row, _ = links_within_radius(layout, ends, followed)
        batch = self.medium.batch(moment, packets, place * size + row, heard)
        self._channel.submit(batch)
        self._packets.update(zip(self._channel.submitted.tolist(), packets, strict=True))
        links = self._listeners.track(batch)
        self._awaited = self._listeners.open.first_due()
        for copy in self._copies:
            copy.track(copy.medium.batch(moment, packets, np.zeros(0, int)))
        is_followed = np.bincount(followed, minlength=size)[batch.receiver] > 0
        keep = np.flatnonzero(is_followed & (batch.distance <= RADIUS))
        counted = {name: column[keep] for name, column in links.items()}
        counted["pair"] = mixed(keys.copy())[batch.sender[keep]] + keys[batch.receiver[keep]]
        counted["distance"] = batch.distance[keep]
        counted["weight"] = np.full(len(keep), size / len(followed))
        self._counted.extend(counted)
        self._largest = max(self._largest, *[packet.size for packet in packets])

    def restart(self) -> None:
        self._submit_unheard()
        self._catch_up(self._latest)
        self._counted, self._measured_from = _OpenLinks(self._channel), self._channel.serial
        self._delays, self._settled = [], []
        self._statistics.restart()

    def results(self) -> Results:
        self._count()
        return self._statistics.figures(), self._statistics.tables()

    def warnings(self) -> Iterator[str]:
        yield from self._statistics.warnings()
        if self._largest > (most := self._channel.access.largest):
            yield (
                f"packets had up to {self._largest} bytes and a frame holds {most}, so they were "
                "sent in parts; give `size` if the real message is more compact"
            )


class _OpenLinks:
    """Links that are not settled yet, each with its `frame`, its `place` and a `fate`."""

    def __init__(self, channel: SharedChannel) -> None:
        self._channel = channel
        self._links: Columns = {}

    def __bool__(self) -> bool:
        return len(self._links.get("frame", ())) > 0

    def first_due(self) -> float:
        """Returns the first moment at which any of them could be done."""
        if not self:
            return math.inf
        return math.ceil(int(self._channel.frames["due"][self._links["frame"]].min()) / 1000)

    def extend(self, more: Columns) -> None:
        links = self._links
        for name, column in more.items():
            links[name] = np.concatenate([links[name], column]) if name in links else column

    def take_done(self) -> Columns:
        """Removes the links that are settled, and returns them with their fates and `end`."""
        links, channel = self._links, self._channel
        if not links or not (is_done := channel.settled(links["frame"], links["place"])).any():
            return {}
        these, others = np.flatnonzero(is_done), np.flatnonzero(~is_done)
        done = {name: column[these] for name, column in links.items()}
        self._links = {name: column[others] for name, column in links.items()}
        ours, added = channel.fates(done["frame"], done["place"]), done["fate"]
        # FATES is in the order in which the causes apply.
        done["fate"] = np.where((ours == 0) | ((added > 0) & (added < ours)), added, ours)
        done["end"] = channel.ends(done["frame"], done["place"])
        done["aired"] = ~channel.frames["dropped"][done["frame"]]
        return done
