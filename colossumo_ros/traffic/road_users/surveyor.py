"""Reads vehicles from SUMO into a `Survey`, a column at a time."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import repeat
from typing import TypeVar

import numpy as np

from colossumo_ros.core.state import RADAR_RANGE
from colossumo_ros.traffic.road_users.survey import Floats, Roster, Survey, rows_of
from colossumo_ros.traffic.sumo.angles import yaw_of, yaws_of
from colossumo_ros.traffic.sumo.session import Session

A = TypeVar("A")
B = TypeVar("B")
_NONE = -1  # the number of the lane of a vehicle that is parked


def column_of(getter: Callable[[str], float], names: Sequence[str]) -> Floats:
    return np.fromiter(map(getter, names), float, len(names))


class Surveyor:
    def __init__(self, session: Session) -> None:
        self._vehicle = session.sumo.vehicle

    def survey(self, time: float, roster: Roster) -> Survey:
        vehicle, names = self._vehicle, roster.names
        lane_ids = list(map(vehicle.getLaneID, names))
        edges, lanes = _unzip(list(map(_edge_and_lane, lane_ids)))
        if _NONE in lanes:
            edges = [edge or vehicle.getRoadID(n) for n, edge in zip(names, edges, strict=True)]
        speed = column_of(vehicle.getSpeed, names)
        ahead, gap = self._gaps(roster)
        speed_ahead = [vehicle.getSpeed(other) if other else math.nan for other in ahead]
        return Survey(
            time,
            roster,
            *self.poses(names),
            speed,
            _without_dawdling(roster, time, speed, column_of(vehicle.getAcceleration, names)),
            lane_ids,
            edges,
            np.array(lanes, np.intp),
            column_of(vehicle.getLanePosition, names),
            np.maximum(column_of(vehicle.getDistance, names), 0),
            ahead,
            gap,
            np.subtract(speed_ahead, speed),
        )

    def poses(self, names: Sequence[str]) -> tuple[Floats, Floats, Floats]:
        """Returns the columns of x, y and yaw."""
        x, y = np.array(_unzip(list(map(self._vehicle.getPosition, names))), float)
        return x, y, yaws_of(column_of(self._vehicle.getAngle, names))

    def true_gap(self, name: str, other: str, gap: float) -> float:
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

    def _gaps(self, roster: Roster) -> tuple[list[str], Floats]:
        """Returns the vehicle ahead of each within the radar's range, and the gap to its bumper."""
        names, controls = roster.names, roster.controls
        leaders, reported = _unzip(list(map(self._vehicle.getLeader, names, repeat(RADAR_RANGE))))
        ahead = [o if g <= RADAR_RANGE else "" for o, g in zip(leaders, reported, strict=True)]
        gap = np.array(
            [
                gap + control.min_gap if other else math.nan
                for other, gap, control in zip(ahead, reported, controls, strict=True)
            ]
        )
        for row in rows_of(gap < roster.column("length")):
            if ahead[row] != controls[row].front:
                gap[row] = self.true_gap(names[row], ahead[row], gap[row])
        return ahead, gap


def _unzip(pairs: list[tuple[A, B]]) -> tuple[Sequence[A], Sequence[B]]:
    firsts, seconds = zip(*pairs, strict=True) if pairs else ((), ())
    return firsts, seconds


@cache
def _edge_and_lane(lane_id: str) -> tuple[str, int]:
    edge, _, number = lane_id.rpartition("_")
    return edge, int(number) if number else _NONE


def _without_dawdling(roster: Roster, time: float, speed: Floats, acceleration: Floats) -> Floats:
    """Takes the mean over the last few steps, unless this step's is further off than dawdling."""
    dawdling = roster.column("dawdling")
    if not dawdling.any():
        return acceleration
    unknown = math.nan, math.nan
    oldest = [
        car.recent_speeds[0] if car.recent_speeds and not car.control.plexe else unknown
        for car in roster.cars
    ]
    then, before = np.array(_unzip(oldest))
    mean = (speed - before) / (time - then)
    within = np.minimum(np.maximum(mean, acceleration - dawdling), acceleration + dawdling)
    return np.where(np.isnan(mean), acceleration, within)
