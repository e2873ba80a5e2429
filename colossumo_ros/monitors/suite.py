"""All the monitors of a run."""

from collections.abc import Callable, Iterator

from colossumo_ros.core.events import Event
from colossumo_ros.core.state import Sample, Trip
from colossumo_ros.monitors.ages import Ages
from colossumo_ros.monitors.braking import Braking
from colossumo_ros.monitors.collisions import Collisions
from colossumo_ros.monitors.detector import Detector
from colossumo_ros.monitors.encroachment import Encroachment
from colossumo_ros.monitors.fallbacks import Fallbacks
from colossumo_ros.monitors.gaps import Gaps
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.monitors.power import Power
from colossumo_ros.monitors.progress import Progress
from colossumo_ros.monitors.red_lights import RedLights
from colossumo_ros.monitors.separations import Separations
from colossumo_ros.monitors.signal_changes import SignalChanges
from colossumo_ros.monitors.string_stability import StringStability
from colossumo_ros.monitors.trips import Trips
from colossumo_ros.monitors.walks import Walks
from colossumo_ros.results.limits import Limit
from colossumo_ros.results.recorder import Recorder
from colossumo_ros.results.summary import Summary
from colossumo_ros.traffic.settings import DetectorSettings


class Monitors:
    """Takes the `recorder` as a function, since that is made only once all input is checked."""

    def __init__(
        self,
        scene: Scene,
        warm_up: float,
        detector: DetectorSettings | None,
        duration: float | None,
        recorder: Callable[[], Recorder],
    ) -> None:
        self._world, self._recorder = scene.world, recorder
        # The trips that end in the warm-up are written only if the run ends in it too.
        self._early_trips: list[Trip] | None = [] if warm_up else None
        self._trips = Trips(scene, self._write_trip, counts_arrivals=not detector)
        collisions = Collisions(scene)
        separations, fallbacks = Separations(scene, collisions.wrecks), Fallbacks(scene)
        wrecks, apart = collisions.wrecks, separations.apart
        self._gaps = Gaps(scene, wrecks, apart)
        # Gaps come before collisions, so that a car's last gap is the one at which it touched.
        self._all: list[Monitor] = [
            self._gaps,
            Walks(scene, self._write_trip),
            collisions,
            Braking(scene),
            separations,
            fallbacks,
            StringStability(scene, duration, warm_up, wrecks, apart, fallbacks.active),
            Ages(scene, lambda age: recorder().age(age)),
            Power(scene),
            Progress(scene),
            self._trips,
            Encroachment(scene),
        ]
        scene.tally.has_throughput = bool(detector or self._world.flows)
        if detector:
            self._all.append(Detector(scene, detector))
        if self._world.signals.ids:
            self._all.append(RedLights(scene))
            self._all.append(SignalChanges(scene, lambda *change: recorder().signal(*change)))
        self._steppers = [m.on_step for m in self._all if type(m).on_step is not Monitor.on_step]
        self.count_waiting = self._trips.count_waiting

    def observe(self, step: int, time: float, entered: list[str], left: list[str]) -> None:
        """Call after each step of the world, once those that entered have their radios."""
        for name in entered:
            self._trips.on_enter(name, step, time)
        for on_step in self._steppers:
            on_step(time)
        for name in left:
            for monitor in self._all:
                monitor.on_leave(name)
        if (survey := self._world.survey) is not None:
            for monitor in self._all:
                monitor.on_survey(time, survey)

    def hear(self, vehicle: str, event: Event) -> None:
        for monitor in self._all:
            monitor.hear(vehicle, event)

    def restart(self) -> None:
        self._early_trips = None
        for monitor in self._all:
            monitor.restart()

    def samples(self, time: float) -> list[Sample]:
        """Returns the rows of vehicles.csv. Taking them changes no measurement."""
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
        early, self._early_trips = self._early_trips or [], None
        for trip in early:
            self._write_trip(trip)
        for monitor in self._all:
            monitor.fill(summary)

    def limits(self) -> Iterator[Limit]:
        for monitor in self._all:
            yield from monitor.limits()

    def _write_trip(self, trip: Trip) -> None:
        if self._early_trips is None:
            self._recorder().trip(trip)
        else:
            self._early_trips.append(trip)
