"""Measures each pedestrian's trip. The summary's figures of trips cover only vehicles."""

from dataclasses import dataclass

from colossumo_ros.core.state import Trip
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.monitors.trips import add_trip
from colossumo_ros.results.figure import Figure
from colossumo_ros.results.totals import Member
from colossumo_ros.traffic.road_users.pedestrians import Pedestrian
from colossumo_ros.traffic.road_users.survey import Survey

PEDESTRIANS = Figure.counting("pedestrians", "Pedestrians", hide_zero=True)
_STANDING, _MOVING = 0.1, 0.5  # m/s


@dataclass(slots=True)
class _Walk:
    walker: Pedestrian
    entered: float
    since: float  # from when it is measured
    own_speed: float
    odometer: float = 0.0
    moving: bool = False
    distance: float = 0.0
    walked: float = 0.0  # s, without riding or waiting for a ride
    stops: int = 0


class Walks(Monitor):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._people = self._world.pedestrians
        self._walks: dict[str, _Walk] = {}
        self._time = 0.0

    def restart(self) -> None:
        for walk in self._walks.values():
            walk.since, walk.distance, walk.walked, walk.stops = self._time, 0.0, 0.0, 0

    def on_step(self, time: float) -> None:
        self._time, people = time, self._people
        for name in people.arrived:
            self._end(name, arrived=True)
        for name in self._world.pedestrian_changes[0]:
            if name not in self._walks:  # One who gets off a vehicle goes on with the same walk.
                walker = people.present[name]
                speed = self._probe.walking_speed(walker.sumo_id)
                self._walks[name] = _Walk(walker, time, time, speed)
                self._tally.enter(name, Member("pedestrians", people.group_of(name)))

    def on_survey(self, time: float, survey: Survey) -> None:
        people = self._people
        for name, walk in self._walks.items():
            seen = walk.walker.seen
            way, walk.odometer = seen.distance - walk.odometer, seen.distance
            if name in people.riding or (seen.speed < _STANDING and not people.is_walking(name)):
                walk.moving = False
                continue
            walk.distance += way
            walk.walked += min(self._interval, time - walk.since)
            if walk.moving and seen.speed < _STANDING:
                walk.stops += 1
            walk.moving = seen.speed > (_STANDING if walk.moving else _MOVING)

    def fill(self) -> None:
        for name in sorted(self._walks):
            self._end(name, arrived=False)

    def _end(self, name: str, arrived: bool) -> None:
        walk = self._walks.pop(name)
        walker, seconds = walk.walker, self._time - walk.since
        lost = max(walk.walked - walk.distance / walk.own_speed, 0) if walk.own_speed else 0.0
        how = walk.distance, seconds, lost, walk.stops, None, None, walk.entered, arrived
        group = self._people.group_of(name)
        trip = Trip(name, "pedestrian", *how, walker.length, walker.width, group, None)
        self._add(name, PEDESTRIANS)
        add_trip(self._tally.walks[group], trip, self._tally.since)
        self._log.recorder.trip(trip)
