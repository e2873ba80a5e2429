"""Each pedestrian's row of trips.csv. The summary's figures of trips are of vehicles alone."""

from collections.abc import Callable
from dataclasses import dataclass

from colossumo_ros.core.events import Report
from colossumo_ros.core.state import Trip
from colossumo_ros.monitors.monitor import Monitor, Survey
from colossumo_ros.results.summary import Summary
from colossumo_ros.traffic.pedestrians import Pedestrian
from colossumo_ros.traffic.world import World

_STANDING, _MOVING = 0.1, 0.5  # m/s


@dataclass(slots=True)
class _Walk:
    walker: Pedestrian
    entered: float
    own_speed: float
    moving: bool = False
    stops: int = 0


class Walks(Monitor):
    def __init__(self, world: World, report: Report, write: Callable[[Trip], None]) -> None:
        super().__init__(world, report)
        self._write = write
        self._walks: dict[str, _Walk] = {}
        self._time = 0.0
        self._count = 0

    def restart(self) -> None:
        self._count = len(self._walks)

    def on_step(self, time: float) -> None:
        self._time, world = time, self._world
        entered, left = world.pedestrian_changes
        for name in left:
            self._end(name, arrived=True)
        for name in entered:
            walker = world.pedestrians.present[name]
            speed = world.session.sumo.person.getMaxSpeed(walker.sumo_id)
            self._walks[name] = _Walk(walker, time, speed)
            self._count += 1

    def on_survey(self, time: float, survey: Survey) -> None:
        for walk in self._walks.values():
            speed = walk.walker.seen.speed
            walk.stops += walk.moving and speed < _STANDING
            walk.moving = speed > (_STANDING if walk.moving else _MOVING)

    def fill(self, summary: Summary) -> None:
        for name in sorted(self._walks):
            self._end(name, arrived=False)
        summary.pedestrians = self._count

    def _end(self, name: str, arrived: bool) -> None:
        walk = self._walks.pop(name)
        walker, seconds = walk.walker, self._time - walk.entered
        distance = walker.seen.distance
        lost = max(seconds - distance / walk.own_speed, 0) if walk.own_speed else 0.0
        how = distance, seconds, lost, walk.stops, None, None, walk.entered, arrived
        self._write(Trip(name, "pedestrian", *how, walker.length, walker.width))
