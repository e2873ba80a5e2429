"""Caps what a controller may command: by its engine and brakes on the slope, and at a lane's end.

There SUMO would stop the car dead.
"""

import math

from colossumo_ros.core.state import State
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.road_ahead import RoadAhead
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.road_users.vehicles import Vehicles

# It comes after the moment at which a driver would brake, so that an application can act first.
_BRAKING = 4.5  # m/s^2
_SHARE_OF_BRAKES = 0.7  # of weaker ones
_MARGIN = 1.0  # m
_REACTION = 0.1  # s, as it looks only at each survey
_CATCHING_UP = 3.0  # m/s over its leader, which a follower may always reach
_SETTLING = 1.0  # s


class AccelerationLimits:
    def __init__(self, vehicles: Vehicles, road_ahead: RoadAhead) -> None:
        self._vehicles, self._road_ahead = vehicles, road_ahead
        self._limits: dict[str, float | None] = vehicles.table()  # of each car that it looks after
        self._stopping: dict[str, bool] = vehicles.table()  # whether it brakes for its lane's end

    def watch(self, name: str) -> None:
        self._limits[name], self._stopping[name] = None, False
        self._update(name, self._vehicles.last_seen(name).state)

    def unwatch(self, name: str) -> None:
        del self._limits[name]

    def update(self, survey: Survey) -> None:
        rows = survey.roster.rows
        for name in self._limits:
            if name in rows:
                self._update(name, survey.states[rows[name]])

    def _update(self, name: str, state: State) -> None:
        car, limit = self._vehicles.cars[name], None
        if state.lane >= 0 and car.control.controller != "driver":
            limit = self._for_lane_end(name, car, state)
        self._stopping[name] = limit is not None
        # Unbounded, Ploeg's command would wind up while a newcomer gathers speed.
        if limit is None and (car.type.power or car.control.can_platoon):
            limit = car.type.most_acceleration(state.speed, car.slope)
            if car.type.max_speed and car.control.front and (fed := car.control.leader_data):
                # A truck that a climb has left behind would otherwise race down the other side.
                top = max(car.type.max_speed, fed[0] + _CATCHING_UP)
                limit = min(limit, max(top - state.speed, 0) / _SETTLING)
            limit = round(limit, 3)
        if self._vehicles.hilly:
            # A commanded limit falls as the brakes do, so that it keeps its margin to weaker ones.
            brakes = min(car.control.most_braking or math.inf, car.type.deceleration)
            car.control.model.limit_braking(car.on_its_slope(brakes))
        if limit != self._limits[name]:
            self._limits[name] = limit
            car.control.model.limit_acceleration(limit)

    def _for_lane_end(self, name: str, car: Car, state: State) -> float | None:
        end = self._road_ahead.lane_end(name, state)
        if end is None:
            return None
        braking = min(_BRAKING, _SHARE_OF_BRAKES * car.on_its_slope(car.type.deceleration))
        # The lag costs only as much as the brakes have yet to build up.
        unbraked = min(max(1 + state.acceleration / braking, 0), 1.5)
        room = end - _MARGIN - (car.control.engine_lag * unbraked + _REACTION) * state.speed
        needed = state.speed**2 / (2 * max(room, 0.01))
        if needed <= braking and room >= _MARGIN and not self._stopping[name]:
            return None
        return -max(needed, 1)
