"""The time and the legend, fixed in a corner of the picture."""

from collections.abc import Sequence
from typing import Any

from visualization_msgs.msg import Marker

from colossumo_ros.ros.frames import MAP
from colossumo_ros.ros.viz.camera import CAMERA_FRAME, Camera, Spot
from colossumo_ros.ros.viz.labels import Box
from colossumo_ros.ros.viz.markers import (
    WHITE,
    Slots,
    as_points,
    colour,
    marker,
    text_marker,
    write,
)

# In halves of the picture's height. It fits a window whose panels are open too.
_MIDDLE, _HALF_WIDTH, _TOP = 0.9, 0.28, 0.95
_TITLE, _LINE = 0.075, 0.048
_PLATE = colour(0x0C100E)
_NO_TF = ("The camera cannot follow:", "the run has no tf2_msgs")
_DEPTH = 8.0  # m from the camera, and so in front of everything else


class Legend:
    """Hangs from the camera's frame or, without `tf`, from the map, where the camera then stays."""

    def __init__(self, tf: bool) -> None:
        self.box = Box(0.0, 0.0, 0.0, 0.0)  # what it last covered
        self._frame = CAMERA_FRAME if tf else MAP
        self._camera = Camera()
        self._texts = Slots(lambda number: self._fixed(text_marker("legend", number + 1)))
        self._plate = self._fixed(marker("legend", 0, Marker.TRIANGLE_LIST, paint=_PLATE))

    def draw(self, title: str, entries: Sequence[tuple[str, Any]]) -> list[Any]:
        """Draws the title, and each entry in the colour that it explains."""
        rows = [(title, WHITE, _TITLE), *((text, paint, _LINE) for text, paint in entries)]
        rows += [(text, WHITE, _LINE) for text in _NO_TF if self._frame == MAP]
        top = _TOP
        for (text, paint, height), label in zip(rows, self._texts.take(len(rows)), strict=True):
            spot, position = Spot(_MIDDLE, top - height / 2, _DEPTH), label.pose.position
            position.x, position.y, position.z = self._camera.point(spot)
            write(label, text, height * spot.metres)
            label.color = paint
            top -= 1.1 * height
        self.box = Box(
            _MIDDLE - _HALF_WIDTH, _MIDDLE + _HALF_WIDTH, top - _LINE / 3, _TOP + _LINE / 3
        )
        return [self._draw_plate(), *self._texts.markers]

    def _draw_plate(self) -> Any:
        left, right, bottom, top = self.box
        corners = [(left, top), (left, bottom), (right, bottom)]
        corners += [(left, top), (right, bottom), (right, top)]
        points = (self._camera.point(Spot(*corner, 1.05 * _DEPTH)) for corner in corners)
        self._plate.points = as_points(points)
        return self._plate

    def _fixed(self, made: Any) -> Any:
        made.header.frame_id, made.frame_locked = self._frame, True
        return made
