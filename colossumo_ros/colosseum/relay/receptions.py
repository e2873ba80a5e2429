"""Turns what nodes say they sent and heard into rows of packets.csv and delivery.csv."""

import time
from collections.abc import Callable

from colossumo_ros.colosseum.protocol import wire
from colossumo_ros.colosseum.protocol.agent_wire import Reception, Report
from colossumo_ros.colosseum.protocol.limits import RateLimit
from colossumo_ros.colosseum.protocol.udp_codec import BEACON, beacon_content
from colossumo_ros.colosseum.relay.distances import Distances
from colossumo_ros.colosseum.relay.nodes import Pool
from colossumo_ros.colosseum.relay.packet_fates import LOST_AFTER, PacketFates
from colossumo_ros.core.packets import DELIVERED, DIRECT, Link, Packet, to_json
from colossumo_ros.simulation.engine import Engine

MOST_REPORTED = 20_000  # a second, on colosseum/update
_MOST_AHEAD = 1.0  # s of wall time that a node's simulated clock may run ahead


class Receptions:
    """Records each packet's fate and delay.

    `offset_of(vehicle)` is how far its node's clock is ahead, if that is known.
    """

    def __init__(
        self,
        simulation: Engine,
        pool: Pool,
        offset_of: Callable[[str], float | None],
        show: Callable[[list[Link]], None],
    ) -> None:
        self._simulation = simulation
        self._pool = pool
        self._offset_of = offset_of
        self._show = show
        self._fates = PacketFates(simulation.setup.servers)
        self._limit = RateLimit(MOST_REPORTED, "receptions")
        self._next_settling = 0.0
        self.distances = Distances(2 * LOST_AFTER * max(simulation.options.pace, 1))

    def take_beacon(self, beacon: wire.Beacon) -> None:
        """Records a reception that was reported as `vehicle_data` on `colosseum/update`."""
        self._limit.check()
        sender = beacon.sender or beacon.sumo_id
        receiver = beacon.recipient or (beacon.sumo_id if beacon.sumo_id != sender else "")
        for vehicle in (sender, receiver or sender):
            if vehicle not in self._pool.allocations:
                raise wire.Malformed(f"no vehicle {vehicle!r} has a node", "out of range")
        now = self._simulation.time
        if not self._simulation.clock.begin <= beacon.time <= now + 1e-6:
            raise wire.Malformed(f"it is of {beacon.time:g} s, at {now:g} s", "out of range")
        content = to_json(beacon_content(beacon)).encode()
        self._write([], [Link(Packet(sender, BEACON, content, beacon.time), receiver, now)])

    def take_report(self, vehicle: str, report: Report, present: bool) -> None:
        """Records the packets in an agent's report. `present` is false if its vehicle has left."""
        packets = [*report.sent, *report.silenced]
        latest = self._simulation.time + _MOST_AHEAD * max(self._simulation.options.pace, 1)
        if any(each.sender != vehicle for each in packets):
            raise wire.Malformed(f"the node of {vehicle} spoke for another", "out of range")
        fates = self._fates
        if present and report.running:
            fates.listening(vehicle, report.listening_since, report.listens)
        for each in packets:
            if each.sent <= latest:
                fates.sent(each, "outage" if each in report.silenced else "")
        messages = self._simulation.log.tally.messages
        messages.sent(each.packet for each in packets)
        messages.withheld(each.packet for each in report.silenced)
        if capture := self._simulation.capture:
            capture.add(each.packet for each in packets)
        heard = [each for each in report.heard if each.packet.sent <= latest]
        ours = [e for e in heard if e.packet.serial is not None and fates.heard(e.packet, vehicle)]
        others = [each for each in heard if each.packet.serial is None]
        accounted = [self._link(each, vehicle) for each in ours]
        self._write(accounted, [self._link(each, vehicle) for each in others])

    def left(self, vehicle: str) -> None:
        self._fates.listening(vehicle, self._simulation.time, {})

    def settle(self, everything: bool = False) -> None:
        """Counts as lost what has not been heard of for long enough."""
        if everything or time.monotonic() >= self._next_settling:
            self._next_settling = time.monotonic() + 0.25
            wait = LOST_AFTER * max(self._simulation.options.pace, 1)
            before = 1e10 if everything else self._simulation.time - wait
            self._write(list(self._fates.losses(before)), [])

    def _link(self, reception: Reception, receiver: str) -> Link:
        sent = reception.packet
        if reception.fate != DELIVERED:
            return Link(sent.packet, receiver, None, reception.fate)
        if sent.clock is None:
            return Link(sent.packet, receiver, max(self._simulation.time, sent.sent))
        # A node that runs none of our agents is taken to keep the same time as we do.
        arrived = reception.clock - (self._offset_of(receiver) or 0)
        left = sent.clock - (self._offset_of(sent.sender) or 0)
        delay = max(arrived - left, 0) * (self._simulation.options.pace or 1)
        return Link(sent.packet, receiver, round(sent.sent + delay + reception.added_delay, 5))

    def _write(self, accounted: list[Link], others: list[Link]) -> None:
        """Writes links to the results, and counts only the `accounted` ones, from our agents.

        Of other senders' packets only the arrivals are known, which would read as no loss.
        """
        log = self._simulation.log
        if accounted:
            log.links(accounted)
            spans = [
                (self.distances.between(k.packet.sender, k.receiver, k.packet.sent), k.received)
                for k in accounted
                if k.on_air and k.packet.via == DIRECT and k.packet.sent > log.tally.messages.since
            ]
            self._simulation.count_delivery(
                [(metres, received is not None) for metres, received in spans if metres is not None]
            )
        if others:
            log.links(others, counted=False)
        if accounted or others:
            self._show(accounted + others)
