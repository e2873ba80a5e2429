"""The road and all that drives on it, a step at a time."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from colossumo_ros.core.commands import PLATOON_COMMANDS, Command, check_kind
from colossumo_ros.core.errors import CommandError, InputError, RunError
from colossumo_ros.core.events import ControllerSwitch, Report
from colossumo_ros.core.state import Snapshot
from colossumo_ros.traffic.control.acceleration_limits import AccelerationLimits
from colossumo_ros.traffic.control.automation import Automation
from colossumo_ros.traffic.control.driving import Driving
from colossumo_ros.traffic.control.kerbs import Kerbs
from colossumo_ros.traffic.control.lane_changes import LaneChanges
from colossumo_ros.traffic.control.profiles import Profiles
from colossumo_ros.traffic.demand.entries import Entries
from colossumo_ros.traffic.demand.flows import Flow
from colossumo_ros.traffic.demand.pedestrian_flows import PedestrianFlow
from colossumo_ros.traffic.demand.placement import Platoon, place
from colossumo_ros.traffic.demand.platoons import PlatoonInserter, describe
from colossumo_ros.traffic.network.lanes import Lanes
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.network.signal_control import SignalControl, find_signal
from colossumo_ros.traffic.network.signals import Signals
from colossumo_ros.traffic.road_users.pedestrians import Pedestrians
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.settings import (
    FlowSettings,
    PedestrianSettings,
    PlatoonSettings,
    StationSettings,
)
from colossumo_ros.traffic.sumo.plexe import Plexe
from colossumo_ros.traffic.sumo.session import Session

_SPEED_COMMANDS = frozenset({"set_cruise_speed", "set_acceleration"})
_VIEW = "View #0"
_NO_CHANGE: tuple[list[str], list[str]] = ([], [])


class Script(Protocol):
    """Users' code that adds, removes or steers vehicles behind our back."""

    def step(self, step: int) -> None:
        """Straight after SUMO's step."""

    def review(self, step: int, entered: list[str], left: list[str]) -> None:
        """Once the vehicles have been read again."""

    def platoon_of(self, car: str) -> Platoon | None:
        """The platoon of a car that the script added."""

    def finish(self) -> None:
        """As the run ends in good order."""


class World:
    def __init__(
        self,
        session: Session,
        platoons: Mapping[str, PlatoonSettings],
        flows: Mapping[str, FlowSettings],
        stations: Mapping[str, StationSettings],
        people: Mapping[str, PedestrianSettings],
        duration: float,
        seed: int,
        report: Report,
    ) -> None:
        self.session = session
        self.roads = Roads(session)
        self.lanes = Lanes(session)
        type_files = session.inputs.files_of("route-files") + session.inputs.additional_files
        self.plexe = plexe = Plexe(session.calls, type_files)
        self.warnings: list[str] = []
        self.survey: dict[str, Snapshot] | None = None  # None: this step has none
        self.teleported: Sequence[str] = ()  # at this step
        self.script: Script | None = None
        self.platoons: list[Platoon] = []
        self.flows: dict[str, Flow] = {}
        points = {}
        for name, platoon in platoons.items():
            with _naming(f"platoons.{name}"):
                self.platoons += place(
                    name, platoon, self.roads, self.lanes, session.types, duration, self.warnings
                )
        for name, flow in flows.items():
            with _naming(f"traffic.{name}"):
                self.flows[name] = Flow(name, flow, session, self.roads, seed)
        for name, station in sorted(stations.items()):
            with _naming(f"roadside.{name}"):
                points[name] = self.roads.point(station.position)
        self._crowds: list[PedestrianFlow] = []
        for name, crowd in people.items():
            with _naming(f"pedestrians.{name}"):
                self._crowds.append(PedestrianFlow(name, crowd, session, self.roads, seed))
        self.pedestrians = Pedestrians(session, people.keys())
        self.pedestrian_changes = _NO_CHANGE  # those who entered at this step, and those who left
        self.vehicles = vehicles = Vehicles(session, plexe, self.lanes, points, self.pedestrians)
        self._signals: dict[str, SignalControl] = {}  # two stations may share one
        for name, station in sorted(stations.items()):
            if station.signal is not None:
                with _naming(f"roadside.{name}.signal"):
                    self._give_signal(name, find_signal(session, str(station.signal), points[name]))
        self.signals = Signals(session, self._signals)
        self.survey_steps = vehicles.survey_steps
        self._report = report
        self._simulation = session.sumo.simulation
        self._lane_changes = LaneChanges(session, vehicles, self.lanes)
        self._kerbs = Kerbs(session, self.pedestrians, vehicles.cars)
        self._limits = AccelerationLimits(vehicles, plexe)
        self._driving = Driving(session, plexe, vehicles, self.roads, self._lane_changes)
        self.override_speed = self._driving.override_speed
        self.automation = Automation(session, plexe, vehicles, self._driving, self._limits)
        self._inserter = PlatoonInserter(session, plexe, self.platoons)
        self.profiles = Profiles(session, plexe, vehicles)
        self.entries = Entries(session, self.flows, self.platoons)

    def advance(self, step: int) -> tuple[list[str], list[str]]:
        """Runs one step, and returns the vehicles that entered and those that left."""
        simulation, inserter = self._simulation, self._inserter
        self._prepare(step)
        try:
            simulation.step()
        except self.session.errors as error:
            raise self._failure(error, step) from None
        platoons = inserter.after_step(step) if inserter.waiting else ()
        self.teleported = simulation.getStartingTeleportIDList()
        changes = _NO_CHANGE
        if self.script:
            self.script.step(step)
            changes = self._refresh(step)
            self.vehicles.reread_controllers()
        elif (
            self.teleported
            or simulation.getDepartedNumber()
            or simulation.getArrivedNumber()
            or simulation.getEndingTeleportNumber()
        ):
            changes = self._refresh(step)
        if self._lane_changes.pending:
            self._lane_changes.finish()
        for platoon in platoons:
            self._welcome(platoon)
        if self.script:
            self.script.review(step, *changes)
        self.survey, surveys = None, step % self.survey_steps == 0
        self.pedestrian_changes = _NO_CHANGE
        if surveys or self.pedestrians.present or self.pedestrians.arrived:
            time = self.session.clock.time(step)
            self.pedestrian_changes = self.pedestrians.refresh(time, surveys)
        if surveys:
            self.survey = self.vehicles.survey(self.session.clock.time(step))
            self._limits.update()
            self.automation.hand_back(self._lane_changes.pending)
            if self._lane_changes.gradual:
                self._driving.keep_lanes_in_junctions()
            if self.pedestrians.present:
                self._kerbs.update()
        return changes

    def apply(self, command: Command) -> None:
        if command.vehicle in self.vehicles.stations:
            check_kind(command, "roadside")
            if command.vehicle not in self.vehicles.signals:
                raise CommandError(f"{command.name}: the station {command.vehicle} has no signal")
            self.vehicles.signals[command.vehicle].apply(command)
            return
        if command.vehicle in self.pedestrians.present:
            self.pedestrians.apply(command)
            return
        car = self.vehicles.cars[command.vehicle]
        controller = car.controller
        if car.can_platoon and command.name in PLATOON_COMMANDS:
            self.automation.engage(command.vehicle)
        self._driving.apply(command)
        if car.controller != controller:
            self._report(command.vehicle, ControllerSwitch(controller, car.controller))
        if command.name in _SPEED_COMMANDS:
            self.profiles.stop(command.vehicle)

    def set_formation(self, name: str, members: tuple[str, ...]) -> None:
        """Takes note of a car's own view of its platoon."""
        car = self.vehicles.cars.get(name)
        if car and name in members:
            place = members.index(name)
            if car.can_platoon and len(members) > 1:
                self.automation.engage(name)
            car.members = members
            self.vehicles.set_front(name, members[place - 1] if place else "")
            self._driving.choose_lanes(name, car)

    @property
    def exhausted(self) -> bool:
        """Whether the road is empty, and no more vehicles will come."""
        expected = self._inserter.waiting or self.flows or self._crowds or self.vehicles.cars
        return not (expected or self._simulation.getMinExpectedNumber())

    def absent_platoons(self, step: int) -> list[str]:
        """A sentence for each platoon that is not on the road yet."""
        elapsed = step * self.session.clock.step_length
        return [
            self._inserter.why_waiting(name)
            if platoon.settings.depart <= elapsed
            else f"platoon {name} was to depart after the run had ended"
            for name, (platoon, _) in self._inserter.waiting.items()
        ]

    def _give_signal(self, station: str, signal: str) -> None:
        if signal not in self._signals:
            self._signals[signal] = SignalControl(self.session, self.roads, signal)
        self.vehicles.signals[station] = self._signals[signal]

    def _prepare(self, step: int) -> None:
        for signal in self._signals.values():
            signal.before_step()
        if step > self.profiles.next_step:
            self.profiles.play(step - 1)
        if self._driving.braking or self._driving.slowing:
            self._driving.brake()
        if self._driving.overridden:
            self._driving.hold_speeds()
        if self._inserter.waiting:
            self._inserter.before_step(step)
        for flow in self.flows.values():
            flow.add_cars(step * self.session.clock.step_length)
        for crowd in self._crowds:
            while crowd.next_time <= step * self.session.clock.step_length:
                crowd.add_pedestrian()

    def _refresh(self, step: int) -> tuple[list[str], list[str]]:
        entered, left = self.vehicles.refresh(self.session.clock.time(step))
        for name in left:
            self.plexe.forget(name)
            self._limits.forget(name)
            self.automation.forget(name)
            self.profiles.stop(name)
            self._driving.forget(name)
        return entered, left

    def _welcome(self, platoon: Platoon) -> None:
        self.profiles.start(platoon)
        members = tuple(platoon.cars)
        for index, name in enumerate(members):
            describe(platoon.of_car(index), index, self.vehicles.cars[name])
            self.set_formation(name, members)
            self._limits.watch(name)
        if self.session.gui and platoon is self.platoons[0]:
            gui, half = self.session.sumo.gui, platoon.positions[0] - platoon.positions[-1] + 25
            x, y = self.session.sumo.vehicle.getPosition(platoon.cars[0])
            gui.setBoundary(_VIEW, x - half, y - half / 2, x + half, y + half / 2)
            gui.trackVehicle(_VIEW, platoon.cars[0])

    def _failure(self, error: Exception, step: int) -> Exception:
        time = self.session.clock.time(step)
        if self.session.gui:
            return RunError(f"SUMO's window closed at {time:g} s: {error}")
        # SUMO reads route files as it goes, so this is where their faults show.
        return InputError(f"SUMO stopped at {time:g} s: {' '.join(str(error).split())}")


@contextlib.contextmanager
def _naming(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
