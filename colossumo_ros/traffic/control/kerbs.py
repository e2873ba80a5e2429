"""Keeps pedestrians on the kerb until a platoon car that is turning has passed them.

SUMO lets them step off once the car has cleared the crossing as measured along its lane. In a tight
turn the body cuts the corner, so they would walk into its side.
"""

import cmath

from colossumo_ros.core.state import State
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.pedestrians import OWN_SPEED, STANDING, Pedestrians
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.sumo.session import Session

_CLEARANCE = 1.0  # m beside the car, and behind it


class Kerbs:
    def __init__(self, session: Session, pedestrians: Pedestrians) -> None:
        self._person, self._walkers = session.sumo.person, pedestrians.present
        self._held: set[str] = set()

    def update(self, survey: Survey) -> None:
        """Holds or frees those who stand at a corner. Call it after each survey."""
        rows = zip(survey.roster.cars, survey.states, strict=True)
        passing = [(car, state) for car, state in rows if _is_crossing_a_junction(car, state)]
        held = {
            name
            for car, state in passing
            for name, walker in self._walkers.items()
            if _is_at_a_corner(walker.seen) and _is_beside(walker.seen, car, state)
        }
        for name in sorted((held ^ self._held) & self._walkers.keys()):
            if not (walker := self._walkers[name]).steered:
                self._person.setSpeed(walker.sumo_id, STANDING if name in held else OWN_SPEED)
        self._held = held


def _is_crossing_a_junction(car: Car, state: State) -> bool:
    inside = state.edge.startswith(":") or state.lane_position < car.length
    return (car.control.plexe or car.control.can_platoon) and inside and state.speed > 0


def _is_at_a_corner(walker: State) -> bool:
    """Says whether one is on a walking area, which SUMO names :JUNCTION_wNUMBER."""
    return walker.edge.startswith(":") and walker.edge.rpartition("_")[2].startswith("w")


def _is_beside(walker: State, car: Car, state: State) -> bool:
    place = complex(walker.x - state.x, walker.y - state.y) / cmath.rect(1, state.yaw)
    alongside = -car.length - _CLEARANCE < place.real < 0
    return alongside and abs(place.imag) < car.width / 2 + _CLEARANCE
