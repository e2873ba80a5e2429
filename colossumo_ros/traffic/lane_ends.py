"""Brakes a car under a controller before the end of its lane, where SUMO would stop it dead."""

from colossumo_ros.traffic.plexe import Plexe
from colossumo_ros.traffic.vehicles import Vehicles

# It comes after the moment at which a driver would brake, so that an application can act first.
_BRAKING = 4.5  # m/s^2
_MARGIN = 1.0  # m
_REACTION = 0.1  # s, as it looks only at each survey


class LaneEnds:
    def __init__(self, vehicles: Vehicles, plexe: Plexe) -> None:
        self._vehicles = vehicles
        self._plexe = plexe
        self._braking: set[str] = set()
        self.lags: dict[str, float] = {}  # the engine lag of each car that it looks after

    def forget(self, name: str) -> None:
        self.lags.pop(name, None)
        self._braking.discard(name)

    def brake(self) -> None:
        """Call after each survey."""
        for name, lag in self.lags.items():
            car = self._vehicles.cars[name]
            state, end = car.seen.state, None
            if state.lane >= 0 and car.controller != "driver":
                end = self._vehicles.road_ahead.lane_end(name, state)
            if end is not None:
                # The lag costs only as much as the brakes have yet to build up.
                unbraked = min(max(1 + state.acceleration / _BRAKING, 0), 1.5)
                room = end - _MARGIN - (lag * unbraked + _REACTION) * state.speed
                needed = state.speed**2 / (2 * max(room, 0.01))
                if needed > _BRAKING or room < _MARGIN or name in self._braking:
                    self._braking.add(name)
                    self._plexe.limit_acceleration(name, -max(needed, 1))
            elif name in self._braking:
                self._braking.remove(name)
                self._plexe.limit_acceleration(name, None)
