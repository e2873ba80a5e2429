"""Counts simulated time in whole steps, so that it never drifts."""

import math

from msgspec import Struct


class Clock(Struct, frozen=True):
    """Converts between step numbers and seconds. SUMO's resolution is a millisecond."""

    step_ms: int
    begin_ms: int = 0

    @property
    def step_length(self) -> float:
        return self.step_ms / 1000

    @property
    def begin(self) -> float:
        return self.begin_ms / 1000

    def time(self, step: int) -> float:
        """Returns SUMO's clock once `step` steps have run."""
        return (self.begin_ms + step * self.step_ms) / 1000

    def steps(self, duration: float) -> int:
        """Returns the fewest steps that last `duration` seconds."""
        # Without the margin, 0.07 s would be 7.000000000000001 steps of 0.01 s, and so 8.
        return math.ceil(duration * 1000 / self.step_ms - 1e-6)
