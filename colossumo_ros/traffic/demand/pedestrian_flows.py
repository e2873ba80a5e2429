"""Adds people on foot at random times, as the scenario's `pedestrians` section says."""

import random
from itertools import pairwise
from typing import NamedTuple

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.settings import Place, derive_seed
from colossumo_ros.traffic.demand.flows import headway
from colossumo_ros.traffic.network.roads import Roads, leg
from colossumo_ros.traffic.settings import PedestrianSettings, Route
from colossumo_ros.traffic.sumo.session import Session

_RANDOM_WALKS = 60
_Stop = tuple[str, float]  # an edge, and the metres along it


class _Walk(NamedTuple):
    start: _Stop
    legs: list[tuple[list[str], float]]  # each one's edges, and where on the last it ends


class PedestrianFlow:
    """Adds pedestrians as a Poisson stream."""

    def __init__(
        self, name: str, settings: PedestrianSettings, session: Session, roads: Roads, seed: int
    ) -> None:
        self.name, self._per_hour = name, settings.per_hour
        self._sumo = session.sumo
        self._roads = roads.for_class("pedestrian")
        self._random = random.Random(derive_seed(seed, f"pedestrians/{name}"))
        self._walks = [self._along(settings.route)] if settings.route else self._random_walks()
        self._count = 0
        self.next_time = headway(self._per_hour, self._random)  # s since the run began

    def add_pedestrian(self) -> None:
        """Adds the pedestrian whose `next_time` has come."""
        person, name = self._sumo.person, f"{self.name}.{self._count}"
        walk = self._random.choice(self._walks)
        person.add(name, *walk.start)
        for edges, end in walk.legs:
            person.appendWalkingStage(name, edges, end)
        self._count += 1
        self.next_time += headway(self._per_hour, self._random)

    def _along(self, route: Route) -> _Walk:
        found, length = [self._roads.nearest(stop) for stop in route], self._roads.length
        if len(found) == 1:
            if isinstance(route[0], Place):
                raise InputError("a walk needs an edge, or a place to start and a place to end")
            found = [(found[0][0], 0.0), (found[0][0], length(found[0][0]))]
        # SUMO refuses the very end of an edge.
        stops = [
            (e, length(e) / 2 if at is None else min(at, 0.999 * length(e))) for e, at in found
        ]
        if not (walk := self._through(stops)):
            start = next(n for n in range(len(stops)) if not self._through(stops[n : n + 2]))
            raise InputError(f"no way on foot leads {leg(route, start)}")
        return walk

    def _random_walks(self) -> list[_Walk]:
        edges, length = list(self._roads.car_lanes), self._roads.length
        walks = []
        for _ in range(_RANDOM_WALKS):
            ends = self._random.choices(edges, k=2)
            walks.append(self._through([(e, self._random.uniform(0, length(e))) for e in ends]))
        return [walk for walk in walks if walk] or [self._along([edges[0]])]

    def _through(self, stops: list[_Stop]) -> _Walk | None:
        legs, find = [], self._sumo.simulation.findIntermodalRoute
        for (start, here), (end, there) in pairwise(stops):
            stages = find(start, end, departPos=here, arrivalPos=there)
            if len(stages) != 1 or not stages[0].edges:
                return None
            legs.append((list(stages[0].edges), there))
        return _Walk(stops[0], legs)
