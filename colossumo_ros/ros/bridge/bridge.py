"""The bridge node: shows a run on the ROS graph, and takes other nodes' requests."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from colossumo_msgs import msg
from rosgraph_msgs.msg import Clock

from colossumo_ros.core.packets import Link
from colossumo_ros.ros import frames, qos
from colossumo_ros.ros.bag import Bag
from colossumo_ros.ros.bridge.control import Control
from colossumo_ros.ros.bridge.diagnostics import Diagnostics, Status
from colossumo_ros.ros.bridge.parameters import Parameters
from colossumo_ros.ros.bridge.vehicle_topics import VehicleTopics
from colossumo_ros.ros.lazy_publisher import LazyPublisher
from colossumo_ros.ros.lockstep.conversions import fleet_message, packets_message
from colossumo_ros.ros.lockstep.participant import RemoteParticipant
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.names import Names
from colossumo_ros.ros.viz.visualizer import Visualizer
from colossumo_ros.simulation.run import Attachment, Run

_LOOK = 0.1  # s of wall time between counts of the vehicles' subscribers
_SURVEY = 0.5  # and between readings of the whole graph


class Bridge(Attachment):
    def __init__(
        self,
        member: Member,
        node: Any,
        parameters: Parameters,
        names: Names,
        participants: Sequence[RemoteParticipant],
    ) -> None:
        self.checks: Mapping[str, Callable[[], Status]] = {}  # more rows for /diagnostics
        self._member = member
        self._node = node
        self._parameters = parameters
        self._names = names
        self._participants = participants
        self._bag: Bag | None = None
        self._control: Control | None = None
        self._wanted = False
        self._next_look = self._next_survey = 0.0

    def on_start(self, run: Run) -> None:
        member, node = self._member, self._node
        self._simulation = simulation = run.simulation
        run.paused |= not self._parameters.autostart
        if self._parameters.record:
            assert simulation.folder
            folder = simulation.options.home / simulation.folder / "bag"
            self._bag = Bag(folder, lambda: frames.nanoseconds(simulation.time))
        self._clock = self._lazy_publisher(Clock, "/clock", qos.NEWEST)
        self._fleet = self._lazy_publisher(msg.Fleet, "fleet", qos.STATE)
        self._packets = self._lazy_publisher(msg.Packets, "v2x/packets", qos.EVENTS)
        self._tf = frames.TFMessage and self._lazy_publisher(
            frames.TFMessage, "/tf", qos.TRANSFORMS
        )
        self._topics = [self._clock, self._fleet, self._packets, *filter(None, [self._tf])]
        self._vehicles = VehicleTopics(member, node, self._names, simulation, self._bag)
        self._visualizer = Visualizer(member, node.get_namespace(), run, self._bag, self._tf)
        self._control = Control(member, node, run)
        self._diagnostics = Diagnostics(node, run)
        self._diagnostics.checks |= {"v2x/tx": self._vehicles.postbox.status, **self.checks}
        for participant in self._participants:
            participant.on_wait = self._diagnostics.on_wait
            participant.shake_hands()
        self.on_tick(run)

    def on_step(self, run: Run) -> None:
        vehicles = self._vehicles
        if run.simulation.arrivals:
            vehicles.welcome()
        if vehicles.postbox.waiting:
            vehicles.postbox.send()
        if self._wanted:
            self._publish()
        if vehicles.wanted:
            vehicles.publish()
        if self._visualizer.wanted:
            self._visualizer.on_step()
        if run.paused and self._control:
            self._control.on_step()

    def on_tick(self, run: Run) -> None:
        self._member.drain()
        self._wanted = any([lazy.look() for lazy in self._topics])  # noqa: C419 - all look
        now = time.monotonic()
        if now >= self._next_survey:
            self._next_survey = now + _SURVEY
            self._survey(run)
        elif now >= self._next_look:
            self._next_look = now + _LOOK
            self._vehicles.look()
        self._visualizer.on_tick()
        self._diagnostics.on_tick()

    def on_end(self, run: Run) -> None:
        if self._control:
            self._control.on_end()
        for participant in self._participants:
            participant.dismiss()
        for participant in self._participants:
            participant.see_off()
        if self._bag:
            self._bag.close()

    def show_testbed_links(self, links: list[Link]) -> None:
        """What real radios carried, which the relay's node publishes on v2x/packets."""
        self._vehicles.deliver(links)
        if self._visualizer.wanted:
            self._visualizer.note(links)
        if self._bag:
            self._bag.write(self._packets.publisher, packets_message(links))

    def _lazy_publisher(self, kind: Any, topic: str, profile: Any) -> LazyPublisher:
        return LazyPublisher(self._node.create_publisher(kind, topic, profile), self._bag)

    def _survey(self, run: Run) -> None:
        vehicles = run.simulation.view
        present = {*vehicles.cars, *vehicles.stations}
        self._vehicles.survey(present)
        self._names.keep(present)
        if run.paused:
            # Else a node that starts during a pause would never learn the time.
            self._clock.publisher.publish(Clock(clock=frames.stamp(run.simulation.time)))

    def _publish(self) -> None:
        simulation = self._simulation
        if self._clock.wanted:
            self._clock.send(Clock(clock=frames.stamp(simulation.time)))
        if self._packets.wanted and simulation.links:
            self._packets.send(packets_message(simulation.links))
        if self._fleet.wanted and simulation.sampled:
            message = fleet_message(simulation.fleet())
            message.name = [self._names[vehicle] for vehicle in message.id]
            self._fleet.send(message)
        if self._tf and self._tf.wanted and simulation.sampled:
            self._tf.send(self._transforms())

    def _transforms(self) -> Any:
        fleet = self._simulation.fleet()
        in_map = frames.header(fleet.time)
        return frames.TFMessage(
            transforms=[
                frames.transform(in_map, frames.base_link(self._names[vehicle]), x, y, yaw)
                for vehicle, x, y, yaw in zip(fleet.id, fleet.x, fleet.y, fleet.yaw, strict=True)
            ]
        )
