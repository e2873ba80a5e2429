"""Draws buildings as blocks of one height, since only their footprints are known."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from visualization_msgs.msg import Marker

from colossumo_ros.ros.viz.markers import Xyz, as_points, colour
from colossumo_ros.ros.viz.road_markers import pieces
from colossumo_ros.sensing.walls import Footprint, Wall, walls_of

_HEIGHT = 4.0  # m; low, so that the camera sees the cars over them
_WALL, _ROOF = colour(0x9C8672), colour(0xC9A68A)


def building_markers(footprints: Sequence[Footprint]) -> list[Any]:
    walls: list[Any] = []
    roofs: list[Any] = []
    for footprint in footprints:
        sides = walls_of(footprint)
        for x0, y0, x1, y1 in sides:
            walls += _quad((x0, y0, 0.0), (x1, y1, 0.0), (x1, y1, _HEIGHT), (x0, y0, _HEIGHT))
        roofs += _roof(sides)
    return [
        *pieces("walls", Marker.TRIANGLE_LIST, walls, _WALL, 0.0),
        *pieces("roofs", Marker.TRIANGLE_LIST, roofs, _ROOF, _HEIGHT),
    ]


def _roof(sides: list[Wall]) -> Iterator[Any]:
    """Yields a roof's triangles in strips between the corners, which suits courtyards too."""
    for west, east in pairwise(sorted({side[0] for side in sides})):
        across = [
            [y0 + (x - x0) / (x1 - x0) * (y1 - y0) for x in (west, east)]
            for x0, y0, x1, y1 in sides
            if min(x0, x1) <= west and east <= max(x0, x1)
        ]
        across.sort(key=sum)
        for low, high in zip(across[::2], across[1::2], strict=True):
            corners = (west, low[0]), (east, low[1]), (east, high[1]), (west, high[0])
            yield from _quad(*[(x, y, 0.0) for x, y in corners])


def _quad(*corners: Xyz) -> list[Any]:
    """Returns two triangles, which face the side from which the corners run counter-clockwise."""
    a, b, c, d = as_points(corners)
    return [a, b, c, a, c, d]
