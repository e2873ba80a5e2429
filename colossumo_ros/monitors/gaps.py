"""Followers' gaps and their errors at every step, and everyone's time to collision."""

import math

from colossumo_ros.core.events import Report
from colossumo_ros.core.state import RADAR_RANGE
from colossumo_ros.monitors.monitor import Monitor, Survey
from colossumo_ros.results.summary import CLOSING, Summary, finite
from colossumo_ros.traffic.world import World

_TO_LOCK_ON = 0.5  # s for a car to recognise the one in front, and go back to its own controller


class Gaps(Monitor):
    """Leaves out cars that have collided, which SUMO lets drive on through each other."""

    def __init__(self, world: World, report: Report, wrecks: set[str], apart: set[str]) -> None:
        super().__init__(world, report)
        self._wrecks, self._apart = wrecks, apart
        self._lost: dict[str, float] = {}  # when each last had some other car ahead, or none
        self.errors: dict[str, float] = {}  # at this step, of those that have a target
        self.restart()

    def restart(self) -> None:
        self._smallest, self._worst = math.inf, -math.inf
        self._time_to_collision = math.inf

    def on_step(self, time: float) -> None:
        leader_of, speed_of = self._calls.leader, self._calls.speed
        vehicles, wrecks, apart, lost = self._world.vehicles, self._wrecks, self._apart, self._lost
        self.errors = errors = {}
        for name, car in vehicles.followers.items():
            other, gap = leader_of(name, RADAR_RANGE)
            if not other or gap > RADAR_RANGE or name in wrecks:
                lost[name] = time
                continue
            gap += car.min_gap  # SUMO leaves it out
            if gap < self._smallest and (ahead := vehicles.ahead(name)):
                self._smallest = min(self._smallest, ahead[1])
            if other != car.front or name in apart:
                lost[name] = time
            elif car.law and (name not in lost or time - lost[name] > _TO_LOCK_ON):
                standstill, headway = car.law
                errors[name] = error = gap - standstill - (headway and headway * speed_of(name))
                if abs(error) > self._worst:
                    self._worst = abs(error)

    def on_survey(self, time: float, survey: Survey) -> None:
        for snapshot in survey.values():
            if (radar := snapshot.radar) and radar.relative_speed < -CLOSING:
                time_left = max(radar.gap, 0) / -radar.relative_speed
                self._time_to_collision = min(self._time_to_collision, time_left)

    def on_leave(self, name: str) -> None:
        self._lost.pop(name, None)

    def fill(self, summary: Summary) -> None:
        summary.min_gap, summary.max_gap_error = (
            finite(self._smallest),
            finite(round(self._worst, 9)),
        )
        summary.min_time_to_collision = (
            0.0 if summary.collisions else finite(self._time_to_collision)
        )
