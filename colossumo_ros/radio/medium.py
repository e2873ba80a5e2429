"""Carries packets from their senders to the vehicles that listen for them."""

from collections.abc import Callable, Iterator

from colossumo_ros.core.packets import LEFT, Link, Listen, Packet
from colossumo_ros.radio.air import Air, Carrier, Results


class Medium:
    """Knows who has a radio and who listens. What becomes of a packet is up to the `carrier`."""

    def __init__(self, carrier: Carrier, new_air: Callable[[], Air]) -> None:
        self._carrier, self._new_air = carrier, new_air
        self._air = air = carrier.air
        self.hears, self.stats, self.busy_ratio = air.audience.hears, air.stats, carrier.busy_ratio
        self.on_withheld: Callable[[list[Packet]], None] = lambda _: None  # they never go on air
        air.on_withheld = lambda packets: self.on_withheld(packets)
        self._retuned = False  # whether a link on its way may have lost its listener
        self._never_seen = {name for o in air.settings.outages for name in o.vehicles or ()}

    def copy(self) -> "Medium":
        """Returns a medium with no radios yet, for listeners who must change nothing in this one.

        Give it each batch of packets after this one, and settle each step after this one.
        """
        return Medium(self._carrier.copy(self._new_air()), self._new_air)

    def advance(self, step: int) -> None:
        """Lets the time up to `step` pass. Call it before that step's radios come and go."""
        self._carrier.advance(step)

    def add(self, vehicle: str) -> None:
        self._air.radios.add(vehicle)
        self._never_seen.discard(vehicle)
        self._carrier.add(vehicle)

    def remove(self, vehicle: str) -> None:
        self._air.radios.remove(vehicle)
        self._air.audience.remove(vehicle)
        self._retuned = self._air.flying > 0
        self._carrier.remove(vehicle)

    def listen(self, listen: Listen) -> None:
        self._air.audience.listen(listen)
        self._retuned = self._air.flying > 0

    def send(self, step: int, packets: list[Packet]) -> None:
        """Takes the packets sent at `step`, ordered by sender."""
        self._air.check_room(packets)
        self._carrier.send(step, packets)

    def settle(self, step: int) -> list[Link]:
        """Returns the links that arrive now, and lost ones that would have. Call it each step."""
        air = self._air
        self._carrier.settle(step)
        links = air.in_flight.pop(step, [])
        air.flying -= len(links)
        if self._retuned:
            self._retuned = air.flying > 0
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
            yield f"v2x.outages names '{name}', but no such vehicle had a radio"
        yield from self._carrier.warnings()

    def _to_present_listeners(self, links: list[Link]) -> Iterator[Link]:
        """Loses the links whose receiver has left, and drops those that it no longer listens for.

        As on a testbed node, a dropped link is neither delivered nor lost.
        """
        for link in links:
            if link.receiver not in self._air.radios.keys:
                yield Link(link.packet, link.receiver, None, LEFT, link.on_air)
            elif self.hears(link.receiver, link.packet.sender, link.packet.type):
                yield link
