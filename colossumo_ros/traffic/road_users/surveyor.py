"""Reads vehicles from SUMO into a `Survey`, a column at a time."""

import math
from collections import deque
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from operator import itemgetter
from typing import TypeVar

from colossumo_ros.core.state import RADAR_RANGE
from colossumo_ros.traffic.road_users.survey import Roster, Survey
from colossumo_ros.traffic.sumo.angles import yaw_of
from colossumo_ros.traffic.sumo.session import Session

A = TypeVar("A")
B = TypeVar("B")
_FIRST, _SECOND = itemgetter(0), itemgetter(1)
_NONE = -1  # the number of the lane of a vehicle that is parked


class Surveyor:
    def __init__(self, session: Session, survey_steps: int) -> None:
        self._vehicle, step = session.sumo.vehicle, session.clock.step_length
        # Dawdling is averaged over ten steps, but over no more than a second.
        surveys = math.ceil(min(10, 1 / step) / survey_steps) if step < 1 else 0
        self._earlier: deque[Survey] = deque(maxlen=surveys)

    def remember(self, survey: Survey) -> None:
        self._earlier.append(survey)

    def survey(self, time: float, roster: Roster) -> Survey:
        vehicle, names = self._vehicle, roster.names
        lane_ids = list(map(vehicle.getLaneID, names))
        edges, lanes = _unzip(list(map(_edge_and_lane, lane_ids)))
        if _NONE in lanes:
            edges = [edge or vehicle.getRoadID(n) for n, edge in zip(names, edges, strict=True)]
        speeds = list(map(vehicle.getSpeed, names))
        accelerations = list(map(vehicle.getAcceleration, names))
        self._smooth_dawdling(accelerations, roster, speeds, time)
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
        for name, car, own, (other, gap) in zip(names, roster.cars, speeds, leaders, strict=True):
            if other and gap <= RADAR_RANGE:
                gap += car.control.min_gap
                if gap < car.length and other != car.control.front:
                    gap = self._true_gap(name, other, gap)
                relative = (speeds[rows[other]] if other in rows else vehicle.getSpeed(other)) - own
            else:
                other, gap, relative = "", math.nan, math.nan
            ahead.append(other)
            gaps.append(gap)
            relative_speeds.append(relative)
        return ahead, gaps, relative_speeds

    def _smooth_dawdling(
        self, accelerations: list[float], roster: Roster, speeds: list[float], time: float
    ) -> None:
        """Puts in the mean of the last few steps, unless this step is further off than dawdling."""
        for row, car in enumerate(roster.cars):
            if not (most := car.dawdling) or car.control.plexe:
                continue
            for earlier in self._earlier:
                if (then := earlier.roster.rows.get(roster.names[row])) is not None:
                    mean = (speeds[row] - earlier.speed[then]) / (time - earlier.time)
                    low, high = accelerations[row] - most, accelerations[row] + most
                    accelerations[row] = low if mean < low else high if mean > high else mean
                    break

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
