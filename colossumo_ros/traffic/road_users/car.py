"""What is kept about one vehicle, to spare SUMO the question or because it cannot be asked."""

from dataclasses import dataclass

from colossumo_ros.traffic.road_users.control import Control
from colossumo_ros.traffic.vehicle_types import GRAVITY, VehicleType

_LEAST_BRAKING = 1.0  # m/s^2, so that a step in a map's heights sets no vehicle rolling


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
    slope: float = 0.0  # the rise for each metre driven, at its latest survey

    def on_its_slope(self, braking: float) -> float:
        """Returns what a descent leaves of the deceleration that brakes give on the level."""
        return min(max(braking + GRAVITY * self.slope, _LEAST_BRAKING), braking)
