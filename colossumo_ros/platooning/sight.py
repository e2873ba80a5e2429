"""Tells whether the car on the radar is the one whose beacons feed the controller."""

from colossumo_ros import Radar, RadarSettings, State, Vehicle
from colossumo_ros.platooning.follower import Follower
from colossumo_ros.platooning.road_rules import car_on_radar

_JUMP = 2.0  # m. Less than any car's length, so another car cannot take the place unnoticed.
_SIGMAS = 4  # of the radar's noise, on top of that
_TOLERANCE = 3.0  # m between the radar's gap and the one that a beacon gives
_BEND = 1.5  # how much longer the road between two cars can be than the straight line


def gap_jump(noise: RadarSettings) -> float:
    """Returns the sudden change of gap from which the radar is taken to show another car."""
    return _JUMP + _SIGMAS * noise.gap_noise


class Sight:
    """Identifies the front car by a beacon, and then tracks its echo, radio or no radio."""

    def __init__(self, vehicle: Vehicle, follower: Follower) -> None:
        self._vehicle, self._follower = vehicle, follower
        self._jump = gap_jump(vehicle.radar_settings)
        self._echo = self._vehicle.radar
        self._time = self._seen = self._vehicle.state.time
        self.sees_front = bool(follower.front)

    @property
    def lost_for(self) -> float:
        return self._time - self._seen

    def forget(self) -> None:
        self.sees_front, self._seen = False, self._vehicle.state.time

    def look(self, state: State, radar: Radar | None) -> None:
        last, time = self._echo, state.time
        if radar is None:
            self.sees_front = False
        else:
            smooth = last and (
                abs(radar.gap - last.gap - radar.relative_speed * (time - self._time)) < self._jump
            )
            self.sees_front = (self.sees_front and bool(smooth)) or self._identifies(state, radar)
        self._echo, self._time = radar, time
        if self.sees_front:
            self._seen = time

    def _identifies(self, state: State, radar: Radar) -> bool:
        follower = self._follower
        beacon = follower.front_beacon(follower.limit)
        if beacon is None or follower.lanes_to_front(state):
            return False
        gap = follower.gap_to(beacon, state)
        if not gap - _TOLERANCE < radar.gap < _BEND * gap + _TOLERANCE:
            return False
        # A noisy position can fit by chance, so the sensor must not show another car there.
        return car_on_radar(self._vehicle, self._jump) in ("", follower.front)
