"""Cooperative adaptive cruise control: beacons, a fallback, manoeuvres, and forming platoons."""

from collections.abc import Callable, Mapping
from typing import Any

from colossumo_ros import Application, V2XMessage
from colossumo_ros.platooning.arbiter import Arbiter
from colossumo_ros.platooning.braking_agreement import BrakingAgreement
from colossumo_ros.platooning.driver import Driver
from colossumo_ros.platooning.fallback import Fallback
from colossumo_ros.platooning.follower import Follower
from colossumo_ros.platooning.forms import BEACON_FORM, Beacon, read
from colossumo_ros.platooning.junctions import Junctions
from colossumo_ros.platooning.kinds import KINDS
from colossumo_ros.platooning.maneuver import Maneuver
from colossumo_ros.platooning.maneuvers import Maneuvers
from colossumo_ros.platooning.pairing import Pairing
from colossumo_ros.platooning.roll_call import RollCall
from colossumo_ros.platooning.seeking import Seeking
from colossumo_ros.platooning.settings import Settings

_TICK = 0.1  # s
# A subclass that hears everything else gets of these only what cacc itself needs.
_OWN_TYPES = (
    *("beacon", "coordinated_maneuver"),
    *("platoon_command", "platoon_formation", "platoon_join", "platoon_status"),
)


class Cacc(Application):
    """The follower feeds the controller, the driver chooses it, and manoeuvres set its goal."""

    fallback: type[Fallback] = Fallback
    maneuvers: Mapping[str, type[Maneuver]] = KINDS

    def on_start(self) -> None:
        settings, v2x = Settings.of(self.parameters), self.v2x
        self._join_first_platoon(settings)
        self._sequence = 0
        self._follower = Follower(self, settings, self.accept_beacon)
        self._driver = Driver(self, settings, self._follower, type(self).fallback)
        self._arbiter = Arbiter(self, settings, self.accept_request)
        self._maneuvers = Maneuvers(self, settings, self._driver, type(self).maneuvers)
        self._roll_call = RollCall(self, settings, self._follower, self._driver)
        self._brakes = BrakingAgreement(self, settings, self._follower)
        self._pairing = self._seeking = self._junctions = None
        if settings.max_size > 1:
            if not v2x.update_frequency:
                raise ValueError("platoons form only if v2x.platoon.update_frequency is above 0")
            self._pairing = Pairing(self, settings, self._follower, self._driver)
            if settings.seek:
                self._seeking = Seeking(self, settings, self._follower, self._driver, self._pairing)
        elif v2x.update_frequency and settings.obeys_the_road and not settings.max_size:
            self._junctions = Junctions(self, self._driver) if settings.can_regroup else None
        self._coordination = self._listen_for_coordination()
        if settings.beacon_interval == _TICK:  # one timer is cheaper than two
            self.every(_TICK, self._supervise_and_send)
        else:
            self.every(_TICK, self._supervise)
            self.every(settings.beacon_interval, self._send_beacon)
        for scheduled in self.parameters.get("maneuvers", ()):
            self._schedule(**scheduled)

    def accept_beacon(self, sender: str, beacon: Beacon) -> bool:
        """Says whether to believe a beacon. If not, it is not fed, and counts as silence."""
        return True

    def accept_request(self, sender: str, kind: str) -> bool:
        """Says whether this leader allows another car's manoeuvre. If not, that car aborts it."""
        return True

    def start_maneuver(
        self,
        kind: str,
        platoon: str | None = None,
        position: int | None = None,
        direction: str | None = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        """Starts a manoeuvre, in a scenario's words, once this car's earlier ones are over."""
        self._maneuvers.start(kind, platoon, position, direction, parameters)

    def make_beacon(self) -> dict[str, Any]:
        """Returns what this car is about to send. A subclass may change fields, or add its own."""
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
            self._pairing.add_to(beacon)
        self._driver.add_to(beacon)
        self._brakes.add_to(beacon)
        left = self.vehicle.road.route_end
        if left is not None and left < self.vehicle.state.speed * self._follower.limit:
            beacon["arrives"] = self.now + left / self.vehicle.state.speed
        return beacon

    def send_beacon(self, beacon: dict[str, Any]) -> None:
        """Broadcasts a beacon on the direct link. A subclass may send it some other way."""
        # On a reserved C-V2X resource, one clash would lose a whole second of beacons.
        self.v2x.broadcast("beacon", beacon, one_shot=self.parameters.get("one_shot_beacons", True))

    def on_message(self, message: V2XMessage) -> None:
        # A beacon goes on as it came, because a controller gets a subclass's fields too.
        sender, beacon = message.sender_id, message.content
        if message.message_type != "beacon":
            if handler := self._coordination.get(message.message_type):
                handler(message)
        elif read(message, BEACON_FORM) is None:
            return
        elif self._pairing and sender == self._follower.watched:
            if self.accept_beacon(sender, beacon):
                self._pairing.hear_beacon(sender, beacon)
        elif self._follower.hear(sender, beacon, message.timestamp):
            self._driver.note_beacon(beacon)
        elif self._seeking and self._follower.hears_all and self.accept_beacon(sender, beacon):
            self._seeking.hear_beacon(sender, beacon)

    def on_stop(self) -> None:
        self._maneuvers.stop()

    def _join_first_platoon(self, settings: Settings) -> None:
        formation, v2x = settings.platoon_formation, self.v2x
        if self.vehicle.id not in formation:
            raise ValueError(
                f"cacc cannot drive {self.vehicle.id}, which is in no platoon and may form none; "
                "give it another application, or give its traffic the key `platooning`"
            )
        if type(self).on_message is Cacc.on_message:
            v2x.listen("platoon_status", [])  # the first `listen` ends the hearing of everything
        else:
            for message_type in _OWN_TYPES:
                v2x.listen_by_default(message_type, [])
        v2x.join_platoon(
            settings.id or formation[0],
            "leader" if formation[0] == self.vehicle.id else "follower",
            formation,
            accept=lambda car: self.accept_request(car, "join"),
        )

    def _listen_for_coordination(self) -> Mapping[str, Callable[[V2XMessage], None]]:
        """Listens for the other types that this car needs, and returns the handler of each."""
        if not self.v2x.update_frequency:
            return {}
        handlers = {
            "maneuver_request": self._arbiter.hear_request,
            "maneuver_reply": self._maneuvers.hear_reply,
            "platoon_missing": self._roll_call.hear_missing,
            "platoon_roll_call": self._roll_call.hear_call,
        }
        if self._pairing or self._junctions:
            handlers["platoon_request"] = self._arbiter.hear_list_request
        if self._pairing:
            handlers["platoon_open"] = self._pairing.hear_open_request
        for message_type in handlers:
            self.v2x.listen_by_default(message_type)
        return handlers

    def _schedule(self, time: float, vehicle: str, **maneuver: Any) -> None:
        given = {key: value for key, value in maneuver.items() if value}
        self.after(max(time - self.now, 0), lambda: self.start_maneuver(**given))

    def _supervise(self) -> None:
        if self._seeking:
            self._seeking.tick(self._maneuvers.busy)
        if self._coordination:
            self._arbiter.tick()
            self._maneuvers.tick()
            self._roll_call.tick()
        self._driver.steer()
        if self._pairing:
            self._pairing.tick()
        if self._junctions:
            self._junctions.tick(self._maneuvers.busy)
        self._brakes.tick()

    def _supervise_and_send(self) -> None:
        self._supervise()
        self._send_beacon()

    def _send_beacon(self) -> None:
        self.send_beacon(self.make_beacon())
        self._sequence += 1
