"""Draws pedestrians and cyclists."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from visualization_msgs.msg import Marker

from colossumo_ros.ros.viz.car_markers import Body
from colossumo_ros.ros.viz.markers import TYRE, Slots, colour, marker, put, with_points
from colossumo_ros.sensing.sensor import kind_by_size

HEIGHT = 1.75  # m
_HEAD, _TRUNK, _WHEEL = 0.45, 0.6, 0.7  # m across: more than life, to show from a camera's height
_SKIN = colour(0xFFE0BD)


class PeopleMarkers:
    def __init__(self) -> None:
        size = _TRUNK, _TRUNK, HEIGHT - _HEAD
        self._trunks = Slots(partial(marker, "people", shape=Marker.CYLINDER, size=size))
        self._frames = Slots(partial(marker, "bicycles", shape=Marker.CUBE, size=(1.0, 0.2, 0.3)))
        self._heads = marker("heads", 0, Marker.SPHERE_LIST, (_HEAD,) * 3, _SKIN)
        self._wheels = marker("bicycle_wheels", 0, Marker.SPHERE_LIST, (_WHEEL,) * 3, TYRE)

    def draw(self, bodies: Sequence[Body]) -> list[Any]:
        riders = [body for body in bodies if kind_by_size(body.length, body.width) == "cyclist"]
        for body, trunk in zip(bodies, self._trunks.take(len(bodies)), strict=True):
            put(trunk, body.at(body.length / 2), trunk.scale.z / 2, body.yaw).color = body.paint
        for body, frame in zip(riders, self._frames.take(len(riders)), strict=True):
            put(frame, body.at(body.length / 2), _WHEEL, body.yaw)
            frame.color, frame.scale.x = body.paint, body.length
        heads = [body.point(body.length / 2, 0, HEIGHT - _HEAD / 2) for body in bodies]
        wheels = [
            body.point(back, 0, _WHEEL / 2)
            for body in riders
            for back in (_WHEEL / 3, body.length - _WHEEL / 3)
        ]
        lists = with_points(self._heads, heads), with_points(self._wheels, wheels)
        return [*self._trunks.markers, *self._frames.markers, *lists]
