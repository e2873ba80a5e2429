"""Calls all the monitors of a run."""

from collections.abc import Iterator

from colossumo_ros.core.events import Event
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.core.state import Samples
from colossumo_ros.monitors.catalogue import MONITORS
from colossumo_ros.monitors.gaps import Gaps
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.limits import Limit
from colossumo_ros.results.logbook import Logbook
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.world import World


class Monitors:
    def __init__(
        self, scenario: Scenario, duration: float | None, world: World, log: Logbook
    ) -> None:
        self._world, self._log = world, log
        scene = Scene(scenario, duration, world, log, set(), set(), set())
        self._all = [kind(scene) for kind in MONITORS if kind.is_needed(scene)]
        self._gaps = next(monitor for monitor in self._all if isinstance(monitor, Gaps))
        log.tally.has_throughput = bool(scenario.detector or world.flows)
        self._steppers = [m.on_step for m in self._all if type(m).on_step is not Monitor.on_step]

    def observe(self, step: int, time: float, entered: list[str], left: list[str]) -> None:
        """Shows the monitors a step of the world, once those that entered have their radios."""
        for name in entered:
            for monitor in self._all:
                monitor.on_enter(name, step, time)
        for on_step in self._steppers:
            on_step(time)
        for name in left:
            for monitor in self._all:
                monitor.on_leave(name)
        if (survey := self._world.survey) is not None:
            for monitor in self._all:
                monitor.on_survey(time, survey)

    def note_radio(self, arrival: Arrival) -> None:
        for monitor in self._all:
            monitor.on_radio(arrival)

    def hear(self, vehicle: str, event: Event) -> None:
        for monitor in self._all:
            monitor.hear(vehicle, event)

    def restart(self) -> None:
        self._log.recorder.forget_trips()
        for monitor in self._all:
            monitor.restart()

    def samples(self, time: float) -> Samples:
        """Returns this step's part of vehicles.csv. Taking it changes no measurement."""
        survey, errors = self._world.vehicles.read(time), self._gaps.errors
        names, controls = survey.roster.names, survey.roster.controls
        following = {
            row: (errors.get(names[row]), _age(time, each.leader_fed), _age(time, each.front_fed))
            for row in survey.roster.automated
            if (each := controls[row]).plexe
        }
        return Samples(
            time,
            names,
            survey.x,
            survey.y,
            survey.yaw,
            survey.speed,
            survey.acceleration,
            survey.gap,
            survey.relative_speed,
            survey.lane,
            survey.edge,
            [control.controller for control in controls],
            following,
        )

    def finish(self, step: int) -> None:
        for monitor in self._all:
            monitor.on_finish(step)

    def fill(self) -> None:
        for monitor in self._all:
            monitor.fill()

    def limits(self) -> Iterator[Limit]:
        for monitor in self._all:
            yield from monitor.limits()


def _age(time: float, measured: float | None) -> float | None:
    return None if measured is None else time - measured
