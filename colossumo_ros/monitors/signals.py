"""Notices each change of a traffic signal, and any vehicle that crosses a stop line on red."""

from colossumo_ros.core.events import RedCrossing
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.traffic.road_users.survey import Survey

_MOST_SPEED_GAIN = 1.0  # m/s between two surveys, for each 0.1 s


class Signals(Monitor):
    """Judges a crossing by the light at the very step in which the front bumper passes the line."""

    @staticmethod
    def is_needed(scene: Scene) -> bool:
        return bool(scene.world.signals.ids)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._states = [""] * len(self._world.signals.ids)
        # For each car that may reach a stop line before the next survey, this has the signal, its
        # link, and what the car's odometer will read at the line.
        self._lines: dict[str, list[tuple[str, int, float]]] = {}

    def on_step(self, time: float) -> None:
        for name, lines in self._lines.items():
            if name not in self._cars or name in self._world.teleported:
                lines.clear()
            while lines and self._probe.odometer(name) > lines[0][2]:
                signal, link, _ = lines.pop(0)
                if self._probe.letters(signal)[link] in "ru":
                    self._incident(name, RedCrossing(signal))

    def on_survey(self, time: float, survey: Survey) -> None:
        signals = self._world.signals
        before, self._states = self._states, signals.signal_states()
        for signal, old, new in zip(signals.ids, before, self._states, strict=True):
            if new != old:
                self._log.recorder.signal(time, signal, new)
        self._find_lines(survey)

    def _find_lines(self, survey: Survey) -> None:
        self._lines = {}
        length, interval = self._world.lanes.length, self._interval
        gain = _MOST_SPEED_GAIN * interval / 0.1
        places = zip(survey.lane_id, survey.lane_position, survey.speed, strict=True)
        for row, (lane, position, speed) in enumerate(places):
            reach = (speed + gain) * interval
            # Asking for its signals is slow, and a stop line lies only at the end of a lane.
            if not lane or position + reach < length(lane):
                continue
            name = survey.roster.names[row]
            if lines := [
                (signal, link, survey.distance[row] + distance)
                for signal, link, distance, _ in self._probe.lights_ahead(name)
                if distance < reach
            ]:
                self._lines[name] = lines
