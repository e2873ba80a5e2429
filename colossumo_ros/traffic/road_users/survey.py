"""The road at one step, as a table with a row for each vehicle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from colossumo_ros.core.state import Radar, State
from colossumo_ros.traffic.road_users.car import Car

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]


class Roster:
    """Some vehicles in order of name. A new roster is made when one comes, goes or changes type."""

    def __init__(self, names: list[str], cars: list[Car]) -> None:
        self.names, self.cars = names, cars
        self.controls = [car.control for car in cars]
        self.rows = {name: row for row, name in enumerate(names)}
        self._columns: dict[str, NDArray[Any]] = {}

    def column(self, field: str, kind: type = float) -> NDArray[Any]:
        """Returns a field of each `Car` that only a change of type changes, such as `type.mass`."""
        if field not in self._columns:
            self._columns[field] = np.fromiter(map(attrgetter(field), self.cars), kind)
        return self._columns[field]

    @cached_property
    def lengths(self) -> list[float]:
        return [car.length for car in self.cars]

    @cached_property
    def sumo_types(self) -> list[str]:
        return [car.sumo_type for car in self.cars]


@dataclass(frozen=True, eq=False)
class Survey:
    """Has the columns of `State` and of `Radar`, in the order of its roster."""

    time: float
    roster: Roster
    x: Floats
    y: Floats
    yaw: Floats
    speed: Floats
    acceleration: Floats
    lane_id: Sequence[str]  # empty for one that is parked beside the road
    edge: Sequence[str]
    lane: Integers  # -1 for one that is parked
    lane_position: Floats
    distance: Floats
    ahead: Sequence[str]  # the vehicle on its radar, or empty
    gap: Floats  # NaN where there is none ahead, like the next
    relative_speed: Floats

    @cached_property
    def states(self) -> list[State]:
        """The rows as objects. The acceleration stands in for a controller's command."""
        acceleration = self.acceleration.tolist()
        pose = (column.tolist() for column in (self.x, self.y, self.yaw, self.speed))
        along = (column.tolist() for column in (self.lane, self.lane_position, self.distance))
        rest = acceleration, acceleration, self.roster.lengths, self.edge, *along
        return list(map(State, repeat(self.time), *pose, *rest))

    @cached_property
    def radars(self) -> list[Radar | None]:
        readings = zip(self.gap.tolist(), self.relative_speed.tolist(), strict=True)
        return [None if math.isnan(gap) else Radar(gap, speed) for gap, speed in readings]

    @cached_property
    def ahead_row(self) -> Integers:
        """The row of the vehicle ahead, or -1 if it has none."""
        return np.fromiter(map(self.roster.rows.get, self.ahead, repeat(-1)), np.intp)


def rows_of(flags: Flags) -> list[int]:
    rows: list[int] = flags.nonzero()[0].tolist()
    return rows
