"""Where the bundled config's camera is, so that text can be laid out for its picture.

rviz2 does not tell where its camera is. So once the user moves it, the layout is only a guess.
"""

import cmath
import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import yaml

from colossumo_ros.ros.viz.rviz import CONFIG

CAMERA_FRAME = "camera_target"
_RAISED = 0.2  # of its distance: rviz2's follower lifts the camera by this much
_HALF_HEIGHT = math.tan(math.radians(45 / 2))  # of the picture, a metre from the camera


class Pose(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0


class Spot(NamedTuple):
    """A place in the picture, in halves of its height from its middle, and how far away it is."""

    right: float
    up: float
    depth: float

    @property
    def metres(self) -> float:
        """What one unit of the picture measures there."""
        return self.depth * _HALF_HEIGHT


class Camera:
    """Projects points onto the picture. With the default `target` they are in CAMERA_FRAME."""

    def __init__(self, target: Pose = Pose()) -> None:  # noqa: B008 - a tuple
        view = _bundled_view()
        yaw, pitch, focal = view["Yaw"] + target.yaw, view["Pitch"], view["Focal Point"]
        turn, distance = cmath.rect(1, target.yaw), view["Distance"]
        focus = complex(target.x, target.y) + complex(focal["X"], focal["Y"]) * turn
        level = cmath.rect(math.cos(pitch), yaw)
        back = np.array([level.real, level.imag, math.sin(pitch)])
        right = np.array([-math.sin(yaw), math.cos(yaw), 0.0])
        up = np.cross(back, right)
        self._axes = np.array([right, up, -back])
        self._eye = np.array([focus.real, focus.imag, 0.0]) + distance * (back + _RAISED * up)

    def spot(self, x: float, y: float, z: float) -> Spot | None:
        """Returns where a point is in the picture, or None if it is behind the camera."""
        right, up, depth = (self._axes @ (np.array([x, y, z]) - self._eye)).tolist()
        if depth < 1:
            return None
        return Spot(right / (depth * _HALF_HEIGHT), up / (depth * _HALF_HEIGHT), depth)

    def point(self, spot: Spot) -> tuple[float, float, float]:
        along = np.array([spot.right * spot.metres, spot.up * spot.metres, spot.depth])
        x, y, z = (self._eye + along @ self._axes).tolist()
        return x, y, z


@cache
def _bundled_view() -> Any:
    return yaml.safe_load(CONFIG.read_bytes())["Visualization Manager"]["Views"]["Current"]
