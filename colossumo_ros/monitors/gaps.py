"""Followers' gaps and their errors at every step, and everyone's time to collision."""

import math

from colossumo_ros.core.events import Report
from colossumo_ros.core.state import RADAR_RANGE
from colossumo_ros.monitors.monitor import Monitor, Survey
from colossumo_ros.results.summary import CLOSING, Summary, finite
from colossumo_ros.traffic.world import World

_TO_LOCK_ON = 0.5  # s for a car to recognise the one in front, and go back to its own controller


class Gaps(Monitor):
    """A wreck counts no more: it may drive on through the other, with no limit to its gap."""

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
        leader_of, speed_of = self._vehicle.getLeader, self._vehicle.getSpeed
        vehicles, wrecks, lost = self._world.vehicles, self._wrecks, self._lost
        self.errors = errors = {}
        for name, car in vehicles.followers.items():
            found = leader_of(name, RADAR_RANGE)
            if not found or not found[0] or found[1] > RADAR_RANGE or name in wrecks:
                lost[name] = time
                continue
            gap = found[1] + car.min_gap  # SUMO leaves it out
            if gap < self._smallest and (ahead := vehicles.ahead(name)):
                self._smallest = min(self._smallest, ahead[1])
            if found[0] != car.front or name in self._apart:
                lost[name] = time
            elif (law := car.law) and (name not in lost or time - lost[name] > _TO_LOCK_ON):
                errors[name] = gap - law[0] - (law[1] and law[1] * speed_of(name))
        if errors:
            self._worst = max(self._worst, *map(abs, errors.values()))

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
