"""The steps at which a run ends its warm-up, takes its samples and stops."""

import math

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.schema import Scenario

_USUAL_DURATION = 60.0  # s


class Schedule:
    """With no `duration`, and so no `last_step`, the run lasts until the road is empty."""

    def __init__(self, scenario: Scenario, clock: Clock, config_duration: float | None) -> None:
        self._clock, self._rate = clock, scenario.sample_rate
        self.duration = scenario.time or config_duration
        endless = scenario.traffic or scenario.pedestrians or not scenario.sumo.config
        if endless and not self.duration:
            self.duration = _USUAL_DURATION
        self.last_step = clock.steps(self.duration) if self.duration else None
        self.warm_step = clock.steps(scenario.warm_up) if scenario.warm_up else 0
        self.warm_moment = round(scenario.warm_up * 1000)  # Packets do not keep to whole steps.
        if self.last_step is not None and 0 < self.last_step <= self.warm_step:
            raise InputError(
                f"a warm_up of {scenario.warm_up:g} s leaves nothing of a {self.duration:g} s run"
            )

    def sample_after(self, step: int) -> int:
        """Counts from the start, so that the rate holds where it is no whole number of steps."""
        taken = math.floor(step * self._clock.step_length * self._rate + 1e-6)
        return max(self._clock.steps((taken + 1) / self._rate), step + 1)
