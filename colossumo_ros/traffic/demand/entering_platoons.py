"""Lets a flow's equipped cars that wait one behind another enter together, as a platoon.

SUMO would let each in with a driver's headway, so the entry could never pass what platoons can.
Instead it gets only the leader, made as long as the whole platoon, and finds room for that as for
any vehicle. Once it has, the leader shrinks, and its followers fill the room behind it.
"""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from colossumo_ros.traffic.settings import Platooning
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.vehicle_types import VehicleType


class NewCar(NamedTuple):
    name: str
    route: str
    sumo_type: str
    type: VehicleType


class EnteringPlatoons:
    def __init__(
        self, session: Session, settings: Platooning, may_join: Callable[[str], bool]
    ) -> None:
        self._vehicle, self._may_join = session.sumo.vehicle, may_join
        self._max_size, self._law = settings.max_size, settings.as_platoon.law
        self._last: list[NewCar] = []  # the cars at the back of the queue that will enter together
        self._waiting: dict[str, list[NewCar]] = {}  # by leader
        self.entered: dict[str, list[str]] = {}  # each car's platoon, if it entered at this step

    @property
    def followers(self) -> int:
        """The number of cars that wait here, of which SUMO knows nothing yet."""
        return sum(len(cars) - 1 for cars in self._waiting.values())

    def lead(self, car: NewCar) -> None:
        """Notes that SUMO has been given this car, which the next one may then join."""
        self._last = [car] if self._may_join(car.name) else []

    def join(self, car: NewCar, limit: float, room: float) -> float | None:
        """Puts a car behind the last one, if their platoon then fits into `room` metres.

        Returns the platoon's length at this speed limit, or None if the car must enter by itself.
        """
        cars = self._last
        if not (0 < len(cars) < self._max_size and self._may_join(car.name)):
            return None
        leader = cars[0]
        speed = limit * self._vehicle.getSpeedFactor(leader.name)
        speed = min(speed, car.type.max_speed or math.inf)
        length = car.type.length + len(cars) * self._pitch(car, speed)
        if (car.route, car.type) != (leader.route, leader.type) or length > room:
            return None
        cars.append(car)
        self._waiting[leader.name] = cars
        self._vehicle.setLength(leader.name, length)
        return length

    def release(self, leader: str) -> list[NewCar]:
        """Stops holding cars behind a leader that waits no longer, and returns them with it."""
        if self._last and self._last[0].name == leader:
            self._last = []
        return self._waiting.pop(leader, [])

    def after_step(self, departed: Collection[str]) -> None:
        self.entered = {}
        for cars in filter(None, map(self.release, departed)):
            self._place(cars)
            names = [car.name for car in cars]
            self.entered |= dict.fromkeys(names, names)

    def _pitch(self, car: NewCar, speed: float) -> float:
        return car.type.length + self._law[0] + self._law[1] * speed

    def _place(self, cars: list[NewCar]) -> None:
        vehicle, leader = self._vehicle, cars[0].name
        factor, speed = vehicle.getSpeedFactor(leader), vehicle.getSpeed(leader)
        vehicle.setType(leader, cars[0].sumo_type)
        vehicle.setSpeedFactor(leader, factor)  # A change of type draws a new one.
        lane, front = vehicle.getLaneID(leader), vehicle.getLanePosition(leader)
        for place, car in enumerate(cars[1:], 1):
            vehicle.add(car.name, car.route, car.sumo_type)
            vehicle.moveTo(car.name, lane, front - place * self._pitch(car, speed))
            vehicle.setPreviousSpeed(car.name, speed, 0)
