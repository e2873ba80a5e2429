"""The topics under vehicles/<name>/.

A DDS endpoint costs about a millisecond and 70 kB, and more in every process that discovers it. So
only a run's first vehicles advertise theirs. The others' are made once a node asks for them.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from colossumo_msgs import msg
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import NavSatFix, PointCloud2, Range

from colossumo_ros.core.packets import Link
from colossumo_ros.ros.bag import Bag
from colossumo_ros.ros.bridge.cmd_vel import SpeedCommands
from colossumo_ros.ros.bridge.outside_radio import Overhearing, Postbox
from colossumo_ros.ros.bridge.vehicle_messages import VehicleMessages
from colossumo_ros.ros.lazy_publisher import LazyPublisher
from colossumo_ros.ros.lockstep.conversions import packets_message
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.names import Names
from colossumo_ros.ros.qos import EVENTS, STATE
from colossumo_ros.simulation.engine import Engine

_ADVERTISED = 32
_ROUTE, _RX, _TX, _CMD_VEL = "route", "v2x/rx", "v2x/tx", "cmd_vel"
_STATES = {
    "odom": Odometry,
    "fix": NavSatFix,
    "radar": Range,
    "detections": PointCloud2,
    _ROUTE: Path,
}
_PUBLISHED = {name: (kind, STATE) for name, kind in _STATES.items()} | {_RX: (msg.Packets, EVENTS)}
_SUBSCRIBED = {_TX: (msg.Transmissions, EVENTS), _CMD_VEL: (Twist, STATE)}
_TOPICS = (*_PUBLISHED, *_SUBSCRIBED)
_RECORDED = ("odom", "fix")
_ONLY_FOR_CARS = ("radar", _ROUTE, _CMD_VEL)


class VehicleTopics:
    """Opens and closes the topics. They outlast a reset, so that other nodes stay connected."""

    def __init__(self, member: Member, node: Any, names: Names, bag: Bag | None) -> None:
        self.wanted = False
        self._member = member
        self._node = node
        self._names = names
        self._bag = bag
        self._publishers: dict[str, dict[str, LazyPublisher]] = {topic: {} for topic in _PUBLISHED}
        self._wanted: dict[str, dict[str, LazyPublisher]] = {topic: {} for topic in _PUBLISHED}
        self._subscriptions: dict[str, dict[str, Any]] = {topic: {} for topic in _SUBSCRIBED}
        prefix = re.escape(node.get_namespace().rstrip("/"))
        self._pattern = re.compile(rf"{prefix}/vehicles/(\w+)/({'|'.join(_TOPICS)})")

    def begin(self, simulation: Engine) -> None:
        self.postbox = Postbox(simulation)
        self.speed_commands = SpeedCommands(
            simulation, lambda: self._node.get_parameter("cmd_vel_timeout").value
        )
        self._simulation = simulation
        self._messages = VehicleMessages(simulation, self._names, self._node.get_logger())
        self._overhearing = Overhearing(simulation)
        self._places_left = _ADVERTISED
        self._route_second = -1

    def welcome(self) -> None:
        """Advertises the topics of this step's arrivals, while there are places left."""
        for arrival in self._simulation.arrivals[: self._places_left]:
            self._places_left -= 1
            self.advertise(arrival.vehicle)
            if arrival.kind != "server":
                for topic in _RECORDED:
                    self._publishers[topic][arrival.vehicle].bag = self._bag
        self.look()

    def advertise(self, vehicle: str) -> None:
        for topic in _TOPICS:
            self._open(vehicle, topic)

    def advertise_ahead(self, vehicles: list[str]) -> None:
        """Advertises topics while a run waits to start, so that nodes can connect in time."""
        for vehicle in sorted(vehicles)[:_ADVERTISED]:
            self.advertise(vehicle)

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
                self._messages.forget(vehicle)
        for subscriptions in self._subscriptions.values():
            for vehicle in subscriptions.keys() - present:
                self._node.destroy_subscription(subscriptions.pop(vehicle))
        vehicles = {self._names[vehicle]: vehicle for vehicle in sorted(present)}
        for name, _ in self._node.get_topic_names_and_types():
            if (asked := self._pattern.fullmatch(name)) and asked[1] in vehicles:
                self._open(vehicles[asked[1]], asked[2])
        self.look()

    def publish(self) -> None:
        simulation = self._simulation
        if self._wanted[_RX]:
            self.deliver([*simulation.links, *self._overhearing.settle()])
        if simulation.sampled:
            # A route is long, and seldom changes.
            second, before = math.floor(simulation.time), self._route_second
            self._route_second = second
            for topic in _STATES:
                if topic != _ROUTE or second != before:
                    self._show(topic, self._wanted[topic], LazyPublisher.send)

    def greet(self) -> None:
        """Shows new subscribers the state of a paused run."""
        for topic in _STATES:
            owed = {name: lazy for name, lazy in self._wanted[topic].items() if lazy.owes_state()}
            self._show(topic, owed, LazyPublisher.repeat)

    def deliver(self, links: list[Link]) -> None:
        publishers = self._wanted[_RX]
        inboxes: defaultdict[str, list[Link]] = defaultdict(list)
        for link in links:
            if link.receiver in publishers and link.received is not None:
                inboxes[link.receiver].append(link)
        for vehicle, inbox in inboxes.items():
            publishers[vehicle].send(packets_message(inbox))

    def _show(
        self,
        topic: str,
        publishers: dict[str, LazyPublisher],
        send: Callable[[LazyPublisher, Any], None],
    ) -> None:
        if not publishers:
            return
        build = getattr(self._messages, topic)
        for row, vehicle in enumerate(self._simulation.fleet().id):
            if vehicle in publishers:
                send(publishers[vehicle], build(row))

    def _open(self, vehicle: str, topic: str) -> None:
        view = self._simulation.view
        if topic in _ONLY_FOR_CARS and (vehicle in view.stations or vehicle in view.pedestrians):
            return
        if vehicle in view.servers and topic not in (_RX, _TX):
            return
        name = f"vehicles/{self._names[vehicle]}/{topic}"
        if topic in _SUBSCRIBED and vehicle not in self._subscriptions[topic]:
            kind, qos = _SUBSCRIBED[topic]
            take = self._member.bursty(partial(self._take, vehicle, topic))
            self._subscriptions[topic][vehicle] = self._node.create_subscription(
                kind, name, take, qos
            )
        elif topic in _PUBLISHED and vehicle not in self._publishers[topic]:
            kind, qos = _PUBLISHED[topic]
            publisher = self._node.create_publisher(kind, name, qos)
            self._publishers[topic][vehicle] = LazyPublisher(publisher, None)

    def _take(self, vehicle: str, topic: str, message: Any) -> None:
        (self.postbox if topic == _TX else self.speed_commands).take(vehicle, message)
