"""Gives a flow's or a config's vehicle Plexe's model for as long as it is in a platoon."""

from collections.abc import Container
from typing import NamedTuple

from colossumo_ros.core.spacing import CRUISE_MARGIN, STANDSTILL_GAP
from colossumo_ros.core.state import DRIVER_BRAKING
from colossumo_ros.traffic.control.acceleration_limits import AccelerationLimits
from colossumo_ros.traffic.control.driving import Driving
from colossumo_ros.traffic.control.python_laws import PythonLaws
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.demand.platoons import KEEP_LANE, note_targets, tune
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.config_types import PLATOON_CLASSES
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.settings import Platooning
from colossumo_ros.traffic.sumo.plexe import Plexe
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import Role, parts_of, sumo_type
from colossumo_ros.traffic.vehicle_types import CAR

_INTO_SAFE_GAPS = 512  # a bit of SUMO's lane-change modes
_ROOM_ENOUGH = 0.85  # of its own driver's headway; with less, that driver would brake hard


class _OwnDriver(NamedTuple):
    type: str
    lane_change_mode: int
    speed_mode: int
    headway: float


class Automation:
    """Swaps a vehicle's SUMO type as it joins a platoon, and swaps it back once it is alone.

    While it leads, a vehicle has a platoon's gentle driver, with its own driver's headway.
    """

    def __init__(
        self,
        session: Session,
        plexe: Plexe,
        vehicles: Vehicles,
        driving: Driving,
        limits: AccelerationLimits,
        laws: PythonLaws,
    ) -> None:
        self._vehicle, self._types = session.sumo.vehicle, session.sumo.vehicletype
        self._step_length = session.clock.step_length
        self._plexe, self._vehicles, self._driving, self._limits = plexe, vehicles, driving, limits
        self._laws = laws
        self._settings: dict[str, Platoon] = {}  # of each equipped vehicle, as a platoon of one
        self._engaged: dict[str, _OwnDriver] = {}
        self._made: dict[tuple[str, Role], str] = {}

    def equip(self, name: str, settings: Platooning) -> tuple[Platoon, bool]:
        """Returns the vehicle as a platoon of one, and whether it can join others."""
        car, vehicle = self._vehicles.cars[name], self._vehicle
        top = vehicle.getMaxSpeed(name)
        alone = Platoon(
            name, settings.as_platoon, [name], [], 0, [], top, "driver", None, [car.type]
        )
        # A controller knows nothing of stops.
        fit = vehicle.getVehicleClass(name) in PLATOON_CLASSES and not vehicle.getStops(name, 1)
        if fit and not car.plexe:
            car.can_platoon, self._settings[name] = True, alone
            car.speed_factor = vehicle.getSpeedFactor(name)
        return alone, car.can_platoon

    def engage(self, name: str) -> None:
        if name in self._engaged:
            return
        car, vehicle, alone = self._vehicles.cars[name], self._vehicle, self._settings[name]
        self._driving.note_steering(name, car)
        own = vehicle.getTypeID(name).partition("@")[0]
        modes = vehicle.getLaneChangeMode(name), vehicle.getSpeedMode(name)
        self._engaged[name] = _OwnDriver(own, *modes, vehicle.getTau(name))
        car.driver_type, car.controlled_type = (
            self._type(car, own, "driver"),
            self._type(car, own, "gentle"),
        )
        self._set_type(name, car, car.driver_type)
        car.plexe = True
        vehicle.setLaneChangeMode(name, KEEP_LANE | _INTO_SAFE_GAPS)
        self._driving.choose_lanes(name, car)
        self._plexe.set_cruise_speed(name, min(alone.speed + CRUISE_MARGIN, 150))
        tune(self._plexe, name, alone, 0, leads=False)
        note_targets(alone, 0, car, leads=False)
        self._limits.watch(name)
        self._laws.watch(name, alone)

    def hand_back(self, changing_lane: Container[str]) -> None:
        """Gives each lone vehicle with room ahead its own driver. Call it after each survey."""
        for name, own in list(self._engaged.items()):
            car = self._vehicles.cars[name]
            if len(car.members) > 1 or car.controller != "driver" or name in changing_lane:
                continue
            state, radar = car.seen.state, car.seen.radar
            room = STANDSTILL_GAP + _ROOM_ENOUGH * own.headway * state.speed
            # In a junction, another driver may not keep what this one has begun.
            if (not radar or radar.gap >= room) and not state.edge.startswith(":"):
                self._set_type(name, car, self._engaged.pop(name).type)
                self._vehicle.setLaneChangeMode(name, own.lane_change_mode)
                self._vehicle.setSpeedMode(name, own.speed_mode)
                self._plexe.forget(name)
                self._limits.forget(name)
                self._laws.forget(name)
                car.plexe, car.controlled_type = False, ""
                car.leader_fed = car.front_fed = None

    def forget(self, name: str) -> None:
        self._settings.pop(name, None)
        self._engaged.pop(name, None)

    def _set_type(self, name: str, car: Car, kind: str) -> None:
        self._vehicle.setType(name, kind)
        self._vehicle.setSpeedFactor(name, car.speed_factor)
        car.min_gap = self._vehicle.getMinGap(name)

    def _type(self, car: Car, own: str, role: Role) -> str:
        """Returns a copy of the platoons' SUMO type for a role, with the vehicle's particulars."""
        if (own, role) in self._made:
            return self._made[own, role]
        types, kind = self._types, car.type
        made = self._made[own, role] = f"{sumo_type(role, CAR)}.copy{len(self._made)}"
        types.copy(sumo_type(role, kind if parts_of(own) else CAR), made)
        types.setActionStepLength(made, self._step_length)
        if role == "driver":
            types.setTau(made, max(types.getTau(own), 1))
            types.setMaxSpeed(made, types.getMaxSpeed(own))
        if not parts_of(own):
            for quantity in ("Length", "Width", "Height", "VehicleClass", "EmissionClass", "Mass"):
                getattr(types, f"set{quantity}")(made, getattr(types, f"get{quantity}")(own))
            types.setAccel(made, min(types.getAccel(made), kind.acceleration))
            types.setDecel(made, min(types.getDecel(made), kind.deceleration))
            types.setEmergencyDecel(made, car.braking_limit)
            types.setApparentDecel(made, DRIVER_BRAKING)
        return made
