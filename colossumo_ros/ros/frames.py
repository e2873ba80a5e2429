"""Times and poses, as ROS's standard messages have them.

`map` is SUMO's network: x east, y north. A vehicle's `base_link` is on the ground under the middle
of its front bumper, with x forward and y to the left.
"""

import math
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Header

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None

MAP = "map"
__all__ = ["TFMessage"]


def nanoseconds(time: float) -> int:
    return round(time * 1000) * 1_000_000  # SUMO counts in milliseconds


def stamp(time: float) -> Any:
    seconds, rest = divmod(nanoseconds(time), 10**9)
    return Time(sec=seconds, nanosec=rest)


def header(time: float, frame: str = MAP) -> Any:
    return Header(stamp=stamp(time), frame_id=frame)


def base_link(name: str) -> str:
    return f"{name}/base_link"


def place(position: Any, rotation: Any, x: float, y: float, yaw: float) -> None:
    """Fills in a message's point and quaternion, which costs far less than making new ones."""
    position.x, position.y = float(x), float(y)
    rotation.z, rotation.w = math.sin(yaw / 2), math.cos(yaw / 2)


def transform(in_map: Any, frame: str, x: float, y: float, yaw: float) -> Any:
    message = TransformStamped(header=in_map, child_frame_id=frame)
    place(message.transform.translation, message.transform.rotation, x, y, yaw)
    return message
