"""Holds SUMO's drivers to what the engine and the brakes give on the slope, which SUMO ignores."""

import math
from collections.abc import Container

from colossumo_ros.traffic.control.driving import Driving
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import parts_of

_ROUNDING = 1e-6  # m/s
_YIELDING = 1.0  # m/s^2. A driver who wants this much less is not dawdling, but making way.


class DriverLimits:
    """Corrects a speed after each step, so that it serves any driver under any command.

    By then the vehicle has moved too far. So one that is expected to ask for more than its engine
    has is also held to that for the step. A config's own vehicles drive as it says.
    """

    def __init__(self, session: Session, vehicles: Vehicles, driving: Driving) -> None:
        self._vehicle, self._step_length = session.sumo.vehicle, session.clock.step_length
        self._vehicles, self._driving = vehicles, driving
        self._roster = vehicles.roster
        self._watched: list[tuple[str, Car]] = []
        self._flat_out: dict[str, bool] = vehicles.table()  # in the last step
        # Each vehicle in this step: its speed before, the most after, and whether it is held.
        self._stepping: list[tuple[str, Car, float, float, bool]] = []

    def before_step(self, may_hold: bool) -> None:
        if (roster := self._vehicles.roster) is not self._roster:
            self._roster, hilly = roster, self._vehicles.hilly
            self._watched = [
                (name, car)
                for name, car in zip(roster.names, roster.cars, strict=True)
                if car.type.power or (hilly and parts_of(car.sumo_type))
            ]
        for name, car in self._watched:
            if car.control.controller != "driver" or not (car.type.power or car.slope < 0):
                continue
            speed, most, step = self._vehicle.getSpeed(name), math.inf, self._step_length
            if car.type.power:
                most = max(speed + car.type.most_acceleration(speed, car.slope) * step, 0)
            wanted = car.control.commanded_speed(speed, step)
            if wanted is None and self._flat_out.get(name):
                wanted = self._vehicle.getAllowedSpeed(name)
            if held := may_hold and wanted is not None and wanted > most:
                self._vehicle.setSpeed(name, most)
            self._stepping.append((name, car, speed, most, held))

    def after_step(self, teleported: Container[str]) -> None:
        vehicle, step, rows = self._vehicle, self._step_length, self._vehicles.roster.rows
        for name, car, before, most, held in self._stepping:
            if held and name in self._vehicles.cars:
                self._driving.resume(name)
            # SUMO sets a teleported vehicle down at a speed that is safe for those behind it.
            if name not in rows or name in teleported:
                continue
            speed = in_sumo = vehicle.getSpeed(name)
            yields = held and vehicle.getSpeedWithoutTraCI(name) < most - _YIELDING * step
            self._flat_out[name] = speed > most - _ROUNDING and not yields
            # A greater loss than this is a stop that SUMO has forced, and is reported as one.
            if before - speed <= car.braking_limit * step + _ROUNDING:
                speed = max(speed, before - car.on_its_slope(car.braking_limit) * step)
            if (speed := min(speed, most)) != in_sumo:
                vehicle.setPreviousSpeed(name, speed, (speed - before) / step)
        self._stepping.clear()
