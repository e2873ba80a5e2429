"""When a CAM is sent (ETSI EN 302 637-2, 6.1.3). Time is counted in checks, 100 ms apart."""

import math
from bisect import bisect_right

from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.core.state import State
from colossumo_ros.its import congestion
from colossumo_ros.its.cam_thresholds import has_changed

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

    def __init__(self, settings: V2XSettings) -> None:
        self._settings = settings
        self._level = 0
        self._duty = sum(congestion.DUTIES) / 2
        self._earlier: float | None = None

    def shortest(self, busy_ratio: float, size: int) -> int:
        """Returns the fewest checks between CAMs of this size. Call it once at each check."""
        if self._settings.congestion_control == "reactive":
            goal = bisect_right(congestion.LOADS, busy_ratio)
            self._level += (goal > self._level) - (goal < self._level)
            microseconds: float = congestion.INTERVALS[self._level]
        else:
            self._adapt(busy_ratio)
            microseconds = self._airtime(size) / self._duty
        return min(max(math.ceil(microseconds / 1e6 / CHECK - 1e-9), 1), _LONGEST)

    def _adapt(self, busy_ratio: float) -> None:
        """Updates the duty cycle at every second check, from the mean of the two busy ratios."""
        if self._earlier is None:
            self._earlier = busy_ratio
            return
        spare, self._earlier = congestion.TARGET - (self._earlier + busy_ratio) / 2, None
        change = _within(congestion.BETA * spare, *congestion.CHANGES)
        self._duty = _within((1 - congestion.ALPHA) * self._duty + change, *congestion.DUTIES)

    def _airtime(self, size: int) -> float:
        """Estimates a packet's µs on the air. On C-V2X it assumes one subchannel, the least."""
        if self._settings.model == "cv2x":
            return 1000 / self._settings.subchannels
        return 40 + 8 * (size + 30) / self._settings.data_rate


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
