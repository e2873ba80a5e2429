"""The amplitude ratio: how a leader's swing in speed grows or shrinks down its platoon."""

import math
from itertools import pairwise

from colossumo_ros.core.events import Event, Fallback, Report
from colossumo_ros.monitors.monitor import Monitor, Survey
from colossumo_ros.results.summary import Summary
from colossumo_ros.traffic.world import World

# The least swing of a leader that gives a ratio, in m/s. After a manoeuvre or a fallback, cars are
# still closing their gaps, and a small swing would be lost in that. A driver's speed ripples too.
_STEADY, _STEADY_AFTER_A_CHANGE = 0.01, 0.5
_LONG_ENOUGH = 0.5  # of the time that is measured


class _String:
    """A leader and the cars that have followed it, each behind the last, since it was begun."""

    def __init__(self, cars: list[str], time: float, steady: float) -> None:
        self.cars, self.steady = cars, steady
        self.low, self.high = [math.inf] * len(cars), [-math.inf] * len(cars)
        self.began = self.ended = time
        self.open = True

    @property
    def ratio(self) -> float | None:
        swings = [self.high[place] - self.low[place] for place in range(len(self.cars))]
        return swings[-1] / swings[0] if len(swings) > 1 and swings[0] > self.steady else None


class StringStability(Monitor):
    """It measures from the end of the warm-up or, with none, over the second half of the run."""

    def __init__(
        self,
        world: World,
        report: Report,
        duration: float | None,
        warm_up: float,
        wrecks: set[str],
        apart: set[str],
    ) -> None:
        super().__init__(world, report)
        skipped = warm_up or (duration or 0) / 2
        self._measured = (duration or skipped) - skipped
        self._begin = world.session.clock.begin + skipped
        self._wrecks, self._apart = wrecks, apart
        self._strings: list[_String] = []
        self._fell_back: set[str] = set()
        self._placed: set[str] = set()  # cars that have had their one chance to be in a string

    def hear(self, vehicle: str, event: Event) -> None:
        if isinstance(event, Fallback) and vehicle in self._cars:
            self._fell_back.add(vehicle)

    def on_survey(self, time: float, survey: Survey) -> None:
        if time < self._begin:
            return
        if not self._placed.issuperset(self._world.vehicles.followers):
            self._begin_strings(time)
        for string in self._strings:
            string.open = string.open and string.cars[0] in survey
            if string.open:
                self._measure(string, survey)
                string.ended = time

    def on_leave(self, name: str) -> None:
        self._placed.discard(name)
        self._fell_back.discard(name)

    def fill(self, summary: Summary) -> None:
        whole = [
            s for s in self._strings if s.open or s.ended - s.began >= _LONG_ENOUGH * self._measured
        ]
        ratios = [ratio for string in whole if (ratio := string.ratio) is not None]
        summary.amplitude_ratio = max(ratios, default=None)

    def _begin_strings(self, time: float) -> None:
        new = {name for name, car in self._cars.items() if car.members} - self._placed
        self._placed |= new | self._world.vehicles.followers.keys()
        planned = {tuple(platoon.cars) for platoon in self._world.platoons}
        for name in sorted(new):
            members = self._cars[name].members
            if members[0] == name and len(members) > 1:
                steady = _STEADY if members in planned else _STEADY_AFTER_A_CHANGE
                self._strings.append(_String(list(members), time, steady))

    def _measure(self, string: _String, survey: Survey) -> None:
        if not self._wrecks.isdisjoint(string.cars) or self._cars[string.cars[0]].front:
            del string.cars[1:]
        for place, (front, name) in enumerate(pairwise(string.cars), 1):
            car = self._cars[name] if name in survey else None
            if not car or car.front != front or name in self._apart or car.controller == "driver":
                del string.cars[place:]
                break
        driven = self._cars[string.cars[0]].controller == "driver"
        if driven or not self._fell_back.isdisjoint(string.cars):
            string.steady = _STEADY_AFTER_A_CHANGE
        for place, name in enumerate(string.cars):
            speed = survey[name].state.speed
            string.low[place] = min(string.low[place], speed)
            string.high[place] = max(string.high[place], speed)
