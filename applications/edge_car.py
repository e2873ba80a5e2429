"""Drives as `cacc` does, with its beacons on the direct link, through a server, or on both."""

from typing import Any

from colossumo_ros import V2XMessage
from colossumo_ros.platooning import Cacc

SERVER = "edge"


class EdgeCar(Cacc):
    def on_start(self) -> None:
        self.links = self.parameters.get("links", "both")
        if self.links not in ("direct", "cellular", "both"):
            raise ValueError(f"parameters.links is direct, cellular or both, not {self.links!r}")
        super().on_start()
        self.v2x.listen("relayed", [SERVER])

    def send_beacon(self, beacon: dict[str, Any]) -> None:
        if self.links != "cellular":
            super().send_beacon(beacon)
        if self.links != "direct":
            cars, place = self.v2x.formation, self.v2x.formation.index(self.vehicle.id)
            ahead = cars[:place] if self.vehicle.reads_mates else ()
            if readers := [*ahead, *cars[place + 1 :]]:
                self.v2x.send(SERVER, "relay", {"to": readers, "content": beacon})

    def on_message(self, message: V2XMessage) -> None:
        """Hands `cacc` a relayed beacon as its sender's. Of two copies, it takes the first."""
        match message.message_type, message.content:
            case "relayed", {"sender": str(sender), "sent": float(sent), "content": beacon}:
                message = V2XMessage(sender, "beacon", beacon, sent, self.now, via=message.via)
        super().on_message(message)
