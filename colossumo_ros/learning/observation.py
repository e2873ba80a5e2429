"""What a learning car is shown: only what a Controller in that car is given."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from colossumo_ros.core.state import RADAR_RANGE, Radar, State

Beacon = Mapping[str, Any]
Observation = Callable[[State, Radar | None, Beacon, Beacon], ArrayLike]

# The bounds of each of `observe`'s values, in their order.
LOW = np.array([0, -20, -10, -150, -20, 0, -150, -20, 0], np.float32)
HIGH = np.array([150, 20, RADAR_RANGE, 150, 20, 10, 150, 20, 10], np.float32)


def observe(
    state: State, radar: Radar | None, leader: Beacon, front: Beacon
) -> NDArray[np.float32]:
    """Makes the default observation from the arguments of `Controller.acceleration`."""
    values = (
        state.speed,
        state.acceleration,
        radar.gap if radar else RADAR_RANGE,
        radar.relative_speed if radar else 0.0,
        front["controller_acceleration"],
        state.time - front["time"],
        leader["speed"] - state.speed,
        leader["controller_acceleration"],
        state.time - leader["time"],
    )
    bounded: NDArray[np.float32] = np.minimum(np.maximum(np.array(values, np.float32), LOW), HIGH)
    return bounded
