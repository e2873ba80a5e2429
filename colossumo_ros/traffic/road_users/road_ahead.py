"""Works out a car's `Road`: the lanes beside it, and where it may have to stop."""

from functools import cache, lru_cache
from typing import NamedTuple

from colossumo_ros.core.state import DRIVER_BRAKING, HARDEST_FOR_RED, Road, State
from colossumo_ros.traffic.network.lanes import HORIZON, Lanes, edge_of
from colossumo_ros.traffic.road_users.queues import Queues
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.session import Session

# SUMO's letters for a link.
_FREE, _LIGHTS, _ALWAYS_STOP = "MGO", "ruyY", "ruyYsw"
# m/s^2, beyond which a follower goes on. A car that did so for less could still be short of the
# line when a yellow of 3 s ends, if the car ahead slowed it down.
_HARDEST = dict.fromkeys("ru", HARDEST_FOR_RED) | dict.fromkeys("yY", 4.5)
_LOOK_AHEAD, _LOOK_MARGIN = 2.0, 20.0  # s and m, beyond a gentle stop
_SOON, _MOST_NEXT_EDGES = (12.0, 60.0), 12  # s and m
_MOST_PLAIN_ROADS = 100_000
_FOE_TIME = 14.0  # s for which a car with the right of way could still be held up


class _View(NamedTuple):
    """All that holds while a car stays on one lane. Distances are from that lane's start."""

    edge: str
    lane: int
    beside: tuple[int | None, int | None]  # the lanes to its left and right
    lane_end: float | None
    route_end: float
    has_links: bool
    route: tuple[str, ...]  # from the next edge on
    length: float  # to that edge


class _StopLine(NamedTuple):
    distance: float
    lane: str
    via: str
    to: str
    signal: str  # SUMO's letter


class RoadAhead:
    def __init__(self, session: Session, lanes: Lanes, vehicles: Vehicles) -> None:
        self._queues = Queues(session, lanes, vehicles.cars)
        self._sumo = session.sumo
        self._vehicle = session.sumo.vehicle
        self._lanes, self._cars = lanes, vehicles.cars
        self._views: dict[str, _View] = vehicles.table()
        self._plain_road = lru_cache(_MOST_PLAIN_ROADS)(self._make_plain_road)
        self._foe_lanes = cache(self._find_foe_lanes)
        self._onward = cache(self._sumo.lane.getLinks)  # only for what never changes
        self._inner_foes = cache(self._sumo.lane.getInternalFoes)

    def note_new_route(self, name: str) -> None:
        self._views.pop(name, None)

    def beside(self, lane: str, vehicle_class: str) -> Road:
        """Returns the part of a `Road` that does not depend on the route."""
        return self._plain_road(lane, vehicle_class, self._sumo.lane.getMaxSpeed(lane))

    def read(self, name: str, state: State, driven: bool) -> Road:
        """Returns the car's `Road`. `driven` says whether SUMO's driver has the car."""
        view = self._view(name, state)
        limit, position = self._limit(state), state.lane_position
        if not view.has_links and view.route_end - position > HORIZON:
            return Road(limit, *view.beside)
        lines = self._stop_lines(name, state) if view.has_links else []
        return Road(
            limit,
            *view.beside,
            _within_horizon(view.lane_end, position),
            _within_horizon(view.route_end, position),
            self._give_way(name, state, driven, lines) if view.has_links else None,
            self._queues.keep_clear(name, state, [(line.distance, line.via) for line in lines]),
            _stop_light(state, lines),
        )

    def next_edges(self, name: str, state: State) -> tuple[str, ...]:
        """Returns the edges that it will reach soon enough to prepare for."""
        view = self._view(name, state)
        room = _SOON[0] * state.speed + _SOON[1] - view.length + state.lane_position
        for count, edge in enumerate(view.route):
            if room < 0:
                return view.route[:count]
            room -= self._lanes.length(f"{edge}_0")
        return view.route

    def lane_end(self, name: str, state: State) -> float | None:
        return _within_horizon(self._view(name, state).lane_end, state.lane_position)

    def _make_plain_road(self, lane: str, vehicle_class: str, limit: float) -> Road:
        edge, _, index = lane.rpartition("_")
        return Road(limit, *self._lanes.for_class(vehicle_class).beside(edge, int(index)))

    def _limit(self, state: State) -> float:
        """Reads the limit afresh, since a variable speed sign may change it at any step."""
        return float(self._sumo.lane.getMaxSpeed(f"{state.edge}_{state.lane}"))

    def _view(self, name: str, state: State) -> _View:
        view = self._views.get(name)
        if view and view.edge == state.edge and view.lane == state.lane:
            return view
        vehicle, lanes = self._vehicle, self._lanes.for_class(self._cars[name].type.vehicle_class)
        route, index = vehicle.getRoute(name), vehicle.getRouteIndex(name)
        lane, before = f"{state.edge}_{state.lane}", 0.0
        if state.edge.startswith(":"):
            before, index = lanes.crossing_length(lane), index + 1
            lane = self._sumo.lane.getLinks(lane)[0][0]
        end = lanes.end(lane, route, index)
        view = self._views[name] = _View(
            state.edge,
            state.lane,
            lanes.beside(state.edge, state.lane),
            None if end is None else before + end,
            state.lane_position + self._to_route_end(name, route, index),
            index + 1 < len(route) or before > 0,
            route[index if before else index + 1 :][:_MOST_NEXT_EDGES],
            before or lanes.length(lane),
        )
        return view

    def _to_route_end(self, name: str, route: tuple[str, ...], index: int) -> float:
        if route[-1] in route[index:-1]:  # a loop, on which SUMO would measure to the next lap
            return float("inf")
        end = self._lanes.length(f"{route[-1]}_0")
        return float(self._vehicle.getDrivingDistance(name, route[-1], end))

    def _stop_lines(self, name: str, state: State) -> list[_StopLine]:
        """Returns the stop lines that are near enough to matter."""
        lanes, speed = self._lanes, state.speed
        lane = f"{state.edge}_{state.lane}"
        distance = -state.lane_position
        if state.edge.startswith(":"):
            distance, lane = distance + lanes.crossing_length(lane), self._onward(lane)[0][0]
        distance += lanes.length(lane)
        reach = speed**2 / (2 * DRIVER_BRAKING) + _LOOK_AHEAD * speed + _LOOK_MARGIN
        lines = []
        for to, _, _, _, via, signal, *_ in (
            self._vehicle.getNextLinks(name) if distance < reach else ()
        ):
            lines.append(_StopLine(distance, lane, via, to, signal))
            distance, lane = distance + lanes.crossing_length(via) + lanes.length(to), to
            if distance > reach:
                break
        return lines

    def _give_way(
        self, name: str, state: State, driven: bool, lines: list[_StopLine]
    ) -> float | None:
        if driven and state.edge.startswith(":"):
            lane = f"{state.edge}_{state.lane}"
            # It may have to wait in the middle, as for a turn across, or for one who is there.
            if self._onward(lane)[0][4] or self._is_crossed(lane):
                return 0.0
        for distance, lane, _, to, signal in lines:
            braking = _HARDEST.get(signal, DRIVER_BRAKING)
            committed = distance < state.speed**2 / (2 * braking) and not driven
            if not (committed or signal in _FREE) and (
                signal in _ALWAYS_STOP or self._has_foe(name, lane, to)
            ):
                return float(distance)
        return None

    def _is_crossed(self, via: str) -> bool:
        """Says whether a vehicle is on a lane that crosses or joins this one, inside a junction."""
        return any(map(self._sumo.lane.getLastStepVehicleNumber, self._inner_foes(via)))

    def _has_foe(self, name: str, lane: str, to: str) -> bool:
        """Says whether anyone with the right of way is in the junction, or on their way to it."""
        sumo, lanes = self._sumo, self._lanes
        junction = lanes.ends_of(edge_of(lane))[1]
        inside = [edge for edge in sumo.junction.getIncomingEdges(junction) if edge.startswith(":")]
        if any(map(sumo.edge.getLastStepPersonIDs, inside)):
            return True
        for foe_lane in self._foe_lanes(lane, to):
            foe_edge, reach = edge_of(foe_lane), _FOE_TIME * sumo.lane.getMaxSpeed(foe_lane)
            for edge, beyond in (
                lanes.upstream(foe_edge, reach) | dict.fromkeys(inside, 0)
            ).items():
                length = lanes.length(f"{edge}_0")
                for other in sumo.edge.getLastStepVehicleIDs(edge):
                    near = beyond + length - self._vehicle.getLanePosition(other) < reach
                    if other != name and near and self._comes_along(other, foe_edge):
                        return True
        return False

    def _find_foe_lanes(self, lane: str, to: str) -> frozenset[str]:
        """Tries all the edge's lanes, since a car that changes lane still has the old links."""
        lanes = lane, *self._lanes.of_edge(edge_of(lane))
        origin = next(one for one in lanes if to in (link[0] for link in self._onward(one)))
        return frozenset(self._sumo.lane.getFoes(origin, to))

    def _comes_along(self, name: str, edge: str) -> bool:
        return edge in self._vehicle.getRoute(name)[self._vehicle.getRouteIndex(name) :]


def _stop_light(state: State, lines: list[_StopLine]) -> float | None:
    least = state.speed**2 / (2 * HARDEST_FOR_RED)
    lights = (line.distance for line in lines if line.signal in _LIGHTS)
    return next((distance for distance in lights if distance >= least), None)


def _within_horizon(place: float | None, position: float) -> float | None:
    return None if place is None or place - position > HORIZON else place - position
