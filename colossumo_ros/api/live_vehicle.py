"""A vehicle and a signal as a `Simulation` gives them, from outside the lock-step."""

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any

from colossumo_ros.core.commands import FEED_FIELDS, Command, checked_command
from colossumo_ros.core.errors import CommandError
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.core.signals import Light
from colossumo_ros.core.state import Radar, Road, Snapshot, State
from colossumo_ros.sensing.sensor import Detection
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.signal import Signal
from colossumo_ros.vehicle.vehicle import Vehicle


class LiveVehicle(Vehicle):
    """A vehicle whose reads ask the simulation, and whose commands are carried out at once."""

    def __init__(self, name: str, engine: Engine, is_open: Callable[[], bool]) -> None:
        super().__init__(Context(Arrival(name, "platoon", "", "{}", engine.setup)))
        self._engine, self._is_open = engine, is_open
        if not engine.step:
            raise CommandError("vehicles enter in the first step; call step() first")
        self._running()

    @property
    def state(self) -> State:
        return self._running().snapshot(self.id).state

    @property
    def radar(self) -> Radar | None:
        return self._running().snapshot(self.id).radar

    @property
    def road(self) -> Road:
        return self._running().snapshot(self.id).road

    @property
    def route(self) -> tuple[str, ...]:
        return self._running().snapshot(self.id).route

    @property
    def signal(self) -> Light | None:
        return self._running().snapshot(self.id).light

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

    def _running(self) -> Engine:
        """Returns the engine, or raises if the run has ended or the vehicle has left."""
        _check_open(self._engine, self._is_open)
        self._engine.check_known(self.id)
        return self._engine


class LiveSignal(Signal):
    """A station's signal whose reads ask the simulation, and whose commands act at once."""

    def __init__(self, station: str, engine: Engine, is_open: Callable[[], bool]) -> None:
        super().__init__(Context(Arrival(station, "roadside", "", "{}", engine.setup)))
        self._station, self._engine, self._is_open = station, engine, is_open

    @property
    def _snapshot(self) -> Snapshot:
        _check_open(self._engine, self._is_open)
        return self._engine.snapshot(self._station)

    def _send(self, command: Command) -> None:
        _check_open(self._engine, self._is_open)
        self._engine.outside.command(command)


def _check_open(engine: Engine, is_open: Callable[[], bool]) -> None:
    if not is_open():  # by now, this process's SUMO may be another run's
        raise CommandError(f"the run ended at {engine.time:g} s")
