"""`cacc`, which stops believing a car whose beacons are implausible, and so falls back."""

from colossumo_ros import V2XMessage, load_application
from colossumo_ros.platooning import Beacon, Cacc

DISTRUST = 5.0  # s after a false message


class WaryCacc(Cacc, load_application("plausibility")):  # type: ignore[misc]
    def on_start(self) -> None:
        self.caught: dict[str, float] = {}
        super().on_start()

    def on_message(self, message: V2XMessage) -> None:
        if self.is_false(message):
            self.v2x.flag(message)
            self.caught[message.sender_id] = self.now
        super().on_message(message)

    def accept_beacon(self, sender: str, beacon: Beacon) -> bool:
        return sender not in self.caught or self.now - self.caught[sender] > DISTRUST
