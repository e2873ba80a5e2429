"""Converts SUMO's angles to ours."""

import math

import numpy as np
from numpy.typing import NDArray

_RADIANS = math.pi / 180


def yaw_of(angle: float) -> float:
    """Turns SUMO's degrees clockwise from north into radians counter-clockwise from east."""
    return (90 - angle if angle < 270 else 450 - angle) * _RADIANS


def yaws_of(angles: NDArray[np.float64]) -> NDArray[np.float64]:
    """Does as `yaw_of` for a whole column."""
    return (np.where(angles < 270, 90.0, 450.0) - angles) * _RADIANS
