"""All the monitors of a run."""

from collections.abc import Callable

from colossumo_ros.core.events import Event, Report
from colossumo_ros.core.state import Sample, Trip
from colossumo_ros.monitors.braking import Braking
from colossumo_ros.monitors.collisions import Collisions
from colossumo_ros.monitors.detector import Detector
from colossumo_ros.monitors.encroachment import Encroachment
from colossumo_ros.monitors.gaps import Gaps
from colossumo_ros.monitors.monitor import Monitor
from colossumo_ros.monitors.progress import Progress
from colossumo_ros.monitors.red_lights import RedLights
from colossumo_ros.monitors.separations import Separations
from colossumo_ros.monitors.signal_changes import SignalChanges
from colossumo_ros.monitors.string_stability import StringStability
from colossumo_ros.monitors.trips import Trips
from colossumo_ros.monitors.walks import Walks
from colossumo_ros.results.summary import Summary
from colossumo_ros.traffic.settings import DetectorSettings
from colossumo_ros.traffic.world import World


class Monitors:
    def __init__(
        self,
        world: World,
        report: Report,
        warm_up: float,
        detector: DetectorSettings | None,
        duration: float | None,
        write_trip: Callable[[Trip], None],
        write_signal: Callable[[float, str, str], None],
    ) -> None:
        self._world = world
        self._trips = Trips(world, report, write_trip)
        collisions = Collisions(world, report)
        self._separations = Separations(world, report, collisions.wrecks)
        self._gaps = Gaps(world, report, collisions.wrecks, self._separations.apart)
        self._stability = StringStability(
            world, report, duration, warm_up, collisions.wrecks, self._separations.apart
        )
        # Gaps come before collisions, so that a car's last gap is the one at which it touched.
        self._all: list[Monitor] = [
            self._gaps,
            collisions,
            Braking(world, report),
            self._separations,
            self._stability,
            Progress(world, report),
            self._trips,
            Walks(world, report, write_trip),
            Encroachment(world, report),
        ]
        if detector:
            self._all.append(Detector(world, report, detector))
        if world.session.sumo.trafficlight.getIDCount():
            self._all.append(RedLights(world, report))
            self._all.append(SignalChanges(world, report, write_signal))
        self._steppers = [m.on_step for m in self._all if type(m).on_step is not Monitor.on_step]

    def observe(self, time: float, entered: list[str], left: list[str]) -> None:
        """Call after each step of the world."""
        for name in entered:
            self._trips.on_enter(name, time)
        for on_step in self._steppers:
            on_step(time)
        for name in left:
            for monitor in self._all:
                monitor.on_leave(name)
        if (survey := self._world.survey) is not None:
            for monitor in self._all:
                monitor.on_survey(time, survey)

    def restart(self) -> None:
        for monitor in self._all:
            monitor.restart()

    def hear(self, vehicle: str, event: Event) -> None:
        """An event that a vehicle has reported."""
        self._separations.hear(vehicle, event)
        self._stability.hear(vehicle, event)

    def samples(self, time: float) -> list[Sample]:
        """The rows of vehicles.csv. Taking them changes no measurement."""
        vehicles, errors = self._world.vehicles, self._gaps.errors
        samples = []
        for name, snapshot in vehicles.sample(time).items():
            car = vehicles.cars[name]
            leader_age = None if car.leader_fed is None else time - car.leader_fed
            front_age = None if car.front_fed is None else time - car.front_fed
            error = errors.get(name)
            samples.append(Sample(name, snapshot, car.controller, error, leader_age, front_age))
        return samples

    def fill(self, summary: Summary) -> None:
        for monitor in self._all:
            monitor.fill(summary)
