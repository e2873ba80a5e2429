"""What happens in a step of a run."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial

from colossumo_ros.core.commands import Command
from colossumo_ros.core.errors import CommandError, RunError, suggestion
from colossumo_ros.core.events import CommandRejected, Event, FormationChange
from colossumo_ros.core.exchange import Arrival, StepOutput
from colossumo_ros.core.packets import Link, Packet
from colossumo_ros.core.state import Fleet, Snapshot
from colossumo_ros.results.logbook import Logbook
from colossumo_ros.results.summary import Status
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.sensing.sensor import Detection, detect
from colossumo_ros.simulation.assembly import assemble
from colossumo_ros.simulation.barrier import Assign
from colossumo_ros.simulation.conclusion import conclude
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.outside import Outside
from colossumo_ros.simulation.turnover import turn_over
from colossumo_ros.simulation.unheeded import LateLaneChanges, UnfedFollowers
from colossumo_ros.simulation.view import View


class Engine:
    """Use it as a context manager, which starts SUMO and in the end finishes the results.

    Bad input raises InputError on entry, before any results folder is made. Adapters read the
    run through `view`, command it through `outside`, and report to `log`.
    """

    def __init__(self, scenario: Scenario, options: Options, assign: Assign) -> None:
        self.scenario = scenario
        self.options = options
        self.step = 0
        # What the latest step brought.
        self.arrivals: list[Arrival] = []
        self.departures: list[str] = []
        self.links: list[Link] = []
        self.sampled = False
        self.on_send: Callable[[int, list[Packet]], None] | None = None  # with the moment
        self._moment = 0
        self._deferred: list[tuple[str, Callable[[], None]]] = []  # each with its vehicle
        self._assign = assign

    def __enter__(self) -> "Engine":
        self._parts = parts = assemble(self.scenario, self.options, self._assign)
        self._world, self._medium, self._barrier = parts.world, parts.medium, parts.barrier
        self._schedule, self._monitors = parts.schedule, parts.monitors
        self.log: Logbook = parts.log
        self.log.on_vehicle_event = self._hear
        self.setup, self.folder, self.capture = parts.setup, parts.folder, parts.capture
        self.clock, self.duration = parts.world.clock, parts.schedule.duration
        self.time = self.clock.begin
        self._next_sample = parts.schedule.sample_after(0)
        self._lane_changes = LateLaneChanges(self._reject)
        self._unfed = UnfedFollowers(parts.world.platoons)
        self.outside = Outside(self, parts.world, parts.barrier)
        self.view = View(parts.world, parts.barrier, parts.medium, parts.buildings)
        return self

    def __exit__(self, *_: object) -> None:
        summary = self.log.summary
        try:
            conclude(self._parts, self.step)
        except OSError as error:
            summary.status, summary.error = "failed", f"cannot write the results: {error}"

    @contextlib.contextmanager
    def noting_failure(self) -> Iterator[None]:
        """Gives the summary the status of any exception. SUMO's and the disk's become RunError."""
        try:
            yield
        except BaseException as error:
            self.note_failure(error)
            if isinstance(error, (OSError, *self._world.session.errors)):
                raise RunError(str(error)) from error
            raise

    def note_failure(self, error: BaseException) -> None:
        summary = self.log.summary
        if isinstance(error, KeyboardInterrupt):
            summary.status = "interrupted"
        else:
            summary.status, summary.error = "failed", str(error) or type(error).__name__

    @property
    def finished(self) -> bool:
        if self._schedule.last_step is None:
            return self.step > 0 and self._world.exhausted
        return self.step >= self._schedule.last_step

    def advance(self) -> None:
        """Runs the moments up to the next step's end, then SUMO's step, and then that moment."""
        step, log = self.step + 1, self.log
        end, self.links = step * self.clock.step_ms, []
        if step == self._schedule.warm_step and (warm := self._schedule.warm_moment) < end:
            self._run_moments_before(warm + 1)
            self._forget_packets()
        self._run_moments_before(end)
        self._medium.advance(end)
        self._moment = end
        log.time = time = self.clock.time(step)
        entered, left = self._world.advance(step)
        self.step, self.time = step, time
        if (survey := self._world.survey) is not None:
            self._lane_changes.check(survey)
            self._unfed.check(self._world.vehicles.cars, time)
        set_out, gone = self._world.pedestrian_changes
        if entered or left or set_out or gone or step == 1:
            self.arrivals, self.departures = turn_over(self._parts, step, entered, left)
        elif self.arrivals or self.departures:
            self.arrivals, self.departures = [], []
        self._monitors.observe(step, time, entered, left)
        links = self._settle()
        self.sampled = step >= self._next_sample
        if self.sampled:
            self._next_sample = self._schedule.sample_after(step)
            log.recorder.samples(self._monitors.samples(time))
            if (walkers := self._world.pedestrians).present:
                log.recorder.pedestrians({n: walkers.state(n, time) for n in walkers.present})
        if links or self.arrivals or self.departures or self._deferred or self._barrier.is_due(end):
            self._exchange(self.arrivals, self.departures, links)
        for name in left:
            log.leave(name, self._world.vehicles.departed[name].control.can_platoon)
        for name in self._world.pedestrians.arrived:
            log.tally.leave(name, time)
        if step == self._schedule.warm_step:
            self._monitors.restart()
            log.tally.restart(time)
            if self._schedule.warm_moment == end:
                self._forget_packets()

    def _run_moments_before(self, end: int) -> None:
        while (moment := min(self._barrier.next_due(), self._medium.next_due())) < end:
            self._moment, self.log.time = int(moment), self.clock.time_at(int(moment))
            self._exchange([], [], self._settle())

    def _forget_packets(self) -> None:
        """Leaves the warm-up's packets out of every figure."""
        self._medium.restart()
        self.log.tally.messages.restart(self.clock.time_at(self._schedule.warm_moment))

    def _settle(self) -> list[Link]:
        """Returns the packets that arrive at this moment."""
        if not (links := self._medium.settle(self._moment)):
            return links
        self.log.links(links)
        self.links += links
        return [link for link in links if link.received is not None]

    def _exchange(self, arrivals: list[Arrival], departures: list[str], links: list[Link]) -> None:
        output = self._barrier.exchange(self.step, self._moment, arrivals, departures, links)
        if self._deferred and not self._between_steps:
            deferred, self._deferred = self._deferred, []
            for vehicle, action in deferred:
                if vehicle in self._barrier.owners:
                    action()
        self.take(output)

    @property
    def _between_steps(self) -> bool:
        return self._moment > self.step * self.clock.step_ms

    def advance_by(self, steps: int) -> None:
        """Runs so many steps, or to the end, for a caller that does its own pacing."""
        last = self.step + steps
        with self.noting_failure():
            while self.step < last and not self.finished:
                self.advance()
                self.log.flush_now_and_then()
            self.log.flush()  # The caller may never come back.

    def take(self, output: StepOutput) -> None:
        """Carries out what applications asked for."""
        self.log.records(output.records)
        if output.error:
            raise RunError(output.error)
        for listen in output.listens:
            self._medium.listen(listen)
        if self._between_steps:  # SUMO's next step began before now, so they wait for its end.
            self._deferred += [
                (each.vehicle, partial(self._obey, each)) for each in output.commands
            ]
        else:
            for command in output.commands:
                self._obey(command)
        if output.packets:
            self.log.tally.messages.sent(output.packets)
            self._medium.send(self._moment, output.packets)
            if self.capture:
                self.capture.add(output.packets)
            if self.on_send:
                self.on_send(self._moment, output.packets)

    def _obey(self, command: Command) -> None:
        try:
            self.command(command)
        except CommandError as error:
            self._reject(command.vehicle, command.name, str(error))

    def _reject(self, vehicle: str, command: str, reason: str) -> None:
        self.log.event(vehicle, CommandRejected(reason))
        text = f"a command of {vehicle} was rejected at {self.time:g} s: {reason}"
        self.log.warn(f"{text} (events.csv has any others)", command)

    def count_delivery(self, links: list[tuple[float, bool]]) -> None:
        """Adds links over a real radio to delivery.csv: each one's length, and if it arrived."""
        self._medium.stats.add_links(links)

    def command(self, command: Command) -> None:
        """Carries out a command, or raises CommandError."""
        if command.vehicle not in self._world.vehicles.cars:
            self.check_known(command.vehicle)
        self._world.apply(command)
        self._lane_changes.note(command, self.time)

    def snapshot(self, vehicle: str) -> Snapshot:
        self.check_known(vehicle)
        return self._world.snapshots.of([vehicle], self.time)[vehicle]

    def detections(self, vehicle: str) -> list[Detection]:
        scenario, walls = self.scenario, self._parts.buildings.walls
        return detect(self.fleet(), vehicle, scenario.sensor, scenario.seed, walls)

    def fleet(self) -> Fleet:
        return self._world.snapshots.fleet(self.time)

    def finish(self) -> None:
        """Ends the run in good order, early or not, and calls every `on_stop`."""
        status: Status = "completed" if self.finished else "stopped"
        if self._world.script:
            self._world.script.finish()
        self.take(
            self._barrier.exchange(
                self.step + 1, self._moment, [], sorted(self._barrier.owners), []
            )
        )
        self._monitors.finish(self.step)
        self._lane_changes.check(self._world.vehicles.read(self.time), last=True)
        for sentence in self._unfed.warnings():
            self.log.warn(sentence)
        self.log.summary.status = status

    def _hear(self, vehicle: str, event: Event) -> None:
        if self._between_steps:
            self._deferred.append((vehicle, partial(self._hear, vehicle, event)))
            return
        if isinstance(event, FormationChange):
            self._world.set_formation(vehicle, event.members)
        self._monitors.hear(vehicle, event)

    def check_known(self, vehicle: str) -> None:
        view = self.view
        if not (vehicle in view.cars or vehicle in view.stations or vehicle in view.pedestrians):
            hint = suggestion(vehicle, [*view.cars, *view.stations, *view.pedestrians])
            raise CommandError(f"no vehicle '{vehicle}' is on the road; {hint}")
