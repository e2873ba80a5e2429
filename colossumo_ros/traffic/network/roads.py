"""Reads the shape of the road network, and finds ways from one place on it to another."""

import math
from collections.abc import Callable, Collection, Iterable
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.settings import Place
from colossumo_ros.traffic.network.lanes import edge_of, index_of
from colossumo_ros.traffic.network.projection import projection_around
from colossumo_ros.traffic.settings import Route
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import sumo_type
from colossumo_ros.traffic.vehicle_types import TRUCK, VehicleType

_FARTHEST_PLACE = 200.0  # m from a road
# A place on a street may mean either direction, so roads this much farther than the nearest count.
_ALSO_NEAR = 8.0
# For each vehicle class: its name in messages, and a type that SUMO routes it as.
_USERS = {
    "passenger": ("a car", ""),
    "truck": ("a truck", sumo_type("car", TRUCK)),
    "bicycle": ("a cyclist", "DEFAULT_BIKETYPE"),
    "pedestrian": ("a pedestrian", "DEFAULT_PEDTYPE"),
}
_Ways = dict[str, tuple[float, list[str]]]  # by the last edge, the length and the edges


class Way(Struct, frozen=True):
    edges: list[str]
    start: float | None = None  # m along the first edge, where the route began with a place


def leg(route: Route, start: int) -> str:
    """Names the leg that begins at this stop. That of the last stop leads back to the first."""
    end = (start + 1) % len(route)
    return f"from {route[start]} to {route[end]}, the route's stops {start + 1} and {end + 1}"


class Roads:
    """The roads as cars may use them or, from `for_class`, as trucks, cyclists or walkers may."""

    def __init__(self, session: Session, vehicle_class: str = "passenger") -> None:
        self._session, self.vehicle_class = session, vehicle_class
        self.user, self._router = _USERS[vehicle_class]
        self._sumo = session.sumo
        self.for_class: Callable[[str], Roads] = cache(
            lambda other: self if other == vehicle_class else Roads(session, other)
        )

    def for_types(self, kinds: Iterable[VehicleType]) -> "Roads":
        """Returns the roads for vehicles that share a route. Cars go where their trucks may."""
        classes = {kind.vehicle_class for kind in kinds}
        return self.for_class("truck" if "truck" in classes else classes.pop())

    @cached_property
    def _shapes(self) -> dict[str, tuple[tuple[float, float], ...]]:
        return {lane: self._sumo.lane.getShape(lane) for lane in self._sumo.lane.getIDList()}

    @cached_property
    def car_lanes(self) -> dict[str, list[int]]:
        """For each edge that cars may use, those lanes' numbers. Junctions are left out."""
        edges: dict[str, list[int]] = {}
        for lane in self._sumo.lane.getIDList():
            if lane[0] != ":" and self.vehicle_class not in self._sumo.lane.getDisallowed(lane):
                edges.setdefault(edge_of(lane), []).append(index_of(lane))
        if not edges:
            raise InputError(
                f"{self._session.inputs.files[0]} has no road that {self.user} may use"
            )
        return {edge: sorted(lanes) for edge, lanes in sorted(edges.items())}

    def geometry(self) -> list[dict[str, Any]]:
        """Returns each lane's id, width and centre line, and whether it carries motor traffic."""
        width = self._sumo.lane.getWidth
        return [
            {"id": lane, "width": width(lane), "shape": shape, "motor": self.carries_traffic(lane)}
            for lane, shape in self._shapes.items()
        ]

    def pose(self, lane: str, position: float) -> tuple[float, float, float]:
        """Returns the x, y and yaw of the place that is this far along a lane."""
        x, y = self._sumo.simulation.convert2D(edge_of(lane), position, index_of(lane))
        return x, y, math.radians(90 - self._sumo.lane.getAngle(lane, position))

    def yaw_near(self, point: tuple[float, float], edges: Collection[str]) -> float:
        """Returns the direction of traffic where these edges come nearest to a point."""
        from sumolib.geomhelper import distancePointToLine

        pieces = [pair for edge in sorted(edges) for pair in pairwise(self._shapes[f"{edge}_0"])]
        (x0, y0), (x1, y1) = min(pieces, key=lambda piece: distancePointToLine(point, *piece))
        return math.atan2(y1 - y0, x1 - x0)

    def carries_traffic(self, lane: str) -> bool:
        """Says whether cars or buses may use a lane, unlike a pavement, cycle path or railway."""
        barred = self._sumo.lane.getDisallowed(lane)
        return "passenger" not in barred or "bus" not in barred

    def length(self, edge: str) -> float:
        return self._sumo.lane.getLength(f"{edge}_0")

    def speed_limit(self, edge: str, lane: int) -> float:
        return self._sumo.lane.getMaxSpeed(f"{edge}_{lane}")

    def next_lanes(self, edge: str, lane: int, onto: str) -> set[int]:
        """Returns the lanes of another edge that this lane leads to."""
        links = self._sumo.lane.getLinks(f"{edge}_{lane}")
        lanes = {index_of(link[0]) for link in links if edge_of(link[0]) == onto}
        return lanes.intersection(self.car_lanes[onto])

    def distance_outside(self, place: Place) -> float:
        """Returns the metres from a place to the rectangle round the network, or 0 inside it."""
        (x, y), ((x0, y0), (x1, y1)) = self.point(place), self._sumo.simulation.getNetBoundary()
        return math.hypot(max(x0 - x, x - x1, 0), max(y0 - y, y - y1, 0))

    def point(self, place: Place) -> tuple[float, float]:
        if place.x is not None and place.y is not None:
            return place.x, place.y
        x, y = self._sumo.simulation.convertGeo(place.lon, place.lat, True)
        # Without a projection SUMO only shifts the numbers, so a degree comes out a metre long.
        _, north = self._sumo.simulation.convertGeo(place.lon, (place.lat or 0) - 0.001, True)
        if abs(y - north) >= 1:
            return x, y
        if not self._session.origin:
            raise InputError(
                f"the network has no projection, so give {place} as {{x, y}}, or set sumo.origin"
            )
        return projection_around(self._session.origin).point(place)

    def between(self, start: str, end: str) -> tuple[list[str], float]:
        """Returns the fastest way's edges and length. With no way, there are no edges."""
        found = self._sumo.simulation.findRoute(start, end, self._router)
        return list(found.edges), found.length

    def way(self, route: Route, loop: bool = False) -> Way:
        """Joins the route's edges and places by fastest ways. A loop ends where it began.

        Where a place may mean several edges, those that give the shortest whole are taken.
        """
        stops = [self._candidates(stop) for stop in route]
        ways, reached = [], 0
        for first, position in stops[0].items():
            best = {first: (self.length(first), [first])}
            for number, stop in enumerate(stops[1:], 1):
                if best := self._extend(best, stop):
                    reached = max(reached, number)
            if loop:
                best = self._extend(best, [first])
            ways += [(length, edges, position) for length, edges in best.values()]
        if loop:
            # If all stops lie on one edge, the way never leaves it, so a lap must be found.
            ways = [way for way in ways if len(way[1]) > 1] or [
                (length, lap, position)
                for _, (edge,), position in ways
                for length, lap in self._laps(edge)
            ]
        if not ways:
            raise InputError(
                f"no {'loop' if loop else 'way'} for {self.user} leads {leg(route, reached)}"
            )
        _, edges, position = min(ways, key=lambda way: way[:2])
        return Way(edges, position)

    def long_way(self) -> Way:
        """Picks a route for a scenario that names none, from a long road to a far one."""
        edges = list(self.car_lanes)
        starts = sorted(edges, key=self.length, reverse=True)[:4]
        ends = edges[:: len(edges) // 24 + 1]
        ways = [self.between(start, end) for start in starts for end in [start, *ends]]
        return Way(max(ways, key=lambda way: way[1] if way[0] else 0)[0])

    def nearest(self, stop: str | int | Place) -> tuple[str, float | None]:
        """Returns the edge that a stop means and, for a place, the position along it."""
        return next(iter(self._candidates(stop).items()))

    def _laps(self, edge: str) -> list[tuple[float, list[str]]]:
        """Returns the length and edges of a way from the edge back to it, if there is one."""
        lanes = (f"{edge}_{lane}" for lane in self.car_lanes[edge])
        turns = {edge_of(link[0]) for lane in lanes for link in self._sumo.lane.getLinks(lane)}
        onward = [turn for turn in sorted(turns) if turn in self.car_lanes]
        start = {edge: (self.length(edge), [edge])}
        return list(self._extend(self._extend(start, onward), [edge]).values())

    def _extend(self, ways: _Ways, ends: Collection[str]) -> _Ways:
        """Returns the shortest continuation of any of the ways to each end that can be reached."""
        extended = {}
        for end in ends:
            options = [
                (length + metres - self.length(last), edges + onward[1:])
                for last, (length, edges) in ways.items()
                for onward, metres in [self.between(last, end)]
                if onward
            ]
            if options:
                extended[end] = min(options)
        return extended

    def _candidates(self, stop: str | int | Place) -> dict[str, float | None]:
        """Returns the edges that a stop may mean, each with the position along it."""
        if not isinstance(stop, Place):
            if str(stop) not in self.car_lanes:
                hint = suggestion(str(stop), self.car_lanes)
                raise InputError(
                    f"the network has no edge '{stop}' that {self.user} may use; {hint}"
                )
            return {str(stop): None}
        edges, segments = self._segments
        point = np.array(self.point(stop))
        start, along = segments[:, :2], segments[:, 2:4] - segments[:, :2]
        squared = np.maximum((along**2).sum(axis=1), 1e-9)
        share = np.clip(((point - start) * along).sum(axis=1) / squared, 0, 1)
        distance = np.hypot(*(start + share[:, None] * along - point).T)
        if not distance.min() <= _FARTHEST_PLACE:
            raise InputError(
                f"{stop} is {distance.min():.0f} m from the nearest road; are the two swapped?"
            )
        found: dict[str, float | None] = {}
        for row in np.argsort(distance, kind="stable")[:40]:
            if distance[row] <= distance.min() + _ALSO_NEAR and len(found) < 4:
                position = segments[row, 4] + share[row] * np.sqrt(squared[row])
                found.setdefault(edges[row], min(float(position), self.length(edges[row])))
        return found

    @cached_property
    def _segments(self) -> tuple[list[str], NDArray[np.float64]]:
        """Each straight piece of road: its edge, and its two ends and start along the edge."""
        edges, rows = [], []
        for edge, lanes in self.car_lanes.items():
            for lane in lanes:
                position = 0.0
                for (x0, y0), (x1, y1) in pairwise(self._shapes[f"{edge}_{lane}"]):
                    edges.append(edge)
                    rows.append((x0, y0, x1, y1, position))
                    position += ((x1 - x0) ** 2 + (y1 - y0) ** 2) ** 0.5
        return edges, np.array(rows)
