"""The bridge node: shows a run on the ROS graph, and takes other nodes' requests."""

import time
from array import array
from collections.abc import Sequence
from typing import Any

from colossumo_msgs import msg
from rosgraph_msgs.msg import Clock

from colossumo_ros.core.packets import Link
from colossumo_ros.ros import frames, qos
from colossumo_ros.ros.bag import Bag
from colossumo_ros.ros.bridge.control import Control
from colossumo_ros.ros.bridge.diagnostics import Diagnostics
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
    """Publishes each step. Its topics and services outlast a run, so a reset disconnects nobody."""

    def __init__(
        self,
        member: Member,
        node: Any,
        parameters: Parameters,
        names: Names,
        participants: Sequence[RemoteParticipant],
    ) -> None:
        self._member = member
        self._node = node
        self._parameters = parameters
        self._names = names
        self._participants = participants
        self._bag = bag = Bag() if parameters.record else None
        self._clock = self._lazy_publisher(Clock, "/clock", qos.NEWEST)
        self._fleet = self._lazy_publisher(msg.Fleet, "fleet", qos.STATE)
        self._packets = self._lazy_publisher(msg.Packets, "v2x/packets", qos.EVENTS)
        self._signals = self._lazy_publisher(msg.Signals, "signals", qos.STATE)
        self._tf = frames.TFMessage and self._lazy_publisher(
            frames.TFMessage, "/tf", qos.TRANSFORMS
        )
        self._topics = [self._clock, self._fleet, self._packets, self._signals]
        self._topics += filter(None, [self._tf])
        self._vehicles = VehicleTopics(member, node, names, bag)
        follow = "" if parameters.follow is None else str(parameters.follow)
        self.visualizer = Visualizer(member, node.get_namespace(), follow, bag, self._tf)
        self.control = Control(member, node)
        self.diagnostics = Diagnostics(node)
        self.diagnostics.checks["v2x/tx"] = lambda: self._vehicles.postbox.status()
        for participant in participants:
            participant.on_wait = self.diagnostics.on_wait
        self._end_is_kept = False
        self._next_look = self._next_survey = 0.0

    def on_start(self, run: Run) -> None:
        self._simulation = simulation = run.simulation
        run.paused = run.paused or not self._parameters.autostart
        self.control.begin(run)
        self.diagnostics.begin(run)
        self._vehicles.begin(simulation)
        if self._bag:
            assert simulation.folder
            folder = simulation.options.home / simulation.folder / "bag"
            self._bag.open(folder, lambda: frames.nanoseconds(simulation.time))
        if self._next_survey:  # after a reset, listeners must turn their clocks back first
            self._clock.repeat(Clock(clock=frames.stamp(simulation.time)))
        self.visualizer.begin(simulation)
        if run.paused:
            view = simulation.view
            first = [car for p in view.platoons if not p.settings.depart for car in p.cars]
            self._vehicles.advertise_ahead([*first, *view.stations, *view.servers])
        for participant in self._participants:
            participant.shake_hands()
        self._next_survey = 0.0
        self.on_tick(run)
        self.control.answer_reset()

    def on_step(self, run: Run) -> None:
        vehicles = self._vehicles
        if run.simulation.arrivals:
            vehicles.welcome()
        if vehicles.postbox.waiting:
            vehicles.postbox.send()
        vehicles.speed_commands.apply()
        self._publish()
        if vehicles.wanted:
            vehicles.publish()
        if self.visualizer.wanted:
            self.visualizer.on_step()
        self.control.on_step()

    def on_tick(self, run: Run) -> None:
        self._member.drain()
        for topic in self._topics:
            topic.look()
        now, ended = time.monotonic(), self.control.ended
        still = ended or (run.paused and not run.steps_allowed)
        if now >= self._next_survey:
            self._next_survey = now + _SURVEY
            if not ended:
                self._survey()
            if still:  # else a node that starts during a pause would never learn the time
                self._clock.repeat(Clock(clock=frames.stamp(run.simulation.time)))
        elif now >= self._next_look and not ended:
            self._next_look = now + _LOOK
            self._vehicles.look()
        if still:
            self._greet(ended)
        self.visualizer.on_tick(still)
        self.diagnostics.on_tick()

    def on_end(self, run: Run) -> None:
        self.control.on_end()
        if self._bag:
            try:
                self._bag.close()
            except OSError as error:
                run.simulation.note_failure(error)
        # SUMO is about to close, and after a failure it may not answer even now.
        ended_well = run.simulation.log.summary.status in ("completed", "stopped")
        self._end_is_kept = ended_well and self._parameters.keep_open
        self.visualizer.on_end(self._end_is_kept)

    def show_testbed_links(self, links: list[Link]) -> None:
        """Shows and records what real radios carried. The relay's node has it on v2x/packets."""
        self._vehicles.deliver(links)
        if self.visualizer.wanted:
            self.visualizer.note(links)
        if self._bag:
            self._bag.write(self._packets.publisher, packets_message(links))

    def _lazy_publisher(self, kind: Any, topic: str, profile: Any) -> LazyPublisher:
        return LazyPublisher(self._node.create_publisher(kind, topic, profile), self._bag)

    def _survey(self) -> None:
        view = self._simulation.view
        present = {*view.cars, *view.stations, *view.pedestrians, *view.servers}
        if not self._simulation.step:
            present.update(car for platoon in view.platoons for car in platoon.cars)
        self._vehicles.survey(present)
        self._names.keep(present)

    def _greet(self, ended: bool) -> None:
        if ended and not self._end_is_kept:
            return
        if self._fleet.owes_state():
            self._fleet.repeat(self._fleet_message())
        if self._tf and self._tf.owes_state():
            self._tf.repeat(self._transforms())
        if not ended:
            if self._signals.owes_state():
                self._signals.repeat(self._signals_message())
            self._vehicles.greet()

    def _publish(self) -> None:
        simulation = self._simulation
        if self._clock.wanted:
            self._clock.send(Clock(clock=frames.stamp(simulation.time)))
        if self._packets.wanted and simulation.links:
            self._packets.send(packets_message(simulation.links))
        if self._fleet.wanted and simulation.sampled:
            self._fleet.send(self._fleet_message())
        if self._signals.wanted and simulation.sampled and simulation.view.signals.ids:
            self._signals.send(self._signals_message())
        if self._tf and self._tf.wanted and simulation.sampled:
            self._tf.send(self._transforms())

    def _fleet_message(self) -> Any:
        message = fleet_message(self._simulation.fleet())
        message.name = [self._names[vehicle] for vehicle in message.id]
        return message

    def _signals_message(self) -> Any:
        signals, now = self._simulation.view.signals, self._simulation.time
        phases, remaining = signals.timings(now)
        return msg.Signals(
            time=now,
            id=signals.ids,
            state=signals.signal_states(),
            phase=array("i", phases),
            remaining=array("d", remaining),
        )

    def _transforms(self) -> Any:
        fleet = self._simulation.fleet()
        in_map = frames.header(fleet.time)
        return frames.TFMessage(
            transforms=[
                frames.transform(in_map, frames.base_link(self._names[vehicle]), x, y, yaw)
                for vehicle, x, y, yaw in zip(fleet.id, fleet.x, fleet.y, fleet.yaw, strict=True)
            ]
        )
