"""Fills the routes of flows with cars at the start, as if they had long been flowing."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from colossumo_ros.core.settings import derive_seed
from colossumo_ros.traffic.demand.flows import Flow, headway
from colossumo_ros.traffic.sumo.session import Session

_MARGIN = 0.5  # m beyond the least gap that SUMO accepts


class _Stream(NamedTuple):
    """The cars that one route of a flow brings to a lane."""

    flow: Flow
    route: str  # from that lane's edge on
    per_hour: float


def fill(session: Session, flows: Iterable[Flow], seed: int) -> list[str]:
    """Hands SUMO the cars, and returns their names. Flows that share a lane fill it together."""
    streams: defaultdict[tuple[str, int], list[_Stream]] = defaultdict(list)
    for flow in flows:
        for route, edges in flow.routes.items() if flow.settings.per_hour else ():
            # SUMO gets the cars ahead first, so that it can slow each one to a safe speed.
            for start in reversed(range(len(edges))):
                rest, lanes = f"{route}/{start}", flow.roads.car_lanes[edges[start]]
                if start == 0 and isinstance(flow.settings.lane, int):
                    lanes = [flow.settings.lane]
                session.sumo.route.add(rest, edges[start:])
                per_hour = flow.settings.per_hour / len(flow.routes) / len(lanes)
                for lane in lanes:
                    streams[edges[start], lane].append(_Stream(flow, rest, per_hour))
    draws = random.Random(derive_seed(seed, "fill"))
    return [car for place, own in streams.items() for car in _fill_lane(*place, own, draws)]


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
