"""What is kept about one vehicle, to spare SUMO the question or because it cannot be asked."""

from dataclasses import dataclass

from colossumo_ros.traffic.road_users.control import Control
from colossumo_ros.traffic.vehicle_types import VehicleType


@dataclass(slots=True, eq=False)
class Car:
    control: Control
    sumo_type: str  # as it was last read
    type: VehicleType
    length: float
    width: float
    height: float
    braking_limit: float  # m/s^2
    bends: bool  # it has carriages, or a trailer
    rounded: bool  # it has the shape of a car, whose corners are cut off
    dawdling: float  # m/s^2 that its own driver may lose by chance in any one step
    has_radio: bool = False
