"""The bridge node: shows a run on the ROS graph, and serves calls to its vehicles."""

from collections.abc import Sequence
from typing import Any

from colossumo_msgs import msg, srv
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from colossumo_ros.core.errors import CommandError
from colossumo_ros.ros.conversions import fleet_message, packets_message
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.names import Names
from colossumo_ros.ros.participant import RemoteParticipant
from colossumo_ros.simulation.run import Attachment, Run

_CLOCK = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class Bridge(Attachment):
    def __init__(
        self, member: Member, node: Any, names: Names, participants: Sequence[RemoteParticipant]
    ) -> None:
        self._member = member
        self._node = node
        self._names = names
        self._participants = participants
        self._clock = node.create_publisher(Clock, "/clock", _CLOCK)
        self._fleet = node.create_publisher(msg.Fleet, "fleet", 10)
        self._packets = node.create_publisher(msg.Packets, "v2x/packets", 100)
        self._heard: list[Any] = []  # the publishers that have a subscriber

    def on_start(self, run: Run) -> None:
        self._simulation = run.simulation
        self._node.create_service(srv.ApiCall, "api_call", self._call)
        for participant in self._participants:
            participant.warn = run.simulation.log.warn
            participant.shake_hands()
        self.on_tick(run)

    def on_step(self, run: Run) -> None:
        simulation = run.simulation
        for vehicle in simulation.departures:
            self._names.release(vehicle)
        heard = self._heard
        if not heard:
            return
        if self._clock in heard:
            now = Time(nanoseconds=round(simulation.time * 1000) * 1_000_000)
            self._clock.publish(Clock(clock=now.to_msg()))
        if self._fleet in heard and simulation.sampled:
            self._fleet.publish(fleet_message(simulation.fleet()))
        if self._packets in heard and simulation.links:
            self._packets.publish(packets_message(simulation.links))

    def on_tick(self, run: Run) -> None:
        self._member.spin(0)
        publishers = (self._clock, self._fleet, self._packets)
        self._heard = [each for each in publishers if each.get_subscription_count()]

    def on_end(self, run: Run) -> None:
        for participant in self._participants:
            participant.dismiss()

    def _call(self, request: Any, response: Any) -> Any:
        try:
            response.result = self._simulation.call(
                request.vehicle, request.name, request.arguments
            )
            response.success = True
        except CommandError as error:
            response.error = str(error)
        return response
