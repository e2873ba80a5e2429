"""What all monitors have in common."""

from colossumo_ros.core.events import Report
from colossumo_ros.core.state import Snapshot
from colossumo_ros.results.summary import Summary
from colossumo_ros.traffic.world import World

Survey = dict[str, Snapshot]


class Monitor:
    def __init__(self, world: World, report: Report) -> None:
        self._world = world
        self._vehicle = world.session.sumo.vehicle
        self._calls = world.session.calls
        self._cars = world.vehicles.cars
        self._report = report
        self._step_length = world.session.clock.step_length
        self._interval = world.survey_steps * self._step_length  # s between surveys

    def on_step(self, time: float) -> None:
        """After every step, and before any `on_survey`."""

    def on_survey(self, time: float, survey: Survey) -> None:
        """About ten times a simulated second, with every vehicle that is on the road."""

    def restart(self) -> None:
        """The warm-up is over, and figures start afresh. Incidents count from the very start."""

    def on_leave(self, name: str) -> None:
        """A vehicle has left the road."""

    def fill(self, summary: Summary) -> None:
        """As the run ends. SUMO may have gone by then."""
