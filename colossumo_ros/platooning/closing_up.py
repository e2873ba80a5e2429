"""Closes a newcomer's gap gently, in a platoon that has formed on the road."""

from colossumo_ros import Radar, State
from colossumo_ros.platooning.controls import Controls

_CLOSING_SPEED = 2.0  # m/s
_OVER_THE_LEADER = 3.0  # m/s by which a car that closes up may be faster than its leader
_MOST_ERROR = 3.0  # m by which the gap may exceed its target


class ClosingUp:
    """Keeps `slack`, the metres that are added to the controller's target gap, and narrows it."""

    def __init__(self, controls: Controls, state: State) -> None:
        self._controls = controls
        self._last = state  # when the slack was last worked out
        self.slack = 0.0

    def update(self, state: State, radar: Radar, leader_speed: float, begins: bool) -> None:
        """Takes the present gap for the target at first, and then narrows it as time passes."""
        last, self._last = self._last, state
        surplus = radar.gap - self._controls.target_gap(state.speed)
        if begins:
            self.slack = max(surplus, 0.0)
        elif self.slack or surplus > _MOST_ERROR:
            # A car waits for those ahead of it, or their closing speeds would add up.
            spare_speed = leader_speed + _OVER_THE_LEADER - state.speed - radar.relative_speed
            closed = min(max(spare_speed, 0), _CLOSING_SPEED) * (state.time - last.time)
            if self._controls.headway and state.speed < last.speed:
                # As a part of the headway it shrinks with the speed, which damps a braking wave.
                self.slack *= state.speed / last.speed
            # A car that cannot keep up lets its target widen, or it would overshoot later.
            self.slack = max(self.slack - closed, surplus - _MOST_ERROR, 0.0)

    def widened(self, headway: float | None, spacing: float) -> tuple[float | None, float]:
        """Returns a controller's headway and spacing, with the slack in one of them."""
        if not self.slack:
            return headway, spacing
        if headway:
            return min(round(headway + self.slack / max(self._last.speed, 1), 2), 10), spacing
        return headway, min(round(spacing + self.slack, 1), 250)
