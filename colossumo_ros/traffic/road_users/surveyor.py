"""Reads vehicles from SUMO into a `Survey`, a column at a time."""

import math
from collections.abc import Sequence
from functools import cache
from typing import TypeVar

from colossumo_ros.core.state import RADAR_RANGE
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.survey import Roster, Survey
from colossumo_ros.traffic.sumo.angles import yaw_of
from colossumo_ros.traffic.sumo.session import Session

A = TypeVar("A")
B = TypeVar("B")
_NOBODY = "", math.nan
_NONE = -1  # the number of the lane of a vehicle that is parked


class Surveyor:
    def __init__(self, session: Session) -> None:
        self._vehicle = session.sumo.vehicle

    def survey(self, time: float, roster: Roster) -> Survey:
        vehicle, names = self._vehicle, roster.names
        lane_ids = list(map(vehicle.getLaneID, names))
        edges, lanes = _unzip(list(map(_edge_and_lane, lane_ids)))
        if _NONE in lanes:
            edges = [edge or vehicle.getRoadID(n) for n, edge in zip(names, edges, strict=True)]
        speeds = list(map(vehicle.getSpeed, names))
        accelerations = list(map(vehicle.getAcceleration, names))
        _smooth_dawdling(accelerations, roster, speeds, time)
        return Survey(
            time,
            roster,
            *self.poses(names),
            speeds,
            accelerations,
            lane_ids,
            edges,
            lanes,
            list(map(vehicle.getLanePosition, names)),
            [metres if metres > 0 else 0.0 for metres in map(vehicle.getDistance, names)],
            *self._radars(roster, speeds),
        )

    def poses(self, names: Sequence[str]) -> tuple[Sequence[float], Sequence[float], list[float]]:
        """Returns the columns of x, y and yaw."""
        x, y = _unzip(list(map(self._vehicle.getPosition, names)))
        return x, y, list(map(yaw_of, map(self._vehicle.getAngle, names)))

    def ahead(self, name: str, car: Car) -> tuple[str, float]:
        """Returns the vehicle ahead within the radar's range and the gap to it, or "" and NaN."""
        other, gap = self._vehicle.getLeader(name, RADAR_RANGE)
        if not other or gap > RADAR_RANGE:
            return _NOBODY
        gap += car.control.min_gap
        if gap < car.length and other != car.control.front:
            return other, self._true_gap(name, other, gap)
        return other, gap

    def _radars(
        self, roster: Roster, speeds: list[float]
    ) -> tuple[Sequence[str], Sequence[float], list[float]]:
        ahead, gaps = _unzip(list(map(self.ahead, roster.names, roster.cars)))
        rows, speed_of = roster.rows, self._vehicle.getSpeed
        relative_speeds = [
            (speeds[rows[other]] if other in rows else speed_of(other)) - own if other else math.nan
            for other, own in zip(ahead, speeds, strict=True)
        ]
        return ahead, gaps, relative_speeds

    def _true_gap(self, name: str, other: str, gap: float) -> float:
        """Corrects the gap to a merging car, which SUMO puts on this lane while it is alongside."""
        vehicle = self._vehicle
        lane = vehicle.getLaneID(other)
        if not lane.startswith(":") or lane == vehicle.getLaneID(name):
            return gap
        (x, y), (own_x, own_y) = vehicle.getPosition(other), vehicle.getPosition(name)
        yaw, dx, dy = yaw_of(vehicle.getAngle(other)), own_x - x, own_y - y
        behind = -dx * math.cos(yaw) - dy * math.sin(yaw) - vehicle.getLength(other)
        aside = abs(dy * math.cos(yaw) - dx * math.sin(yaw))
        widths = (vehicle.getWidth(other) + vehicle.getWidth(name)) / 2
        return max(gap, math.hypot(max(behind, 0), max(aside - widths, 0)))


def _unzip(pairs: list[tuple[A, B]]) -> tuple[Sequence[A], Sequence[B]]:
    firsts, seconds = zip(*pairs, strict=True) if pairs else ((), ())
    return firsts, seconds


@cache
def _edge_and_lane(lane_id: str) -> tuple[str, int]:
    edge, _, number = lane_id.rpartition("_")
    return edge, int(number) if number else _NONE


def _smooth_dawdling(
    accelerations: list[float], roster: Roster, speeds: list[float], time: float
) -> None:
    """Puts in the mean over the last few steps, unless this step's is further off than dawdling."""
    for row, car in enumerate(roster.cars):
        if car.recent_speeds and not car.control.plexe:
            then, before = car.recent_speeds[0]
            mean, now = (speeds[row] - before) / (time - then), accelerations[row]
            if mean > now + car.dawdling:
                mean = now + car.dawdling
            elif mean < now - car.dawdling:
                mean = now - car.dawdling
            accelerations[row] = mean
