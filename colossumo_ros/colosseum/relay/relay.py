"""The relay: tells the testbed about a run, obeys its signals, and serves its applications."""

import time
from collections import deque
from collections.abc import Callable, Sequence

from msgspec import Struct

from colossumo_ros.colosseum.protocol import agent_wire, wire
from colossumo_ros.colosseum.protocol.agent_wire import FROM_AGENT, PUSH_INTERVAL, RELAYS
from colossumo_ros.colosseum.protocol.connection import Broker, Connection
from colossumo_ros.colosseum.protocol.limits import Drops
from colossumo_ros.colosseum.relay.agents import SILENT_AFTER, Agents
from colossumo_ros.colosseum.relay.calls import Calls
from colossumo_ros.colosseum.relay.events import NodeAssigned, NodeSilent, StartSignal, StopSignal
from colossumo_ros.colosseum.relay.nodes import Allocation, Node, numbered_nodes
from colossumo_ros.colosseum.relay.preflight import checked_pool
from colossumo_ros.colosseum.relay.presence import BrokerWatch
from colossumo_ros.colosseum.relay.starter import Starter
from colossumo_ros.colosseum.relay.updates import Updates, delete_vehicle, new_vehicle
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.core.exchange import Arrival, StepInput, StepOutput
from colossumo_ros.core.packets import Link
from colossumo_ros.core.state import Fleet
from colossumo_ros.results.summary import NodesSummary, Summary
from colossumo_ros.scenario.checks import check_applications
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.barrier import LocalHost, Participant, in_turn
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, Run
from colossumo_ros.traffic.network.projection import projection_of

_TOPICS = (wire.SIGNALS, f"{wire.CALLS}#", f"{FROM_AGENT}+", RELAYS)
_MOST_EARLY = 1000  # messages that are kept from before the first step
_LAST_REPORT_SECONDS = 1.5  # for the agents' last reports, once the run has ended
_PAUSED_PUSH_INTERVAL = 0.1  # s of wall time


class RelaySettings(Struct, frozen=True):
    broker: Broker
    nodes: Sequence[Node] = tuple(numbered_nodes(32))
    dialect: wire.Dialect = "array"
    test: bool = False  # the applications stay on this machine, and no start signal is needed
    position_rate: float | None = None  # Hz; None is every step
    patience: float = 30.0  # s that the broker may be away
    expects_calls: bool = True  # whether a vehicle that makes none is a cause for a warning
    start_when_ready: bool = False  # it sends the start signal itself
    start_at: float | None = None  # the wall clock's time at which simulated time is to begin


class Relay(Attachment):
    """Links a run to the testbed. Enter it, attach it to the run, and give the run its `idle`.

    It is also the Participant for vehicles whose applications are at the far end of the broker.
    Those never take part in the lock-step, so it answers every step at once, with nothing.
    """

    name = "relay"

    def __init__(
        self,
        scenario: Scenario,
        settings: RelaySettings,
        say: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.settings = settings
        self.pool = checked_pool(scenario, settings.nodes, settings.test)
        self.started = settings.test
        self.drops = Drops(say)
        self.connection = Connection(settings.broker, _TOPICS, self._handle, self.drops)
        self.watch = BrokerWatch(self.connection, settings.patience, say)
        self.on_links: list[Callable[[list[Link]], None]] = []  # told of each reception and loss
        self.summary = NodesSummary(len(settings.nodes))
        self._say = say
        # None until the first update is out. Whatever comes before may be meant for another run.
        self._run: Run | None = None
        self._early: deque[tuple[str, bytes]] = deque(maxlen=_MOST_EARLY)
        self._unheard: dict[str, float] = {}  # when each vehicle with no sign of life got its node
        self._next_push = 0.0

    def __enter__(self) -> "Relay":
        self.connection.open()
        try:
            self.watch.check_alone()
        except BaseException:
            self.connection.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def run(
        self, scenario: Scenario, options: Options, attachments: Sequence[Attachment] = ()
    ) -> Summary:
        """Carries out a whole run, with no ROS graph."""
        runner: Participant = self
        if self.settings.test:
            check_applications(scenario)
            runner = LocalHost()
        with self:
            simulation = Engine(scenario, options, in_turn([runner]))
            return Run(simulation, [*attachments, self], self.idle).drive()

    between_steps = False  # Its nodes keep their own time.

    def offer(self, given: StepInput) -> None:
        self._output = StepOutput(given.step)

    def collect(self) -> StepOutput:
        return self._output

    def idle(self, seconds: float) -> None:
        self.connection.poll(seconds)

    def on_start(self, run: Run) -> None:
        simulation, settings = run.simulation, self.settings
        network = simulation.view.network_file
        self._updates = Updates(
            settings.dialect, projection_of(network, simulation.scenario.sumo.origin)
        )
        self.calls = Calls(simulation, self.pool)
        self.agents = Agents(simulation, self.pool, self.connection.publish, self._show)
        self.drops.warn = simulation.log.warn
        interval = 1 / settings.position_rate if settings.position_rate else 0
        self._position_steps = max(round(interval / simulation.clock.step_length), 1)
        self._push_steps = simulation.clock.steps(PUSH_INTERVAL)
        simulation.log.summary.colosseum = self.summary
        if not settings.test:
            simulation.log.summary.repeatable = False
            if not 0 < run.pace <= 1:
                simulation.log.warn("the run is faster than real time, so nodes may not keep up")

    def on_step(self, run: Run) -> None:
        simulation = run.simulation
        if simulation.step == 1:
            # Loading a large network takes long enough for the broker to have dropped us.
            self.watch.check_again()
        news: list[wire.Content] = [wire.Time(simulation.time)]
        if simulation.arrivals or simulation.departures:
            changes = self.pool.change(self._arrivals_for_nodes(simulation), simulation.departures)
            news += self._change_allocations(run, *changes)
        positions_due = (simulation.step - 1) % self._position_steps == 0
        self._publish_update(news, simulation.fleet() if positions_due or len(news) > 1 else None)
        if simulation.step == 1:
            self._after_first_step(run)
        elif not self.started:  # the run was started some other way, such as by a ROS service
            self._start(run)
        if simulation.step % self._push_steps == 0:
            self._push(run)
        self.connection.poll(0)  # a run that is behind its pace never idles
        for vehicle, since in list(self._unheard.items()):
            if self.agents.is_running(vehicle):
                del self._unheard[vehicle]
            elif simulation.time - since > SILENT_AFTER * max(run.pace, 1):
                self._note_unheard(run, vehicle)

    def on_tick(self, run: Run) -> None:
        if not self._run:
            return
        self.watch.tick(run, self._all_back)
        self.summary.broker_outages = self.watch.outages
        if self.watch.away_since is not None:
            self.agents.forget_silence()
        self.agents.tick()
        if self.settings.start_when_ready and not self.started:
            self._starter.tick(self.agents, self.pool)
        if run.paused and time.monotonic() >= self._next_push:
            self._next_push = time.monotonic() + _PAUSED_PUSH_INTERVAL
            self._push(run)

    def on_end(self, run: Run) -> None:
        if not self._run:
            return
        try:
            self._release_nodes(run)
        finally:
            self._sum_up(run)

    def _arrivals_for_nodes(self, simulation: Engine) -> list[Arrival]:
        owners = simulation.view.radios
        return [a for a in simulation.arrivals if self.settings.test or owners[a.vehicle] is self]

    def _change_allocations(
        self, run: Run, taken: list[Allocation], given_up: list[Allocation]
    ) -> list[wire.Content]:
        log, remote = run.simulation.log, not self.settings.test
        for allocation in given_up:
            self.calls.forget(allocation.arrival.vehicle)
            self._unheard.pop(allocation.arrival.vehicle, None)
        if remote:
            for allocation in taken:
                log.event(allocation.arrival.vehicle, NodeAssigned(allocation.node.id))
                if self.settings.expects_calls:
                    self._unheard[allocation.arrival.vehicle] = run.simulation.time
            self.agents.allocations_changed(taken, given_up)
        if self.pool.waiting:
            text = f"all {len(self.pool.nodes)} nodes are taken or kept at {log.time:g} s"
            log.warn(f"{text}, so {next(iter(self.pool.waiting))} and others wait for one", "nodes")
        return [
            *map(delete_vehicle, given_up),
            *[new_vehicle(allocation, remote) for allocation in taken],
        ]

    def _after_first_step(self, run: Run) -> None:
        self._run = run
        begin = self.settings.start_at
        # The run has taken its first step, so it goes on from there.
        self._starter = Starter(self.connection, begin and begin + run.simulation.clock.step_length)
        if left_out := [a.vehicle for a in self.pool.waiting.values() if a.kind == "platoon"]:
            raise InputError(f"--nodes gives too few for the platoons: {left_out[0]} has none")
        if not self.started:
            run.paused = True
            self._say(f"waiting for start_simulation on {wire.SIGNALS} at {self.settings.broker}")
        while self._early:
            self.connection.deliver(*self._early.popleft())

    def _publish_update(self, news: list[wire.Content], fleet: Fleet | None) -> None:
        for topic, payload in self._updates.payloads(news, self.pool.allocations, fleet):
            self.connection.publish(topic, payload)

    def _push(self, run: Run) -> None:
        self.agents.push(self.started, 0.0 if run.paused or run.simulation.finished else run.pace)

    def _start(self, run: Run) -> None:
        self.started = True
        self._say("started")
        self._push(run)

    def _handle(self, topic: str, payload: bytes) -> None:
        run = self._run
        if topic == RELAYS:
            self.watch.hear(wire.decode(payload, agent_wire.Presence))
        elif not run:
            if not topic.startswith(FROM_AGENT):  # agents repeat themselves
                self._early.append((topic, payload[: wire.MOST_BYTES + 1]))
        elif topic == wire.SIGNALS:
            for signal in wire.decode_signals(payload):
                self._obey(run, signal)
        elif topic.startswith(FROM_AGENT):
            report = wire.decode(payload, agent_wire.Report)
            if not self.settings.test:
                self.agents.hear(topic.removeprefix(FROM_AGENT), report)
        else:
            self._answer(topic.removeprefix(wire.CALLS), wire.decode(payload, wire.Call))

    def _answer(self, level: str, call: wire.Call) -> None:
        vehicle = wire.name_in(level)
        self._unheard.pop(vehicle, None)
        self.connection.publish(wire.RETURNS + level, wire.encode(self.calls.answer(vehicle, call)))

    def _obey(self, run: Run, signal: wire.Content) -> None:
        if isinstance(signal, wire.Beacon):
            self.agents.receptions.take_beacon(signal)
            for vehicle in (signal.sumo_id, signal.sender, signal.recipient):
                self._unheard.pop(vehicle or "", None)
        elif isinstance(signal, wire.Stop) and not run.stopping:
            run.simulation.log.outside("", StopSignal())
            run.stopping = True
        elif isinstance(signal, wire.Start) and not self.started:
            run.simulation.log.outside("", StartSignal())
            run.paused = False
            self._start(run)

    def _all_back(self) -> bool:
        """Whether every node is back after an outage. Only our own agents can say that they are."""
        all_ours = all(vehicle in self.agents for vehicle in self.pool.allocations)
        return all_ours and self.agents.all_back

    def _note_unheard(self, run: Run, vehicle: str) -> None:
        del self._unheard[vehicle]
        node = self.pool.allocations[vehicle].node.id
        self.summary.silent.append(vehicle)
        run.simulation.log.event(vehicle, NodeSilent(node))
        text = f"node {node} shows no sign of running the application of {vehicle}"
        run.simulation.log.warn(text, f"silent node {node}")

    def _release_nodes(self, run: Run) -> None:
        _, given_up = self.pool.change([], [*self.pool.allocations, *self.pool.waiting])
        self._publish_update(self._change_allocations(run, [], given_up), fleet=None)
        summary = run.simulation.log.summary
        try:
            self.connection.poll_until(lambda: self.agents.all_ended, _LAST_REPORT_SECONDS)
        except RunError as error:
            if summary.status != "failed":
                summary.status, summary.error = "failed", str(error)
        self.agents.receptions.settle(everything=True)
        if summary.status == "completed":
            for vehicle in self.pool.kept:
                run.simulation.log.warn(f"a node was kept for {vehicle}, which never came", "kept")

    def _sum_up(self, run: Run) -> None:
        summary = self.summary
        summary.waited, summary.unserved = self.pool.waited, self.pool.unserved
        summary.calls, summary.failed_calls = self.calls.answered, self.calls.failed
        summary.silent = sorted({*summary.silent, *self.agents.silent})
        summary.dropped = dict(sorted(self.drops.counts.items()))
        summary.drift = run.lag if run.pace else None
        self.agents.fill(summary)

    def _show(self, links: list[Link]) -> None:
        for watcher in self.on_links:
            watcher(links)
