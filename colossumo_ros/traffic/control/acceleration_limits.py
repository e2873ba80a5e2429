"""Caps what a controller may command: by the engine's power, and before the end of its lane.

At a lane's end SUMO would stop the car dead.
"""

from colossumo_ros.core.state import State
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.plexe import Plexe

# It comes after the moment at which a driver would brake, so that an application can act first.
_BRAKING = 4.5  # m/s^2
_SHARE_OF_BRAKES = 0.7  # of weaker ones
_MARGIN = 1.0  # m
_REACTION = 0.1  # s, as it looks only at each survey


class AccelerationLimits:
    def __init__(self, vehicles: Vehicles, plexe: Plexe) -> None:
        self._vehicles = vehicles
        self._plexe = plexe
        self._braking: set[str] = set()
        self._limits: dict[str, float | None] = {}  # of each car that it looks after

    def watch(self, name: str) -> None:
        self._limits[name] = None
        self._update(name)

    def forget(self, name: str) -> None:
        self._limits.pop(name, None)
        self._braking.discard(name)

    def update(self) -> None:
        """Call after each survey."""
        for name in self._limits:
            self._update(name)

    def _update(self, name: str) -> None:
        car = self._vehicles.cars[name]
        state, limit = car.seen.state, None
        if state.lane >= 0 and car.controller != "driver":
            limit = self._for_lane_end(name, car, state)
        if limit is None:
            self._braking.discard(name)
            # Unbounded, Ploeg's command would wind up while a newcomer gathers speed.
            if car.type.power or car.can_platoon:
                limit = round(car.type.most_acceleration(state.speed), 3)
        if limit != self._limits[name]:
            self._limits[name] = limit
            self._plexe.limit_acceleration(name, limit)

    def _for_lane_end(self, name: str, car: Car, state: State) -> float | None:
        end = self._vehicles.road_ahead.lane_end(name, state)
        if end is None:
            return None
        braking = min(_BRAKING, _SHARE_OF_BRAKES * car.type.deceleration)
        # The lag costs only as much as the brakes have yet to build up.
        unbraked = min(max(1 + state.acceleration / braking, 0), 1.5)
        room = end - _MARGIN - (car.engine_lag * unbraked + _REACTION) * state.speed
        needed = state.speed**2 / (2 * max(room, 0.01))
        if needed <= braking and room >= _MARGIN and name not in self._braking:
            return None
        self._braking.add(name)
        return -max(needed, 1)
