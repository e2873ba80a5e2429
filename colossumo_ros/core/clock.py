"""Simulated time. It is counted in whole numbers, so that it never drifts.

SUMO moves in *steps*. Timers and packets happen at *moments*: milliseconds since the run began.
"""

import math

from msgspec import Struct


class Clock(Struct, frozen=True):
    """Converts between steps, moments and seconds."""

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

    def time_at(self, moment: int) -> float:
        return (self.begin_ms + moment) / 1000

    def moment(self, time: float) -> int:
        return round(time * 1000) - self.begin_ms

    def whole_step(self, moment: int) -> int:
        """Returns the first moment, from this one on, at which a step ends."""
        return -(-moment // self.step_ms) * self.step_ms

    def step_before(self, time: float) -> float:
        """Returns the time of the latest step, whose states a vehicle has at this time."""
        return self.time(self.moment(time) // self.step_ms)

    def steps(self, duration: float) -> int:
        """Returns the fewest steps that last `duration` seconds."""
        # Without the margin, 0.07 s would be 7.000000000000001 steps of 0.01 s, and so 8.
        return math.ceil(duration * 1000 / self.step_ms - 1e-6)


def milliseconds(duration: float) -> int:
    """Returns the fewest milliseconds that last `duration` seconds."""
    return math.ceil(duration * 1000 - 1e-5)
