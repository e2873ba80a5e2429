"""Reads vehicles from SUMO into a `Survey`, a column at a time."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from operator import itemgetter
from typing import TypeVar

from colossumo_ros.core.state import RADAR_RANGE
from colossumo_ros.traffic.road_users.dawdling import Dawdling
from colossumo_ros.traffic.road_users.survey import Roster, Survey
from colossumo_ros.traffic.sumo.angles import yaw_of
from colossumo_ros.traffic.sumo.session import Session

A = TypeVar("A")
B = TypeVar("B")
_FIRST, _SECOND = itemgetter(0), itemgetter(1)
_NONE = -1  # the number of the lane of a vehicle that is parked


class Surveyor:
    def __init__(self, session: Session, dawdling: Dawdling) -> None:
        self._vehicle, self._dawdling = session.sumo.vehicle, dawdling

    def survey(self, time: float, roster: Roster) -> Survey:
        vehicle, names = self._vehicle, roster.names
        lane_ids = list(map(vehicle.getLaneID, names))
        edges, lanes = _unzip(list(map(_edge_and_lane, lane_ids)))
        if _NONE in lanes:
            edges = [edge or vehicle.getRoadID(n) for n, edge in zip(names, edges, strict=True)]
        speeds = list(map(vehicle.getSpeed, names))
        accelerations = list(map(vehicle.getAcceleration, names))
        return Survey(
            time,
            roster,
            *self.poses(names),
            speeds,
            self._dawdling.smooth(time, roster, speeds, accelerations),
            lane_ids,
            edges,
            lanes,
            list(map(vehicle.getLanePosition, names)),
            [metres if metres > 0 else 0.0 for metres in map(vehicle.getDistance, names)],
            *self.radars(roster, speeds),
        )

    def poses(self, names: Sequence[str]) -> tuple[Sequence[float], Sequence[float], list[float]]:
        """Returns the columns of x, y and yaw."""
        x, y = _unzip(list(map(self._vehicle.getPosition, names)))
        return x, y, list(map(yaw_of, map(self._vehicle.getAngle, names)))

    def radars(
        self, roster: Roster, speeds: Sequence[float]
    ) -> tuple[list[str], list[float], list[float]]:
        """Returns the columns of the vehicle ahead, the gap to it, and its relative speed."""
        vehicle, names, rows = self._vehicle, roster.names, roster.rows
        ahead, gaps, relative_speeds = [], [], []
        leaders = map(vehicle.getLeader, names, repeat(RADAR_RANGE))
        for name, control, length, own, (other, gap) in zip(
            names, roster.controls, roster.lengths, speeds, leaders, strict=True
        ):
            if other and gap <= RADAR_RANGE:
                gap += control.min_gap
                if gap < length and other != control.front:
                    gap = self._true_gap(name, other, gap)
                relative = (speeds[rows[other]] if other in rows else vehicle.getSpeed(other)) - own
            else:
                other, gap, relative = "", math.nan, math.nan
            ahead.append(other)
            gaps.append(gap)
            relative_speeds.append(relative)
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
    return list(map(_FIRST, pairs)), list(map(_SECOND, pairs))


@cache
def _edge_and_lane(lane_id: str) -> tuple[str, int]:
    edge, _, number = lane_id.rpartition("_")
    return edge, int(number) if number else _NONE
