"""The consensus law, which keeps its place by radio alone."""

import math
from collections import deque
from functools import cached_property
from typing import NamedTuple

from colossumo_ros.controllers.controller import LONGEST_PAUSE, Beacon, Controller
from colossumo_ros.core.state import Radar, State

_BETWEEN_MARKS = 5.0  # m
_MOST_MARKS = 4000


class Consensus(Controller):
    """The law of Santini and others, with links to the leader and to the car in front.

    It steers towards the leader's speed with the gain `b`, and towards its distance from each of
    the two cars with `k_leader` and `k_front`. The first follower has one link, with `k_first`.
    """

    gains = {"b": 1.8, "k_leader": 0.08, "k_front": 0.86, "k_first": 0.46}
    reads_mates = True  # for the lengths of the cars in between
    _called = -math.inf

    def acceleration(
        self, state: State, radar: Radar | None, leader: Beacon, front: Beacon
    ) -> float:
        cars = self._cars_from(leader)
        if not cars:
            return 0.0
        # The car may have driven past its marks meanwhile.
        if state.time - self._called > self.step + LONGEST_PAUSE:
            self._trails.clear()
        self._called = state.time
        for car in self._trails.keys() - {cars[0], cars[-1]}:
            del self._trails[car]
        gains, gap = self.gains, self.spacing + self.headway * leader["speed"]

        def too_far(between: list[str], beacon: Beacon) -> float:
            lengths = [self.beacons.get(car, {}).get("length", state.length) for car in between]
            trail = self._trails.get(between[0]) or self._trails.setdefault(between[0], _Trail())
            return float(trail.distance(state, beacon) - sum(lengths) - gap * len(between))

        if len(cars) == 1:
            pull = gains["k_first"] * too_far(cars, leader)
        else:
            to_leader, to_front = too_far(cars, leader), too_far(cars[-1:], front)
            pull = (gains["k_leader"] * to_leader + gains["k_front"] * to_front) / 2
        return float(pull + gains["b"] * (leader["speed"] - state.speed))

    @cached_property
    def _trails(self) -> dict[str, "_Trail"]:
        return {}

    def _cars_from(self, leader: Beacon) -> list[str]:
        """Lists the cars ahead from the sender of `leader`, which may stand in for the leader."""
        for place, car in enumerate(self.ahead):
            heard = self.beacons.get(car, {})
            if (heard.get("x"), heard.get("y")) == (leader["x"], leader["y"]):
                return list(self.ahead[place:])
        return list(self.ahead)


class _Mark(NamedTuple):
    """A place from which another car sent a beacon, and two measures of its way there."""

    place: complex
    by_places: float  # m along the marks
    by_speeds: float  # m as its speeds add up


class _Trail:
    """Measures the distance to another car along the way that it took, so round any bends."""

    def __init__(self) -> None:
        self._marks: deque[_Mark] = deque(maxlen=_MOST_MARKS)  # those that are still ahead
        self._last: Beacon | None = None
        self._driven = 0.0

    def distance(self, state: State, beacon: Beacon) -> float:
        """Returns the metres from this car's front to where the sender's should be by now."""
        own, marks = complex(state.x, state.y), self._marks
        latest = self._mark(beacon)
        if not marks or latest.by_speeds - marks[-1].by_speeds >= _BETWEEN_MARKS:
            marks.append(latest)
        while len(marks) > 1 and _has_reached(own, marks[0].place, marks[1].place):
            marks.popleft()
        first = marks[0]
        # Noise in the places lengthens the first measure, and a false speed the second.
        beyond = min(latest.by_places - first.by_places, latest.by_speeds - first.by_speeds)
        way = max(abs(latest.place - own), abs(first.place - own) + beyond)
        return float(way + beacon["speed"] * (state.time - beacon["time"]))

    def _mark(self, beacon: Beacon) -> _Mark:
        last, self._last = self._last or beacon, beacon
        self._driven += (last["speed"] + beacon["speed"]) / 2 * (beacon["time"] - last["time"])
        place = complex(beacon["x"], beacon["y"])
        if not self._marks:
            return _Mark(place, 0.0, self._driven)
        before = self._marks[-1]
        return _Mark(place, before.by_places + abs(place - before.place), self._driven)


def _has_reached(own: complex, mark: complex, next_mark: complex) -> bool:
    """Says whether a car is at a mark or past it, if only in another lane."""
    return abs(mark - own) < _BETWEEN_MARKS or abs(next_mark - own) <= abs(next_mark - mark)
