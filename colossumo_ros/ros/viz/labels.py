"""Lays labels out so that none covers another, a car or the legend."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker

from colossumo_ros.ros.viz.camera import Camera, Spot
from colossumo_ros.ros.viz.markers import Slots, colour, marker, text_marker, with_points, write

# In halves of the picture's height.
_LINE, _LETTER, _MARGIN = 0.04, 0.02, 0.006
# The places to try, from what is named. The road runs up to the left, so the right is emptier.
_PLACES = [(side, 0.05 + 0.05 * rise) for side in (0.14, 0.0, 0.42) for rise in range(5)]
_PLACES.sort(key=lambda place: abs(place[0] - 0.14) + place[1])
_PICTURE = (-1.2, 1.2, -0.97, 0.97)
_MOST = 24


class Box(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float

    def overlaps(self, other: "Box") -> bool:
        beside = self.right < other.left or other.right < self.left
        return not (beside or self.top < other.bottom or other.top < self.bottom)


class Label(NamedTuple):
    lines: list[str]  # empty for a thing with no label, which must not be covered either
    top: tuple[float, float, float]  # of what it names
    reach: float  # m: how large that is, roughly


class Labels:
    def __init__(self) -> None:
        self._texts = Slots(lambda number: text_marker("labels", number))
        self._pointers = marker("pointers", 0, Marker.LINE_LIST, (0.05, 0.0, 0.0), colour(0x8A8D91))

    def draw(self, labels: Iterable[Label], camera: Camera, keep_clear: Box) -> list[Any]:
        """Draws the labels, the first in the best places. One that finds no place is left out."""
        seen = [(label, spot) for label in labels if (spot := camera.spot(*label.top))]
        seen = [(label, spot) for label, spot in seen if _in_picture(_covered(spot, 0))]
        taken = [keep_clear, *(_covered(spot, label.reach) for label, spot in seen)]
        placed = []
        for label, spot in seen[:_MOST]:
            if label.lines and (box := _free_place(label.lines, spot, taken)):
                taken.append(box)
                placed.append((label, spot, box))
        pointers = []
        # rviz2 centres text a quarter of a line too low.
        for (label, spot, box), text in zip(placed, self._texts.take(len(placed)), strict=True):
            middle = (box.left + box.right) / 2, (box.bottom + box.top + _LINE / 2) / 2
            position = text.pose.position
            position.x, position.y, position.z = camera.point(Spot(*middle, spot.depth))
            write(text, "\n".join(label.lines), _LINE * spot.metres)
            foot = Spot(max(spot.right, box.left), box.bottom, spot.depth)
            pointers += [Point(x=x, y=y, z=z) for x, y, z in (label.top, camera.point(foot))]
        return [*self._texts.markers, with_points(self._pointers, pointers)]


def _covered(top: Spot, reach: float) -> Box:
    size = reach / top.metres
    return Box(top.right - size, top.right + size, top.up - size, top.up + size / 3)


def _free_place(lines: list[str], spot: Spot, taken: list[Box]) -> Box | None:
    half, height = _LETTER * max(map(len, lines)) / 2 + _MARGIN, _LINE * len(lines) + _MARGIN
    for side, rise in _PLACES:
        # A label at the side keeps its left end in place, however long it is.
        middle, bottom = spot.right + side + (half - 0.1 if side else 0), spot.up + rise
        box = Box(middle - half, middle + half, bottom, bottom + height)
        if _in_picture(box) and not any(map(box.overlaps, taken)):
            return box
    return None


def _in_picture(box: Box) -> bool:
    left, right, bottom, top = _PICTURE
    return left < box.left and box.right < right and bottom < box.bottom and box.top < top
