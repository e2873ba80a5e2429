"""The visualizer node. It lives in the bridge's process, and only reads the simulation."""

import time
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from visualization_msgs.msg import Marker, MarkerArray

from colossumo_ros.core.errors import suggestion
from colossumo_ros.core.packets import Link
from colossumo_ros.core.state import Fleet
from colossumo_ros.ros import frames, qos
from colossumo_ros.ros.bag import Bag
from colossumo_ros.ros.lazy_publisher import LazyPublisher
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.viz.camera import CAMERA_FRAME
from colossumo_ros.ros.viz.road_markers import SignalMarker
from colossumo_ros.ros.viz.road_topic import RoadTopic
from colossumo_ros.ros.viz.rviz import NO_TF
from colossumo_ros.ros.viz.subject import Subject, fleet_to_draw
from colossumo_ros.ros.viz.traffic_markers import TrafficMarkers
from colossumo_ros.simulation.engine import Engine

_SHORTEST_FRAME, _STILL_FRAME = 0.04, 0.5  # s of wall time
_SHARE_OF_TIME = 0.1  # a large fleet is drawn less often, rather than slowing the run
_CLEAR = Marker(action=Marker.DELETEALL)
_FOLLOW = "The vehicle, station or edge that the camera follows. Empty: the scenario's choice."


class Visualizer:
    def __init__(
        self, member: Member, namespace: str, follow: str, bag: Bag | None, tf: LazyPublisher | None
    ) -> None:
        self.wanted = self.watched = False
        self._tf = tf
        self._node = node = member.node("visualizer", namespace)
        # An id such as 7 arrives as a number.
        described = ParameterDescriptor(description=_FOLLOW, dynamic_typing=True)
        node.declare_parameter("follow", follow, described)
        self._road = RoadTopic(node, bag)
        self._markers = LazyPublisher(node.create_publisher(MarkerArray, "markers", qos.STATE), bag)
        self._missed: set[str] = set()  # what the camera could not follow, and has said so

    def begin(self, simulation: Engine) -> None:
        self._simulation = simulation
        self._road.begin(simulation.view)
        self._painters: tuple[TrafficMarkers, SignalMarker, Subject] | None = None
        self._frame: tuple[list[Any], Any] | None = None  # the latest markers, and their camera
        self._ended = False
        self._watchers = 0
        self._next_frame = self._next_still = 0.0

    def note(self, links: list[Link]) -> None:
        self._ensure_painters()[0].note(links)

    def on_step(self) -> None:
        self.note(self._simulation.links)
        recorded = self._markers.bag is not None
        due = self._simulation.sampled if recorded else time.monotonic() >= self._next_frame
        if due:
            self._draw("")
            self._show(news=True)

    def on_tick(self, still: bool) -> None:
        self.wanted, self.watched = self._markers.look(), self._markers.subscribers > 0
        self._road.on_tick(may_build=not self._ended)
        # While paused too, for a window that has just opened or been reset.
        if self.watched and time.monotonic() >= self._next_still:
            if not self._ended:
                state = ", paused" if still else ""
                self._draw(state if self._simulation.step else ", ready")
            self._show(news=False)

    def on_end(self, keep_picture: bool) -> None:
        """Draws the last picture, if it is to be kept. Call it while SUMO is still there."""
        if keep_picture:
            self._road.prepare()
            self._draw(", ended")
        self._ended, self._next_still = True, 0.0

    def _draw(self, state: str) -> None:
        start, fleet = time.monotonic(), fleet_to_draw(self._simulation)
        traffic, signals, subject = self._ensure_painters()
        focus = subject.find(fleet, self._asked(fleet, subject))
        title = f"{fleet.time:.1f} s{state}"
        markers = [*traffic.draw(fleet, focus, title), signals.draw()]
        self._frame = markers, frames.transform(frames.header(fleet.time), CAMERA_FRAME, *focus)
        self._next_frame = start + max(_SHORTEST_FRAME, (time.monotonic() - start) / _SHARE_OF_TIME)

    def _show(self, news: bool) -> None:
        self._next_still = max(self._next_frame, time.monotonic()) + _STILL_FRAME
        if not self._frame:
            return
        send, (markers, camera) = LazyPublisher.send if news else LazyPublisher.repeat, self._frame
        # The camera comes first, since the legend hangs from it.
        if self._tf:
            send(self._tf, frames.TFMessage(transforms=[camera]))
        elif self.watched:
            self._node.get_logger().warning(NO_TF, once=True)
        # A window may still show an earlier run.
        if self._markers.subscribers > self._watchers:
            markers = [_CLEAR, *markers]
        self._watchers = self._markers.subscribers
        send(self._markers, MarkerArray(markers=markers))

    def _asked(self, fleet: Fleet, subject: Subject) -> str:
        simulation = self._simulation
        choices = self._node.get_parameter("follow").value, simulation.scenario.follow
        asked = next((str(choice) for choice in choices if choice not in ("", None)), "")
        absent = asked and simulation.step and asked not in fleet.id and not subject.is_edge(asked)
        if absent and asked not in self._missed:
            self._missed.add(asked)
            text = f"the camera cannot follow '{asked}' while it is off the road"
            self._node.get_logger().warning(f"{text}; {suggestion(asked, fleet.id)}")
        return asked

    def _ensure_painters(self) -> tuple[TrafficMarkers, SignalMarker, Subject]:
        """Returns the painters, which are made only once someone watches."""
        if not self._painters:
            simulation = self._simulation
            traffic = TrafficMarkers(simulation, tf=bool(self._tf))
            self._painters = traffic, SignalMarker(simulation.view.signals), Subject(simulation)
        return self._painters
