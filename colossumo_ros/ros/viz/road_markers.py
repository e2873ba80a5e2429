"""Draws the road: its lanes once, and its signals as they change."""

import math
from itertools import pairwise
from typing import Any

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker

from colossumo_ros.ros.viz.markers import colour, marker, with_points
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.network.signals import Signals

# rviz2's light falls on them at a low angle, and so they show less than half as bright.
_ASPHALT, _PAVEMENT, _PAINT = colour(0x787E88), colour(0x9A9D90), colour(0xE6E6E6)
_LINE_WIDTH = 0.2  # m
# Apart, so that they do not flicker through each other, and all below the cars.
_PAVEMENT_Z, _ASPHALT_Z, _PAINT_Z = -0.2, -0.12, -0.04
_POINTS_A_MARKER = 12_000  # whole triangles; rviz's buffers are limited
_SCALES = {Marker.TRIANGLE_LIST: (1.0, 1.0, 1.0), Marker.CUBE_LIST: (0.25, 0.25, 1.0)}
_LONGEST_SEGMENT, _POST_SPACING = 250.0, 50.0  # m
_POSTS_FROM = 1000.0  # m of road, along which the cars would seem to stand still without them
_RED, _AMBER, _GREEN, _DARK = map(colour, (0xFF3B30, 0xFFC400, 0x2ECC40, 0x222222))
_LIGHTS = {"r": _RED, "s": _RED, "u": _AMBER, "y": _AMBER, "Y": _AMBER, "g": _GREEN, "G": _GREEN}
_SIGNAL_HEIGHT = 3.0


def road_markers(roads: Roads) -> list[Any]:
    asphalt: list[Any] = []
    pavement: list[Any] = []
    paint: list[Any] = []
    posts: list[Any] = []
    for lane in roads.geometry():
        name, half, middle = lane["id"], lane["width"] / 2, _Line(lane["shape"], _LONGEST_SEGMENT)
        if not lane["motor"]:
            pavement += middle.strip(half, -half)
            continue
        asphalt += middle.strip(half, -half)
        if not name.startswith(":"):  # a junction has no markings
            # Not rviz2's lines, which keep facing where the camera was when they came.
            paint += middle.strip(half, half - _LINE_WIDTH / 2)
            paint += middle.strip(_LINE_WIDTH / 2 - half, -half)
        if name.endswith("_0") and roads.length(name[:-2]) > _POSTS_FROM:
            posts += _Line(lane["shape"], _POST_SPACING).beside(-half)
    return [
        *pieces("lanes", Marker.TRIANGLE_LIST, asphalt, _ASPHALT, _ASPHALT_Z),
        *pieces("paths", Marker.TRIANGLE_LIST, pavement, _PAVEMENT, _PAVEMENT_Z),
        *pieces("markings", Marker.TRIANGLE_LIST, paint, _PAINT, _PAINT_Z),
        *pieces("posts", Marker.CUBE_LIST, posts, _PAINT, 0.5),
    ]


class _Line:
    """A lane's centre line, in segments of `longest` metres at most."""

    def __init__(self, shape: Any, longest: float) -> None:
        line = [complex(*shape[0])]
        for x, y in shape[1:]:
            start, along = line[-1], complex(x, y) - line[-1]
            pieces = math.ceil(abs(along) / longest)
            line += [start + along * (piece + 1) / pieces for piece in range(pieces)]
        ways = [(end - start) / abs(end - start) for start, end in pairwise(line)]
        means = [(a + b) or a for a, b in zip(ways[:1] + ways, ways + ways[-1:], strict=True)]
        self._lefts = [(p, 1j * mean / abs(mean)) for p, mean in zip(line, means, strict=False)]

    def beside(self, leftwards: float) -> list[Any]:
        points = (point + left * leftwards for point, left in self._lefts)
        return [Point(x=point.real, y=point.imag) for point in points]

    def strip(self, left: float, right: float) -> list[Any]:
        """Returns the triangles between two offsets, counter-clockwise so that they face up."""
        quads = zip(pairwise(self.beside(left)), pairwise(self.beside(right)), strict=True)
        return [corner for (l0, l1), (r0, r1) in quads for corner in (l0, r0, r1, l0, r1, l1)]


def pieces(layer: str, shape: int, points: list[Any], paint: Any, z: float) -> list[Any]:
    """Spreads the points over as many markers as rviz2's buffers need."""
    made = []
    for number, start in enumerate(range(0, len(points), _POINTS_A_MARKER)):
        piece = marker(layer, number, shape, _SCALES[shape], paint)
        piece.pose.position.z = z
        made.append(with_points(piece, points[start : start + _POINTS_A_MARKER]))
    return made


class SignalMarker:
    def __init__(self, signals: Signals) -> None:
        self._signals = signals
        points = [Point(x=x, y=y, z=_SIGNAL_HEIGHT) for x, y in signals.positions]
        self._marker = with_points(marker("signals", 0, Marker.SPHERE_LIST, (0.9,) * 3), points)

    def draw(self) -> Any:
        self._marker.colors = [_LIGHTS.get(state, _DARK) for state in self._signals.states()]
        return self._marker
