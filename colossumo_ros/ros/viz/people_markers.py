"""Draws pedestrians and cyclists."""

from collections.abc import Sequence
from typing import Any

from visualization_msgs.msg import Marker

from colossumo_ros.ros.frames import place
from colossumo_ros.ros.viz.car_markers import Body
from colossumo_ros.ros.viz.markers import Slots, colour, marker, with_points
from colossumo_ros.sensing.sensor import kind_by_size

HEIGHT = 1.75  # m
_HEAD, _TRUNK, _WHEEL = 0.45, 0.6, 0.7  # m across: more than life, to show from a camera's height
_SKIN, _TYRE = colour(0xFFE0BD), colour(0x111111)


class PeopleMarkers:
    def __init__(self) -> None:
        size = _TRUNK, _TRUNK, HEIGHT - _HEAD
        self._trunks = Slots(lambda number: marker("people", number, Marker.CYLINDER, size))
        self._frames = Slots(
            lambda number: marker("bicycles", number, Marker.CUBE, (1.0, 0.2, 0.3))
        )
        self._heads = marker("heads", 0, Marker.SPHERE_LIST, (_HEAD,) * 3, _SKIN)
        self._wheels = marker("bicycle_wheels", 0, Marker.SPHERE_LIST, (_WHEEL,) * 3, _TYRE)

    def draw(self, bodies: Sequence[Body]) -> list[Any]:
        riders = [body for body in bodies if kind_by_size(body.length, body.width) == "cyclist"]
        for body, trunk in zip(bodies, self._trunks.take(len(bodies)), strict=True):
            _stand(trunk, body, trunk.scale.z / 2)
        for body, frame in zip(riders, self._frames.take(len(riders)), strict=True):
            _stand(frame, body, _WHEEL)
            frame.scale.x = body.length
        heads = [body.point(body.length / 2, 0, HEIGHT - _HEAD / 2) for body in bodies]
        wheels = [
            body.point(back, 0, _WHEEL / 2)
            for body in riders
            for back in (_WHEEL / 3, body.length - _WHEEL / 3)
        ]
        lists = with_points(self._heads, heads), with_points(self._wheels, wheels)
        return [*self._trunks.markers, *self._frames.markers, *lists]


def _stand(shape: Any, body: Body, height: float) -> None:
    middle = body.at(body.length / 2)
    place(shape.pose.position, shape.pose.orientation, middle.real, middle.imag, body.yaw)
    shape.pose.position.z, shape.color = height, body.paint
