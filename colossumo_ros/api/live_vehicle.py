"""A vehicle and a signal as a `Simulation` gives them, from outside the lock-step."""

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any

from colossumo_ros.core.commands import FEED_FIELDS, Command, Kind, checked_command
from colossumo_ros.core.errors import CommandError
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.core.state import Snapshot
from colossumo_ros.sensing.sensor import Detection
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.vehicle import Vehicle


class LiveContext(Context):
    """Stands in for a host's context: it asks the simulation, and has commands act at once."""

    def __init__(self, name: str, kind: Kind, engine: Engine, is_open: Callable[[], bool]) -> None:
        super().__init__(Arrival(name, kind, "", "{}", engine.setup))
        self._engine, self._is_open = engine, is_open

    @property
    def snapshot(self) -> Snapshot:  # type: ignore[override]
        return self.engine().snapshot(self.id)

    def command(self, command: Command) -> None:
        self.engine().outside.command(command)

    def engine(self) -> Engine:
        """Returns the engine, or raises if the run has ended or the vehicle has left."""
        if not self._is_open():  # by now, this process's SUMO may be another run's
            raise CommandError(f"the run ended at {self._engine.time:g} s")
        self._engine.check_known(self.id)
        return self._engine


class LiveVehicle(Vehicle):
    """A vehicle whose sensor is the simulation's, and whose commands go through its application."""

    def __init__(self, name: str, engine: Engine, is_open: Callable[[], bool]) -> None:
        super().__init__(context := LiveContext(name, "platoon", engine, is_open))
        self._running = context.engine
        if not engine.step:
            raise CommandError("vehicles enter in the first step; call step() first")
        self._running()

    @property
    def detections(self) -> list[Detection]:
        return self._running().detections(self.id)

    def _command(self, name: str, arguments: Sequence[Any]) -> None:
        engine = self._running()
        if self.id not in engine.view.radios:
            engine.outside.command(checked_command(self.id, name, arguments))
            return
        # Its application must know: a controller in Python would otherwise undo the command.
        if name.startswith("feed_"):
            arguments = [dict(zip(FEED_FIELDS, arguments, strict=True))]
        elif name == "set_route":
            arguments = [arguments]
        engine.outside.act(self.id, methodcaller(name, *arguments))
