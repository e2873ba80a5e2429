"""The topics under vehicles/<name>/.

A DDS endpoint costs about a millisecond and 70 kB, and more in every process that discovers it. So
only a run's first vehicles advertise theirs. The others' are made once a node asks for them.
"""

import math
import re
from collections import defaultdict
from functools import cached_property, partial
from typing import Any

from colossumo_msgs import msg
from nav_msgs.msg import Odometry
from sensor_msgs.msg import NavSatFix

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.packets import Link
from colossumo_ros.ros import frames
from colossumo_ros.ros.bag import Bag
from colossumo_ros.ros.bridge.outside_radio import Overhearing, Postbox
from colossumo_ros.ros.lazy_publisher import LazyPublisher
from colossumo_ros.ros.lockstep.conversions import packets_message
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.names import Names
from colossumo_ros.ros.qos import EVENTS, STATE
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.traffic.projection import Projection, projection_of

_ADVERTISED = 32
_ODOM, _FIX, _RX, _TX = "odom", "fix", "v2x/rx", "v2x/tx"
_PUBLISHED = {_ODOM: (Odometry, STATE), _FIX: (NavSatFix, STATE), _RX: (msg.Packets, EVENTS)}


class VehicleTopics:
    def __init__(
        self, member: Member, node: Any, names: Names, simulation: Engine, bag: Bag | None
    ) -> None:
        self.postbox = Postbox(simulation)
        self.wanted = False
        self._member = member
        self._node = node
        self._names = names
        self._simulation = simulation
        self._bag = bag
        self._overhearing = Overhearing(simulation)
        self._places_left = _ADVERTISED
        self._publishers: dict[str, dict[str, LazyPublisher]] = {topic: {} for topic in _PUBLISHED}
        self._wanted: dict[str, dict[str, LazyPublisher]] = {topic: {} for topic in _PUBLISHED}
        self._transmitters: dict[str, Any] = {}
        self._headings: dict[str, tuple[float, float]] = {}  # the last time and yaw
        prefix = re.escape(node.get_namespace().rstrip("/"))
        self._pattern = re.compile(rf"{prefix}/vehicles/(\w+)/({_ODOM}|{_FIX}|{_RX}|{_TX})")

    def welcome(self) -> None:
        """Advertises the topics of this step's arrivals, while there are places left."""
        for arrival in self._simulation.arrivals[: self._places_left]:
            self._places_left -= 1
            for topic in (*_PUBLISHED, _TX):
                self._open(arrival.vehicle, topic, None if topic == _RX else self._bag)
        self.look()

    def look(self) -> None:
        """Finds out which topics have a subscriber."""
        self._wanted = {
            topic: {vehicle: lazy for vehicle, lazy in publishers.items() if lazy.look()}
            for topic, publishers in self._publishers.items()
        }
        self._overhearing.listen_for(self._wanted[_RX].keys())
        self.wanted = any(self._wanted.values())

    def survey(self, present: set[str]) -> None:
        """Closes the topics of vehicles that have left, and opens those that nodes ask for."""
        for publishers in self._publishers.values():
            for vehicle in publishers.keys() - present:
                self._node.destroy_publisher(publishers.pop(vehicle).publisher)
                self._headings.pop(vehicle, None)
        for vehicle in self._transmitters.keys() - present:
            self._node.destroy_subscription(self._transmitters.pop(vehicle))
        if len(self._transmitters) < len(present):
            vehicles = {self._names[vehicle]: vehicle for vehicle in sorted(present)}
            for name, _ in self._node.get_topic_names_and_types():
                if (asked := self._pattern.fullmatch(name)) and asked[1] in vehicles:
                    self._open(vehicles[asked[1]], asked[2], None)
        self.look()

    def publish(self) -> None:
        if self._wanted[_RX]:
            self.deliver([*self._simulation.links, *self._overhearing.settle()])
        if self._simulation.sampled and (self._wanted[_ODOM] or self._wanted[_FIX]):
            self._publish_poses()

    def deliver(self, links: list[Link]) -> None:
        publishers = self._wanted[_RX]
        inboxes: defaultdict[str, list[Link]] = defaultdict(list)
        for link in links:
            if link.receiver in publishers and link.received is not None:
                inboxes[link.receiver].append(link)
        for vehicle, inbox in inboxes.items():
            publishers[vehicle].send(packets_message(inbox))

    def _open(self, vehicle: str, topic: str, bag: Bag | None) -> None:
        name = f"vehicles/{self._names[vehicle]}/{topic}"
        if topic == _TX and vehicle not in self._transmitters:
            take = self._member.bursty(partial(self.postbox.take, vehicle))
            self._transmitters[vehicle] = self._node.create_subscription(
                msg.Transmissions, name, take, EVENTS
            )
        elif topic != _TX and vehicle not in self._publishers[topic]:
            kind, qos = _PUBLISHED[topic]
            publisher = self._node.create_publisher(kind, name, qos)
            self._publishers[topic][vehicle] = LazyPublisher(publisher, bag)

    def _publish_poses(self) -> None:
        fleet, names = self._simulation.fleet(), self._names
        in_map = frames.header(fleet.time)
        for row, vehicle in enumerate(fleet.id):
            if lazy := self._wanted[_ODOM].get(vehicle):
                pose = fleet.x[row], fleet.y[row], fleet.yaw[row]
                turning = self._yaw_rate(vehicle, fleet.time, fleet.yaw[row])
                lazy.send(frames.odometry(in_map, names[vehicle], pose, fleet.speed[row], turning))
            if lazy := self._wanted[_FIX].get(vehicle):
                lon_lat = self._lon_lat(fleet.x[row], fleet.y[row])
                lazy.send(frames.fix(fleet.time, names[vehicle], lon_lat))

    def _yaw_rate(self, vehicle: str, time: float, yaw: float) -> float:
        """SUMO has none, so it is the mean since the last message."""
        then, before = self._headings.get(vehicle, (-math.inf, yaw))
        self._headings[vehicle] = time, yaw
        return math.remainder(yaw - before, math.tau) / (time - then)

    def _lon_lat(self, x: float, y: float) -> tuple[float, float] | None:
        if not self._projection:
            return None
        (lon,), (lat,) = self._projection.lon_lat([x], [y])
        return lon, lat

    @cached_property
    def _projection(self) -> Projection | None:
        simulation = self._simulation
        network = simulation.view.network_file
        try:
            return projection_of(network, simulation.scenario.sumo.origin)
        except InputError as error:
            # A subscriber must not be able to end the run.
            self._node.get_logger().warning(f"there are no GNSS fixes: {error}")
            return None
