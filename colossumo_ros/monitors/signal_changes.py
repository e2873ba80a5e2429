"""Notices each change of a traffic signal, for signals.csv."""

from collections.abc import Callable

from colossumo_ros.core.events import Report
from colossumo_ros.monitors.monitor import Monitor, Survey
from colossumo_ros.traffic.world import World


class SignalChanges(Monitor):
    def __init__(
        self, world: World, report: Report, write: Callable[[float, str, str], None]
    ) -> None:
        super().__init__(world, report)
        self._write = write
        self._states = [""] * len(world.signals.ids)

    def on_survey(self, time: float, survey: Survey) -> None:
        signals = self._world.signals
        before, self._states = self._states, signals.signal_states()
        for signal, old, new in zip(signals.ids, before, self._states, strict=True):
            if new != old:
                self._write(time, signal, new)
