"""Lets a node that is outside the lock-step set a car's speed, for as long as it keeps asking."""

import math
from collections.abc import Callable
from typing import Any

from colossumo_ros.simulation.engine import Engine

_FASTEST = 150.0  # m/s, as for set_cruise_speed


class SpeedCommands:
    """Holds each car's latest cmd_vel for `timeout()` simulated seconds."""

    def __init__(self, simulation: Engine, timeout: Callable[[], float]) -> None:
        self._wanted: dict[str, tuple[float, int]] = {}  # each car's speed, and until which step
        self._simulation = simulation
        self._timeout = timeout

    def take(self, vehicle: str, twist: Any) -> None:
        simulation, speed = self._simulation, twist.linear.x
        if simulation.log.summary.status != "running":
            return
        if not math.isfinite(speed) or speed > _FASTEST:
            text = f"a cmd_vel of {vehicle} was dropped: linear.x is {speed:g} m/s"
            simulation.log.warn(f"{text}, and may be {_FASTEST:g} at most", "cmd_vel")
            return
        until = simulation.step + max(simulation.clock.steps(self._timeout()), 1)
        self._wanted[vehicle] = max(speed, 0.0), until  # SUMO's cars have no reverse gear
        self.apply()

    def apply(self) -> None:
        """Gives each car its speed, or ends it on time-out. Call it after each step."""
        simulation = self._simulation
        for vehicle, (speed, until) in list(self._wanted.items()):
            timed_out = simulation.step >= until
            if timed_out:
                del self._wanted[vehicle]
            if vehicle in simulation.view.cars:
                simulation.outside.override_speed(vehicle, None if timed_out else speed)
