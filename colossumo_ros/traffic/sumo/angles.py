"""Converts SUMO's angles to ours."""

import math

_RADIANS = math.pi / 180


def yaw_of(angle: float) -> float:
    """Turns SUMO's degrees clockwise from north into radians counter-clockwise from east."""
    return (90 - angle if angle < 270 else 450 - angle) * _RADIANS
