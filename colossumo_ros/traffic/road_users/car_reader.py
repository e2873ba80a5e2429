"""Reads a vehicle's type, size and shape from SUMO, as it enters and when its type changes."""

from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.config_types import config_type
from colossumo_ros.traffic.road_users.control import Control
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import parts_of
from colossumo_ros.traffic.vehicle_types import VehicleType

_SHAPES_THAT_BEND = ("rail", "bus/flexible", "truck/semitrailer", "truck/trailer")


class CarReader:
    def __init__(self, session: Session) -> None:
        self._session, self._vehicle = session, session.sumo.vehicle
        self._config_types: dict[str, VehicleType] = {}
        self._without_plexe: set[str] = set()  # SUMO types

    def read(self, name: str, control: Control) -> Car:
        sumo_type = self._vehicle.getTypeID(name)
        control.enter(self._has_plexe(control, sumo_type.partition("@")[0]))
        # Our own drivers hold each draw of their dawdling, so it needs no smoothing.
        dawdling = 0.0 if control.plexe or parts_of(sumo_type) else self._dawdling(name)
        kind, build = self._type_of(sumo_type), self._build(name, sumo_type)
        return Car(control, sumo_type, kind, *build, dawdling)

    def follow_type(self, name: str, car: Car, sumo_type: str) -> None:
        """Follows a change of type that a calibrator, a device or a script has made."""
        car.sumo_type = sumo_type
        # Our own types of one vehicle differ only in how they drive.
        if not (car.control.plexe or parts_of(sumo_type)):
            car.type, build = self._type_of(sumo_type), self._build(name, sumo_type)
            car.length, car.width, car.height, car.braking_limit, car.bends, car.rounded = build
            car.dawdling = self._dawdling(name)
            car.control.read_min_gap()

    def _dawdling(self, name: str) -> float:
        return max(self._vehicle.getImperfection(name), 0) * self._vehicle.getAccel(name)

    def _has_plexe(self, control: Control, sumo_type: str) -> bool:
        if sumo_type not in self._without_plexe:
            try:
                control.model.controller()
            except (self._session.refusal, KeyError):
                self._without_plexe.add(sumo_type)
        return sumo_type not in self._without_plexe

    def _build(self, name: str, sumo_type: str) -> tuple[float, float, float, float, bool, bool]:
        vehicle, shape = self._vehicle, self._vehicle.getShapeClass(name)
        size = vehicle.getLength(name), vehicle.getWidth(name), vehicle.getHeight(name)
        brakes = max(vehicle.getEmergencyDecel(name), vehicle.getDecel(name))
        carriages = self._session.sumo.vehicletype.getParameter(sumo_type, "carriageLength")
        bends = bool(carriages) or shape.startswith(_SHAPES_THAT_BEND)
        return *size, brakes, bends, shape.startswith("passenger")

    def _type_of(self, kind: str) -> VehicleType:
        if ours := parts_of(kind):
            return self._session.types[ours[1]]
        known = self._config_types.get(kind) or config_type(self._session.sumo.vehicletype, kind)
        if "@" not in kind:  # A name with an @ is one vehicle's own copy of a type.
            self._config_types[kind] = known
        return known
