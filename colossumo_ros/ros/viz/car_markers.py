"""Draws cars. Those near the camera get windows, wheels and lights, and the rest are boxes."""

import cmath
from collections.abc import Container, Mapping
from functools import partial
from typing import Any, NamedTuple

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker

from colossumo_ros.ros.viz.markers import TYRE, Slots, colour, marker, put, with_points
from colossumo_ros.ros.viz.palette import BRAKE_LIGHT

_GLASS, _HEADLIGHT = colour(0x1B2733), colour(0xFFF8D0)
_WHEEL, _CLEARANCE, _ROOF = 0.72, 0.25, 0.08  # m
_LONGEST_CAR = 6.0  # m; what is longer has its cab at the very front
_CAB = 2.2  # m


class Body(NamedTuple):
    front: complex  # the middle of the front bumper
    yaw: float
    length: float
    width: float
    height: float
    paint: Any
    braking: bool = False
    lamp: Any = None  # the colour of its roof lamp, if it has one

    def at(self, back: float, left: float = 0.0) -> complex:
        return self.front + complex(-back, left) * cmath.rect(1, self.yaw)

    def point(self, back: float, left: float, z: float) -> Any:
        spot = self.at(back, left)
        return Point(x=spot.real, y=spot.imag, z=z)

    @property
    def waist(self) -> float:
        """The height at which its windows begin."""
        return 0.6 * self.height

    @property
    def cabin(self) -> tuple[float, float]:
        """How far behind the front bumper its windows begin and end."""
        if self.length > _LONGEST_CAR:
            return 0.0, _CAB
        return 0.33 * self.length, 0.88 * self.length


class CarMarkers:
    def __init__(self) -> None:
        layers = "cars", "windows", "roofs"
        self._boxes = {name: Slots(partial(marker, name, shape=Marker.CUBE)) for name in layers}
        spheres = Marker.SPHERE_LIST
        self._wheels = marker("wheels", 0, spheres, (_WHEEL,) * 3, TYRE)
        self._headlights = marker("headlights", 0, spheres, (0.42,) * 3, _HEADLIGHT)
        self._brake_lights = marker("brake_lights", 0, spheres, (0.8,) * 3, BRAKE_LIGHT)
        self._lamps = marker("controllers", 0, spheres, (0.6,) * 3)

    def draw(self, bodies: Mapping[str, Body], near: Container[str]) -> list[Any]:
        """Draws all bodies, and in detail those whose names are in `near`."""
        hulls = self._boxes["cars"].take(len(bodies))
        for (name, body), hull in zip(bodies.items(), hulls, strict=True):
            top = body.waist if name in near else body.height
            _fit(hull, body, (0.0, body.length), (_CLEARANCE, top), body.paint)
        detailed = [body for name, body in bodies.items() if name in near]
        windows, roofs = (self._boxes[layer].take(len(detailed)) for layer in ("windows", "roofs"))
        for body, glass, roof in zip(detailed, windows, roofs, strict=True):
            _fit(glass, body, body.cabin, (body.waist, body.height - _ROOF), _GLASS, 0.9)
            if body.length > _LONGEST_CAR:  # the load, behind the cab
                _fit(roof, body, (_CAB, body.length), (body.waist, body.height), body.paint)
            else:
                _fit(roof, body, body.cabin, (body.height - _ROOF, body.height), body.paint, 0.9)
        self._draw_lights(detailed)
        lamps = [body for body in bodies.values() if body.lamp]
        points = [body.point(sum(body.cabin) / 2, 0, body.height + 0.1) for body in lamps]
        with_points(self._lamps, points).colors = [body.lamp for body in lamps]
        boxes = [box for slots in self._boxes.values() for box in slots.markers]
        return [*boxes, self._wheels, self._headlights, self._brake_lights, self._lamps]

    def _draw_lights(self, bodies: list[Body]) -> None:
        wheels, headlights, brake_lights = [], [], []
        for body in bodies:
            axle = min(0.2 * body.length, 1.4)
            for side in (-1, 1):
                edge, corner = side * (body.width / 2 - 0.2), side * max(body.width / 2 - 0.3, 0)
                wheels += [body.point(b, edge, _WHEEL / 2) for b in (axle, body.length - axle)]
                headlights.append(body.point(0.05, corner, min(body.waist - 0.2, 0.9)))
                if body.braking:  # high and wide, so that they show from ahead too
                    top = body.height if body.length > _LONGEST_CAR else body.waist
                    brake_lights.append(body.point(body.length, edge, top + 0.1))
        with_points(self._wheels, wheels)
        with_points(self._headlights, headlights)
        with_points(self._brake_lights, brake_lights)


def _fit(
    box: Any,
    body: Body,
    back: tuple[float, float],
    up: tuple[float, float],
    paint: Any,
    share_of_width: float = 1.0,
) -> None:
    """Fits a box to the ranges `back`, behind the front bumper, and `up`, above the ground."""
    scale = put(box, body.at(sum(back) / 2), sum(up) / 2, body.yaw).scale
    scale.x, scale.y = back[1] - back[0], body.width * share_of_width
    scale.z = max(up[1] - up[0], 0.01)
    box.color = paint
