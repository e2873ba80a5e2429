"""Measures string stability: how a leader's swing in speed grows or shrinks down its platoon."""

import math
from array import array
from collections import deque
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.monitors.swings import FEWEST_PERIODS, Swings, swings_of, whole_periods
from colossumo_ros.results.figure import Figure
from colossumo_ros.results.limits import FINE_STEP, Limit
from colossumo_ros.traffic.road_users.survey import Survey

AMPLITUDE_RATIO = Figure("amplitude_ratio", "Amplitude ratio", "", "most", "not negative")
STRING_GAIN = Figure("string_gain", "Largest gain of a car", "", "most", "not negative")
_MOST_SURVEYS = 6000  # Only the latest are kept, which bounds the memory.


class _String:
    """A leader, and the cars that have followed it in an unbroken line since measuring began."""

    def __init__(self, cars: list[str], frequency: float | None) -> None:
        self.cars, self.frequency = cars, frequency
        self.speeds: deque[array[float]] = deque(maxlen=_MOST_SURVEYS)  # a row for each survey


class StringStability(Monitor):
    """Measures from the end of the warm-up or, with none, over the second half of the run."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._begin = self._world.clock.begin + (
            scene.scenario.warm_up or (scene.duration or 0) / 2
        )
        self._wrecks, self._apart, self._in_fallback = scene.wrecks, scene.apart, scene.in_fallback
        self._strings: list[_String] = []
        self._placed: set[str] = set()  # cars that are or were in a string; they join no other
        self._gains: dict[str, float] = {}
        self._limits: dict[str, Limit] = {}  # the first of each kind

    def on_survey(self, time: float, survey: Survey) -> None:
        if time <= self._begin + 1e-6:
            return
        if not self._placed.issuperset(self._vehicles.followers):
            self._begin_strings()
        for string in list(self._strings):
            if string.cars[0] not in survey.roster.rows:
                self._strings.remove(string)
                self._judge(string)
            elif not self._measure(string, survey):
                self._strings.remove(string)

    def on_leave(self, name: str) -> None:
        self._placed.discard(name)

    def fill(self) -> None:
        for string in self._strings:
            self._judge(string)
        self._log.summary.string_gains = self._gains

    def limits(self) -> Iterable[Limit]:
        return self._limits.values()

    def _begin_strings(self) -> None:
        new = {name for name, car in self._cars.items() if car.control.members} - self._placed
        self._placed |= new | self._vehicles.followers.keys()
        frequencies = {
            platoon.cars[0]: platoon.settings.leader.frequency
            for platoon in self._world.platoons
            if platoon.profile in ("sine", "square")
        }
        for name in sorted(new):
            members = self._cars[name].control.members
            if members[0] == name and len(members) > 1:
                self._strings.append(_String(list(members), frequencies.get(name)))

    def _measure(self, string: _String, survey: Survey) -> bool:
        """Adds this survey's speeds, and says whether the string can still give a gain."""
        if not self._wrecks.isdisjoint(string.cars) or self._cars[string.cars[0]].control.front:
            return False
        rows = survey.roster.rows
        for place, (front, name) in enumerate(pairwise(string.cars), 1):
            own = self._cars[name].control if name in rows else None
            if not own or own.front != front or name in self._apart or own.controller == "driver":
                self._shorten(string, place)
                break
        if not self._in_fallback.isdisjoint(string.cars):
            text = f"The platoon of {string.cars[0]} was in fallback, so it has no gain of its own."
            self._limits.setdefault("fallback", Limit("fallback", text))
            return False
        string.speeds.append(array("f", [survey.speed[rows[name]] for name in string.cars]))
        return len(string.cars) > 1

    def _shorten(self, string: _String, size: int) -> None:
        del string.cars[size:]
        for row in string.speeds:
            del row[size:]

    def _judge(self, string: _String) -> None:
        frequency, interval = string.frequency, self._interval
        swings = swings_of(np.array(string.speeds, float), interval, frequency)
        if swings and swings.steady and not self._depends_on_the_step(string, swings):
            self._book(string.cars, swings)
        elif frequency and whole_periods(len(string.speeds), interval, frequency) < FEWEST_PERIODS:
            text = (
                f"The run is too short for a gain, which takes {FEWEST_PERIODS} whole periods of "
                f"the swing of {string.cars[0]}: {FEWEST_PERIODS / frequency:g} s, after the "
                "warm-up or in the second half."
            )
            self._limits.setdefault("length", Limit("length", text))

    def _depends_on_the_step(self, string: _String, swings: Swings) -> bool:
        """Says whether a long step could decide on which side of 1 the ratio lies.

        Data that come a step late change each car's gain by up to half of that step's phase.
        """
        step, fed = self._step_length, len(string.cars) - 1
        bias = fed * math.pi * swings.frequency * step
        if step <= FINE_STEP or not math.exp(-bias) < swings.ratios[-1] < math.exp(bias):
            return False
        text = f"Steps of {step:g} s are too long to tell whether the platoon's gain is above 1."
        self._limits.setdefault("step", Limit("step", text))
        return True

    def _book(self, cars: list[str], swings: Swings) -> None:
        self._add(cars[-1], AMPLITUDE_RATIO, round(swings.ratios[-1], 6))
        for place, name in enumerate(cars[1:], 1):
            if (gain := swings.gain(place)) is not None:
                self._gains[name] = round(gain, 6)
                self._add(name, STRING_GAIN, self._gains[name])
