"""Carries out vehicle commands."""

from typing import Any

from colossumo_ros.core.commands import FEEDS, Command, check_kind
from colossumo_ros.core.errors import CommandError
from colossumo_ros.traffic.control.lane_changes import LaneChanges
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.plexe import Plexe
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import steered_type

_FOREVER = 1e7  # s
_EASING = 1.0  # m/s^2
_CRUISE_BRAKING = 1.5  # m/s^2, as in Plexe's cruise control
_CATCH_UP = 0.5  # s, in which an overridden car makes up for being off its speed
_OVERRIDE_LIMITS = (-6.0, 2.5)  # m/s^2; the cars behind it can brake harder
_END_BRAKING = frozenset({"set_cruise_speed", "set_acceleration", "release", "set_controller"})
# SUMO's speed modes, and the bits of its lane-change modes.
_ALL_CHECKS, _ANY_BRAKING, _NO_CHECKS = 31, 27, 0
_FOR_THE_ROUTE, _INTO_SAFE_GAPS, _GAP_BITS = 1, 512, 768


def _is_leaving_a_junction(car: Car) -> bool:
    if not car.controlled_type:
        return False
    state, lane_end = car.seen.state, car.seen.road.lane_end
    inside = state.edge.startswith(":") or state.lane_position < min(car.length, state.distance)
    return inside and (lane_end is None or lane_end > car.length)  # else it must move over now


class Driving:
    """Each command is the method of the same name."""

    def __init__(
        self,
        session: Session,
        plexe: Plexe,
        vehicles: Vehicles,
        roads: Roads,
        lane_changes: LaneChanges,
    ) -> None:
        self._vehicle = session.sumo.vehicle
        self._edge = session.sumo.edge
        self._refusal = session.refusal
        self._plexe = plexe
        self._vehicles = vehicles
        self._roads = roads
        self._lane_changes = lane_changes
        self._step_length = session.clock.step_length
        # Drivers that brake: the speed that each loses in a step, and the speed at which it ends.
        self.braking: dict[str, tuple[float, float]] = {}
        self.slowing: set[str] = set()  # drivers that are above their top speed
        self._turning: set[str] = set()  # platoon cars with their rear in a junction
        self.overridden: dict[str, float] = {}  # with the speed that is wanted

    def apply(self, command: Command) -> None:
        name = command.vehicle
        car = self._vehicles.cars[name]
        check_kind(command, "platoon" if car.plexe else "vehicle")
        if command.name in _END_BRAKING:
            self.braking.pop(name, None)
            self._swap_checks(name, car, _ANY_BRAKING, _ALL_CHECKS)
        try:
            getattr(self, command.name)(name, car, command.arguments)
        except self._refusal as error:
            raise CommandError(f"{command.name}: {error}") from None
        if command.name not in FEEDS:
            self.note_steering(name, car)

    def override_speed(self, name: str, speed: float | None) -> None:
        """Drives at this speed whatever the car is commanded. None: as it was last commanded."""
        car = self._vehicles.cars[name]
        car.wanted_speed = speed
        self.note_steering(name, car)
        self._keep_top_speed(name, car)
        if speed is not None:
            self.overridden[name] = speed
            return
        del self.overridden[name]
        if car.controller != "driver":
            self._plexe.fix_acceleration(name, car.fixed_acceleration)
        elif car.fixed_acceleration is not None:
            self.set_acceleration(name, car, (car.fixed_acceleration,))
        else:
            self._vehicle.setSpeed(name, -1 if car.cruise_speed is None else car.cruise_speed)

    def hold_speeds(self) -> None:
        """Steers the `overridden` cars to their speeds. Call it last before each step."""
        vehicle = self._vehicle
        for name, wanted in self.overridden.items():
            car = self._vehicles.cars[name]
            if car.controller == "driver":
                vehicle.setSpeed(name, wanted)
                continue
            # The speed that the car will have once its engine has caught up.
            coming = vehicle.getSpeed(name) + car.engine_lag * vehicle.getAcceleration(name)
            needed = (wanted - coming) / max(_CATCH_UP, self._step_length)
            low, high = _OVERRIDE_LIMITS
            self._plexe.fix_acceleration(name, min(max(needed, low), high))

    def forget(self, name: str) -> None:
        self.braking.pop(name, None)
        self.slowing.discard(name)
        self.overridden.pop(name, None)

    def brake(self) -> None:
        """Slows the cars that are `braking` or `slowing`. Call it before each step."""
        for name in sorted(self.slowing):
            self._keep_top_speed(name, self._vehicles.cars[name])
        for name, (loss, goal) in list(self.braking.items()):
            speed = max(self._vehicle.getSpeed(name) - loss, goal)
            self._vehicle.setSpeed(name, speed)
            if speed == goal > 0:
                del self.braking[name]

    def choose_lanes(self, name: str, car: Car) -> None:
        """Lets one of our platoon cars change lane for its route, unless it is following a car."""
        if car.controlled_type:
            free = (car.controller == "driver" or not car.front) and name not in self._turning
            self._set_lane_bits(name, _FOR_THE_ROUTE, _FOR_THE_ROUTE if free else 0)

    def keep_lanes_in_junctions(self) -> None:
        """Holds back a slow lane change, which would swing a rear across the junction it is in."""
        cars, before = self._vehicles.cars, self._turning
        self._turning = {name for name, car in cars.items() if _is_leaving_a_junction(car)}
        for name in sorted((before ^ self._turning) & cars.keys()):
            self.choose_lanes(name, cars[name])

    def set_cruise_speed(self, name: str, car: Car, arguments: tuple[float]) -> None:
        (speed,) = arguments
        car.cruise_speed = speed
        if not car.held:
            self._fix_acceleration(name, car, None)
        if car.plexe:
            self._plexe.set_cruise_speed(name, speed)
        if car.controller == "driver":
            self._keep_top_speed(name, car)
            self._vehicle.setSpeed(name, speed)
            # SUMO would brake as for a red light. Without its checks, a speed is taken at once.
            if speed < self._vehicle.getSpeed(name) and self._vehicle.getSpeedMode(name):
                self.braking[name] = _CRUISE_BRAKING * self._step_length, speed

    def set_acceleration(self, name: str, car: Car, arguments: tuple[float]) -> None:
        car.held, car.fixed_acceleration = False, arguments[0]
        if car.controller != "driver":
            self._plexe.fix_acceleration(name, arguments[0])
        elif arguments[0] >= 0:
            self._vehicle.setAcceleration(name, arguments[0], _FOREVER)
        else:
            # Given a long time SUMO stretches the braking over it, and after a short one drives on.
            braking = min(-arguments[0], car.braking_limit) if car.driver_type else -arguments[0]
            self.braking[name] = braking * self._step_length, 0.0
            self._swap_checks(name, car, _ALL_CHECKS, _ANY_BRAKING)

    def release(self, name: str, car: Car, _: Any) -> None:
        self._fix_acceleration(name, car, None)
        if car.controller == "driver":
            car.cruise_speed = None
            self._keep_top_speed(name, car)
        self._vehicle.setSpeed(name, -1)
        self._vehicle.changeLane(name, max(self._vehicle.getLaneIndex(name), 0), 0)

    def change_lane(self, name: str, _: Car, arguments: tuple[int]) -> None:
        edge = self._vehicle.getRoadID(name)
        if edge and not edge.startswith(":") and arguments[0] >= self._edge.getLaneNumber(edge):
            raise CommandError(f"change_lane: edge {edge} has no lane {arguments[0]}")
        self._vehicle.changeLane(name, arguments[0], _FOREVER)

    def try_lane_change(self, name: str, _: Car, arguments: tuple[int, list[str]]) -> None:
        self._lane_changes.request(name, *arguments)

    def set_route(self, name: str, car: Car, edges: tuple[str, ...]) -> None:
        route, index = self._vehicle.getRoute(name), self._vehicle.getRouteIndex(name)
        # Inside a junction the car has already chosen the next edge.
        way = list(route[index : index + 1 + self._vehicle.getRoadID(name).startswith(":")])
        for edge in edges[len(way) :] if list(edges[: len(way)]) == way else edges:
            leg, _ = self._roads.for_class(car.type.vehicle_class).between(way[-1], edge)
            if not leg:
                raise CommandError(f"set_route: no way leads from {way[-1]} to {edge}")
            way += leg[1:]
        self._vehicle.setRoute(name, way)
        self._vehicles.road_ahead.forget(name)
        car.route = car.route and self._vehicle.getRoute(name)

    def set_safety_checks(self, name: str, car: Car, arguments: tuple[bool]) -> None:
        (enabled,) = arguments
        self._vehicle.setSpeedMode(name, _ALL_CHECKS if enabled else _NO_CHECKS)
        self._set_lane_bits(name, _GAP_BITS, _INTO_SAFE_GAPS * enabled)

    def set_controller(self, name: str, car: Car, arguments: tuple[str]) -> None:
        (controller,) = arguments
        if controller == "consensus" and not car.consensus_place:
            raise CommandError("set_controller: consensus is for a platoon that starts with it")
        was_driven = car.controller == "driver"
        if was_driven:
            self._vehicle.setSpeed(name, -1)
        if was_driven or car.controller == "custom":
            self._fix_acceleration(name, car, None)
        car.controller = controller
        self._plexe.set_controller(name, controller)
        if was_driven != (controller == "driver"):
            self._hand_over(name, car)

    def set_spacing(
        self, name: str, car: Car, arguments: tuple[float | None, float | None]
    ) -> None:
        spacing, headway = arguments
        if spacing is not None:
            self._plexe.set_spacing(name, spacing)
            car.targets |= dict.fromkeys(("path", "flatbed", "custom"), spacing)
        if headway is not None:
            self._plexe.set_headway(name, headway, ("acc", "ploeg"))
            car.targets |= dict.fromkeys(("acc", "ploeg"), headway)
            car.custom_headway = car.custom_headway and headway

    def set_braking_limit(self, name: str, _: Car, arguments: tuple[float | None]) -> None:
        self._plexe.limit_braking(name, arguments[0])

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

    def note_steering(self, name: str, car: Car) -> None:
        if not car.steered and (steered := steered_type(self._vehicle.getTypeID(name))):
            factor = self._vehicle.getSpeedFactor(name)
            self._vehicle.setType(name, steered)
            self._vehicle.setSpeedFactor(name, factor)
        car.steered = True
        car.update_law()

    def _hand_over(self, name: str, car: Car) -> None:
        """Swaps the car's SUMO type, since a driver and a controller need other gaps and brakes."""
        vehicle, driven = self._vehicle, car.controller == "driver"
        if driven:
            car.cruise_speed = car.fixed_acceleration = None
        if car.controlled_type:
            vehicle.setType(name, car.driver_type if driven else car.controlled_type)
            self._keep_top_speed(name, car)  # first: in a new type, it too makes SUMO forget
            self._plexe.restore(name)
            car.min_gap = vehicle.getMinGap(name)
            self.choose_lanes(name, car)
        if driven:
            # Plexe's model keeps its cruise speed in this factor, and leaves it there.
            vehicle.setSpeedFactor(name, car.speed_factor)

    def _keep_top_speed(self, name: str, car: Car) -> None:
        """Eases a driver's top speed down, since SUMO would meet a sudden one with full braking."""
        self.slowing.discard(name)
        if car.top_speed and car.controller == "driver":
            top = max(car.top_speed, car.cruise_speed or 0, car.wanted_speed or 0)
            eased = self._vehicle.getSpeed(name) - _EASING * self._step_length
            self._vehicle.setMaxSpeed(name, max(top, eased))
            if eased > top:
                self.slowing.add(name)

    def _swap_checks(self, name: str, car: Car, old: int, new: int) -> None:
        """Changes a driven platoon car's speed mode. All checks would allow only a gentle stop."""
        driven = car.driver_type and car.controller == "driver"
        if driven and self._vehicle.getSpeedMode(name) == old:
            self._vehicle.setSpeedMode(name, new)

    def _fix_acceleration(self, name: str, car: Car, acceleration: float | None) -> None:
        car.fixed_acceleration = acceleration
        if car.plexe:
            self._plexe.fix_acceleration(name, acceleration)

    def _set_lane_bits(self, name: str, mask: int, bits: int) -> None:
        pending = self._lane_changes.pending
        if name in pending:  # its own mode is put back after the move
            pending[name] = pending[name][0], pending[name][1] & ~mask | bits
        else:
            mode = self._vehicle.getLaneChangeMode(name)
            self._vehicle.setLaneChangeMode(name, mode & ~mask | bits)
