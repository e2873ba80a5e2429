"""The carriers that know a link's fate as soon as its packet is sent."""

from collections.abc import Iterable
from itertools import compress

from colossumo_ros.core.packets import Packet
from colossumo_ros.radio.delivery_stats import EXACT_UP_TO, RADIUS, links_within_radius
from colossumo_ros.radio.medium import Carrier, Medium
from colossumo_ros.radio.models.contention import Contention

_SURVEY = 1000  # ms between readings of the positions, when only delivery.csv needs them


class Perfect(Carrier):
    """Delivers every packet. Packets are counted in bulk, against one reading of the positions."""

    _next_survey = 0

    def add(self, vehicle: str) -> None:
        if len(self.medium.radios) <= EXACT_UP_TO:
            self._next_survey = 0

    remove = add

    def send(self, moment: int, packets: list[Packet]) -> None:
        medium, clock = self.medium, self.medium.clock
        if moment >= self._next_survey:
            medium.stats.survey(medium.layout(moment))
            self._next_survey = moment + _SURVEY
        medium.stats.note_delivered(packets)
        due = medium.arrival(moment, medium.delay)
        if links := medium.audience.links(packets, clock.time_at(due)):
            medium.take_off(len(links))
            medium.arriving_at(due).extend(links)


class Staged(Carrier):
    """Gives each link the fate and the delay that the stages leave it with."""

    def __init__(self, medium: Medium) -> None:
        super().__init__(medium)
        self._contention = next((s for s in medium.stages if isinstance(s, Contention)), None)

    def settle(self, moment: int) -> None:
        if self._contention:
            self._contention.begin(moment, self.medium.radios.keys(), self.medium.layout)

    def send(self, moment: int, packets: list[Packet]) -> None:
        self.settle(moment)
        medium, layout = self.medium, self.medium.layout(moment)
        sample = medium.stats.sample(layout, len(packets))
        ends = [(packets[place].sender, packets[place].recipient) for place in sample]
        place, row, _ = links_within_radius(layout, ends, layout.roster.all)
        counted = (sample.start + place * sample.step) * len(layout.x) + row
        batch = medium.batch(moment, packets, counted)
        aired = batch.aired[batch.packet]
        keep = (batch.packet % sample.step == sample.start) & aired & (batch.distance <= RADIUS)
        medium.stats.add(batch.distance[keep], batch.fate[keep] == 0, sample.step)
        medium.on_withheld(list(compress(packets, (~batch.aired).tolist())))
        delays = batch.delay + medium.delay
        columns = batch.packet, batch.receiver, batch.fate, delays, aired
        rows = zip(*(column[: batch.listened].tolist() for column in columns), strict=True)
        signals = [None] * batch.listened if batch.rssi is None else batch.rssi.round(2).tolist()
        for (index, receiver, fate, delay, on_air), rssi in zip(rows, signals, strict=True):
            due, name = medium.arrival(moment, delay), layout.roster.names[receiver]
            medium.schedule(due, packets[index], name, fate, on_air, rssi)

    def warnings(self) -> Iterable[str]:
        return self._contention.warnings() if self._contention else ()
