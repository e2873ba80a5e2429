"""A controller: a commercial ACC, which uses its radar alone and brakes in an emergency."""

from collections.abc import Mapping
from typing import Any

from colossumo_ros import Controller, Radar, State

_COMFORT = 3.5  # m/s^2, the hardest that ACC itself may brake
_MARGIN, _REACTION = 1.5, 0.6  # m, and s for the brakes to build up
_URGENCY = 1.3  # how much harder than it must the car brakes in an emergency
_SMOOTHING = 0.3  # s, over which the front car's acceleration is estimated


class Ovrv(Controller):
    """The optimal velocity and relative velocity law. The gains are a mean of four real cars."""

    gains = {"k1": 0.12, "k2": 0.24}
    needs_beacons = False
    decision_interval = 0.05

    def __init__(self) -> None:
        self._front: tuple[float, float] | None = None  # when it was seen, and its smoothed speed

    def acceleration(
        self, state: State, radar: Radar | None, leader: Mapping[str, Any], front: Mapping[str, Any]
    ) -> float:
        if radar is None:
            return 0.0
        too_far = radar.gap - self.spacing - self.headway * state.speed
        wanted = max(
            self.gains["k1"] * too_far + self.gains["k2"] * radar.relative_speed, -_COMFORT
        )
        needed = self._braking_needed(state, radar)
        return min(wanted, -_URGENCY * needed) if needed > _COMFORT / _URGENCY else wanted

    def _braking_needed(self, state: State, radar: Radar) -> float:
        """Returns the steady braking that keeps the margin, if the car ahead goes on as it does."""
        speed, closing = max(state.speed + radar.relative_speed, 0), max(-radar.relative_speed, 0)
        known = self._front and state.time - self._front[0] < 2 * self.step
        smoothed = self._front[1] if self._front and known else speed
        braking = max(smoothed - speed, 0) / _SMOOTHING
        self._front = state.time, smoothed + (speed - smoothed) * min(self.step / _SMOOTHING, 1)
        room = max(radar.gap - _MARGIN - _REACTION * closing, 0.1)
        if braking < 0.2 or 2 * room * braking < closing * speed:  # closest while both still move
            return braking + closing**2 / (2 * room)
        return state.speed**2 / (2 * room + speed**2 / braking)
