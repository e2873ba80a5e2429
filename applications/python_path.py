"""A controller: PATH's constant spacing, in Python, as a start for your own."""

import math
from collections.abc import Mapping
from typing import Any

from colossumo_ros import Controller, Radar, State


class PythonPath(Controller):
    gains = {"xi": 1.0, "omega_n": 0.2, "c1": 0.5}

    def acceleration(
        self, state: State, radar: Radar | None, leader: Mapping[str, Any], front: Mapping[str, Any]
    ) -> float:
        xi, omega, c1 = self.gains["xi"], self.gains["omega_n"], self.gains["c1"]
        towards_leader = c1 * (xi + math.sqrt(xi * xi - 1)) * omega
        towards_front = 2 * xi * omega - towards_leader
        too_far = radar.gap - self.spacing if radar else 0.0
        return float(
            c1 * leader["controller_acceleration"]
            + (1 - c1) * front["controller_acceleration"]
            + towards_leader * (leader["speed"] - state.speed)
            + towards_front * (front["speed"] - state.speed)
            + omega * omega * too_far
        )
