"""Publishes the road, and keeps doing so while anyone watches.

rviz2's Reset, and any jump back of the clock, clear a display without subscribing again. So a
message that is only latched would be gone for good.
"""

import time
from typing import Any

from rclpy.serialization import serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from colossumo_ros.ros import qos
from colossumo_ros.ros.bag import Bag
from colossumo_ros.ros.viz.building_markers import building_markers
from colossumo_ros.ros.viz.road_markers import road_markers
from colossumo_ros.simulation.view import View

_SHORTEST_PERIOD = 1.0  # s of wall time
_BYTES_A_SECOND = 3e6  # rviz2 stalls while it rebuilds the road, so a large one comes less often


class RoadTopic:
    def __init__(self, node: Any, bag: Bag | None) -> None:
        self._publisher = node.create_publisher(MarkerArray, "road", qos.LATCHED)
        self._bag = bag
        self._serialised = b""

    def begin(self, view: View) -> None:
        self._view = view
        self._next, self._sent = 0.0, 0
        if self._bag:
            self._bag.write(self._publisher, self._build())

    def prepare(self) -> None:
        """Builds the road. Call it before SUMO closes, if anyone may want the road after that."""
        if not self._serialised:
            self._build()

    def on_tick(self, may_build: bool) -> None:
        if time.monotonic() < self._next or not self._publisher.get_subscription_count():
            return
        if may_build:
            self.prepare()
        if self._serialised:
            self._publisher.publish(self._serialised)
        # The second comes soon, since a window that is open already clears itself as time starts.
        period = len(self._serialised) / _BYTES_A_SECOND if self._sent else 0
        self._next = time.monotonic() + max(period, _SHORTEST_PERIOD)
        self._sent += 1

    def _build(self) -> Any:
        drawn = road_markers(self._view.roads) + building_markers(self._view.buildings.footprints)
        # A window may still show an earlier run's road.
        road = MarkerArray(markers=[Marker(action=Marker.DELETEALL), *drawn])
        self._serialised = serialize_message(road)
        return road
