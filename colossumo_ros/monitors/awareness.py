"""Compares what each sharing car believes of the road users round it with where they are."""

import math
from collections import Counter

from colossumo_ros.core.beliefs import Belief
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.figure import Figure

AWARENESS = Figure("awareness_ratio", "Awareness ratio", "", "mean", "share", in_groups=False)
BIN = 10  # m


class Awareness(Monitor):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._settings = scene.scenario.awareness
        self._log.confided(Belief, self._compare)
        self.restart()

    def restart(self) -> None:
        # These count pairs of an observer and a road user, by the bin of their distance.
        self._present: Counter[int] = Counter()
        self._known: Counter[int] = Counter()
        self._seen: Counter[int] = Counter()

    def _compare(self, observer: str, belief: Belief) -> None:
        fleet, settings = self._world.snapshots.fleet(self._world.time), self._settings
        if observer not in fleet.id:  # It is being teleported, or its node has reported late.
            return
        own, seen = fleet.id.index(observer), set(belief.seen)
        for name, x, y, length in zip(fleet.id, fleet.x, fleet.y, fleet.length, strict=True):
            distance = math.hypot(x - fleet.x[own], y - fleet.y[own])
            if distance >= settings.range or name == observer or not length:  # a station has none
                continue
            place = int(distance // BIN)
            self._present[place] += 1
            if name in belief.known and self._is_right(belief, name, fleet.time, (x, y)):
                self._known[place] += 1
                if name in seen:
                    self._seen[place] += 1

    def _is_right(self, belief: Belief, name: str, time: float, true: tuple[float, float]) -> bool:
        measured, x, y, yaw, speed = belief.known[name]
        way = speed * (time - measured)
        error = math.dist(true, (x + way * math.cos(yaw), y + way * math.sin(yaw)))
        recent = (
            self._world.clock.step_before(belief.time) - measured <= self._settings.max_age + 1e-9
        )
        return recent and error <= self._settings.max_error

    def fill(self) -> None:
        if self._present:
            self._add("", AWARENESS, self._known.total(), self._present.total())
            rows = [
                ((place + 0.5) * BIN, present, self._known[place], self._seen[place])
                for place, present in sorted(self._present.items())
            ]
            self._log.recorder.totals("awareness", rows)
