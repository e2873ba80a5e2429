"""Carries out vehicle commands."""

from typing import Any

from colossumo_ros.core.commands import Command, checked_arguments
from colossumo_ros.core.errors import CommandError
from colossumo_ros.traffic.plexe import Plexe
from colossumo_ros.traffic.roads import Roads
from colossumo_ros.traffic.session import Session
from colossumo_ros.traffic.vehicles import Car, Vehicles

_FOREVER = 1e7  # s
_END_BRAKING = frozenset({"set_cruise_speed", "set_acceleration", "release", "set_controller"})
# SUMO's speed modes and lane-change modes.
_ALL_CHECKS, _NO_CHECKS = 31, 0
_INTO_SAFE_GAPS = 512


class Driving:
    """Each command is the method of the same name."""

    def __init__(self, session: Session, vehicles: Vehicles, roads: Roads) -> None:
        self._vehicle = session.sumo.vehicle
        self._edge = session.sumo.edge
        self._refusal = session.refusal
        self._plexe = Plexe(session.sumo)
        self._cars = vehicles.cars
        self._roads = roads
        self._step_length = session.clock.step_length
        self.braking: dict[str, float] = {}  # drivers that brake, with the speed lost in a step

    def apply(self, command: Command) -> None:
        car = self._cars[command.vehicle]
        arguments = checked_arguments(command, "platoon" if car.plexe else "vehicle")
        if command.name in _END_BRAKING:
            self.braking.pop(command.vehicle, None)
        try:
            getattr(self, command.name)(command.vehicle, car, arguments)
        except self._refusal as error:
            raise CommandError(f"{command.name}: {error}") from None

    def brake(self) -> None:
        """Call before each step while anyone is `braking`."""
        for name, loss in self.braking.items():
            self._vehicle.setSpeed(name, max(self._vehicle.getSpeed(name) - loss, 0))

    def set_cruise_speed(self, name: str, car: Car, arguments: tuple[float]) -> None:
        if car.plexe:
            if not car.held:
                self._plexe.fix_acceleration(name, None)
            self._plexe.set_cruise_speed(name, arguments[0])
        if car.controller == "driver":
            self._vehicle.setSpeed(name, arguments[0])

    def set_acceleration(self, name: str, car: Car, arguments: tuple[float]) -> None:
        car.held = False
        if car.controller != "driver":
            self._plexe.fix_acceleration(name, arguments[0])
        elif arguments[0] >= 0:
            self._vehicle.setAcceleration(name, arguments[0], _FOREVER)
        else:
            # Given a long time SUMO stretches the braking over it, and after a short one drives on.
            self.braking[name] = -arguments[0] * self._step_length

    def release(self, name: str, car: Car, _: Any) -> None:
        if car.plexe:
            self._plexe.fix_acceleration(name, None)
        self._vehicle.setSpeed(name, -1)
        self._vehicle.changeLane(name, max(self._vehicle.getLaneIndex(name), 0), 0)

    def change_lane(self, name: str, _: Car, arguments: tuple[int]) -> None:
        edge = self._vehicle.getRoadID(name)
        if edge and not edge.startswith(":") and arguments[0] >= self._edge.getLaneNumber(edge):
            raise CommandError(f"change_lane: edge {edge} has no lane {arguments[0]}")
        self._vehicle.changeLane(name, arguments[0], _FOREVER)

    def set_route(self, name: str, _: Car, edges: list[str]) -> None:
        route, index = self._vehicle.getRoute(name), self._vehicle.getRouteIndex(name)
        # Inside a junction the car has already chosen the next edge.
        way = list(route[index : index + 1 + self._vehicle.getRoadID(name).startswith(":")])
        for edge in edges[len(way) :] if edges[: len(way)] == way else edges:
            leg, _length = self._roads.between(way[-1], edge)
            if not leg:
                raise CommandError(f"set_route: no way leads from {way[-1]} to {edge}")
            way += leg[1:]
        self._vehicle.setRoute(name, way)

    def set_safety_checks(self, name: str, car: Car, arguments: tuple[bool]) -> None:
        (enabled,) = arguments
        self._vehicle.setSpeedMode(name, _ALL_CHECKS if enabled else _NO_CHECKS)
        own_changes = self._vehicle.getLaneChangeMode(name) & ~0b11_0000_0000
        self._vehicle.setLaneChangeMode(name, own_changes | _INTO_SAFE_GAPS * enabled)

    def set_controller(self, name: str, car: Car, arguments: tuple[str]) -> None:
        if arguments[0] == "consensus" and not car.consensus_place:
            raise CommandError("set_controller: consensus is for a platoon that starts with it")
        if car.controller == "driver":
            self._vehicle.setSpeed(name, -1)
        elif car.controller == "custom":
            self._plexe.fix_acceleration(name, None)
        car.controller = arguments[0]
        self._plexe.set_controller(name, car.controller)

    def set_spacing(self, name: str, _: Car, arguments: tuple[float | None, float | None]) -> None:
        spacing, headway = arguments
        if spacing is not None:
            self._plexe.set_spacing(name, spacing)
        if headway is not None:
            self._plexe.set_headway(name, headway, ("acc", "ploeg"))

    def feed_leader(self, name: str, car: Car, data: tuple[float, ...]) -> None:
        self._plexe.feed_leader(name, data)
        car.leader_fed = data[5]
        if car.consensus_place:
            self._plexe.feed_member(name, 0, data)

    def feed_front(self, name: str, car: Car, data: tuple[float, ...]) -> None:
        self._plexe.feed_front(name, data)
        car.front_fed = data[5]
        if car.consensus_place:
            self._plexe.feed_member(name, car.consensus_place - 1, data)
