"""Closes a newcomer's gap gently, in a platoon that has formed on the road."""

from colossumo_ros import Radar
from colossumo_ros.platooning.controls import Controls
from colossumo_ros.vehicle.vehicle import Vehicle

_CLOSING_SPEED = 2.0  # m/s
_OVER_THE_LEADER = 3.0  # m/s by which a car that closes up may be faster than its leader
_MOST_ERROR = 3.0  # m by which the gap may exceed its target


class ClosingUp:
    """Keeps `slack`, the metres that are added to the controller's target gap, and narrows it."""

    def __init__(self, vehicle: Vehicle, controls: Controls) -> None:
        self._vehicle, self._controls = vehicle, controls
        self._last = vehicle._motion  # when the slack was last worked out
        self.slack = 0.0

    def begin(self, radar: Radar) -> None:
        """Takes the present gap for the target, so that the controller starts with no error."""
        self.slack = max(radar.gap - self._controls.target_gap, 0.0)
        self._last = self._vehicle._motion

    def narrow(self, radar: Radar, leader_speed: float) -> None:
        """Takes off as much slack as the time since the last call allows.

        A car waits for those ahead of it, or their closing speeds would add up down the platoon.
        """
        state, last = self._vehicle._motion, self._last
        spare_speed = leader_speed + _OVER_THE_LEADER - state.speed - radar.relative_speed
        closed = min(max(spare_speed, 0), _CLOSING_SPEED) * (state.time - last.time)
        if self._controls.headway and state.speed < last.speed:
            # As a part of the headway it shrinks with the speed, which damps a braking wave.
            self.slack *= state.speed / last.speed
        # A car that cannot keep up lets its target widen, or it would overshoot later.
        behind = radar.gap - self._controls.target_gap - _MOST_ERROR
        self.slack = max(self.slack - closed, behind, 0.0)
        self._last = state
