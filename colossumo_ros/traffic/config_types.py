"""Takes one of a config's own SUMO types for a car or a truck of its size and mass."""

from typing import Any

from msgspec.structs import replace

from colossumo_ros.traffic.vehicle_types import CAR, TRUCK, VehicleType

_CARS = ("passenger", "private", "taxi", "hov", "vip", "authority", "emergency", "delivery")
_TRUCKS = ("truck", "trailer", "bus", "coach", "army")
_ELECTRIC = ("energy", "mmpevem", "zero", "_bev", "electric")  # in an emission class's name
PLATOON_CLASSES = frozenset({*_CARS, *_TRUCKS, "evehicle"})


def config_type(sumo_types: Any, name: str) -> VehicleType:
    """Describes a config's type for the fuel model. SUMO's own model still drives it."""
    vehicle_class, emissions = sumo_types.getVehicleClass(name), sumo_types.getEmissionClass(name)
    base = TRUCK if vehicle_class in _TRUCKS else CAR
    burns = vehicle_class in _CARS + _TRUCKS and not any(w in emissions.lower() for w in _ELECTRIC)
    width, height = sumo_types.getWidth(name), sumo_types.getHeight(name)
    return replace(
        base,
        name=name,
        length=sumo_types.getLength(name),
        width=width,
        height=height,
        mass=sumo_types.getMass(name),
        power=None,
        acceleration=sumo_types.getAccel(name),
        deceleration=min(sumo_types.getEmergencyDecel(name), CAR.deceleration),
        max_speed=sumo_types.getMaxSpeed(name),
        drag_area=base.drag_area * width * height / (base.width * base.height),
        fuel=base.fuel if burns else "none",
        vehicle_class="bicycle" if vehicle_class == "bicycle" else base.vehicle_class,
    )
