"""Cooperative adaptive cruise control: beacons, a fallback, manoeuvres, and forming platoons."""

from typing import Any

from colossumo_ros import Application, V2XMessage
from colossumo_ros.platooning.braking_agreement import BrakingAgreement
from colossumo_ros.platooning.driver import Driver
from colossumo_ros.platooning.follower import Follower
from colossumo_ros.platooning.forms import content_for_cacc
from colossumo_ros.platooning.junctions import Junctions
from colossumo_ros.platooning.maneuvers import Maneuvers
from colossumo_ros.platooning.pairing import Pairing

_TICK = 0.1  # s
# A subclass that hears everything else gets of these only what cacc itself needs.
_OWN_TYPES = (
    *("beacon", "coordinated_maneuver"),
    *("platoon_command", "platoon_formation", "platoon_join", "platoon_status"),
)


class Cacc(Application):
    """The follower feeds the controller, the driver chooses it, and manoeuvres set its goal."""

    def on_start(self) -> None:
        formation = self.parameters.get("platoon_formation", ())
        if self.vehicle.id not in formation:
            raise ValueError(
                f"cacc cannot drive {self.vehicle.id}, which is in no platoon and may form none; "
                "give it another application, or give its traffic the key `platooning`"
            )
        if type(self).on_message is Cacc.on_message:
            self.v2x._radio.stop_hearing_everything()
        else:
            for message_type in _OWN_TYPES:
                self.v2x._radio.listen_by_default(message_type, [])
        platoon_id = self.parameters.get("platoon", {}).get("id", formation[0])
        leads = formation[0] == self.vehicle.id
        self.v2x.join_platoon(platoon_id, "leader" if leads else "follower", formation)
        self._sequence = 0
        self._follower = Follower(self)
        self._driver = Driver(self, self._follower)
        self._maneuvers = Maneuvers(self, self._driver)
        self._brakes = BrakingAgreement(self, self._follower)
        self._pairing = self._junctions = None
        platoon = self.parameters.get("platoon", {})
        can_regroup = self.v2x.update_frequency and platoon.get("controller") != "consensus"
        if can_regroup and platoon.get("profile") == "driver" and "max_size" not in platoon:
            self._junctions = Junctions(self, self._driver, self._maneuvers.hears)
        if platoon.get("max_size", 1) > 1:
            if not self.v2x.update_frequency:
                raise ValueError("platoons form only if v2x.platoon.update_frequency is above 0")
            self._pairing = Pairing(self, self._follower, self._driver, self._maneuvers.hears)
        self.every(_TICK, self._supervise)
        self.every(self.parameters["beacon_interval"], self._send_beacon)
        for scheduled in self.parameters.get("maneuvers", ()):
            self._schedule(**scheduled)

    def start_maneuver(
        self,
        kind: str,
        platoon: str | None = None,
        position: int | None = None,
        direction: str | None = None,
    ) -> None:
        """As an entry in a scenario's `maneuvers`. It waits for any that this car began earlier."""
        self._maneuvers.start(kind, platoon, position, direction)

    def make_beacon(self) -> dict[str, Any]:
        """What this car is about to send. A subclass may change fields, or add its own."""
        state = self.v2x.reported_state()
        beacon = {
            "speed": state.speed,
            "acceleration": state.acceleration,
            "controller_acceleration": state.controller_acceleration,
            "x": state.x,
            "y": state.y,
            "time": state.time,
            "seqn": self._sequence,
            "edge": state.edge,
            "lane": state.lane,
            "length": state.length,
        }
        if self._pairing:
            beacon |= self._pairing.signals()
        beacon |= self._driver.signals() | self._brakes.signals()
        left = self.vehicle.road.route_end
        if left is not None and left < self.vehicle._motion.speed * self._follower.limit:
            beacon["arrives"] = self.now + left / self.vehicle._motion.speed
        return beacon

    def on_message(self, message: V2XMessage) -> None:
        pairing, kind = self._pairing, message.message_type
        if kind == "platoon_request" and (asked := pairing or self._junctions):
            if request := content_for_cacc(message):
                asked.hear_request(message.sender_id, request, message.timestamp)
        elif kind != "beacon":
            self._maneuvers.hear(message)
        elif pairing and message.sender_id == self._follower.watched:
            if beacon := content_for_cacc(message):
                pairing.hear_beacon(message.sender_id, beacon)
        elif (beacon := content_for_cacc(message)) and self._follower.hear(
            message.sender_id, beacon, message.timestamp
        ):
            self._driver.note_beacon()

    def on_stop(self) -> None:
        self._maneuvers.stop()

    def _schedule(self, time: float, vehicle: str, **maneuver: Any) -> None:
        self.after(max(time - self.now, 0), lambda: self.start_maneuver(**maneuver))

    def _supervise(self) -> None:
        self._maneuvers.tick()
        self._driver.steer()
        if self._pairing:
            self._pairing.tick()
        if self._junctions:
            self._junctions.tick(self._maneuvers.busy)
        self._brakes.tick()

    def _send_beacon(self) -> None:
        self.v2x.broadcast("beacon", self.make_beacon())
        self._sequence += 1
