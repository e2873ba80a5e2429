"""Runs a class that has ColosSUMO's Scenario interface, inside the simulation's step."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any, Protocol, runtime_checkable

from colossumo_ros.code.plugins import load_class, users_traceback
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.core.events import Report
from colossumo_ros.core.packets import to_json
from colossumo_ros.scenario import schema
from colossumo_ros.scripting.lent_traci import LentTraci
from colossumo_ros.scripting.plexe_api import PlexeImport, PlexeMissing
from colossumo_ros.scripting.scripted_cars import ScriptedCars
from colossumo_ros.traffic.world import World


@runtime_checkable
class Scenario(Protocol):
    """ColosSUMO's interface: built with (traci, plexe, gui, parameters as JSON), then stepped.

    It may have `finish()` too.
    """

    def step(self, step_number: int) -> None: ...


class Script:
    """Runs a user's Scenario. An error in its constructor is bad input; later, it ends the run."""

    def __init__(
        self,
        settings: schema.Scenario,
        world: World,
        report: Report,
        warn: Callable[[str, str], None],
    ) -> None:
        application = settings.equipped.application if settings.equipped else ""
        self._session = session = world.session
        self._cars = cars = ScriptedCars(world, settings.parameters, application, report, warn)
        self.review, self.platoon_of = cars.review, cars.platoon_of
        self._traci = LentTraci(session, cars.note)
        self._plexe = PlexeImport()
        self._time = session.clock.begin
        self._scenario: Any = None
        assert settings.script
        with self._running() as traci:
            cls: Any = load_class(settings.script, Scenario)
            _seed_global_generators(settings.seed)
            self._scenario = cls(
                traci, self._plexe.api(), session.gui, to_json(settings.parameters)
            )

    def step(self, step: int) -> None:
        self._time = self._session.clock.time(step)
        with self._running():
            self._traci.listeners.manageStepListeners(0)
            self._scenario.step(step - 1)  # ColosSUMO counts from 0

    def finish(self) -> None:
        if hasattr(self._scenario, "finish"):
            with self._running():
                self._scenario.finish()
        self._cars.finish()

    @contextlib.contextmanager
    def _running(self) -> Iterator[Any]:
        """Lends `traci` to the user's code in the block, and reports that code's errors."""
        try:
            with self._traci as traci, self._plexe:
                yield traci
        except PlexeMissing as error:
            raise InputError(f"the script uses Plexe, but {error}") from None
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            failure = InputError if self._scenario is None else RunError
            why = users_traceback(error)
            raise failure(f"the script failed at {self._time:g} s:\n{why}") from None
        if abs(self._session.sumo.simulation.getTime() - self._time) > 1e-4:
            raise InputError(f"the script moved SUMO's clock at {self._time:g} s; only the run may")


def _seed_global_generators(seed: int) -> None:
    """Seeds Python's and numpy's generators, which scripts use as they have no `self.random`."""
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)
