"""The changes that call for a new CAM (ETSI EN 302 637-2, 6.1.3)."""

import math

from colossumo_ros.core.state import State

_MARGIN = 1e-9  # so that a change of exactly the threshold never counts as more
_MOVE, _TURN, _SPEED_CHANGE = 4 + _MARGIN, math.radians(4) + _MARGIN, 0.5 + _MARGIN


def has_changed(last: State, x: float, y: float, yaw: float, speed: float) -> bool:
    """Says whether a vehicle has moved, turned or changed speed enough since its `last` CAM."""
    return (
        math.hypot(x - last.x, y - last.y) > _MOVE
        or abs(speed - last.speed) > _SPEED_CHANGE
        or abs(math.remainder(yaw - last.yaw, math.tau)) > _TURN
    )
