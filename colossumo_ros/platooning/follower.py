"""Keeps the newest beacon of each car that matters, and feeds the controller."""

import math
from collections.abc import Callable

from colossumo_ros import Application, State
from colossumo_ros.platooning.forms import Beacon
from colossumo_ros.platooning.settings import Settings
from colossumo_ros.sensing.sensor import LANE_WIDTH

_EDGES_REMEMBERED = 20
_STRONGEST = 16.0  # m/s^2, as in a CAM. More would wind up a controller for many seconds.
_LOWEST_SPEED = -5.0  # m/s. No car reverses, so only noise takes a speed below zero.


class Follower:
    """Listens to `front`, the car to follow, and `reference`, whose data stand for the leader's.

    Behind a car that drops back, the leader's data would pull a follower into it. So such a car
    names itself as the reference, and each follower passes that on.
    """

    def __init__(
        self, application: Application, settings: Settings, accept: Callable[[str, Beacon], bool]
    ) -> None:
        self._application, self._vehicle, self._accept = application, application.vehicle, accept
        self.limit, self._drops_stale = settings.limit, settings.fallback
        self.feeds_mates = False  # whether a controller in Python gets every mate's beacons
        self.hears_all = False
        self._latest: dict[str, Beacon] = {}
        self._since: dict[str, float] = {}  # when the listening to each car began
        self._named: str | None = None  # the reference that the front car last gave
        self._front_lanes: dict[str, int] = {}  # the lane in which it was last on each edge
        self._arriving: dict[str, float] = {}  # when each expects to reach its route's end
        self.arrived: dict[str, float] = {}  # when each did
        self._returned = False  # whether one of those has just been heard again after all
        self.ahead: tuple[str, ...] = ()
        self.front_stands_in = False  # for a reference that this car's wide gap keeps out of range
        self.front = self.reference = self.watched = ""
        formation = application.v2x.formation
        self.follow(formation[: formation.index(self._vehicle.id)])

    def follow(self, ahead: tuple[str, ...]) -> None:
        """Follows these cars, which run from the leader to the car in front."""
        if ahead[-1:] != self.ahead[-1:]:
            self._front_lanes.clear()
        if ahead != self.ahead:
            self.ahead, self._named, self.watched = ahead, None, ""
            self.front, self.reference = (ahead[-1], ahead[0]) if ahead else ("", "")
            self._listen()
        elif self.feeds_mates or self._vehicle.reads_mates:
            self._listen()  # the cars behind may have changed

    def watch(self, car: str) -> None:
        """Listens to a car's beacons without following it. An empty id ends that."""
        if car != self.watched:
            self.watched = car
            self._listen()

    def hear_all(self, wanted: bool) -> None:
        """Listens to every car's beacons, or again to only those that matter."""
        self.hears_all = wanted
        self._application.v2x.listen_by_default("beacon", None if wanted else self._since)

    def hear(self, sender: str, raw: Beacon, sent: float) -> bool:
        """Takes a beacon unless it is stale. Returns whether it was news from the car in front."""
        beacon, now = _made_possible(raw, sent), self._application.now
        time, last = beacon["time"], self._latest.get(sender)
        # A stamp that is still ahead of this car's clock must not shut out the next beacon.
        if sender not in self._since or (last and time <= last["time"] <= now):
            return False
        if (self._drops_stale and now - time > self.limit) or not self._accept(sender, raw):
            return False
        self._latest[sender] = beacon
        if "arrives" in beacon or self._arriving or self.arrived:
            self._note_arrival(sender, beacon)
        if self.feeds_mates and sender in self._application.v2x.formation:
            self._vehicle.feed_mate(sender, beacon)
        if sender != self.front:
            if sender == self.reference:
                self._vehicle.feed_leader(beacon)
            return False
        if beacon.get("reference") != self._named:
            self._refer_to(beacon.get("reference"))
        # Until a newly named reference is heard, the front car stands in for it.
        unheard = self.front_stands_in or (self._named and self.reference not in self._latest)
        if sender == self.reference or unheard:
            self._vehicle.feed_leader(beacon)
        self._vehicle.feed_front(beacon)
        if "edge" in beacon and "lane" in beacon:  # ColosSUMO's own applications do not say
            self._front_lanes[beacon["edge"]] = beacon["lane"]
            if len(self._front_lanes) > _EDGES_REMEMBERED:
                del self._front_lanes[next(iter(self._front_lanes))]
        return True

    def note_arrivals(self) -> bool:
        """Notes the cars ahead that have reached their route's end. True if that has changed."""
        if not (self._arriving or self._returned):
            return False
        now = self._application.now
        gone = [car for car, time in self._arriving.items() if now > time]
        for car in gone:
            self.arrived[car] = self._arriving.pop(car)
        returned, self._returned = self._returned, False
        return bool(gone) or returned

    def silence(self, sender: str) -> float:
        """Returns the age of the newest data from a car that is listened to."""
        last = self._latest.get(sender)
        return self._application.now - max(self._since[sender], last["time"] if last else 0.0)

    def front_beacon(self, max_age: float) -> Beacon | None:
        last = self._latest.get(self.front)
        return last if last and self._application.now - last["time"] <= max_age else None

    def leader_beacon(self) -> Beacon | None:
        return self._latest.get(self.ahead[0]) if self.ahead else None

    def gap_to(self, beacon: Beacon, state: State) -> float:
        """Returns the gap to a beacon's sender in any lane, which is negative if it is behind."""
        way = beacon["speed"] * (state.time - beacon["time"])
        cos, sin = math.cos(state.yaw), math.sin(state.yaw)
        dx, dy = beacon["x"] + way * cos - state.x, beacon["y"] + way * sin - state.y
        aside = self.lanes_to_front(state) * LANE_WIDTH
        along = math.sqrt(max(dx * dx + dy * dy - aside * aside, 0))
        # ColosSUMO's own applications give no length, and their cars are all alike.
        return math.copysign(along, dx * cos + dy * sin) - beacon.get("length", state.length)

    def lanes_to_front(self, state: State) -> int:
        """Returns the front car's last lane on this edge, less this car's. 0 if it is unknown."""
        edge, own = state.edge, state.lane
        lane = self._front_lanes.get(edge, own)
        if lane == own or min(lane, own) < 0 or edge.startswith(":"):
            return 0
        return lane - own

    def _note_arrival(self, sender: str, beacon: Beacon) -> None:
        if beacon["time"] > self.arrived.get(sender, math.inf):
            del self.arrived[sender]
            self._returned = True
        if beacon.get("arrives", -math.inf) >= beacon["time"]:
            self._arriving[sender] = beacon["arrives"]
        else:
            self._arriving.pop(sender, None)

    def _refer_to(self, named: str | None) -> None:
        self._named = named
        self.reference = named if named in self.ahead else self.front
        self._listen()

    def _listen(self) -> None:
        formation = self._application.v2x.formation
        self.feeds_mates = self._vehicle.reads_mates
        mates = formation if self.feeds_mates else self.arrived.keys() & formation
        cars = {*self.ahead[:1], self.reference, self.front, self.watched, *mates}
        cars -= {"", self._vehicle.id}
        if cars != self._since.keys():
            self._since = {car: self._since.get(car, self._application.now) for car in cars}
            self._latest = {car: self._latest[car] for car in cars if car in self._latest}
            self.hear_all(self.hears_all)


def _made_possible(beacon: Beacon, sent: float) -> Beacon:
    """Returns the beacon with a time no later than its packet's, and a motion that a car has."""
    real, commanded = beacon["acceleration"], beacon["controller_acceleration"]
    gentle = -_STRONGEST <= real <= _STRONGEST and -_STRONGEST <= commanded <= _STRONGEST
    if gentle and beacon["time"] <= sent and beacon["speed"] >= _LOWEST_SPEED:
        return beacon
    return beacon | {
        "time": min(beacon["time"], sent),
        "speed": max(beacon["speed"], _LOWEST_SPEED),
        "acceleration": min(max(real, -_STRONGEST), _STRONGEST),
        "controller_acceleration": min(max(commanded, -_STRONGEST), _STRONGEST),
    }
