"""Notices a vehicle that crosses a stop line on red."""

from functools import cache

from colossumo_ros.core.events import RedCrossing
from colossumo_ros.monitors.monitor import Monitor, Scene, Survey

_MOST_SPEED_GAIN = 1.0  # m/s between two surveys, for each 0.1 s


class RedLights(Monitor):
    """What counts is the light at the very step in which the front bumper passes the line."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._lights = self._world.session.sumo.trafficlight.getRedYellowGreenState
        self._length = cache(lambda edge, lane: self._world.lanes.length(f"{edge}_{lane}"))
        # For each car that may reach one before the next survey: the signal, its link, and the
        # odometer's reading at its line.
        self._lines: dict[str, list[tuple[str, int, float]]] = {}

    def on_step(self, time: float) -> None:
        for name, lines in self._lines.items():
            if name not in self._cars or name in self._world.teleported:
                lines.clear()
            while lines and self._vehicle.getDistance(name) > lines[0][2]:
                signal, link, _ = lines.pop(0)
                if self._lights(signal)[link] in "ru":
                    self._incident(name, RedCrossing(signal))

    def on_survey(self, time: float, survey: Survey) -> None:
        self._lines = {}
        for name, snapshot in survey.items():
            state = snapshot.state
            reach = (state.speed + _MOST_SPEED_GAIN * self._interval / 0.1) * self._interval
            # Asking for its signals is slow, and a stop line lies only at the end of a lane.
            if state.lane < 0 or state.lane_position + reach < self._length(state.edge, state.lane):
                continue
            if lines := [
                (signal, link, state.distance + distance)
                for signal, link, distance, _ in self._vehicle.getNextTLS(name)
                if distance < reach
            ]:
                self._lines[name] = lines
