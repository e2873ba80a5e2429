"""Carries out vehicle commands."""

import math
from typing import Any

from colossumo_ros.core.commands import FEEDS, Command, check_kind
from colossumo_ros.core.errors import CommandError
from colossumo_ros.core.state import DRIVER_BRAKING, State
from colossumo_ros.traffic.control.lane_changes import LaneChanges
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.road_users.control import Control
from colossumo_ros.traffic.road_users.road_ahead import RoadAhead
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.session import Session

_FOREVER = 1e7  # s
_EASING = 1.0  # m/s^2
_CRUISE_BRAKING = 1.5  # m/s^2, as in Plexe's cruise control
_CATCH_UP = 0.5  # s, in which an overridden car makes up for being off its speed
_OVERRIDE_LIMITS = (-6.0, 2.5)  # m/s^2; the cars behind it can brake harder
_END_BRAKING = frozenset({"set_cruise_speed", "set_acceleration", "release", "set_controller"})
# SUMO's speed modes, and the bits of its lane-change modes.
ALL_CHECKS, ANY_BRAKING, _NO_CHECKS = 31, 27, 0
_FOR_THE_ROUTE, _INTO_SAFE_GAPS, _GAP_BITS = 1, 512, 768


class Driving:
    """Each command is the method of the same name."""

    def __init__(
        self,
        session: Session,
        vehicles: Vehicles,
        road_ahead: RoadAhead,
        roads: Roads,
        lane_changes: LaneChanges,
    ) -> None:
        self._vehicle = session.sumo.vehicle
        self._edge, self._barred = session.sumo.edge, session.sumo.lane.getDisallowed
        self._refusal = session.refusal
        self._cars = vehicles.cars
        self._road_ahead = road_ahead
        self._roads = roads
        self._lane_changes = lane_changes
        self._step_length = session.clock.step_length
        # Drivers that brake: the speed that each loses in a step, and the speed at which it ends.
        self._braking: dict[str, tuple[float, float]] = vehicles.table()
        self._slowing: dict[str, Control] = vehicles.table()  # drivers above their top speed
        self._turning: dict[str, Control] = vehicles.table()  # with their rear in a junction
        self._overridden: dict[str, float] = vehicles.table()  # with the speed that is wanted

    def apply(self, command: Command) -> None:
        name = command.vehicle
        control = self._cars[name].control
        check_kind(command, "platoon" if control.plexe else "vehicle")
        if command.name in _END_BRAKING:
            self._braking.pop(name, None)
            self._swap_checks(name, control, ANY_BRAKING, ALL_CHECKS)
        try:
            getattr(self, command.name)(name, control, command.arguments)
        except self._refusal as error:
            raise CommandError(f"{command.name}: {error}") from None
        if command.name not in FEEDS:
            control.steer()

    def override_speed(self, name: str, speed: float | None) -> None:
        """Drives at this speed whatever the car is commanded. None: as it was last commanded."""
        control = self._cars[name].control
        control.override_speed(speed)
        control.steer()
        self._keep_top_speed(name, control)
        if speed is not None:
            self._overridden[name] = speed
            return
        del self._overridden[name]
        self.resume(name)

    def resume(self, name: str) -> None:
        """Has the car drive as it was last commanded."""
        control = self._cars[name].control
        if control.controller != "driver":
            control.model.fix_acceleration(control.fixed_acceleration)
        elif control.fixed_acceleration is not None:
            self.set_acceleration(name, control, (control.fixed_acceleration,))
        else:
            self._vehicle.setSpeed(
                name, -1 if control.cruise_speed is None else control.cruise_speed
            )

    def before_step(self) -> None:
        """Slows the drivers that are to slow down, and then steers the overridden cars."""
        vehicle = self._vehicle
        for name in sorted(self._slowing):
            self._keep_top_speed(name, self._slowing[name])
        for name, (loss, goal) in list(self._braking.items()):
            speed = max(vehicle.getSpeed(name) - loss, goal)
            vehicle.setSpeed(name, speed)
            if speed == goal > 0:
                del self._braking[name]
        for name, wanted in self._overridden.items():
            control = self._cars[name].control
            if control.controller == "driver":
                vehicle.setSpeed(name, wanted)
                continue
            # The speed that the car will have once its engine has caught up.
            coming = vehicle.getSpeed(name) + control.engine_lag * vehicle.getAcceleration(name)
            needed = (wanted - coming) / max(_CATCH_UP, self._step_length)
            low, high = _OVERRIDE_LIMITS
            control.model.fix_acceleration(min(max(needed, low), high))

    def choose_lanes(self, name: str, control: Control) -> None:
        """Lets one of our platoon cars change lane for its route, unless it is following a car."""
        if control.controlled_type:
            leads = control.controller == "driver" or not control.front
            free = leads and name not in self._turning
            self._set_lane_bits(name, _FOR_THE_ROUTE, _FOR_THE_ROUTE if free else 0)

    def keep_lanes_in_junctions(self, survey: Survey) -> None:
        """Holds back a slow lane change, which would swing a rear across the junction it is in."""
        for row, (name, control) in enumerate(
            zip(survey.roster.names, survey.roster.controls, strict=True)
        ):
            turning = bool(control.controlled_type) and self._is_turning(name, survey.states[row])
            if turning != (name in self._turning):
                if not self._turning.pop(name, None):
                    self._turning[name] = control
                self.choose_lanes(name, control)

    def set_cruise_speed(self, name: str, control: Control, arguments: tuple[float]) -> None:
        (speed,) = arguments
        control.set_cruise_speed(speed)
        if control.controller == "driver":
            self._keep_top_speed(name, control)
            self._vehicle.setSpeed(name, speed)
            # SUMO would brake as for a red light. Without its checks, a speed is taken at once.
            if speed < self._vehicle.getSpeed(name) and self._vehicle.getSpeedMode(name):
                self._braking[name] = _CRUISE_BRAKING * self._step_length, speed

    def set_acceleration(self, name: str, control: Control, arguments: tuple[float]) -> None:
        (acceleration,) = arguments
        control.set_acceleration(acceleration)
        if control.controller != "driver":
            return
        if acceleration >= 0:
            self._vehicle.setAcceleration(name, acceleration, _FOREVER)
            return
        # Given a long time SUMO stretches the braking over it, and after a short one drives on.
        hardest = self._cars[name].braking_limit if control.driver_type else math.inf
        self._braking[name] = min(-acceleration, hardest) * self._step_length, 0.0
        self._swap_checks(name, control, ALL_CHECKS, ANY_BRAKING)

    def release(self, name: str, control: Control, _: Any) -> None:
        control.release()
        self._keep_top_speed(name, control)
        self._vehicle.setSpeed(name, -1)
        self._vehicle.changeLane(name, max(self._vehicle.getLaneIndex(name), 0), 0)

    def change_lane(self, name: str, _: Control, arguments: tuple[int]) -> None:
        edge = self._vehicle.getRoadID(name)
        if edge and not edge.startswith(":"):
            if arguments[0] >= self._edge.getLaneNumber(edge):
                raise CommandError(f"change_lane: edge {edge} has no lane {arguments[0]}")
            if self._vehicle.getVehicleClass(name) in self._barred(f"{edge}_{arguments[0]}"):
                raise CommandError(f"change_lane: {name} may not use lane {arguments[0]} of {edge}")
        self._vehicle.changeLane(name, arguments[0], _FOREVER)

    def try_lane_change(self, name: str, _: Control, arguments: tuple[int, list[str]]) -> None:
        self._lane_changes.request(name, *arguments)

    def set_route(self, name: str, control: Control, edges: tuple[str, ...]) -> None:
        route, index = self._vehicle.getRoute(name), self._vehicle.getRouteIndex(name)
        # Inside a junction the car has already chosen the next edge.
        chosen = 2 if self._vehicle.getRoadID(name).startswith(":") else 1
        way, roads = (
            list(route[index : index + chosen]),
            self._roads.for_class(self._cars[name].type.vehicle_class),
        )
        for edge in edges[len(way) :] if list(edges[: len(way)]) == way else edges:
            leg, _ = roads.between(way[-1], edge)
            if not leg:
                raise CommandError(f"set_route: no way leads from {way[-1]} to {edge}")
            way += leg[1:]
        self._vehicle.setRoute(name, way)
        self._road_ahead.note_new_route(name)
        control.read_route()

    def set_safety_checks(self, name: str, control: Control, arguments: tuple[bool]) -> None:
        (enabled,) = arguments
        self._vehicle.setSpeedMode(name, ALL_CHECKS if enabled else _NO_CHECKS)
        self._set_lane_bits(name, _GAP_BITS, _INTO_SAFE_GAPS if enabled else 0)

    def set_controller(self, name: str, control: Control, arguments: tuple[str]) -> None:
        (controller,) = arguments
        if controller == "consensus" and not control.controlled_type:
            raise CommandError(f"set_controller: consensus is for our own platoons, not for {name}")
        was_driven = control.controller == "driver"
        if was_driven:
            self._vehicle.setSpeed(name, -1)
        control.set_controller(controller)
        if was_driven != (controller == "driver"):
            self._hand_over(name, control)

    def set_spacing(
        self, _: str, control: Control, arguments: tuple[float | None, float | None]
    ) -> None:
        control.set_spacing(*arguments)

    def set_braking_limit(self, _: str, control: Control, arguments: tuple[float | None]) -> None:
        control.limit_braking(arguments[0])

    def feed_leader(self, _: str, control: Control, data: tuple[float, ...]) -> None:
        control.feed_leader(data)

    def feed_front(self, _: str, control: Control, data: tuple[float, ...]) -> None:
        control.feed_front(data)

    def _is_turning(self, name: str, state: State) -> bool:
        """Says whether a car is in a junction, unless it must change lane before it is clear."""
        if state.edge.startswith(":"):
            return True
        if state.lane < 0 or state.lane_position >= min(state.length, state.distance):
            return False
        end = self._road_ahead.lane_end(name, state)
        return end is None or end > state.length

    def _hand_over(self, name: str, control: Control) -> None:
        """Swaps the car's SUMO type, since a driver and a controller need other gaps and brakes."""
        vehicle, driven = self._vehicle, control.controller == "driver"
        if control.controlled_type:
            vehicle.setType(name, control.driver_type if driven else control.controlled_type)
            if control.can_platoon and not driven:
                # Others enter and merge behind a car only if they could stop when it used all of
                # `decel`, which leaves 100 m free on a motorway. They follow it by its apparent
                # braking, so they may do those by that too. Its engine keeps the full brakes.
                vehicle.setDecel(name, DRIVER_BRAKING)
            # A new top speed makes SUMO forget the model's keys too, so it comes before `restore`.
            self._keep_top_speed(name, control)
            control.model.restore()
            control.read_min_gap()
            self.choose_lanes(name, control)
        if driven:
            # Plexe's model keeps its cruise speed in this factor, and leaves it there.
            vehicle.setSpeedFactor(name, control.speed_factor)

    def _keep_top_speed(self, name: str, control: Control) -> None:
        """Eases a driver's top speed down, since SUMO would meet a sudden one with full braking."""
        self._slowing.pop(name, None)
        if (top := control.top_speed) and control.controller == "driver":
            if not control.can_platoon:  # A command lifts a platoon's speed, but not a type's.
                top = max(top, control.cruise_speed or 0, control.wanted_speed or 0)
            eased = self._vehicle.getSpeed(name) - _EASING * self._step_length
            if max(top, eased) != self._vehicle.getMaxSpeed(name):
                self._vehicle.setMaxSpeed(name, max(top, eased))
            if eased > top:
                self._slowing[name] = control

    def _swap_checks(self, name: str, control: Control, old: int, new: int) -> None:
        """Changes a driven platoon car's speed mode. All checks would allow only a gentle stop."""
        driven = control.driver_type and control.controller == "driver"
        if driven and self._vehicle.getSpeedMode(name) == old:
            self._vehicle.setSpeedMode(name, new)

    def _set_lane_bits(self, name: str, mask: int, bits: int) -> None:
        pending = self._lane_changes.pending
        if name in pending:  # The car gets this mode back after its move.
            pending[name] = pending[name][0], pending[name][1] & ~mask | bits
        else:
            mode = self._vehicle.getLaneChangeMode(name)
            self._vehicle.setLaneChangeMode(name, mode & ~mask | bits)
