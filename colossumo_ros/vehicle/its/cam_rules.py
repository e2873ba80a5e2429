"""When a CAM is sent (ETSI EN 302 637-2, 6.1.3). Time is counted in checks, 100 ms apart."""

import math

from colossumo_ros.core.radio_settings import Airtime
from colossumo_ros.core.state import State
from colossumo_ros.its.cam_thresholds import has_changed
from colossumo_ros.its.congestion import Control

CHECK = 0.1  # s
_LONGEST = 10  # checks
_KEPT_FOR = 3  # CAMs, for which a short interval outlasts the change that caused it


class Triggers:
    """Decides at each check whether a CAM is due."""

    def __init__(self) -> None:
        self.last: State | None = None  # as of the latest CAM
        self._last_check = 0
        self._interval = _LONGEST
        self._repeats = 0

    @property
    def deadline(self) -> int:
        """The check at which a CAM is due even if nothing changes."""
        return self._last_check + self._interval

    def fire(self, check: int, state: State, shortest: int = 1) -> bool:
        """Says whether to send now and, if so, counts the CAM as sent.

        `shortest` is the shortest interval that congestion control allows.
        """
        last, elapsed = self.last, check - self._last_check
        if last is not None:
            if elapsed < shortest:
                return False
            if has_changed(last, state.x, state.y, state.yaw, state.speed):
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
        seconds = self._control.pause(self._airtime.of(size)) / 1e6
        return min(max(math.ceil(seconds / CHECK - 1e-9), 1), _LONGEST)
