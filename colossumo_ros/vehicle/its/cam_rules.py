"""When a CAM is sent (ETSI EN 302 637-2, 6.1.3). Time is counted in checks, 100 ms apart."""

import math

from colossumo_ros.core.radio_settings import Airtime
from colossumo_ros.core.state import State
from colossumo_ros.its.congestion import Control
from colossumo_ros.sensing.sensor import Detection

CHECK = 0.1  # s
_LONGEST = 10  # checks
_KEPT_FOR = 3  # CAMs, for which a short interval outlasts the change that caused it
_MARGIN = 1e-9  # so that a change of exactly the threshold never counts as more
_MOVE, _TURN, _SPEED_CHANGE = 4 + _MARGIN, math.radians(4) + _MARGIN, 0.5 + _MARGIN


def has_changed(last: State | Detection, now: State | Detection) -> bool:
    """Says whether a vehicle has moved, turned or changed speed enough since it was `last` sent."""
    return (
        math.hypot(now.x - last.x, now.y - last.y) > _MOVE
        or abs(now.speed - last.speed) > _SPEED_CHANGE
        or abs(math.remainder(now.yaw - last.yaw, math.tau)) > _TURN
    )


class Triggers:
    """Decides at each check whether a CAM is due."""

    def __init__(self) -> None:
        self.last: State | None = None  # as of the latest CAM
        self._last_check = 0
        self._interval = _LONGEST
        self._repeats = 0

    def fire(self, check: int, state: State, shortest: int = 1) -> bool:
        """Says whether to send now and, if so, counts the CAM as sent.

        `shortest` is the shortest interval that congestion control allows.
        """
        last, elapsed = self.last, check - self._last_check
        if last is not None:
            if elapsed < shortest:
                return False
            if has_changed(last, state):
                self._interval, self._repeats = min(elapsed, _LONGEST), 0
            elif elapsed >= self._interval:
                self._repeats += 1
                if self._repeats >= _KEPT_FOR:
                    self._interval = _LONGEST
            else:
                return False
        self.last, self._last_check = state, check
        return True


class CongestionLimit:
    """Lengthens the interval between CAMs as the channel fills.

    It follows the busy ratio as the radio's own gate does, so that no CAM is made only to wait.
    """

    def __init__(self, control: Control, airtime: Airtime) -> None:
        self._control, self._airtime = control, airtime

    def shortest(self, busy_ratio: float, size: int) -> int:
        """Returns the fewest checks between CAMs of this size. Call it once at each check."""
        self._control.measure(busy_ratio)
        seconds = self._control.interval(self._airtime.of(size)) / 1e6
        return min(max(math.ceil(seconds / CHECK - 1e-9), 1), _LONGEST)
