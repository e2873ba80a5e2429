"""Carries packets up to the network, where the servers are, and down to each radio."""

from colossumo_ros.core.cellular_settings import CellularSettings
from colossumo_ros.core.packets import DELIVERED, Link, Packet
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.radio.cellular.legs import draw, legs_of
from colossumo_ros.radio.draws import PacketKeys
from colossumo_ros.radio.medium import Carrier, Medium


class Cellular(Carrier):
    """Reaches every listener, at any distance. It adds nothing to the direct link's statistics."""

    def __init__(self, settings: CellularSettings, seed: int, medium: Medium) -> None:
        super().__init__(medium)
        self._settings = settings
        self._legs = legs_of(settings, derive_seed(seed, "cellular/legs"))
        self._loss_seed = derive_seed(seed, "cellular/loss")
        self._packet_keys = PacketKeys(medium.clock)

    def send(self, moment: int, packets: list[Packet]) -> None:
        medium, loss, cut_off = self.medium, self._settings.loss, self._cut_off(moment)
        medium.on_withheld([packet for packet in packets if packet.sender in cut_off])
        for packet, key in zip(packets, self._packet_keys.of(packets).tolist(), strict=True):
            sender, in_network = packet.sender, moment
            if sender not in medium.servers:
                in_network = self._legs.end(sender, "up", moment)
            receivers = [link.receiver for link in medium.subscribers.links([packet], 0.0)]
            medium.take_off(len(receivers))
            for receiver in receivers:
                due = in_network
                if receiver not in medium.servers:
                    due = self._legs.end(receiver, "down", in_network)
                due = max(due, moment + 1)
                if sender in cut_off or receiver in cut_off:
                    link = Link(packet, receiver, None, "outage", sender not in cut_off)
                elif loss and draw(self._loss_seed, f"{key}\0{sender}\0{receiver}") < loss:
                    link = Link(packet, receiver, None, "loss")
                else:
                    link = Link(packet, receiver, medium.clock.time_at(due), DELIVERED)
                medium.arriving_at(due).append(link)

    def _cut_off(self, moment: int) -> set[str]:
        """Returns the radios and servers that are in an outage. No area holds a server."""
        medium, names = self.medium, set[str]()
        for outage in self._settings.outages:
            if not outage.lasts_at(moment / 1000):
                continue
            if outage.position:
                layout = medium.layout(moment)
                inside = outage.reaches(layout.x, layout.y).nonzero()[0].tolist()
                reached = [layout.roster.names[row] for row in inside]
            else:
                reached = [*medium.radios, *medium.servers]
            names.update(filter(outage.names, reached))
        return names
