"""Followers' gaps and their errors at every step, and everyone's time to collision."""

import math
from dataclasses import dataclass

import numpy as np

from colossumo_ros.core.state import RADAR_RANGE
from colossumo_ros.monitors.ledger import Ledger
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.summary import CLOSING, Summary
from colossumo_ros.traffic.road_users.survey import Survey

_AT_THE_TARGET = 0.01  # m
_PROGRESS, _PATIENCE = 0.05, 20.0  # m that a gap must come nearer to a new target, within seconds
_NUDGE, _SOON = 1.0, 1.0  # m and s. A target that moves so little and so often is to be tracked.


@dataclass(slots=True)
class _Follower:
    """`offset` is the part of a change of target that the gap has yet to make up."""

    front: str = ""  # whom it was following at the step before, if it had a target
    law: tuple[float, float] = (0.0, 0.0)
    changed: float = -math.inf  # when that law last did
    offset: float = 0.0
    progress: tuple[float, float] = (0.0, 0.0)  # when the offset last shrank, and to what size
    smallest: float = math.inf
    worst: float = -math.inf

    def shift(self, offset: float, time: float) -> None:
        self.offset, self.progress = offset, (time, abs(offset))

    def error(self, off_target: float, time: float) -> float:
        """Takes off the offset what the gap has made up, and returns the rest of its error."""
        low, high = sorted((self.offset, 0.0))
        self.offset = min(max(off_target, low), high)
        since, size = self.progress
        if abs(self.offset) < size - _PROGRESS:
            self.shift(self.offset, time)
        elif time - since > _PATIENCE:
            self.offset = 0.0
        return off_target - self.offset


class Gaps(Monitor):
    """Leaves out cars that have collided, which SUMO lets drive on through each other."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._followers: dict[str, _Follower] = {}
        self._ledger = Ledger(time_to_collision=math.inf)  # each vehicle's smallest
        self.errors: dict[str, float] = {}  # at this step, of those that have a target

    def restart(self) -> None:
        self._ledger.clear("time_to_collision")
        for own in self._followers.values():
            own.smallest, own.worst = math.inf, -math.inf

    def on_step(self, time: float) -> None:
        leader_of, speed_of = self._probe.leader, self._probe.speed
        vehicles, wrecks, apart = self._vehicles, self._scene.wrecks, self._scene.apart
        self.errors = errors = {}
        for name, control in vehicles.followers.items():
            own = self._followers.get(name) or self._followers.setdefault(name, _Follower())
            other, gap = leader_of(name, RADAR_RANGE)
            if not other or gap > RADAR_RANGE or name in wrecks:
                own.front = ""
                continue
            gap += control.min_gap
            if gap < own.smallest and (ahead := vehicles.ahead(name)):
                own.smallest = min(own.smallest, ahead[1])
            if other != control.front or name in apart or not (law := control.law):
                own.front = ""
                continue
            error = gap - law[0] - (law[1] and law[1] * speed_of(name))
            if other != own.front:
                own.shift(error if abs(error) > _AT_THE_TARGET else 0.0, time)
            elif law != own.law:
                change = law[0] - own.law[0] + (law[1] - own.law[1]) * speed_of(name)
                if abs(change) > _NUDGE or time > own.changed + _SOON:
                    own.shift(own.offset - change, time)
                own.changed = time
            own.front, own.law = other, law
            errors[name] = error = own.error(error, time) if own.offset else error
            if abs(error) > own.worst:
                own.worst = abs(error)

    def on_survey(self, time: float, survey: Survey) -> None:
        smallest = self._ledger.columns(survey.roster).time_to_collision
        closing = np.where(survey.relative_speed < -CLOSING, -survey.relative_speed, np.nan)
        np.fmin(smallest, np.maximum(survey.gap, 0) / closing, out=smallest)
        for name in self._followers.keys() - self._vehicles.followers.keys():
            self._book(name)  # If it follows the same car again, that is a new start.

    def on_leave(self, name: str) -> None:
        self._book(name)

    def fill(self, summary: Summary) -> None:
        for name in list(self._cars):
            self._book(name)

    def _book(self, name: str) -> None:
        totals, own = self._tally.of(name), self._followers.pop(name, _Follower())
        for figure, value in (
            ("min_gap", own.smallest),
            ("max_gap_error", round(own.worst, 9)),
            ("min_time_to_collision", self._ledger.pop(name)["time_to_collision"]),
        ):
            if math.isfinite(value):
                totals.note(figure, value)
