"""Asks a platoon in the next lane to open, for a car whose lane ends.

SUMO's drivers make room for such a car, but a controller does not. So the car would slow to a crawl
while a whole platoon passed, and then leave a long stretch of road empty as it gathered speed.
"""

import math

from colossumo_ros import Application
from colossumo_ros.platooning.road_rules import lane_ends_soon
from colossumo_ros.sensing.sensor import LANE_WIDTH

_FASTER = 2.0  # m/s by which a car must be passing, or this one may yet slip in behind it
_REACTION, _BRAKING = 0.5, 2.0  # s and m/s^2, with which the car that is asked can fall in behind


class Merging:
    def __init__(self, application: Application) -> None:
        self._vehicle, self._v2x = application.vehicle, application.v2x
        self._asked = ""

    def ask_for_room(self) -> None:
        """Asks one car to let this one in, and keeps to that car for as long as it is behind."""
        behind = self._cars_behind() if lane_ends_soon(self._vehicle) else {}
        if self._asked not in behind:
            able = [
                (gap, car)
                for car, (gap, closing) in behind.items()
                if gap > _REACTION * closing + max(closing, 0) ** 2 / (2 * _BRAKING)
            ]
            nearest = min(able)[1] if able else ""
            self._asked = nearest if nearest and behind[nearest][1] > _FASTER else ""
        if self._asked:
            # It is broadcast, since the sensor cannot tell whether that car has a radio.
            self._v2x.broadcast("platoon_open", {"vehicle": self._asked})

    def _cars_behind(self) -> dict[str, tuple[float, float]]:
        """Returns the gap to each car behind in a next lane, and the speed at which it closes."""
        state = self._vehicle.state
        return {
            car.id: (-ahead - state.length, car.speed - state.speed)
            for car in self._vehicle.detections
            for ahead, left in [car.seen_from(state)]
            if ahead < -state.length and 0.5 < abs(left) / LANE_WIDTH < 1.5
            if car.kind == "vehicle" and math.cos(car.yaw - state.yaw) > 0.7
        }
