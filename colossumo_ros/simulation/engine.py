"""One run's state, and what happens in a step. It alone touches SUMO, from one thread."""

import contextlib
import time as wall
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from colossumo_ros.core.commands import Command
from colossumo_ros.core.errors import CommandError, InputError, RunError, suggestion
from colossumo_ros.core.events import CommandRejected, Event, FormationChange
from colossumo_ros.core.exchange import Arrival, Setup, StepOutput
from colossumo_ros.core.packets import Link, Packet
from colossumo_ros.core.settings import RadarSettings
from colossumo_ros.core.state import Fleet, Snapshot
from colossumo_ros.its import uper
from colossumo_ros.monitors.monitor import Scene
from colossumo_ros.monitors.suite import Monitors
from colossumo_ros.radio.levels import build_medium
from colossumo_ros.radio.surroundings import Surroundings
from colossumo_ros.results.limits import limits_of
from colossumo_ros.results.pcap import Capture
from colossumo_ros.results.recorder import FolderRecorder, Recorder, new_folder
from colossumo_ros.results.summary import Status
from colossumo_ros.results.tally import Tally
from colossumo_ros.results.totals import Member
from colossumo_ros.scenario.checks import place_warnings, scenario_warnings
from colossumo_ros.scenario.platooning import check_step, platooning_of
from colossumo_ros.scenario.provenance import OutputWatch
from colossumo_ros.scenario.radio_checks import on_network, radio_warnings
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.sensing.sensor import Detection, detect, noisy_radar
from colossumo_ros.simulation.barrier import Assign, Barrier
from colossumo_ros.simulation.description import describe_road, describe_run
from colossumo_ros.simulation.equipment import Equipment
from colossumo_ros.simulation.logbook import Logbook
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.outside import Outside
from colossumo_ros.simulation.schedule import Schedule
from colossumo_ros.simulation.unheeded import LateLaneChanges, UnfedFollowers
from colossumo_ros.simulation.view import View
from colossumo_ros.system.folders import working_in
from colossumo_ros.traffic.network.buildings import Buildings
from colossumo_ros.traffic.road_users.its_stations import ItsStations, georeference
from colossumo_ros.traffic.sumo.log import unreported
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.world import World

_LONGEST_GUESS = 3600.0  # s, for laying out loops when the run lasts until the road is empty
FLUSH_INTERVAL = 1.0  # s of wall time


class Engine:
    """Use it as a context manager, which starts SUMO and in the end finishes the results.

    Bad input raises InputError on entry, before any results folder is made. Adapters read the
    run through `view`, command it through `outside`, and report to `log`.
    """

    def __init__(self, scenario: Scenario, options: Options, assign: Assign) -> None:
        self.scenario = scenario
        self.options = options
        self.step = 0
        self.folder: Path | None = None  # from `options.home`, if it is relative
        # What the latest step brought.
        self.arrivals: list[Arrival] = []
        self.departures: list[str] = []
        self.links: list[Link] = []
        self.sampled = False
        self.on_send: Callable[[list[Packet]], None] | None = None
        self.capture: Capture | None = None
        self._assign = assign

    def __enter__(self) -> "Engine":
        scenario, options = self.scenario, self.options
        if options.pcap:
            uper.check_installed("--pcap")
            uper.load()
        self._platooning = platooning_of(scenario)
        fine_steps = bool(scenario.platoons or scenario.script or self._platooning)
        with working_in(options.home):
            self._session = Session(
                scenario.sumo, scenario.seed, fine_steps, options.gui, scenario.types
            )
        try:
            self._set_up()
        except BaseException:
            self._session.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        summary = self.log.summary
        try:
            self._close()
        except OSError as error:
            summary.status, summary.error = "failed", f"cannot write the results: {error}"

    @contextlib.contextmanager
    def noting_failure(self) -> Iterator[None]:
        """Gives the summary the status of any exception. SUMO's and the disk's become RunError."""
        try:
            yield
        except BaseException as error:
            self.note_failure(error)
            if isinstance(error, (OSError, *self._session.errors)):
                raise RunError(str(error)) from error
            raise

    def note_failure(self, error: BaseException) -> None:
        summary = self.log.summary
        if isinstance(error, KeyboardInterrupt):
            summary.status = "interrupted"
        else:
            summary.status, summary.error = "failed", str(error) or type(error).__name__

    def _set_up(self) -> None:
        scenario, session = self.scenario, self._session
        self.clock = clock = session.clock
        self.time = clock.begin
        check_step(self._platooning, clock)
        self._schedule = schedule = Schedule(scenario, clock, session.own_duration)
        self.duration = schedule.duration
        self._next_sample = schedule.sample_after(0)
        self._world = world = World(
            session,
            scenario.platoons,
            scenario.traffic,
            scenario.roadside,
            scenario.pedestrians,
            self.duration or _LONGEST_GUESS,
            scenario.seed,
            self._report,
        )
        if scenario.script:
            self._start_script()
        self.setup = Setup(
            clock,
            scenario.seed,
            on_network(scenario.v2x, world.roads),
            scenario.sensor,
            scenario.radar,
            georeference(session),
        )
        if scenario.radar != RadarSettings():
            world.vehicles.radar_errors = partial(noisy_radar, scenario.radar, scenario.seed)
        self._buildings = buildings = Buildings(session, scenario.buildings)
        around = Surroundings(buildings.walls, self._bodies)
        self._medium = build_medium(
            self.setup, scenario.parameters, world.vehicles.positions, around
        )
        stations = ItsStations(session, world.vehicles)
        self._equipment = Equipment(
            scenario,
            world,
            self.setup,
            self._platooning,
            self._warn,
            stations,
            self.options.applications,
        )
        self._barrier = Barrier(
            self._assign, world.vehicles, buildings.walls, self._medium.busy_ratio
        )
        self._lane_changes = LateLaneChanges(self._reject)
        self._unfed = UnfedFollowers(world.platoons)
        self.outside = Outside(self, world, self._barrier)
        self.view = View(world, self._barrier, self._medium, buildings)
        tally = Tally()
        for name in world.vehicles.stations:
            tally.enter(name, Member("station", name))
        self._medium.on_withheld = lambda packets: tally.messages.withheld(packets)
        self._monitors = Monitors(
            Scene(world, self._report, tally),
            scenario.warm_up,
            scenario.detector,
            self.duration,
            lambda: self.log.recorder,
        )
        self.log: Logbook = Logbook(self._recorder(), tally, self.options.on_warning, self._hear)
        for warning in [
            *session.warnings,
            *world.warnings,
            *buildings.warnings(world.vehicles.stations),
            *place_warnings(scenario, world.roads),
            *scenario_warnings(scenario, clock),
            *radio_warnings(scenario, world.platoons, bool(buildings.walls)),
        ]:
            self.log.warn(warning)

    def _start_script(self) -> None:
        start = self.options.start_script
        assert start, "this scenario has a script, so its Options need start_script"
        self._world.script = start(
            self.scenario,
            self._world,
            self._report,
            self._warn,
        )

    # The parts get these two before there is a logbook, which comes last since it makes the folder.
    def _report(self, vehicle: str, event: Event) -> None:
        self.log.event(vehicle, event)

    def _warn(self, text: str, topic: str) -> None:
        self.log.warn(text, topic)

    def _recorder(self) -> Recorder:
        options = self.options
        if not options.recorded:
            return Recorder()
        with working_in(options.home):
            self.folder = new_folder(options.out, options.name)
            self.capture = Capture(self.folder, self._warn) if options.pcap else None
            self._outputs = OutputWatch(self.scenario)
            road = describe_road(self._world, self._buildings)
            run = describe_run(options.name, self.scenario, self._world)
            return FolderRecorder(self.folder, run, road, self.scenario.packet_log)

    @property
    def finished(self) -> bool:
        if self._schedule.last_step is None:
            return self.step > 0 and self._world.exhausted
        return self.step >= self._schedule.last_step

    def advance(self) -> None:
        """Runs a step of SUMO, then the applications that are due in it."""
        step, log = self.step + 1, self.log
        log.time = time = self.clock.time(step)
        entered, left = self._world.advance(step)
        self.step, self.time = step, time
        if (survey := self._world.survey) is not None:
            self._lane_changes.check(survey, time)
            self._unfed.check(self._world.vehicles.cars, time)
        self._medium.advance(step)
        set_out, gone = self._world.pedestrian_changes
        if entered or left or set_out or gone or step == 1:
            self._come_and_go(entered, left)
        elif self.arrivals or self.departures:
            self.arrivals, self.departures = [], []
        self._monitors.observe(step, time, entered, left)
        self.links = links = self._medium.settle(step)
        if links:
            log.links(links)
        self.sampled = step >= self._next_sample
        if self.sampled:
            self._next_sample = self._schedule.sample_after(step)
            log.recorder.samples(time, self._monitors.samples(time))
            if (walkers := self._world.pedestrians).present:
                log.recorder.pedestrians({n: walkers.state(n, time) for n in walkers.present})
        if links or self.arrivals or self.departures or self._barrier.is_due(step):
            delivered = [link for link in links if link.received is not None]
            self.take(self._barrier.exchange(step, time, self.arrivals, self.departures, delivered))
        for name in left:
            log.leave(name, self._world.vehicles.departed[name].can_platoon)
        for name in self._world.pedestrians.arrived:
            log.tally.leave(name, time)
        if step == self._schedule.warm_step:
            self._monitors.restart()
            self._medium.restart()
            log.tally.restart(time)

    def advance_by(self, steps: int) -> None:
        """Runs so many steps, or to the end, for a caller that does its own pacing."""
        last, flushed = self.step + steps, wall.monotonic()
        with self.noting_failure():
            while self.step < last and not self.finished:
                self.advance()
                if wall.monotonic() > flushed + FLUSH_INTERVAL:
                    flushed = wall.monotonic()
                    self.log.flush()
            self.log.flush()  # the caller may never come back

    def take(self, output: StepOutput) -> None:
        """Carries out what applications asked for."""
        self.log.records(output.records)
        if output.error:
            raise RunError(output.error)
        for listen in output.listens:
            self._medium.listen(listen)
        for command in output.commands:
            try:
                self.command(command)
            except CommandError as error:
                self._reject(command.vehicle, command.name, str(error))
        if output.packets:
            self.log.tally.messages.sent(output.packets)
            self._medium.send(self.step, output.packets)
            if self.capture:
                self.capture.add(output.packets)
            if self.on_send:
                self.on_send(output.packets)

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
        return self._world.vehicles.snapshots([vehicle], self.time)[vehicle]

    def detections(self, vehicle: str) -> list[Detection]:
        scenario, walls = self.scenario, self._buildings.walls
        return detect(self.fleet(), vehicle, scenario.sensor, scenario.seed, walls)

    def fleet(self) -> Fleet:
        return self._world.vehicles.fleet(self.time)

    def _bodies(self) -> tuple[Fleet, list[float]]:
        fleet, cars = self.fleet(), self._world.vehicles.cars
        return fleet, [cars[name].height if name in cars else 0.0 for name in fleet.id]

    def finish(self) -> None:
        """Ends the run in good order, early or not, and calls every `on_stop`."""
        status: Status = "completed" if self.finished else "stopped"
        if self._world.script:
            self._world.script.finish()
        self.take(
            self._barrier.exchange(self.step + 1, self.time, [], sorted(self._barrier.owners), [])
        )
        self._monitors.count_waiting(self.step)
        seen = {name: car.seen for name, car in self._world.vehicles.cars.items()}
        self._lane_changes.check(seen, self.time, last=True)
        for sentence in self._unfed.warnings():
            self.log.warn(sentence)
        self.log.summary.status = status

    def _close(self) -> None:
        summary = self.log.summary
        sumo_log = self._session.close(self.log.recorder.folder)
        for loss in self._session.losses:
            if summary.status in ("completed", "stopped"):
                summary.status, summary.error = "failed", loss
            else:
                self.log.warn(loss)
        summary.simulated_time = round(self.time - self.clock.begin, 3)
        if summary.status == "completed":
            for sentence in [*self._world.absent_platoons(self.step), *self._medium.warnings()]:
                self.log.warn(sentence)
        if warning := unreported(sumo_log):
            self.log.warn(warning)
        if 0 < self.step < self._schedule.warm_step:
            self.log.warn("the run ended within its warm-up, so its figures are of that")
        if self.capture:
            self.capture.close()
        tally = self.log.tally
        seconds = self.time - max(tally.since, self.clock.begin)
        self._monitors.fill(summary)
        tally.fill(summary, seconds)
        if summary.status in ("completed", "stopped"):
            self.log.note_limits([*self._monitors.limits(), *limits_of(summary, tally, self.clock)])
        figures, tables = self._medium.results()
        for name, value in figures.items():
            setattr(summary, name, value)
        parts = {"groups": tally.group_rows(seconds), "messages": tally.messages.rows()}
        self.log.recorder.totals({**tables, **parts})
        if folder := self.log.recorder.folder:
            self._outputs.mark(folder / "run.json")
        self.log.recorder.close(summary, sumo_log)

    def _hear(self, vehicle: str, event: Event) -> None:
        if isinstance(event, FormationChange):
            self._world.set_formation(vehicle, event.members)
        self._monitors.hear(vehicle, event)

    def _come_and_go(self, entered: list[str], left: list[str]) -> None:
        for name in entered:
            if name in self._world.vehicles.stations:
                raise InputError(f"roadside.{name} has the name of a vehicle; rename the station")
        walkers, (set_out, gone) = self._world.pedestrians.present, self._world.pedestrian_changes
        for name in [*entered, *set_out]:
            if name in walkers and (name in self.view.cars or name in self.view.stations):
                raise InputError(f"the pedestrian {name} has another's name; rename its flow")
        entered = sorted([*entered, *set_out, *(self.view.stations if self.step == 1 else ())])
        self.arrivals = [arrival for name in entered if (arrival := self._equipment.arrival(name))]
        self.departures = [name for name in [*left, *gone] if name in self._barrier.owners]
        returned = {name for name in set_out if walkers[name].rides}  # the tables have them
        if self.capture:
            self.capture.enter(each for each in self.arrivals if each.vehicle not in returned)
        for name in self.departures:
            self._medium.remove(name)
        for arrival in self.arrivals:
            self._medium.add(arrival.vehicle)
            if user := self.view.cars.get(arrival.vehicle) or walkers.get(arrival.vehicle):
                user.has_radio = True
        equipped = {arrival.vehicle for arrival in self.arrivals}
        self.log.recorder.radios(self.time, self.departures, on=False)
        self.log.recorder.radios(self.time, sorted(equipped), on=True)
        for name in sorted(set(entered) - returned):
            car = self._world.vehicles.cars.get(name)
            size = (car.length, car.width, car.height) if car else (0, 0, 0)
            self.log.recorder.equipment(name, name in equipped, size)

    def check_known(self, vehicle: str) -> None:
        view = self.view
        if not (vehicle in view.cars or vehicle in view.stations or vehicle in view.pedestrians):
            hint = suggestion(vehicle, [*view.cars, *view.stations, *view.pedestrians])
            raise CommandError(f"no vehicle '{vehicle}' is on the road; {hint}")
