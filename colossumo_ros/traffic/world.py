"""The road and all that drives on it, a step at a time."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from colossumo_ros.core.commands import PLATOON_COMMANDS, Command, check_kind
from colossumo_ros.core.errors import CommandError, InputError, RunError, naming
from colossumo_ros.core.events import ControllerSwitch, Report
from colossumo_ros.traffic.control.acceleration_limits import AccelerationLimits
from colossumo_ros.traffic.control.automation import Automation
from colossumo_ros.traffic.control.driver_limits import DriverLimits
from colossumo_ros.traffic.control.driving import Driving
from colossumo_ros.traffic.control.kerbs import Kerbs
from colossumo_ros.traffic.control.lane_changes import LaneChanges
from colossumo_ros.traffic.control.profiles import Profiles
from colossumo_ros.traffic.control.python_laws import PythonLaws
from colossumo_ros.traffic.control.yellow_lights import YellowLights
from colossumo_ros.traffic.demand.entries import Entries
from colossumo_ros.traffic.demand.flows import Flow
from colossumo_ros.traffic.demand.pedestrian_flows import PedestrianFlow
from colossumo_ros.traffic.demand.placement import Platoon, place
from colossumo_ros.traffic.demand.platoons import PlatoonInserter
from colossumo_ros.traffic.network.lanes import Lanes
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.network.signal_control import SignalControl, find_signal
from colossumo_ros.traffic.network.signal_programs import Timetable
from colossumo_ros.traffic.network.signals import Signals
from colossumo_ros.traffic.road_users.pedestrians import Pedestrians
from colossumo_ros.traffic.road_users.probe import Probe
from colossumo_ros.traffic.road_users.road_ahead import RoadAhead
from colossumo_ros.traffic.road_users.snapshots import Snapshots
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.settings import (
    FlowSettings,
    PedestrianSettings,
    PlatoonSettings,
    StationSettings,
)
from colossumo_ros.traffic.sumo.api import Point
from colossumo_ros.traffic.sumo.session import Session

_SPEED_COMMANDS = frozenset({"set_cruise_speed", "set_acceleration"})
_VIEW = "View #0"
_NO_CHANGE: tuple[list[str], list[str]] = ([], [])


class Script(Protocol):
    """Users' code that adds, removes or steers vehicles behind our back."""

    def step(self, step: int) -> None:
        """Runs straight after SUMO's step."""

    def review(self, step: int, entered: list[str], left: list[str]) -> None:
        """Runs once the vehicles have been read again."""

    def platoon_of(self, car: str) -> Platoon | None:
        """Returns the platoon of a car that the script added."""

    def finish(self) -> None:
        """Runs as the run ends in good order."""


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
        self.session, self.clock = session, session.clock
        self.roads = Roads(session)
        self.lanes = Lanes(session)
        self.time = self.clock.begin  # as of the latest step
        self.warnings: list[str] = []
        self.survey: Survey | None = None  # None at a step that has none
        self.teleported: Sequence[str] = ()  # at this step
        self.script: Script | None = None
        self.platoons: list[Platoon] = []
        self.flows: dict[str, Flow] = {}
        self.stations: dict[str, Point] = {}
        for name, platoon in platoons.items():
            with naming(f"platoons.{name}"):
                self.platoons += place(
                    name, platoon, self.roads, self.lanes, session.types, duration, self.warnings
                )
        for name, flow in flows.items():
            with naming(f"traffic.{name}"):
                self.flows[name] = Flow(name, flow, session, self.roads, seed)
        for name, station in sorted(stations.items()):
            with naming(f"roadside.{name}"):
                self.stations[name] = self.roads.point(station.position)
        self._crowds: list[PedestrianFlow] = []
        for name, crowd in people.items():
            with naming(f"pedestrians.{name}"):
                self._crowds.append(PedestrianFlow(name, crowd, session, self.roads, seed))
        self.pedestrians = Pedestrians(session, people.keys())
        self.pedestrian_changes = _NO_CHANGE  # those who entered at this step, and those who left
        self.station_signals: dict[str, SignalControl] = {}
        self._signals: dict[str, SignalControl] = {}  # two stations may share one
        self._timetable = Timetable(session)
        for name, station in sorted(stations.items()):
            if station.signal is not None:
                with naming(f"roadside.{name}.signal"):
                    self._give_signal(name, str(station.signal))
        self.signals = Signals(session, self._signals, self._timetable)
        self._report = report
        self._simulation = session.sumo.simulation
        self.vehicles = vehicles = Vehicles(session)
        road_ahead = RoadAhead(session, self.lanes, vehicles)
        self.snapshots = Snapshots(
            session, vehicles, road_ahead, self.pedestrians, self.stations, self.station_signals
        )
        self.probe = Probe(session, vehicles, self.lanes)
        self._lane_changes = LaneChanges(session, vehicles, self.lanes)
        self._kerbs = Kerbs(session, self.pedestrians)
        self._limits = AccelerationLimits(vehicles, road_ahead)
        self._driving = Driving(session, vehicles, road_ahead, self.roads, self._lane_changes)
        self._driver_limits = DriverLimits(session, vehicles, self._driving)
        self._yellow_lights = YellowLights(session, vehicles, self.signals)
        self.override_speed = self._driving.override_speed
        self.automation = Automation(session, vehicles, self._driving, self._limits)
        driven = any(platoon.profile == "driver" for platoon in self.platoons)
        has_traffic = bool(flows or session.inputs.config or driven or self.platoons[1:])
        self._laws = PythonLaws(vehicles, self.snapshots, self.clock.step_length, has_traffic)
        self._inserter = PlatoonInserter(session, vehicles, self.platoons)
        self.profiles = Profiles(session, vehicles)
        self.entries = Entries(session, self.flows, self.platoons, seed)

    def advance(self, step: int) -> tuple[list[str], list[str]]:
        """Runs one step, and returns the vehicles that entered and those that left."""
        simulation, inserter, time = self._simulation, self._inserter, self.clock.time(step)
        self._prepare(step)
        try:
            simulation.step()
        except self.session.errors as error:
            raise self._failure(error, step) from None
        self.time = time
        for signal in self._signals.values():
            signal.after_step(scripted=self.script is not None)
        platoons = inserter.after_step(step) if inserter.waiting else ()
        self.entries.after_step(step)
        self.teleported = simulation.getStartingTeleportIDList()
        changes = _NO_CHANGE
        if self.script:
            self.script.step(step)
            changes = self.vehicles.refresh(time)
            for control in self.vehicles.roster.controls:
                control.read_controller()
        elif (
            self.teleported
            or simulation.getDepartedNumber()
            or simulation.getArrivedNumber()
            or simulation.getEndingTeleportNumber()
        ):
            changes = self.vehicles.refresh(time)
        self._driver_limits.after_step(self.teleported)
        self._yellow_lights.after_step()
        if self._lane_changes.pending:
            self._lane_changes.finish()
        for platoon in platoons:
            self._welcome(platoon)
        if self.script:
            self.script.review(step, *changes)
        self.survey, surveys = None, step % self.vehicles.survey_steps == 0
        self.pedestrian_changes = _NO_CHANGE
        if surveys or self.pedestrians.present or self.pedestrians.arrived:
            self.pedestrian_changes = self.pedestrians.refresh(time, surveys)
        if surveys:
            self.survey = self.vehicles.survey(time)
            self._act_on(self.survey)
        return changes

    def apply(self, command: Command) -> None:
        name = command.vehicle
        if name in self.stations:
            check_kind(command, "roadside")
            if name not in self.station_signals:
                raise CommandError(f"{command.name}: the station {name} has no signal")
            self.station_signals[name].apply(command)
            return
        if name in self.pedestrians.present:
            self.pedestrians.apply(command)
            return
        control = self.vehicles.cars[name].control
        before = control.controller
        if control.can_platoon and command.name in PLATOON_COMMANDS:
            self.automation.engage(name)
        self._driving.apply(command)
        if control.controller != before:
            self._report(name, ControllerSwitch(before, control.controller))
        if command.name in _SPEED_COMMANDS:
            self.profiles.stop(name)

    def set_formation(self, name: str, members: tuple[str, ...]) -> None:
        """Takes note of a car's own view of its platoon."""
        car = self.vehicles.cars.get(name)
        if car and name in members:
            place = members.index(name)
            if car.control.can_platoon and len(members) > 1:
                self.automation.engage(name)
            self.vehicles.follow(name, members, members[place - 1] if place else "")
            self._driving.choose_lanes(name, car.control)

    @property
    def exhausted(self) -> bool:
        """Whether the road is empty, and no more vehicles will come."""
        expected = self._inserter.waiting or self.flows or self._crowds or self.vehicles.cars
        return not (expected or self._simulation.getMinExpectedNumber())

    def absent_platoons(self, step: int) -> list[str]:
        """Returns a sentence for each platoon that is not on the road yet."""
        elapsed = step * self.clock.step_length
        return [
            self._inserter.why_waiting(name)
            if platoon.settings.depart <= elapsed
            else f"platoon {name} was to depart after the run had ended"
            for name, (platoon, _) in self._inserter.waiting.items()
        ]

    def _give_signal(self, station: str, wanted: str) -> None:
        signal = find_signal(self.session, wanted, self.stations[station])
        if signal not in self._signals:
            self._signals[signal] = SignalControl(self.session, self.roads, self._timetable, signal)
        self.station_signals[station] = self._signals[signal]

    def _prepare(self, step: int) -> None:
        for signal in self._signals.values():
            signal.before_step()
        if step > self.profiles.next_step:
            self.profiles.play(step - 1)
        self._driving.before_step()
        # Holding a vehicle would cancel a speed that a script has set.
        self._driver_limits.before_step(may_hold=not self.script)
        self._yellow_lights.before_step()
        self._laws.steer(self.time)
        if self._inserter.waiting:
            self._inserter.before_step(step)
        if self.flows:
            self.entries.before_step(step)
        for crowd in self._crowds:
            while crowd.next_time <= step * self.clock.step_length:
                crowd.add_pedestrian()

    def _act_on(self, survey: Survey) -> None:
        self._limits.update(survey)
        self.automation.hand_back(survey, self._lane_changes.pending)
        if self._lane_changes.gradual:
            self._driving.keep_lanes_in_junctions(survey)
        if self.pedestrians.present:
            self._kerbs.update(survey)
        if self.flows and not self.script:  # It would cancel a speed that a script has set.
            self._yellow_lights.update(survey)

    def _welcome(self, platoon: Platoon) -> None:
        self.profiles.start(platoon)
        members = tuple(platoon.cars)
        for name in members:
            self.set_formation(name, members)
            self._limits.watch(name)
        if self.session.gui and platoon is self.platoons[0]:
            gui, half = self.session.sumo.gui, platoon.positions[0] - platoon.positions[-1] + 25
            x, y = self.session.sumo.vehicle.getPosition(platoon.cars[0])
            gui.setBoundary(_VIEW, x - half, y - half / 2, x + half, y + half / 2)
            gui.trackVehicle(_VIEW, platoon.cars[0])

    def _failure(self, error: Exception, step: int) -> Exception:
        time = self.clock.time(step)
        if self.session.gui:
            return RunError(f"SUMO's window closed at {time:g} s: {error}")
        # SUMO reads route files as it goes, so this is where their faults show.
        return InputError(f"SUMO stopped at {time:g} s: {' '.join(str(error).split())}")
