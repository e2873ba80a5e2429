"""Measures the age of the data in followers' controllers, at every step.

Samples would not do: at the beacons' own rate, they all fall on one phase of the sawtooth.
"""

from collections import defaultdict

from colossumo_ros.core.state import Age
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.figure import Figure

MEAN_AGE = Figure("mean_age", "Mean age of data", "s", "mean", "not negative")
_ROW = 1.0  # s that a row of ages.csv covers


class Ages(Monitor):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._steps_a_row = self._steps_left = self._world.clock.steps(_ROW)
        self._time = 0.0
        # Each follower's ages since the last row.
        self._of_leader: defaultdict[str, list[float]] = defaultdict(list)
        self._of_front: defaultdict[str, list[float]] = defaultdict(list)

    def on_step(self, time: float) -> None:
        self._time, of_leader, of_front = time, self._of_leader, self._of_front
        for name, control in self._vehicles.followers.items():
            if control.leader_fed is not None:
                of_leader[name].append(time - control.leader_fed)
            if control.front_fed is not None:
                of_front[name].append(time - control.front_fed)
        self._steps_left -= 1
        if not self._steps_left:
            self._steps_left = self._steps_a_row
            self._book()

    def restart(self) -> None:
        self._book()

    def fill(self) -> None:
        self._book()

    def _book(self) -> None:
        for name in sorted(self._of_leader.keys() | self._of_front.keys()):
            leader, front = self._of_leader.pop(name, []), self._of_front.pop(name, [])
            both = leader + front
            self._add(name, MEAN_AGE, sum(both), len(both))
            peaks = max(leader, default=None), max(front, default=None)
            self._log.recorder.age(Age(self._time, name, _mean(leader), _mean(front), *peaks))


def _mean(values: list[float]) -> float | None:
    return sum(values) / len(values) if values else None
