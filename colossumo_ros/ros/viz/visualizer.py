"""The visualizer node. It lives in the bridge's process, and only reads the simulation."""

import time
from functools import cached_property

from rcl_interfaces.msg import ParameterDescriptor
from visualization_msgs.msg import Marker, MarkerArray

from colossumo_ros.core.packets import Link
from colossumo_ros.core.state import Fleet
from colossumo_ros.ros import frames, qos
from colossumo_ros.ros.bag import Bag
from colossumo_ros.ros.lazy_publisher import LazyPublisher
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.viz.road_markers import SignalMarker, road_markers
from colossumo_ros.ros.viz.traffic_markers import TrafficMarkers
from colossumo_ros.simulation.run import Run

CAMERA_FRAME = "camera_target"
_SHORTEST_FRAME, _STILL_FRAME = 0.04, 0.5  # s of wall time
_SHARE_OF_TIME = 0.1  # a large fleet is drawn less often, rather than slowing the run
_CLEAR = Marker(action=Marker.DELETEALL)
_FOLLOW = "The id of the vehicle that the camera follows. Empty: the first platoon's leader."


class Visualizer:
    def __init__(
        self, member: Member, namespace: str, run: Run, bag: Bag | None, tf: LazyPublisher | None
    ) -> None:
        self.wanted = False
        self._simulation = run.simulation
        self._tf = tf
        self._node = node = member.node("visualizer", namespace)
        node.declare_parameter("follow", "", ParameterDescriptor(description=_FOLLOW))
        self._road = LazyPublisher(node.create_publisher(MarkerArray, "road", qos.LATCHED), bag)
        self._markers = LazyPublisher(node.create_publisher(MarkerArray, "markers", qos.STATE), bag)
        self._road_drawn = False
        self._watchers = 0
        self._followed = ""
        self._next_frame = self._next_still = 0.0

    def note(self, links: list[Link]) -> None:
        self._traffic.note(links)

    def on_step(self) -> None:
        self.note(self._simulation.links)
        if self._markers.recorded:
            if self._simulation.sampled:
                self._draw()
        elif time.monotonic() >= self._next_frame:
            self._draw()

    def on_tick(self) -> None:
        self.wanted = self._markers.look()
        if not self._road_drawn and self._road.look():
            self._road_drawn = True
            road = MarkerArray(markers=[_CLEAR, *road_markers(self._simulation.view.roads)])
            self._road.send(road, always=True)
        # While paused too, for a window that has only just opened.
        if self._markers.subscribers and time.monotonic() >= self._next_still:
            self._draw()

    def _draw(self) -> None:
        start, fleet = time.monotonic(), self._simulation.fleet()
        focus = self._focus(fleet)
        markers = [*self._traffic.draw(fleet, focus), self._signals.draw()]
        # A window may still show an earlier run.
        fresh = self._markers.subscribers > self._watchers
        self._watchers = self._markers.subscribers
        self._markers.send(MarkerArray(markers=[_CLEAR] * fresh + markers))
        if self._tf and focus is not None:
            pose = fleet.x[focus], fleet.y[focus], fleet.yaw[focus]
            camera = frames.transform(frames.header(fleet.time), CAMERA_FRAME, *pose)
            self._tf.send(frames.TFMessage(transforms=[camera]))
        self._next_frame = start + max(_SHORTEST_FRAME, (time.monotonic() - start) / _SHARE_OF_TIME)
        self._next_still = self._next_frame + _STILL_FRAME

    def _focus(self, fleet: Fleet) -> int | None:
        """The row of the chosen vehicle, else of a leader, else of one with a radio, or any."""
        simulation = self._simulation
        rows = {vehicle: row for row, vehicle in enumerate(fleet.id)}
        cars = [
            *(platoon.cars[0] for platoon in simulation.view.platoons),
            self._followed,
            *simulation.view.radios,
            *fleet.id,
        ]
        chosen = self._node.get_parameter("follow").value
        moving = (car for car in cars if car in rows and car not in simulation.view.stations)
        self._followed = chosen if chosen in rows else next(moving, "")
        return rows.get(self._followed)

    @cached_property
    def _traffic(self) -> TrafficMarkers:
        return TrafficMarkers(self._simulation)

    @cached_property
    def _signals(self) -> SignalMarker:
        return SignalMarker(self._simulation.view.signals())
