"""Notices each change of a traffic signal, for signals.csv."""

from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.traffic.road_users.survey import Survey


class SignalChanges(Monitor):
    @staticmethod
    def is_needed(scene: Scene) -> bool:
        return bool(scene.world.signals.ids)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._states = [""] * len(self._world.signals.ids)

    def on_survey(self, time: float, survey: Survey) -> None:
        signals = self._world.signals
        before, self._states = self._states, signals.signal_states()
        for signal, old, new in zip(signals.ids, before, self._states, strict=True):
            if new != old:
                self._log.recorder.signal(time, signal, new)
