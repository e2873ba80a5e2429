"""Draws each jammer while it is on."""

from typing import Any

from visualization_msgs.msg import Marker

from colossumo_ros.ros.viz import palette
from colossumo_ros.ros.viz.labels import Label
from colossumo_ros.ros.viz.markers import Slots, marker, put
from colossumo_ros.simulation.engine import Engine

_SIZE = 1.5  # m


class JammerMarkers:
    def __init__(self, simulation: Engine) -> None:
        self._jammers = simulation.scenario.jammers
        self._clock = simulation.clock
        roads = simulation.view.roads
        self._points = {name: roads.point(each.position) for name, each in self._jammers.items()}
        self._balls = Slots(
            lambda number: marker("jammers", number, Marker.SPHERE, (_SIZE,) * 3, palette.LOST)
        )

    def draw(self, time: float) -> tuple[list[Any], list[Label]]:
        """Returns the markers, and a label for each jammer that is on."""
        on = {
            name: self._points[name]
            for name, jammer in self._jammers.items()
            if jammer.switches[0] <= self._clock.moment(time) < jammer.switches[1]
        }
        for ball, point in zip(self._balls.take(len(on)), on.values(), strict=True):
            put(ball, complex(*point), _SIZE / 2, 0.0)
        labels = [
            Label([f"jammer {name}"], (x, y, _SIZE), _SIZE / 2) for name, (x, y) in on.items()
        ]
        return self._balls.markers, labels
