"""What all monitors have in common."""

from collections.abc import Iterable
from typing import NamedTuple

from colossumo_ros.core.events import Event, Incident
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.results.figure import Figure
from colossumo_ros.results.limits import Limit
from colossumo_ros.results.logbook import Logbook
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.world import World


class Scene(NamedTuple):
    """What a monitor reads, and where its events and its figures go."""

    scenario: Scenario
    duration: float | None  # None if the run lasts until the road is empty
    world: World
    log: Logbook
    # One monitor keeps each of these sets up to date, and others read it.
    wrecks: set[str]  # the vehicles that have been in a collision
    apart: set[str]  # the followers that have lost the car in front
    in_fallback: set[str]


class Monitor:
    """Measures a run. A subclass in any module of this package takes part in every run.

    The module declares each of its figures as a `Figure`, and books values to it with `_add`.
    """

    @staticmethod
    def is_needed(scene: Scene) -> bool:
        return True

    def __init__(self, scene: Scene) -> None:
        self._scene, self._log, self._tally = scene, scene.log, scene.log.tally
        self._world = world = scene.world
        self._vehicles, self._cars, self._probe = world.vehicles, world.vehicles.cars, world.probe
        self._step_length = world.clock.step_length
        self._interval = world.vehicles.survey_steps * self._step_length  # s between surveys

    def on_enter(self, name: str, step: int, time: float) -> None:
        """Runs when a vehicle has entered the road."""

    def on_radio(self, arrival: Arrival) -> None:
        """Runs when a road user or a station has been given its application."""

    def on_step(self, time: float) -> None:
        """Runs after every step, and before any `on_survey`."""

    def on_survey(self, time: float, survey: Survey) -> None:
        """Runs about ten times a simulated second, with every vehicle that is on the road."""

    def hear(self, vehicle: str, event: Event) -> None:
        """Takes an event that a vehicle has reported."""

    def restart(self) -> None:
        """Forgets what it measured in the warm-up. What it has booked is forgotten for it."""

    def on_leave(self, name: str) -> None:
        """Runs when a vehicle has left the road."""

    def on_finish(self, step: int) -> None:
        """Runs as a run ends in good order, while SUMO can still be asked."""

    def fill(self) -> None:
        """Books what is left, however the run ends. SUMO may have gone by then."""

    def limits(self) -> Iterable[Limit]:
        """Says, after `fill`, where a figure measures something that a study seldom means to."""
        return ()

    def _add(self, name: str, figure: Figure, value: float = 1, weight: float = 1) -> None:
        """Books a value to a road user's groups or, if `name` is empty, only to the whole run."""
        self._tally.of(name).add(figure.name, value, weight)

    def _incident(self, name: str, incident: Incident, *others: str) -> None:
        self._log.event(name, incident)
        self._tally.incident(incident.COUNTER, name, *others)
