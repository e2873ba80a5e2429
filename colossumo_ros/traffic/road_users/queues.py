"""Foresees where the queue ahead will bring a car to rest, so that it can keep junctions clear."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

from colossumo_ros.core.signals import color_of
from colossumo_ros.core.state import State
from colossumo_ros.traffic.network.lanes import Lanes, edge_of
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.sumo.session import Session

_CRAWL, _STOPPING = 1.0, 3.0  # m/s: all but standing; and about to, if it is braking
_CREEPING = 0.1  # m/s^2, up to which a car that crawls is not yet driving off
_TOO_LATE = 4.0  # m/s^2 of braking, beyond which a car goes on instead
_BEFORE_A_LINE = 1.0  # m, at which SUMO's drivers stop
_MOST_AHEAD = 30  # vehicles
Crossing = tuple[float, str]  # the metres to a stop line, and the lane that begins there


class Queues:
    def __init__(self, session: Session, lanes: Lanes, cars: Mapping[str, Car]) -> None:
        self._vehicle, self._lane = session.sumo.vehicle, session.sumo.lane
        self._lanes, self._cars = lanes, cars
        self._is_crossed = cache(self._has_cross_traffic)

    def keep_clear(self, name: str, state: State, ahead: Sequence[Crossing]) -> float | None:
        """Returns the stop line to wait at, if the car would otherwise stand in others' way."""
        last_chance = state.speed**2 / (2 * _TOO_LATE)
        spans = [
            (line, line + self._lanes.crossing_length(via) + state.length)
            for line, via in ahead
            if via and line >= last_chance and self._is_crossed(via)
        ]
        if not spans:
            return None
        rest, found = self._room(name, spans[-1][1]), None
        # Backwards, since at one line its rear may still be in the junction before.
        for line, clear in reversed(spans):
            if line < rest < clear:
                rest = found = line
        return found

    def _room(self, name: str, enough: float) -> float:
        """Returns how far the car can drive until it stands in the queue, or at least `enough`."""
        vehicle, slack, room = self._vehicle, 0.0, math.inf
        for _ in range(_MOST_AHEAD):
            own = self._cars[name].control
            name, gap = vehicle.getLeader(name, enough - slack)
            slack += gap + own.min_gap - (own.law[0] if own.law else own.min_gap)
            if name not in self._cars or slack >= min(room, enough):
                break
            room = min(room, slack + self._way_to_a_stop(name))
        return room

    def _way_to_a_stop(self, name: str) -> float:
        speed = self._vehicle.getSpeed(name)
        most_gain = _CREEPING if speed < _CRAWL else 0.0
        if speed < _STOPPING and self._vehicle.getAcceleration(name) <= most_gain:
            return 0.0
        for _, _, distance, letter in self._vehicle.getNextTLS(name):
            if color_of(letter) in ("red", "yellow") and distance > speed**2 / (2 * _TOO_LATE):
                return float(distance - _BEFORE_A_LINE)
        return math.inf

    def _has_cross_traffic(self, via: str) -> bool:
        """Says whether others cross this way, and do not only join it, as on a roundabout."""
        onward = self._lane.getLinks(via)[0]
        ends = {edge_of(self._lane.getLinks(foe)[0][0]) for foe in self._lane.getInternalFoes(via)}
        return bool(ends - {edge_of(onward[0])} or (onward[4] and self._is_crossed(onward[4])))
