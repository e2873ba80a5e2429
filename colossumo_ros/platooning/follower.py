"""Keeps the newest beacon of each car that matters, and feeds the controller."""

import math
from typing import Any

from colossumo_ros import Application
from colossumo_ros.sensing.sensor import LANE_WIDTH

Beacon = dict[str, Any]

_MISSES = 3  # beacons in a row that may be lost
_LATENESS = 0.15  # s that the next one may be late
_EDGES_REMEMBERED = 20
_STRONGEST = 16.0  # m/s^2, as in a CAM. More would wind up a controller for many seconds.
_LOWEST_SPEED = -5.0  # m/s. No car reverses, so only noise takes a speed below zero.
_ACCELERATIONS = ("acceleration", "controller_acceleration")


class Follower:
    """Listens to `front`, the car to follow, and `reference`, whose data stand for the leader's.

    Behind a car that drops back, the leader's data would pull a follower into it. So such a car
    names itself as the reference, and each follower passes that on.
    """

    def __init__(self, application: Application) -> None:
        self._application = application
        self._vehicle = application.vehicle
        parameters = application.parameters
        self.limit: float = _MISSES * parameters["beacon_interval"] + _LATENESS  # s of silence
        self._oldest = self.limit if parameters["fallback"] else math.inf
        self._latest: dict[str, Beacon] = {}
        self._since: dict[str, float] = {}  # when the listening to each car began
        self._named: str | None = None  # the reference that the front car last gave
        self._front_lanes: dict[str, int] = {}  # the lane in which it was last on each edge
        self._arriving: dict[str, float] = {}  # when each expects to reach its route's end
        self.arrived: dict[str, float] = {}  # when each did
        self._returned = False  # whether one of those has just been heard again after all
        self.ahead: tuple[str, ...] = ()
        self.front = self.reference = self.watched = ""
        formation = application.v2x.formation
        self.follow(formation[: formation.index(self._vehicle.id)])

    def follow(self, ahead: tuple[str, ...]) -> None:
        """Follows these cars, which run from the leader to the car in front."""
        if ahead[-1:] != self.ahead[-1:]:
            self._front_lanes.clear()
        self.ahead, self._named, self.watched = ahead, None, ""
        self.front, self.reference = (ahead[-1], ahead[0]) if ahead else ("", "")
        self._listen()

    def watch(self, car: str) -> None:
        """Makes a leader listen to a car's beacons without following it. An empty id ends that."""
        if car != self.watched and not self.ahead:
            self.watched = car
            self._listen()

    def hear(self, sender: str, beacon: Beacon, sent: float) -> bool:
        """Takes a beacon unless it is stale. Returns whether it was news from the car in front."""
        beacon, now = _made_possible(beacon, sent), self._application.now
        time, last = beacon["time"], self._latest.get(sender)
        # A stamp that is still ahead of this car's clock must not shut out the next beacon.
        if sender not in self._since or (last and time <= last["time"] <= now):
            return False
        if now - time > self._oldest:
            return False
        self._latest[sender] = beacon
        if sender in self.arrived and time > self.arrived[sender]:
            del self.arrived[sender]
            self._returned = True
        if beacon.get("arrives", -math.inf) >= time:
            self._arriving[sender] = beacon["arrives"]
        elif self._arriving:
            self._arriving.pop(sender, None)
        if sender != self.front:
            if sender == self.reference:
                self._vehicle.feed_leader(beacon)
            return False
        if beacon.get("reference") != self._named:
            self._refer_to(beacon.get("reference"))
        # Until a newly named reference is heard, the front car stands in for it.
        if sender == self.reference or (self._named and self.reference not in self._latest):
            self._vehicle.feed_leader(beacon)
        self._vehicle.feed_front(beacon)
        if "edge" in beacon and "lane" in beacon:  # ColosSUMO's own applications do not say
            self._front_lanes[beacon["edge"]] = beacon["lane"]
            if len(self._front_lanes) > _EDGES_REMEMBERED:
                del self._front_lanes[next(iter(self._front_lanes))]
        return True

    def note_arrivals(self) -> bool:
        """Notes the cars ahead that have reached their route's end. True if that has changed."""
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

    def gap_to(self, beacon: Beacon) -> float:
        """Returns the gap to a beacon's sender in any lane, which is negative if it is behind."""
        state = self._vehicle._motion
        way = beacon["speed"] * (state.time - beacon["time"])
        cos, sin = math.cos(state.yaw), math.sin(state.yaw)
        dx, dy = beacon["x"] + way * cos - state.x, beacon["y"] + way * sin - state.y
        aside = self.lanes_to_front() * LANE_WIDTH
        along = math.sqrt(max(dx * dx + dy * dy - aside * aside, 0))
        # ColosSUMO's own applications give no length, and their cars are all alike.
        return math.copysign(along, dx * cos + dy * sin) - float(beacon.get("length", state.length))

    def lanes_to_front(self) -> int:
        """Returns the front car's last lane on this edge, less this car's. 0 if it is unknown."""
        edge, own = self._application._context.place()
        lane = self._front_lanes.get(edge, own)
        if lane == own or min(lane, own) < 0 or edge.startswith(":"):
            return 0
        return lane - own

    def _refer_to(self, named: str | None) -> None:
        self._named = named
        self.reference = named if named in self.ahead else self.front
        self._listen()

    def _listen(self) -> None:
        cars = sorted({self.ahead[0], self.reference, self.front}) if self.ahead else []
        if self.watched:
            cars.append(self.watched)
        formation = self._application.v2x.formation
        cars += [car for car in self.arrived if car in formation and car not in cars]
        if cars != list(self._since):
            self._since = {car: self._since.get(car, self._application.now) for car in cars}
            self._latest = {car: self._latest[car] for car in cars if car in self._latest}
            self._application.v2x._radio.listen_by_default("beacon", cars)


def _made_possible(beacon: Beacon, sent: float) -> Beacon:
    """Returns the beacon with a time no later than its packet's, and a motion that a car has."""
    if beacon["time"] > sent:
        beacon = beacon | {"time": sent}
    if beacon["speed"] < _LOWEST_SPEED:
        beacon = beacon | {"speed": _LOWEST_SPEED}
    for name in _ACCELERATIONS:
        if abs(beacon[name]) > _STRONGEST:
            beacon = beacon | {name: math.copysign(_STRONGEST, beacon[name])}
    return beacon
