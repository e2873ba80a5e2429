"""The class that users subclass."""

import math
from collections.abc import Callable
from functools import cached_property
from random import Random
from typing import Any

from colossumo_ros.core.exchange import Record
from colossumo_ros.core.packets import plain_name
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.its.facade import Its
from colossumo_ros.vehicle.signal import Signal
from colossumo_ros.vehicle.timers import Timer
from colossumo_ros.vehicle.v2x import V2XManager, V2XMessage
from colossumo_ros.vehicle.vehicle import Vehicle


class Application:
    """What runs in one vehicle, roadside station or server.

    Its callbacks run one at a time on simulated time, and must not block. To stay repeatable,
    use `self.now` and `self.random`, and share nothing between vehicles but packets.
    """

    vehicle: Vehicle
    v2x: V2XManager
    parameters: dict[str, Any]
    random: Random
    _context: Context

    def on_start(self) -> None:
        """Called when the vehicle enters."""

    def on_message(self, message: V2XMessage) -> None:
        """Called for each packet that is listened for or, if `listen` is never called, for all."""

    def on_stop(self) -> None:
        """Called when the vehicle leaves or the run ends. Only records and metrics still count."""

    @property
    def now(self) -> float:
        """The simulation's clock, in seconds. It also runs between SUMO's steps."""
        return self._context.input.time

    @cached_property  # unlike a property, it leaves a subclass free to use the name for its own
    def signal(self) -> Signal:
        """The traffic signal that the scenario gives this station, to read and control."""
        if self._context.snapshot.signal is None:
            raise AttributeError(
                f"{self._context.id} has no signal: only a station has one, by roadside.NAME."
                "signal. The light ahead of a car is self.vehicle.signal"
            )
        return Signal(self._context)

    @cached_property
    def its(self) -> Its:
        """ETSI's standard messages: CAM, DENM, SPATEM and MAPEM."""
        if self._context.kind == "server":
            raise AttributeError("ETSI's messages take the direct link, which a server lacks")
        return self.v2x._its

    def every(self, interval: float, callback: Callable[[], object], offset: float = 0) -> Timer:
        """Calls back after `offset` and then every `interval`, to the millisecond."""
        if not 1e-6 <= interval < 1e9:
            raise ValueError(f"an interval must be more than 0 seconds, not {interval}")
        return self._context.timers.add(offset, interval, callback)

    def after(self, delay: float, callback: Callable[[], object]) -> Timer:
        """Calls back once, after `delay`, to the millisecond."""
        return self._context.timers.add(delay, 0, callback)

    def record(self, event: str, /, **details: Any) -> None:
        """Adds a row to events.csv."""
        self._context.record(plain_name(str(event), "an event's name"), details)

    def metric(self, name: str, value: float) -> None:
        """Reports a number. The summary has the mean, over vehicles, of each one's last value."""
        if not math.isfinite(value):
            raise ValueError(f"the metric '{name}' must be a finite number, not {value}")
        context, name = self._context, plain_name(str(name), "a metric's name")
        context.request(context.output.records, Record(context.id, name, "", float(value)))
