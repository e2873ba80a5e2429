"""Gives a flow's or a config's vehicle Plexe's model for as long as it is in a platoon."""

from collections.abc import Container
from typing import NamedTuple

from colossumo_ros.core.spacing import CRUISE_MARGIN, STANDSTILL_GAP
from colossumo_ros.core.state import DRIVER_BRAKING
from colossumo_ros.traffic.control.acceleration_limits import AccelerationLimits
from colossumo_ros.traffic.control.driving import Driving
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.demand.platoons import KEEP_LANE, tune
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.config_types import PLATOON_CLASSES
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.settings import Platooning
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import Role, driver_number, parts_of, sumo_type
from colossumo_ros.traffic.vehicle_types import CAR

_INTO_SAFE_GAPS = 512  # a bit of SUMO's lane-change modes
_LITTLE_TOO_FAST = 1.0  # m/s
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
        vehicles: Vehicles,
        driving: Driving,
        limits: AccelerationLimits,
    ) -> None:
        self._vehicle, self._types = session.sumo.vehicle, session.sumo.vehicletype
        self._step_length, self._drivers = session.clock.step_length, session.drivers
        self._vehicles, self._driving, self._limits = vehicles, driving, limits
        self._settings: dict[str, Platoon] = vehicles.table()  # each as a platoon of one
        self._engaged: dict[str, _OwnDriver] = vehicles.table()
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
        if fit and not car.control.plexe:
            self._settings[name] = alone
            car.control.equip_to_platoon(top)
            self._vehicles.roster.note_automated(name)
        return alone, car.control.can_platoon

    def engage(self, name: str) -> None:
        if name in self._engaged:
            return
        car, vehicle, alone = self._vehicles.cars[name], self._vehicle, self._settings[name]
        control = car.control
        control.steer()
        own = vehicle.getTypeID(name).partition("@")[0]
        modes = vehicle.getLaneChangeMode(name), vehicle.getSpeedMode(name)
        self._engaged[name] = _OwnDriver(own, *modes, vehicle.getTau(name))
        control.engage((self._type(car, own, "driver"), self._type(car, own, "gentle")))
        vehicle.setLaneChangeMode(name, KEEP_LANE | _INTO_SAFE_GAPS)
        self._driving.choose_lanes(name, control)
        control.model.set_cruise_speed(min(alone.speed + CRUISE_MARGIN, 150))
        tune(control, alone, 0, leads=False)
        self._limits.watch(name)

    def start_following(self, name: str) -> None:
        """Hands a car that has entered in a platoon to its controller, as cacc expects."""
        self.engage(name)
        control, settings = self._vehicles.cars[name].control, self._settings[name].settings
        self._driving.set_controller(name, control, (settings.controller_in_sumo,))
        self._driving.set_safety_checks(name, control, (False,))
        if control.controller == "custom":
            control.model.fix_acceleration(0.0)  # until its first command, which may come late

    def hand_back(self, survey: Survey, changing_lane: Container[str]) -> None:
        """Gives each lone vehicle with room ahead its own driver. Call it after each survey."""
        for name, own in list(self._engaged.items()):
            control, row = self._vehicles.cars[name].control, survey.roster.rows.get(name)
            alone = len(control.members) < 2 and control.controller == "driver"
            if row is None or not alone or name in changing_lane:
                continue
            state, radar = survey.states[row], survey.radars[row]
            room = STANDSTILL_GAP + _ROOM_ENOUGH * own.headway * state.speed
            # In a junction, another driver may not keep what this one has begun.
            if (radar and radar.gap < room) or state.edge.startswith(":"):
                continue
            # A driver that dawdles would shed all its excess speed within a second.
            if state.speed <= self._vehicle.getAllowedSpeed(name) + _LITTLE_TOO_FAST:
                control.disengage(self._engaged.pop(name).type)
                self._vehicle.setLaneChangeMode(name, own.lane_change_mode)
                self._vehicle.setSpeedMode(name, own.speed_mode)
                self._limits.unwatch(name)

    def _type(self, car: Car, own: str, role: Role) -> str:
        """Returns a copy of the platoons' SUMO type for a role, with the vehicle's particulars."""
        if (own, role) in self._made:
            return self._made[own, role]
        types, kind = self._types, car.type
        name = self._made[own, role] = f"{sumo_type(role, CAR)}.copy{len(self._made)}"
        # Plexe's driver reads its values only as its type is made, so they are set in a draft.
        draft = f"draft.{name}"
        types.copy(sumo_type(role, kind if parts_of(own) else CAR), draft)
        types.setActionStepLength(draft, self._step_length)
        if role == "driver":
            types.setTau(draft, max(types.getTau(own), 1))
            types.setMaxSpeed(draft, types.getMaxSpeed(own))
        if role == "driver" and parts_of(own):
            habits = self._drivers[driver_number(own)].habits(kind)
            types.setTau(draft, max(habits.plexe_headway, 1))
            types.setMinGap(draft, habits.min_gap)
            types.setAccel(draft, min(types.getAccel(draft), habits.acceleration))
        if not parts_of(own):
            for quantity in ("Length", "Width", "Height", "VehicleClass", "EmissionClass", "Mass"):
                getattr(types, f"set{quantity}")(draft, getattr(types, f"get{quantity}")(own))
            types.setAccel(draft, min(types.getAccel(draft), kind.acceleration))
            types.setDecel(draft, min(types.getDecel(draft), kind.deceleration))
            types.setEmergencyDecel(draft, car.braking_limit)
            types.setApparentDecel(draft, DRIVER_BRAKING)
        types.copy(draft, name)
        return name
