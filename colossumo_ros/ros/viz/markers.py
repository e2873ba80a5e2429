"""Building blocks for rviz markers."""

from collections.abc import Callable, Iterable
from typing import Any

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from colossumo_ros.ros.frames import MAP, place


def colour(code: int) -> Any:
    """Makes a colour from 0xRRGGBB."""
    red, green, blue = (channel / 255 for channel in code.to_bytes(3))
    return ColorRGBA(r=red, g=green, b=blue, a=1.0)


Xyz = tuple[float, float, float]
WHITE, TYRE = colour(0xFFFFFF), colour(0x111111)
_SPACE = 0.6  # of the height of a line, in rviz2's own units


def marker(layer: str, number: int, shape: int, size: Xyz = (1.0,) * 3, paint: Any = WHITE) -> Any:
    # It has no time stamp. In the fixed frame it needs none, and so works under any clock.
    made = Marker(ns=layer, id=number, type=shape, color=paint)
    made.header.frame_id = MAP
    made.scale.x, made.scale.y, made.scale.z = size
    return made


def text_marker(layer: str, number: int) -> Any:
    return marker(layer, number, Marker.TEXT_VIEW_FACING, (0.0, 0.0, 1.0))


def write(label: Any, text: str, height: float) -> None:
    """Sets a label's text, in ASCII for rviz2's font, and narrows that font's very wide space."""
    label.text = text.encode("ascii", "replace").decode()
    label.scale.x, label.scale.z = _SPACE * height, height


def put(shape: Any, middle: complex, z: float, yaw: float) -> Any:
    place(shape.pose.position, shape.pose.orientation, middle.real, middle.imag, yaw)
    shape.pose.position.z = z
    return shape


def as_points(places: Iterable[Xyz]) -> list[Any]:
    return [Point(x=x, y=y, z=z) for x, y, z in places]


def with_points(listing: Any, points: list[Any]) -> Any:
    """Gives a list marker its points or, since an empty one is not valid, makes it a removal."""
    listing.points = points
    listing.action = Marker.ADD if points else Marker.DELETE
    return listing


class Slots:
    """Markers of one kind, used again from frame to frame, since making one is slow.

    Every frame also removes all the slots that it does not use. So it is complete in itself, and a
    message that rviz misses leaves no ghost.
    """

    def __init__(self, make: Callable[[int], Any]) -> None:
        self._make = make
        self.markers: list[Any] = []

    def take(self, count: int) -> list[Any]:
        self.markers += map(self._make, range(len(self.markers), count))
        for number, slot in enumerate(self.markers):
            slot.action = Marker.ADD if number < count else Marker.DELETE
        return self.markers[:count]
