"""The road at one step, as a table with a row for each vehicle."""

from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from colossumo_ros.core.state import Radar, State
from colossumo_ros.traffic.road_users.car import Car

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]


class Roster:
    """Some vehicles in order of name. A new roster is made when one comes, goes or changes type."""

    def __init__(self, names: list[str], cars: list[Car]) -> None:
        self.names, self.cars = names, cars
        self.controls = [car.control for car in cars]
        self.rows = {name: row for row, name in enumerate(names)}
        # These are the rows of the vehicles that have Plexe's model, or get it at need.
        self.automated = [
            row for row, control in enumerate(self.controls) if control.plexe or control.can_platoon
        ]
        self._columns: dict[str, Floats] = {}

    def note_automated(self, name: str) -> None:
        """Takes note of a vehicle that has just been equipped to platoon."""
        insort(self.automated, self.rows[name])

    def controlled(self) -> list[int]:
        """Returns the rows of the vehicles that a controller drives now."""
        return [row for row in self.automated if self.controls[row].controller != "driver"]

    def find(self, names: Sequence[str]) -> Integers:
        """Returns the row of each name, or -1 if it has none."""
        if names is self.names:
            return np.arange(len(names))
        return np.fromiter(map(self.rows.get, names, repeat(-1)), np.intp)

    def column(self, field: str) -> Floats:
        """Returns a field of each `Car` that only a change of type changes, such as `type.mass`."""
        if field not in self._columns:
            self._columns[field] = np.fromiter(map(attrgetter(field), self.cars), float)
        return self._columns[field]

    @cached_property
    def dawdles(self) -> bool:
        return any(car.dawdling for car in self.cars)

    @cached_property
    def bending(self) -> list[int]:
        """The rows of the vehicles that have carriages, or a trailer."""
        return [row for row, car in enumerate(self.cars) if car.bends]

    @cached_property
    def lengths(self) -> list[float]:
        return [car.length for car in self.cars]

    @cached_property
    def widths(self) -> list[float]:
        return [car.width for car in self.cars]

    @cached_property
    def sumo_types(self) -> list[str]:
        return [car.sumo_type for car in self.cars]


@dataclass(eq=False)
class Survey:
    """Has the columns of `State` and of `Radar`, in the order of its roster.

    They are lists, since with a few vehicles a loop is quicker than one call of NumPy.
    """

    time: float
    roster: Roster
    x: Sequence[float]
    y: Sequence[float]
    yaw: Sequence[float]
    speed: Sequence[float]
    acceleration: Sequence[float]
    lane_id: Sequence[str]  # empty for one that is parked beside the road
    edge: Sequence[str]
    lane: Sequence[int]  # -1 for one that is parked
    lane_position: Sequence[float]
    distance: Sequence[float]
    ahead: Sequence[str]  # the vehicle on its radar, or empty
    gap: Sequence[float]  # NaN where there is none ahead, like the next
    relative_speed: Sequence[float]

    @cached_property
    def states(self) -> list[State]:
        """The rows as objects. The acceleration stands in for a controller's command."""
        motion = self.x, self.y, self.yaw, self.speed, self.acceleration, self.acceleration
        place = self.edge, self.lane, self.lane_position, self.distance
        return list(map(State, repeat(self.time), *motion, self.roster.lengths, *place))

    @cached_property
    def radars(self) -> list[Radar | None]:
        readings = zip(self.ahead, self.gap, self.relative_speed, strict=True)
        return [Radar(gap, speed) if other else None for other, gap, speed in readings]

    @property
    def parked(self) -> list[int]:
        """The rows of the vehicles that are parked beside the road."""
        if all(self.lane_id):
            return []
        return [row for row, lane in enumerate(self.lane_id) if not lane]
