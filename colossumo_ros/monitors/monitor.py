"""What all monitors have in common."""

from collections.abc import Iterable
from typing import NamedTuple

from colossumo_ros.core.events import Event, Incident
from colossumo_ros.results.limits import Limit
from colossumo_ros.results.logbook import Logbook
from colossumo_ros.results.summary import Summary
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.world import World


class Scene(NamedTuple):
    """What a monitor reads, and where its events and its figures go."""

    scenario: Scenario
    duration: float | None  # None if the run lasts until the road is empty
    world: World
    log: Logbook
    # Each of these is kept up by one monitor, for the others.
    wrecks: set[str]  # the vehicles that have been in a collision
    apart: set[str]  # the followers that have lost the car in front
    in_fallback: set[str]


class Monitor:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._log, self._tally = scene, scene.log, scene.log.tally
        self._world = world = scene.world
        self._vehicles, self._cars, self._probe = world.vehicles, world.vehicles.cars, world.probe
        self._step_length = world.clock.step_length
        self._interval = world.vehicles.survey_steps * self._step_length  # s between surveys

    def on_enter(self, name: str, step: int, time: float) -> None:
        """Runs when a vehicle has entered the road."""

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

    def on_finish(self, step: int) -> None:
        """Runs as a run ends in good order, while SUMO can still be asked."""

    def fill(self, summary: Summary) -> None:
        """Books what is left, however the run ends. SUMO may have gone by then."""

    def limits(self) -> Iterable[Limit]:
        """Names, after `fill`, anything besides the study's own subject that has set a figure."""
        return ()

    def _incident(self, name: str, incident: Incident, *others: str) -> None:
        self._log.event(name, incident)
        self._tally.incident(incident.COUNTER, name, *others)
