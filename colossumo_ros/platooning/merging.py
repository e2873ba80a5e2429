"""Asks a platoon in the next lane to open, for a car whose lane ends.

SUMO's drivers make room for such a car, but a controller does not. So the car would slow to a crawl
while a whole platoon passed, and then leave a long stretch of road empty as it gathered speed.
"""

import math

from colossumo_ros import Application
from colossumo_ros.platooning.road_rules import lane_ends_soon
from colossumo_ros.sensing.sensor import LANE_WIDTH

_ASKS_WITHIN = 0.6  # of the margin for leaving a lane. Sooner, cars would merge one by one, slowly.
_REACTION, _BRAKING = 0.5, 2.0  # s and m/s^2, with which the car that is asked can fall in behind
_LEVEL = 1.0  # m/s, within which a car alongside is not passing
_ROOM_TO_PULL_AHEAD = 12.0  # m of lane


class Merging:
    def __init__(self, application: Application) -> None:
        self._vehicle, self._v2x = application.vehicle, application.v2x
        self._asked = ""

    def ask_for_room(self) -> None:
        """Asks the nearest car that can let this one in, or that is already doing so."""
        behind = self._cars_behind() if lane_ends_soon(self._vehicle, _ASKS_WITHIN) else {}
        able = [
            (gap, car)
            for car, (gap, closing) in behind.items()
            if car == self._asked or self._can_fall_in_behind(gap, closing)
        ]
        self._asked = min(able)[1] if able else ""
        if self._asked:
            # It is broadcast, since the sensor cannot tell whether that car has a radio.
            self._v2x.broadcast("platoon_open", {"vehicle": self._asked})

    def _can_fall_in_behind(self, gap: float, closing: float) -> bool:
        """Says whether a car can brake in time. One alongside can, if this car can pull ahead."""
        if closing < _LEVEL and (self._vehicle.road.lane_end or 0) > _ROOM_TO_PULL_AHEAD:
            gap += self._vehicle.state.length
        closing = max(closing, 0)
        return gap > _REACTION * closing + closing**2 / (2 * _BRAKING)

    def _cars_behind(self) -> dict[str, tuple[float, float]]:
        """Returns the gap to each car behind in a next lane, and the speed at which it closes.

        A car counts once its front is behind this one's, so a gap may be negative.
        """
        state = self._vehicle.state
        return {
            car.id: (-ahead - state.length, car.speed - state.speed)
            for car in self._vehicle.detections
            for ahead, left in [car.seen_from(state)]
            if ahead < 0 and 0.5 < abs(left) / LANE_WIDTH < 1.5
            if car.kind == "vehicle" and math.cos(car.yaw - state.yaw) > 0.7
        }
