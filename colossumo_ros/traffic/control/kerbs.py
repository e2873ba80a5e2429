"""Keeps pedestrians on the kerb until a platoon car that is turning has passed them.

SUMO lets them step off once the car has cleared the crossing as measured along its lane. In a tight
turn the body cuts the corner, so they would walk into its side.
"""

import cmath
from collections.abc import Mapping

from colossumo_ros.core.state import State
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.pedestrians import Pedestrians
from colossumo_ros.traffic.sumo.session import Session

_CLEARANCE = 1.0  # m beside the car, and behind it
_HELD = 0.01  # m/s. At 0, SUMO may throw a pedestrian to the far end of a road.
_OWN_SPEED = -1


class Kerbs:
    def __init__(self, session: Session, pedestrians: Pedestrians, cars: Mapping[str, Car]) -> None:
        self._person, self._walkers, self._cars = session.sumo.person, pedestrians.present, cars
        self._held: set[str] = set()

    def update(self) -> None:
        """Holds or frees those who stand at a corner. Call it after each survey."""
        passing = [car for car in self._cars.values() if _is_crossing_a_junction(car)]
        held = {
            name
            for car in passing
            for name, walker in self._walkers.items()
            if _is_at_a_corner(walker.seen) and _is_beside(walker.seen, car)
        }
        for name in sorted((held ^ self._held) & self._walkers.keys()):
            if not (walker := self._walkers[name]).steered:
                self._person.setSpeed(walker.sumo_id, _HELD if name in held else _OWN_SPEED)
        self._held = held


def _is_crossing_a_junction(car: Car) -> bool:
    state = car.seen.state
    inside = state.edge.startswith(":") or state.lane_position < car.length
    return (car.plexe or car.can_platoon) and inside and state.speed > 0


def _is_at_a_corner(walker: State) -> bool:
    """Says whether one is on a walking area, which SUMO names :JUNCTION_wNUMBER."""
    return walker.edge.startswith(":") and walker.edge.rpartition("_")[2].startswith("w")


def _is_beside(walker: State, car: Car) -> bool:
    state = car.seen.state
    place = complex(walker.x - state.x, walker.y - state.y) / cmath.rect(1, state.yaw)
    alongside = -car.length - _CLEARANCE < place.real < 0
    return alongside and abs(place.imag) < car.width / 2 + _CLEARANCE
