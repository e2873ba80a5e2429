"""Measures followers' gaps and their errors at every step, and everyone's time to collision."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import repeat

from colossumo_ros.core.state import RADAR_RANGE
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.figure import Figure
from colossumo_ros.traffic.road_users.control import Law
from colossumo_ros.traffic.road_users.survey import Survey

MIN_GAP = Figure("min_gap", "Smallest gap", "m", "least", "not negative")
GAP_ERROR = Figure("max_gap_error", "Largest gap error", "m", "most", "not negative")
TIME_TO_COLLISION = Figure(
    "min_time_to_collision", "Smallest time to collision", "s", "least", "not negative"
)
CLOSING = 0.1  # m/s, below which there is no time to collision
_AT_THE_TARGET = 0.01  # m
# A gap that comes no nearer to a new target, by these metres in these seconds, counts in full.
_PROGRESS, _PATIENCE = 0.05, 20.0
# A target that moves by less than these metres, within these seconds of its last move, is meant
# to be tracked. Lagging behind it is then an error.
_NUDGE, _SOON = 1.0, 1.0
# A follower that is without its target for longer than this makes a new start. In its platoon's
# lane change it loses the car in front for less, and the error that it then has is its own.
_BRIEF = 0.5  # s


@dataclass(slots=True)
class _Follower:
    """`offset` is the part of a change of target that the gap has yet to make up."""

    front: str = ""  # whom it was following when it last had a target
    measured: float = -math.inf  # when that was
    law: Law = (0.0, 0.0)
    changed: float = -math.inf  # when the law last changed
    offset: float = 0.0
    progress: tuple[float, float] = (0.0, 0.0)  # when the offset last shrank, and to what size
    smallest: float = math.inf
    worst: float = -math.inf

    def aim(self, front: str, law: Law, error: float, speed: float, time: float) -> None:
        """Takes a new car to follow, or a new law, under which the gap is off by `error`."""
        if front != self.front:
            self._shift(error if abs(error) > _AT_THE_TARGET else 0.0, time)
        else:
            change = self.widening(law, speed)
            if abs(change) > _NUDGE or time > self.changed + _SOON:
                self._shift(self.offset - change, time)
            self.changed = time
        self.front, self.law = front, law

    def widening(self, law: Law, speed: float) -> float:
        """Returns the metres by which this law's target is wider than the one that counts."""
        return law[0] - self.law[0] + (law[1] - self.law[1]) * speed

    def _shift(self, offset: float, time: float) -> None:
        self.offset, self.progress = offset, (time, abs(offset))

    def error(self, off_target: float, time: float) -> float:
        """Shrinks the offset by what the gap has made up, and returns the error beyond it."""
        low, high = sorted((self.offset, 0.0))
        self.offset = min(max(off_target, low), high)
        since, size = self.progress
        if abs(self.offset) < size - _PROGRESS:
            self._shift(self.offset, time)
        elif time - since > _PATIENCE:
            self.offset = 0.0
        return off_target - self.offset


class Gaps(Monitor):
    """Leaves out cars that have collided, which SUMO lets drive on through each other."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._followers: defaultdict[str, _Follower] = defaultdict(_Follower)
        self._times_to_collision: dict[str, float] = {}  # each vehicle's smallest
        self.errors: dict[str, float] = {}  # at this step, of those that have a target

    def restart(self) -> None:
        self._times_to_collision.clear()
        for own in self._followers.values():
            own.smallest, own.worst = math.inf, -math.inf

    def on_step(self, time: float) -> None:
        followers, known = self._vehicles.followers, self._followers
        speed_of, wrecks, apart = self._probe.speed, self._scene.wrecks, self._scene.apart
        self.errors = errors = {}
        leaders = map(self._probe.leader, followers, repeat(RADAR_RANGE))
        for (name, control), (other, gap) in zip(followers.items(), leaders, strict=True):
            own = known[name]
            if not other or gap > RADAR_RANGE or name in wrecks:
                continue
            gap += control.min_gap
            if gap < own.smallest:
                # SUMO's gap is too short to a stranger that merges alongside.
                stranger = other != control.front and self._vehicles.ahead(name)
                own.smallest = min(own.smallest, stranger[1]) if stranger else gap
            if other != control.front or name in apart or not (law := control.law):
                continue
            if time - own.measured > self._step_length + _BRIEF:
                own.front = ""
            own.measured = time
            standstill, headway = law
            error = gap - standstill - headway * speed_of(name) if headway else gap - standstill
            if other != own.front or law != own.law:
                # In a platoon that formed on the road, a car that cannot keep up widens its
                # target. That must not hide how far it has fallen behind.
                lags = control.can_platoon and other == own.front and error > _NUDGE
                if lags and (conceded := own.widening(law, speed_of(name))) > 0:
                    error += conceded
                else:
                    own.aim(other, law, error, speed_of(name), time)
            errors[name] = error = own.error(error, time) if own.offset else error
            if error > own.worst or -error > own.worst:
                own.worst = abs(error)

    def on_survey(self, time: float, survey: Survey) -> None:
        smallest = self._times_to_collision
        for name, gap, speed in zip(
            survey.roster.names, survey.gap, survey.relative_speed, strict=True
        ):
            if speed < -CLOSING and (time_left := gap / -speed) < smallest.get(name, math.inf):
                smallest[name] = max(time_left, 0.0)
        for name in self._followers.keys() - self._vehicles.followers.keys():
            self._book(name)  # If it follows the same car again, that is a new start.

    def on_leave(self, name: str) -> None:
        self._book(name)

    def fill(self) -> None:
        for name in [*self._followers, *self._times_to_collision]:
            self._book(name)

    def _book(self, name: str) -> None:
        totals, own = self._tally.of(name), self._followers.pop(name, _Follower())
        for figure, value in (
            (MIN_GAP, own.smallest),
            (GAP_ERROR, round(own.worst, 9)),
            (TIME_TO_COLLISION, self._times_to_collision.pop(name, math.inf)),
        ):
            if math.isfinite(value):
                totals.add(figure.name, value)
