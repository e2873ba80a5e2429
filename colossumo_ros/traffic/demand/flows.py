"""Adds ordinary cars at random times, as the scenario's `traffic` section says."""

import copy
import math
import random

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.traffic.demand.entering_platoons import EnteringPlatoons, NewCar
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.settings import FlowSettings
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import sumo_type

_RANDOM_TRIPS = 60
_BUSY = 2.0  # s at the speed limit, within which a car makes an entry busy
_MOST_WAITING = 500  # cars of one flow, since SUMO tries to insert each of them at every step
_LANE_RULES: dict[object, str] = {None: "best", "any": "free"}  # SUMO's words for these settings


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
        self._types = [session.types[kind] for kind in settings.type_shares]
        self._shares = list(settings.type_shares.values())
        self.roads = roads = roads.for_types(self._types)
        routes = [roads.way(settings.route).edges] if settings.route else self._trips(roads)
        if isinstance(settings.lane, int):
            for edge, *_ in routes:
                if settings.lane not in roads.car_lanes[edge]:
                    raise InputError(f"edge {edge} has no lane {settings.lane} for {roads.user}")
        self.edges = {edge for route in routes for edge in route}
        self.routes = {f"colossumo.{name}/{number}": edges for number, edges in enumerate(routes)}
        self._route_names = list(self.routes)
        for route, edges in self.routes.items():
            self._sumo.route.add(route, edges)
        self._driver = session.drivers.index(settings.driver_settings)
        # Types have their own draws, so that a change of types leaves the arrival times alone.
        self._type_draws = random.Random(derive_seed(seed, f"types/{name}"))
        self._count = 0
        self.next_time = headway(settings.per_hour, self._random)  # s since the run began
        self.due: dict[str, float] = {}  # the time at which each car that still waits was due
        self.platoons: EnteringPlatoons | None = None  # only if its cars run cacc

    def add_cars(self, time: float) -> None:
        """Hands SUMO the cars that are due by this time."""
        while self.next_time <= time and len(self.due) < _MOST_WAITING:
            route = self._random.choice(self._route_names)
            car = self.next_car(route, self._type_draws)
            self.due[car.name] = self.next_time
            self.next_time += headway(self.settings.per_hour, self._random)
            if self.platoons and self.add_as_follower(car, *self._entry(route)):
                continue
            lane = _LANE_RULES.get(self.settings.lane, str(self.settings.lane))
            self.add(car, departLane=lane, departSpeed=self._entry_speed(self.routes[route][0]))

    def next_car(self, route: str, draws: random.Random) -> NewCar:
        """Draws the type of the next car. Its name stays free until the car is added."""
        kind = draws.choices(self._types, self._shares)[0]
        name = f"{self.name}.{self._count}"
        return NewCar(name, route, sumo_type("traffic", kind, self._driver), kind)

    def add(self, car: NewCar, **departure: str) -> None:
        self._sumo.vehicle.add(car.name, car.route, car.sumo_type, **departure)
        self._count += 1
        if self.platoons:
            self.platoons.lead(car)

    def add_as_follower(self, car: NewCar, limit: float, room: float) -> float | None:
        """Adds a car to the last one's platoon, if it can, and returns the length of that."""
        length = self.platoons.join(car, limit, room) if self.platoons else None
        if length:
            self._count += 1
        return length

    def drop(self, name: str) -> list[str]:
        """Forgets a car that will never enter, and returns the followers that go with it."""
        followers = [car.name for car in self.platoons.release(name)[1:]] if self.platoons else []
        for car in (name, *followers):
            self.due.pop(car, None)
        return followers

    def backlog(self, time: float) -> int:
        """Counts the cars that are due by this time, but have not been handed to SUMO yet."""
        draws, due, count = copy.copy(self._random), self.next_time, 0
        while due <= time:
            draws.choice(self._route_names)  # `add_cars` draws a route between two headways too.
            due, count = due + headway(self.settings.per_hour, draws), count + 1
        return count + (self.platoons.followers if self.platoons else 0)

    def _entry_speed(self, edge: str) -> str:
        """Chooses SUMO's rule for the speed at which a car enters.

        With `max`, it enters as soon as any speed is safe, so each car at a busy entry would be
        slower than the last, and the entry would be a jam. IDM finds any gap safe at a crawl.
        """
        lane = self.settings.lane
        lanes = [lane] if isinstance(lane, int) else self.roads.car_lanes[edge]
        if len(self.due) > 1 or all(self._is_busy(f"{edge}_{index}") for index in lanes):
            return "last"  # It waits until it can keep up with the car ahead.
        return "max" if self.settings.driver_settings.model == "krauss" else "avg"

    def _is_busy(self, lane: str) -> bool:
        cars = self._sumo.lane.getLastStepVehicleIDs(lane)  # The rearmost comes first.
        near = _BUSY * self._sumo.lane.getMaxSpeed(lane)
        return bool(cars) and self._sumo.vehicle.getLanePosition(cars[0]) < near

    def _entry(self, route: str) -> tuple[float, float]:
        """Returns the highest speed limit on a route's first edge, and the room for a platoon."""
        roads, edge = self.roads, self.routes[route][0]
        limit = max(roads.speed_limit(edge, lane) for lane in roads.car_lanes[edge])
        return limit, roads.length(edge) - 1

    def _trips(self, roads: Roads) -> list[list[str]]:
        edges = [edge for edge in roads.car_lanes if roads.length(edge) > 10]
        pairs = [self._random.choices(edges, k=2) for _ in range(_RANDOM_TRIPS) if edges]
        trips = [trip for start, end in pairs if (trip := roads.between(start, end)[0])]
        return trips or [roads.long_way().edges]
