"""Adds ordinary cars at random times, as the scenario's `traffic` section says."""

import copy
import math
import random

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.settings import FlowSettings
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import sumo_type

_RANDOM_TRIPS = 60
_MOST_WAITING = 500  # cars of one flow, since SUMO tries to insert each of them at every step


def headway(per_hour: float, draws: random.Random) -> float:
    """Draws the seconds until the next arrival of a Poisson stream."""
    rate = per_hour / 3600
    return draws.expovariate(rate) if rate else math.inf


class Flow:
    """Adds cars as a Poisson stream. Flows that share an entry share one queue in SUMO."""

    def __init__(
        self, name: str, settings: FlowSettings, session: Session, roads: Roads, seed: int
    ) -> None:
        self.name = name
        self.settings = settings
        self._sumo = session.sumo
        self._random = random.Random(derive_seed(seed, f"traffic/{name}"))
        roads = roads.for_types(session.types[kind] for kind in settings.type_shares)
        routes = [roads.way(settings.route).edges] if settings.route else self._trips(roads)
        if isinstance(settings.lane, int):
            for edge, *_ in routes:
                if settings.lane not in roads.car_lanes[edge]:
                    raise InputError(f"edge {edge} has no lane {settings.lane} for {roads.user}")
        self.edges = {edge for route in routes for edge in route}
        self._routes = [f"colossumo.{name}/{number}" for number in range(len(routes))]
        for route, edges in zip(self._routes, routes, strict=True):
            self._sumo.route.add(route, edges)
        driver, shares = session.drivers.index(settings.driver_settings), settings.type_shares
        self._types = [sumo_type("traffic", session.types[kind], driver) for kind in shares]
        self._shares = list(shares.values())
        # Types have their own draws, so that a change of types leaves the arrival times alone.
        self._type_draws = random.Random(derive_seed(seed, f"types/{name}"))
        self._count = 0
        self.next_time = headway(settings.per_hour, self._random)  # s since the run began
        self.due: dict[str, float] = {}  # the time at which each car that still waits was due

    def add_cars(self, time: float) -> None:
        """Hands SUMO the cars that are due by this time."""
        while self.next_time <= time and len(self.due) < _MOST_WAITING:
            self._add_car()

    def _add_car(self) -> None:
        lane, name = self.settings.lane, f"{self.name}.{self._count}"
        self.due[name] = self.next_time
        self._sumo.vehicle.add(
            name,
            self._random.choice(self._routes),
            self._type_draws.choices(self._types, self._shares)[0],
            departLane="best" if lane is None else "free" if lane == "any" else str(lane),
            # IDM finds any gap safe at a crawl, so a busy entry would let cars in only at rest.
            departSpeed="max" if self.settings.driver_settings.model == "krauss" else "avg",
        )
        self._count += 1
        self.next_time += headway(self.settings.per_hour, self._random)

    def backlog(self, time: float) -> int:
        """Counts the cars that are due by this time, but have not been handed to SUMO yet."""
        draws, due, count = copy.copy(self._random), self.next_time, 0
        while due <= time:
            draws.choice(self._routes)  # `_add_car` draws a route between two headways too.
            due, count = due + headway(self.settings.per_hour, draws), count + 1
        return count

    def _trips(self, roads: Roads) -> list[list[str]]:
        edges = [edge for edge in roads.car_lanes if roads.length(edge) > 10]
        pairs = [self._random.choices(edges, k=2) for _ in range(_RANDOM_TRIPS) if edges]
        trips = [trip for start, end in pairs if (trip := roads.between(start, end)[0])]
        return trips or [roads.long_way().edges]
