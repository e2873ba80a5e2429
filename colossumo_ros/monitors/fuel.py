"""Fuel from the road load, with a drag that depends on the gaps ahead and behind.

docs/vehicles.md says what the constants were fitted to. The road is taken to be flat.
"""

import math

from colossumo_ros.traffic.vehicle_types import VehicleType

_JOULES_A_LITRE = {"petrol": 32.0e6, "diesel": 35.8e6}
CO2_A_LITRE = {"petrol": 2330.0, "diesel": 2650.0, "none": 0.0}  # g
# Lengths are in sizes: the square root of a vehicle's frontal area.
_WAKE_DEPTH, _WAKE_POWER, _WAKE_LENGTH = 0.134, 0.75, 22.0
_INHERITED = 0.35  # how much of the wake that a vehicle is in adds to its own
_PUSH_DEPTH, _PUSH_LENGTH = 0.3, 3.76


def _size(kind: VehicleType) -> float:
    return math.sqrt(kind.width * kind.height)


def _covered(own: VehicleType, other: VehicleType) -> float:
    return min(other.width * other.height / (own.width * own.height), 1.0)


def wake_left(ahead: VehicleType, gap: float) -> float:
    """How much of a vehicle's wake is left this far behind it, from 1 to 0."""
    return math.exp(-max(gap, 0) / (_WAKE_LENGTH * _size(ahead)))


def shelter(own: VehicleType, ahead: VehicleType, gap: float, its_wake: float) -> float:
    """The share of its drag that a vehicle loses behind another. That one is in `its_wake`."""
    depth: float = _WAKE_DEPTH * _size(ahead) ** _WAKE_POWER * (1 + _INHERITED * its_wake)
    return depth * wake_left(ahead, gap) * _covered(own, ahead)


def push(own: VehicleType, behind: VehicleType, gap: float) -> float:
    """The share that it loses since the vehicle behind raises the pressure at its back."""
    near = math.exp(-max(gap, 0) / (_PUSH_LENGTH * _size(behind)))
    return _PUSH_DEPTH * near * _covered(own, behind)


def litres_a_second(kind: VehicleType, speed: float, acceleration: float, drag: float) -> float:
    """`drag` is a share of that which it has alone.

    As the load falls below zero so does the idling, until the fuel is cut off. So a slight
    deceleration saves only slightly.
    """
    if kind.fuel == "none":
        return 0.0
    power = (kind.mass * acceleration + kind.resistance(speed, drag)) * speed
    return max(kind.idle_fuel / 3600 + power / (kind.efficiency * _JOULES_A_LITRE[kind.fuel]), 0.0)
