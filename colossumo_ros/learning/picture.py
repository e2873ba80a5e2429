"""Draws the road round an agent from above, for `render`."""

import cmath
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from colossumo_ros.core.signals import color_of
from colossumo_ros.core.state import State
from colossumo_ros.simulation.engine import Engine

_WIDTH, _HEIGHT = 800, 480  # pixels
_SCALE = 5.0  # pixels a metre
_PAINTS = {"agent": "#0072b2", "vehicle": "#444444", "crashed": "#c00000", "walker": "#e6399b"}
_PAINTS |= {"lane": "#c9c9c9", "path": "#dadfd3", "building": "#e3d3c1"}
_PAINTS |= {"green": "#17a030", "yellow": "#f5b400", "red": "#ff2a1c", "off": "#888888"}


class Camera:
    """Follows the first agent through one run, with north at the top."""

    def __init__(self) -> None:
        self._lanes: list[dict[str, Any]] = []

    def frame(self, engine: Engine, agents: Sequence[str]) -> NDArray[np.uint8]:
        view = engine.view
        self._lanes = self._lanes or sorted(view.roads.geometry(), key=lambda lane: lane["motor"])
        names = dict.fromkeys([*view.cars, *view.pedestrians, *agents])
        states = {name: each.state for name, each in view.snapshots(names, engine.time).items()}
        self._centre = complex(states[agents[0]].x, states[agents[0]].y)
        image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
        self._pen = pen = ImageDraw.Draw(image)
        for outline, *_ in view.buildings.footprints:
            pen.polygon(self._pixels(outline), _PAINTS["building"])
        for lane in self._lanes:
            width = max(round(lane["width"] * _SCALE) - 1, 1)  # the rest shows as a lane marking
            paint = _PAINTS["lane" if lane["motor"] else "path"]
            pen.line(self._pixels(lane["shape"]), paint, width)
        for point, letter in zip(view.signals.positions, view.signals.states(), strict=True):
            self._dot(point, 3, color_of(letter))
        for name, point in view.stations.items():
            self._dot(point, 6, "agent" if name in agents else "vehicle")
        for name in view.pedestrians:
            self._dot((states[name].x, states[name].y), 2, "walker")
        for name, car in view.cars.items():
            paint = "agent" if name in agents else "vehicle"
            self._body(states[name], car.width, "crashed" if name in engine.log.collided else paint)
        pen.text((10, 8), f"{engine.time:.1f} s", "black", font_size=18)
        return np.array(image)

    def _pixels(self, points: Iterable[Sequence[float]]) -> list[tuple[float, float]]:
        offsets = [(complex(x, y) - self._centre) * _SCALE for x, y in points]
        return [(_WIDTH / 2 + each.real, _HEIGHT / 2 - each.imag) for each in offsets]

    def _dot(self, point: Sequence[float], radius: int, paint: str) -> None:
        self._pen.circle(self._pixels([point])[0], radius, _PAINTS[paint])

    def _body(self, state: State, width: float, paint: str) -> None:
        left, turn = 0.5j * width, cmath.rect(1, state.yaw)
        sides = left, -left, -left - state.length, left - state.length
        corners = [complex(state.x, state.y) + side * turn for side in sides]
        self._pen.polygon(self._pixels((each.real, each.imag) for each in corners), _PAINTS[paint])
