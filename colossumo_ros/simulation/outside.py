"""Reads and commands from outside the lock-step: a ROS service, a broker or a user's script."""

from collections.abc import Callable
from typing import Protocol

from colossumo_ros.core.commands import COMMAND_NAMES, Command, parsed_command
from colossumo_ros.core.events import ApiCall, SpeedCommand, SpeedCommandEnded
from colossumo_ros.core.packets import to_json
from colossumo_ros.core.state import Snapshot
from colossumo_ros.results.logbook import Logbook
from colossumo_ros.sensing.sensor import Detection
from colossumo_ros.simulation.barrier import Barrier
from colossumo_ros.traffic.control.effects import Effect, effect_of
from colossumo_ros.traffic.world import World
from colossumo_ros.vehicle.vehicle import Vehicle

READS = ("state", "radar", "road", "route", "signal", "detections")


class _Engine(Protocol):
    step: int
    time: float
    log: Logbook

    def command(self, command: Command) -> None: ...
    def snapshot(self, vehicle: str) -> Snapshot: ...
    def detections(self, vehicle: str) -> list[Detection]: ...
    def check_known(self, vehicle: str) -> None: ...


class Outside:
    """Logs each command, and marks the run as one that does not repeat."""

    def __init__(self, engine: _Engine, world: World, barrier: Barrier) -> None:
        self._engine, self._world, self._barrier = engine, world, barrier

    def command(self, command: Command, as_written: str | None = None) -> None:
        self._engine.command(command)
        arguments = to_json(command.arguments) if as_written is None else as_written
        self._engine.log.outside(command.vehicle, ApiCall(command.name, arguments))

    def override_speed(self, vehicle: str, speed: float | None) -> None:
        """Drives the car at this speed, whatever it is commanded. None ends that."""
        if speed != self._world.vehicles.cars[vehicle].control.wanted_speed:
            self._world.override_speed(vehicle, speed)
            self._engine.log.outside(
                vehicle, SpeedCommandEnded() if speed is None else SpeedCommand(speed)
            )

    def act(self, vehicle: str, action: Callable[[Vehicle], None]) -> None:
        """Calls `action` as if the vehicle's application had, which must be in this process."""
        for command in self._barrier.act(
            vehicle, self._engine.step, self._engine.time, action
        ).commands:
            self.command(command)

    def call(self, vehicle: str, name: str, arguments: str) -> str:
        """Makes a read or gives a command, by name. Returns JSON, or raises CommandError."""
        self._engine.check_known(vehicle)
        if name not in READS:
            self.command(parsed_command(vehicle, name, arguments or "[]"), arguments)
            return "null"
        if name == "detections":
            return to_json(self._engine.detections(vehicle))
        now = self._engine.snapshot(vehicle)
        if name == "signal":
            return to_json(now.signal or now.light)
        return to_json(getattr(now, name))

    def effect_of(self, vehicle: str, name: str, arguments: str) -> Effect | None:
        """Says what the same `call` would do, or None if it is no command to a car."""
        if name not in COMMAND_NAMES or not (car := self._world.vehicles.cars.get(vehicle)):
            return None
        command = parsed_command(vehicle, name, arguments or "[]")
        return effect_of(command, car.control, self._engine.snapshot(vehicle))
