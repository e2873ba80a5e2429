"""Fills the routes of flows with cars at the start, as if they had long been flowing."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from colossumo_ros.core.settings import derive_seed
from colossumo_ros.traffic.demand.flows import Flow, headway
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.sumo.session import Session

_MARGIN = 0.5  # m beyond the least gap that SUMO accepts
_LANE_CHANGE = 10.0  # s before the end of a lane that does not go on, by which cars have left it


class _Stream(NamedTuple):
    """The cars that one route of a flow brings to a lane."""

    flow: Flow
    route: str  # from that lane's edge on
    per_hour: float
    start: float = -math.inf  # m along the lane, between which it has cars
    end: float = math.inf


def fill(session: Session, flows: Iterable[Flow], seed: int) -> list[str]:
    """Hands SUMO the cars, and returns their names. Flows that share a lane fill it together."""
    streams: defaultdict[tuple[str, int], list[_Stream]] = defaultdict(list)
    for flow in flows:
        for route, edges in flow.routes.items():
            # SUMO gets the cars ahead first, so that it can slow each one to a safe speed.
            for start, lanes in reversed(list(enumerate(_lanes_in_use(flow, edges)))):
                rest = f"{route}/{start}"
                session.sumo.route.add(rest, edges[start:])
                per_hour = flow.settings.per_hour / len(flow.routes) / len(lanes)
                for lane, stream in _streams(_Stream(flow, rest, per_hour), edges[start:], lanes):
                    streams[edges[start], lane].append(stream)
    draws = random.Random(derive_seed(seed, "fill"))
    return [car for place, own in streams.items() for car in _fill_lane(*place, own, draws)]


def _lanes_in_use(flow: Flow, edges: list[str]) -> Iterator[set[int]]:
    """Yields for each edge the lanes that go on along the route, and those that cars are led into.

    So a ramp's cars are on its acceleration lane, and a motorway's are not.
    """
    roads, entry = flow.roads, flow.settings.lane
    lanes: set[int] = set()
    for before, edge, after in zip([None, *edges], edges, [*edges[1:], None], strict=False):
        every, onward = set(roads.car_lanes[edge]), set(_onward(roads, edge, after))
        if before:
            choices = [roads.next_lanes(before, lane, edge) for lane in lanes]
            lanes = onward.union(*(choice for choice in choices if not choice & onward))
        else:
            lanes = onward if entry is None else every if entry == "any" else {entry}
        yield lanes


def _onward(roads: Roads, edge: str, after: str | None) -> list[int]:
    """Returns the lanes that lead to the next edge, or all of them at a route's end."""
    lanes = roads.car_lanes[edge]
    return [lane for lane in lanes if not after or roads.next_lanes(edge, lane, after)]


def _streams(whole: _Stream, edges: list[str], lanes: set[int]) -> Iterator[tuple[int, _Stream]]:
    """Yields lanes of the first edge, and their cars. Those of a lane that ends move over."""
    roads, edge = whole.flow.roads, edges[0]
    onward = _onward(roads, edge, edges[1] if edges[1:] else None)
    for lane in sorted(lanes):
        if lane in onward:
            yield lane, whole
            continue
        change = roads.length(edge) - _LANE_CHANGE * roads.speed_limit(edge, lane)
        yield lane, whole._replace(end=change)
        for other in onward:
            yield other, whole._replace(per_hour=whole.per_hour / len(onward), start=change)


def _fill_lane(edge: str, lane: int, streams: list[_Stream], draws: random.Random) -> Iterator[str]:
    """Draws arrivals from the lane's end backwards, and holds each behind the one before."""
    roads, rates = streams[0].flow.roads, [stream.per_hour for stream in streams]
    limit = roads.speed_limit(edge, lane)
    drawn = rear = front = roads.length(edge)
    last: _Stream | None = None
    while True:
        stream = draws.choices(streams, rates)[0]
        flow, car = stream.flow, stream.flow.next_car(stream.route, draws)
        habits = flow.settings.driver_settings.habits(car.type)
        speed = min(limit, car.type.max_speed or math.inf)
        drawn -= speed * headway(sum(rates), draws)
        if drawn < 0:
            return
        if not stream.start <= drawn <= stream.end:
            continue
        nearest = rear - habits.min_gap - _MARGIN - (habits.headway * speed if last else 0)
        held_up = stream is last and drawn > nearest
        if held_up and (length := flow.add_as_follower(car, limit, front)):
            rear = front - length
        elif (front := min(drawn, nearest)) > car.type.length:
            flow.add(car, departLane=str(lane), departPos=repr(front), departSpeed="max")
            rear, last = front - car.type.length, stream
        else:
            return
        yield car.name
