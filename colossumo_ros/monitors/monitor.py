"""What all monitors have in common."""

from collections.abc import Iterable
from typing import NamedTuple

from colossumo_ros.core.events import Event, Incident, Report
from colossumo_ros.core.state import Snapshot
from colossumo_ros.results.limits import Limit
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.tally import Tally
from colossumo_ros.traffic.world import World

Survey = dict[str, Snapshot]


class Scene(NamedTuple):
    """What a monitor reads, and where its events and its figures go."""

    world: World
    report: Report
    tally: Tally


class Monitor:
    def __init__(self, scene: Scene) -> None:
        world, self._report, self._tally = scene
        self._world = world
        self._vehicle = world.session.sumo.vehicle
        self._calls = world.session.calls
        self._cars = world.vehicles.cars
        self._step_length = world.session.clock.step_length
        self._interval = world.survey_steps * self._step_length  # s between surveys

    def on_step(self, time: float) -> None:
        """Runs after every step, and before any `on_survey`."""

    def on_survey(self, time: float, survey: Survey) -> None:
        """Runs about ten times a simulated second, with every vehicle that is on the road."""

    def hear(self, vehicle: str, event: Event) -> None:
        """Takes an event that a vehicle has reported."""

    def restart(self) -> None:
        """Forgets the warm-up. The tally does so next, and incidents count from the very start."""

    def on_leave(self, name: str) -> None:
        """Runs when a vehicle has left the road."""

    def fill(self, summary: Summary) -> None:
        """Books what is left, as the run ends. SUMO may have gone by then."""

    def limits(self) -> Iterable[Limit]:
        """Says, after `fill`, what else than the study has set a figure."""
        return ()

    def _incident(self, name: str, incident: Incident, *others: str) -> None:
        self._report(name, incident)
        self._tally.incident(incident.COUNTER, name, *others)
