"""Takes a config's own SUMO type for a car, a truck or a motorcycle of its size and mass."""

from msgspec.structs import replace

from colossumo_ros.traffic.sumo import api
from colossumo_ros.traffic.vehicle_types import CAR, TRUCK, Fuel, VehicleType

_CARS = ("passenger", "private", "taxi", "hov", "vip", "authority", "emergency", "delivery")
_TRUCKS = ("truck", "trailer", "bus", "coach", "army")
PLATOON_CLASSES = frozenset({*_CARS, *_TRUCKS, "evehicle"})
# The drag is with an upright rider, and a small engine is less efficient than a car's.
_MOTORCYCLE = replace(CAR, width=0.9, drag_area=0.55, efficiency=0.2, idle_fuel=0.5)
_MOPED = replace(CAR, width=0.8, height=1.7, drag_area=0.6, efficiency=0.15, idle_fuel=0.2)
_RIDDEN, _RIDER = {"motorcycle": _MOTORCYCLE, "moped": _MOPED}, 75.0  # kg
_BURNERS = frozenset({*_CARS, *_TRUCKS, *_RIDDEN, "custom1", "custom2", "ignoring"})
_LANES_OF = {"bicycle": "bicycle", "truck": "truck", "trailer": "truck"}  # The rest take a car's.
# Parts of an emission class's name.
_ELECTRIC = ("energy", "mmpevem", "zero", "_bev", "electric", "fuelcell", "fcev")
_DIESEL = ("_d_", "diesel")


def config_type(sumo_types: api.VehicleType, name: str) -> VehicleType:
    """Describes a config's type for the fuel model. SUMO's own model still drives it."""
    vehicle_class, emissions = sumo_types.getVehicleClass(name), sumo_types.getEmissionClass(name)
    base = TRUCK if vehicle_class in _TRUCKS else _RIDDEN.get(vehicle_class, CAR)
    width, height = sumo_types.getWidth(name), sumo_types.getHeight(name)
    return replace(
        base,
        name=name.partition("@")[0],  # SUMO names a vehicle's own copy of a type TYPE@VEHICLE
        length=sumo_types.getLength(name),
        width=width,
        height=height,
        mass=sumo_types.getMass(name) + (_RIDER if vehicle_class in _RIDDEN else 0),
        power=None,
        acceleration=sumo_types.getAccel(name),
        deceleration=min(sumo_types.getEmergencyDecel(name), CAR.deceleration),
        max_speed=sumo_types.getMaxSpeed(name),
        drag_area=base.drag_area * width * height / (base.width * base.height),
        fuel=_fuel(vehicle_class, emissions.lower(), base.fuel),
        vehicle_class=_LANES_OF.get(vehicle_class, CAR.vehicle_class),
    )


def _fuel(vehicle_class: str, emissions: str, usual: Fuel) -> Fuel:
    if vehicle_class not in _BURNERS or any(part in emissions for part in _ELECTRIC):
        return "none"
    return "diesel" if any(part in emissions for part in _DIESEL) else usual
