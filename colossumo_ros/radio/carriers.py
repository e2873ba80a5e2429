"""The carriers that know a link's fate as soon as its packet is sent."""

from collections.abc import Iterable
from itertools import compress

from colossumo_ros.core.packets import Link, Packet
from colossumo_ros.radio.air import Air, Carrier, Results
from colossumo_ros.radio.delivery_stats import EXACT_UP_TO, RADIUS, links_within_radius
from colossumo_ros.radio.layout import Layout
from colossumo_ros.radio.models.contention import Contention

_SURVEY = 1.0  # s between readings of the positions, when only delivery.csv needs them


class Perfect(Carrier):
    """Delivers every packet. Packets are counted in bulk, against one reading of the positions."""

    def __init__(self, air: Air) -> None:
        super().__init__(air)
        self._delay = max(air.clock.steps(air.settings.delay), 1)  # steps
        self._uncounted: list[Packet] = []
        self._survey: Layout | None = None
        self._next_survey = 0

    def add(self, vehicle: str) -> None:
        if len(self.air.radios.keys) <= EXACT_UP_TO:
            self._next_survey = 0

    remove = add

    def send(self, step: int, packets: list[Packet]) -> None:
        air = self.air
        if step >= self._next_survey:
            self._count()
            self._survey = air.radios.layout(step)
            self._next_survey = step + air.clock.steps(_SURVEY)
        self._uncounted += packets
        if heard := air.audience.perhaps_heard(packets):
            arrival, receivers = air.clock.time(step + self._delay), air.audience.receivers
            links = [Link(packet, name, arrival) for packet in heard for name in receivers(packet)]
            air.take_off(len(links))
            air.in_flight[step + self._delay] += links

    def restart(self) -> None:
        self._uncounted = []

    def results(self) -> Results:
        self._count()
        return {}, {}

    def _count(self) -> None:
        if self._survey:
            self.air.stats.add_delivered(self._survey, self._uncounted)
        self._uncounted = []


class Staged(Carrier):
    """Gives each link the fate and the delay that the stages leave it with."""

    def __init__(self, air: Air) -> None:
        super().__init__(air)
        self._contention = next((s for s in air.stages if isinstance(s, Contention)), None)
        self._newcomers = False

    def add(self, vehicle: str) -> None:
        self._newcomers = True

    def settle(self, step: int) -> None:
        if self._contention:
            self._contention.begin(step, self._newcomers, self.air.radios)
            self._newcomers = False

    def send(self, step: int, packets: list[Packet]) -> None:
        self.settle(step)
        air, layout = self.air, self.air.radios.layout(step)
        sample = air.stats.sample(layout, len(packets))
        ends = [(packets[place].sender, packets[place].recipient) for place in sample]
        place, row, _ = links_within_radius(layout, ends, layout.roster.all)
        batch = air.batch(step, packets, (sample.start + place * sample.step) * len(layout.x) + row)
        aired = batch.aired[batch.packet]
        keep = (batch.packet % sample.step == sample.start) & aired & (batch.distance <= RADIUS)
        air.stats.add(batch.distance[keep], batch.fate[keep] == 0, sample.step)
        air.on_withheld(list(compress(packets, (~batch.aired).tolist())))
        delays = batch.delay + air.settings.delay
        columns = batch.packet, batch.receiver, batch.fate, delays, aired
        rows = zip(*(column[: batch.listened].tolist() for column in columns), strict=True)
        for index, receiver, fate, delay, on_air in rows:
            due = step + (air.clock.steps(delay) or 1)
            air.schedule(due, packets[index], layout.roster.names[receiver], fate, on_air)

    def warnings(self) -> Iterable[str]:
        return self._contention.warnings() if self._contention else ()
