"""The relay's side of the exchange with our node agents. It never waits for one."""

import time
import uuid
from collections.abc import Callable
from typing import Any

import msgspec

from colossumo_ros.code.file_watch import merge_inputs
from colossumo_ros.colosseum.protocol import agent_wire, wire
from colossumo_ros.colosseum.protocol.addresses import radio_address
from colossumo_ros.colosseum.protocol.agent_wire import HEARTBEAT, TO_AGENT, Report
from colossumo_ros.colosseum.protocol.limits import RateLimit
from colossumo_ros.colosseum.relay.clocks import ClockOffset
from colossumo_ros.colosseum.relay.events import NodeSilent, NodeStarted
from colossumo_ros.colosseum.relay.expected_code import ExpectedCode
from colossumo_ros.colosseum.relay.nodes import MOST_NODES, Allocation, Pool
from colossumo_ros.colosseum.relay.receptions import Receptions
from colossumo_ros.colosseum.relay.surroundings import surroundings, walls_around
from colossumo_ros.colosseum.relay.updates import delete_vehicle, new_vehicle
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.packets import Link
from colossumo_ros.core.version import VERSION
from colossumo_ros.results.summary import NodesSummary
from colossumo_ros.simulation.engine import Engine

SILENT_AFTER = 3.0  # s
MOST_REPORTS = 2000  # a second, from each agent
_PING_INTERVAL = 0.2
_NOTABLY_LATE = 0.5  # simulated s between a vehicle's allocation and its application's start


class Remote:
    """What is known of one agent."""

    def __init__(self, key: str, report: Report) -> None:
        self.topic = TO_AGENT + key
        self.name = f"node {key}" if key.isdecimal() else f"the node of {wire.name_in(key[1:])}"
        self.report = report
        self.heard = time.monotonic()
        self.pinged = 0.0
        self.clock = ClockOffset()
        self.former_instance = ""
        self.allocation: Allocation | None = None  # the last that it was given
        self.former_allocation: Allocation | None = None
        self.running = self.silent = False
        self._dropped_before = report.dropped

    @property
    def dropped(self) -> int:
        return max(self.report.dropped - self._dropped_before, 0)

    @property
    def on_loopback(self) -> bool:
        listed = self.allocation.node.address if self.allocation else None
        return (radio_address(self.report.address, listed) or "").startswith("127.")


class Agents:
    def __init__(
        self,
        simulation: Engine,
        pool: Pool,
        publish: Callable[[str, bytes], None],
        show: Callable[[list[Link]], None],
    ) -> None:
        self.remotes: dict[str, Remote] = {}
        self.silent: set[str] = set()  # the vehicles whose agents ever fell silent
        self.receptions = Receptions(simulation, pool, self._offset_of, show)
        self._simulation = simulation
        self._log = simulation.log
        self._pool = pool
        self._publish = publish
        self._run = uuid.uuid4().hex[:12]
        self._of_vehicle: dict[str, Remote] = {}
        self._allocated_at: dict[str, float] = {}
        self._limit = RateLimit(MOST_REPORTS, "reports")
        self._next_round = self._broker_away_at = 0.0
        self._expected = ExpectedCode(simulation.scenario, self._log.warn)

    def __contains__(self, vehicle: str) -> bool:
        return vehicle in self._of_vehicle

    def is_running(self, vehicle: str) -> bool:
        return vehicle in self._of_vehicle and self._of_vehicle[vehicle].running

    def is_ready(self, vehicle: str) -> bool:
        """Whether its agent has loaded its application."""
        remote = self._of_vehicle.get(vehicle)
        return bool(remote and self._holds(remote, self._pool.allocations[vehicle]))

    @property
    def all_back(self) -> bool:
        """Whether every agent that was at work has been heard since `forget_silence`."""
        return all(r.silent or r.heard > self._broker_away_at for r in self._of_vehicle.values())

    @property
    def all_ended(self) -> bool:
        return all(r.silent or not self._holds(r, r.allocation) for r in self.remotes.values())

    def forget_silence(self) -> None:
        """Counts every agent's silence from now, because it is the broker that is away."""
        self._broker_away_at = time.monotonic()

    def allocations_changed(self, taken: list[Allocation], given_up: list[Allocation]) -> None:
        for allocation in given_up:
            vehicle = allocation.arrival.vehicle
            self._allocated_at.pop(vehicle, None)
            self.receptions.left(vehicle)
            if remote := self._of_vehicle.pop(vehicle, None):
                self._send(remote, delete_vehicle(allocation))
        for allocation in taken:
            vehicle = allocation.arrival.vehicle
            self._allocated_at[vehicle] = self._simulation.time
            for key in (str(allocation.node.id), f"@{wire.topic_level(vehicle)}"):
                if key in self.remotes:
                    self._assign(self.remotes[key], allocation)
        self._send_peers()

    def push(self, started: bool, pace: float) -> None:
        """Sends each agent its vehicle's state."""
        if not self._of_vehicle:
            return
        simulation = self._simulation
        snapshots = simulation.view.snapshots(self._of_vehicle, simulation.time)
        self.receptions.distances.note(simulation.time, snapshots)
        reach = simulation.setup.sensor.range
        nearby = surroundings(simulation.fleet(), list(snapshots), reach)
        for vehicle, remote in self._of_vehicle.items():
            token, snapshot = self._token(self._pool.allocations[vehicle]), snapshots[vehicle]
            walls = walls_around(simulation.view.buildings.walls, snapshot.state, reach)
            push = agent_wire.Push(
                token, simulation.step, started, pace, snapshot, nearby[vehicle], walls
            )
            self._send(remote, push)

    def tick(self) -> None:
        """Pings one agent, repeats the list of peers, and warns of agents that are silent."""
        self.receptions.settle()
        now = time.monotonic()
        # One at a time: in a crowd an answer queues on its way back, and that skews the offset.
        stalest = min(self._of_vehicle.values(), key=lambda remote: remote.pinged, default=None)
        if stalest and now - stalest.pinged > _PING_INTERVAL:
            self._ping(stalest)
        if now >= self._next_round:
            self._next_round = now + HEARTBEAT
            self._send_peers()
        for vehicle, remote in self._of_vehicle.items():
            if not remote.silent and now - max(remote.heard, self._broker_away_at) > SILENT_AFTER:
                remote.silent = True
                self.silent.add(vehicle)
                self._log.event(vehicle, NodeSilent(self._pool.allocations[vehicle].node.id))
                text = f"{remote.name}, which runs {vehicle}, has been silent for "
                text += f"{SILENT_AFTER:g} s, at {self._simulation.time:g} s"
                self._log.warn(text, f"silent {remote.name}")

    def hear(self, key: str, report: Report) -> None:
        """Takes an agent's report. Raises RunError if the agent cannot run its vehicle."""
        self._limit.check(key)
        remote = self._remote(key, report)
        if report.ping and report.ping.asker == self._run:
            remote.clock.add(report.ping.clock, report.clock, time.time())
        for allocation in (remote.former_allocation, remote.allocation):
            if allocation and report.allocation == self._token(allocation):
                self._take(remote, allocation, report)
        allocation = self._allocation_for(key)
        if allocation and not self._holds(remote, allocation) and not report.ended:
            self._assign(remote, allocation)
            self._send_peers()
        elif not allocation and report.allocation and not report.ended:
            self._send(remote, wire.DeleteVehicle("", 0))  # it missed the end of its last one

    def fill(self, summary: NodesSummary) -> None:
        """Adds to the summary what is known of the agents that had a vehicle."""
        used = {key: remote for key, remote in sorted(self.remotes.items()) if remote.allocation}
        if at_nodes := sum(remote.dropped for remote in used.values()):
            summary.dropped["at nodes"] = at_nodes
        summary.rehearsal = all(remote.on_loopback for remote in used.values()) if used else None
        summary.clock_offsets = {key: remote.clock.offset for key, remote in used.items()}

    def _remote(self, key: str, report: Report) -> Remote:
        remote = self.remotes.get(key)
        if remote is None:
            if len(self.remotes) >= 4 * MOST_NODES:
                raise wire.Malformed("there are too many agents", "out of range")
            remote = self.remotes[key] = Remote(key, report)
        elif report.instance != remote.report.instance:
            if report.instance == remote.former_instance and self._allocation_for(key):
                raise RunError(f"two agents are running as {remote.name}; stop one")
            remote.former_instance, remote.running = remote.report.instance, False
        elif report.serial > remote.report.serial + 1 and remote.running:
            text = f"reports from {remote.name} were lost near {self._simulation.time:g} s"
            self._log.warn(f"{text}, so records are missing and packets may count as lost", "gap")
        remote.report, remote.heard, remote.silent = report, time.monotonic(), False
        return remote

    def _take(self, remote: Remote, allocation: Allocation, report: Report) -> None:
        vehicle = allocation.arrival.vehicle
        if any(record.vehicle != vehicle for record in report.records):
            raise wire.Malformed(f"{remote.name} spoke for another vehicle", "out of range")
        present = self._pool.allocations.get(vehicle) is allocation
        self.receptions.take_report(vehicle, report, present)
        self._log.records(report.records)
        if report.error:
            raise RunError(f"{remote.name}: {report.error}")
        if read := self._expected.check_read(remote.name, report):
            merge_inputs(self._log.inputs, read)
        if not remote.running:
            self._expected.compare_nodes(remote.name, report.in_use)
        if present and report.running and not remote.running:
            remote.running = True
            self._note_start(remote, allocation, report)

    def _note_start(self, remote: Remote, allocation: Allocation, report: Report) -> None:
        vehicle, now = allocation.arrival.vehicle, self._simulation.time
        self._log.event(vehicle, NodeStarted(allocation.node.id, report.in_use))
        late = now - self._allocated_at[vehicle]
        if late > _NOTABLY_LATE * max(self._simulation.options.pace, 1):
            text = f"{remote.name} started the application of {vehicle} {late:.1f} s late"
            self._log.warn(f"{text} (events.csv has any others)", "late start")

    def _assign(self, remote: Remote, allocation: Allocation) -> None:
        vehicle, arrival = allocation.arrival.vehicle, allocation.arrival
        other = self._of_vehicle.get(vehicle, remote)
        if other is not remote and not other.silent:
            raise RunError(f"two agents want to run {vehicle}; stop one")
        self._of_vehicle[vehicle] = remote
        if remote.allocation is not allocation:
            remote.former_allocation, remote.allocation = remote.allocation, allocation
            remote.running = False
        if remote.report.version != VERSION:
            text = f"{remote.name} has colossumo {remote.report.version}"
            raise RunError(f"{text}, and this is {VERSION}; give it this one")
        announced = msgspec.structs.asdict(new_vehicle(allocation, remote=True))
        more: dict[str, Any] = {
            "allocation": self._token(allocation),
            "kind": arrival.kind,
            "setup": arrival.setup,
            **self._expected.for_vehicle(arrival),
        }
        if not remote.pinged:  # so that its clock's offset is known before its first packet
            self._ping(remote)
        self._send(remote, agent_wire.Assignment(**announced | more))

    def _allocation_for(self, key: str) -> Allocation | None:
        if key.startswith("@"):
            return self._pool.allocations.get(wire.name_in(key[1:]))
        return self._pool.on_node.get(key)

    def _holds(self, remote: Remote, allocation: Allocation | None) -> bool:
        return bool(
            allocation
            and remote.report.allocation == self._token(allocation)
            and not remote.report.ended
        )

    def _send_peers(self) -> None:
        if not self._of_vehicle:
            return
        peers = []
        for vehicle, allocation in self._pool.allocations.items():
            remote, address = self._of_vehicle.get(vehicle), allocation.node.address
            address = radio_address(remote.report.address, address) if remote else address
            peers.append(agent_wire.Peer(vehicle, address, remote is not None))
        payload = wire.encode(agent_wire.Peers(peers))
        for remote in self._of_vehicle.values():
            self._publish(remote.topic, payload)

    def _offset_of(self, vehicle: str) -> float | None:
        if remote := self._of_vehicle.get(vehicle):
            return remote.clock.offset
        for remote in self.remotes.values():  # the vehicle may have just left
            if remote.allocation and remote.allocation.arrival.vehicle == vehicle:
                return remote.clock.offset
        return None

    def _ping(self, remote: Remote) -> None:
        remote.pinged = time.monotonic()
        self._send(remote, agent_wire.Ping(self._run, time.time()))

    def _send(self, remote: Remote, content: wire.Content) -> None:
        self._publish(remote.topic, wire.encode(content))

    def _token(self, allocation: Allocation) -> str:
        """Names an allocation on the wire."""
        return f"{self._run}/{allocation.number}"
