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


class Slipstream:
    """What a vehicle of one type and another just ahead of it do to each other's drag."""

    def __init__(self, rear: VehicleType, front: VehicleType) -> None:
        self._wake_depth: float = _WAKE_DEPTH * _size(front) ** _WAKE_POWER
        self._wake_length = _WAKE_LENGTH * _size(front)
        self._push_length = _PUSH_LENGTH * _size(rear)
        self._rear_covered, self._front_covered = _covered(rear, front), _covered(front, rear)

    def wake_left(self, gap: float) -> float:
        """How much of the front one's wake is left at the rear one, from 1 to 0."""
        return math.exp(-gap / self._wake_length) if gap > 0 else 1.0

    def shelter(self, wake: float, its_wake: float) -> float:
        """The share of its drag that the rear one loses in `wake`. The front is in `its_wake`."""
        return self._wake_depth * (1 + _INHERITED * its_wake) * wake * self._rear_covered

    def push(self, gap: float) -> float:
        """The share that the front one loses, as the rear one raises the pressure at its back."""
        near = math.exp(-gap / self._push_length) if gap > 0 else 1.0
        return _PUSH_DEPTH * near * self._front_covered


def litres_a_second(kind: VehicleType, speed: float, acceleration: float, drag: float) -> float:
    """A vehicle's fuel flow. `drag` is the share that it has of a lone vehicle's drag.

    As the load falls below zero so does the idling, until the fuel is cut off. So a slight
    deceleration saves only slightly.
    """
    if kind.fuel == "none":
        return 0.0
    power = (kind.mass * acceleration + kind.resistance(speed, drag)) * speed
    litres = kind.idle_fuel / 3600 + power / (kind.efficiency * _JOULES_A_LITRE[kind.fuel])
    return 0.0 if litres < 0 else litres
