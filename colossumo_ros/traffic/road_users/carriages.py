"""Lays a vehicle that bends, such as a tram or a truck with a trailer, along its lanes.

SUMO gives such a vehicle the angle of its first carriage, so a straight body at that angle would
swing over the lanes beside it in every turn.
"""

import bisect
import math
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from colossumo_ros.traffic.network.lanes import Lanes, edge_of
from colossumo_ros.traffic.sumo.session import Session

_LONGEST_PIECE = 4.0  # m, whose chord keeps within 0.2 m of a turn with a radius of 10 m


class _Line(NamedTuple):
    """A lane's centre line, as complex numbers, with each corner's position on the lane."""

    corners: list[complex]
    positions: list[float]

    def piece_at(self, position: float) -> int:
        return min(max(bisect.bisect(self.positions, position), 1), len(self.corners) - 1)

    def point(self, position: float, aside: float = 0.0) -> complex:
        """Returns the point so far to the left of the line, which goes on straight at its ends."""
        end = self.piece_at(position)
        chord, start = self.corners[end] - self.corners[end - 1], self.positions[end - 1]
        share = (position - start) / (self.positions[end] - start)
        return self.corners[end - 1] + chord * (share + 1j * aside / abs(chord))


class Carriages:
    def __init__(self, session: Session, lanes: Lanes) -> None:
        self._sumo, self._length = session.sumo, lanes.length
        self._line = cache(self._read_line)
        self._ways = cache(self._read_ways)

    def spine(self, name: str, length: float) -> list[complex] | None:
        """Returns points from the vehicle's front to its tail, or None if its way is straight."""
        lane, position = (
            self._sumo.vehicle.getLaneID(name),
            self._sumo.vehicle.getLanePosition(name),
        )
        line = self._line(lane) if lane else None
        if line is None:
            return None
        if position >= length and line.piece_at(position) == line.piece_at(position - length):
            return None
        front, centre = complex(*self._sumo.vehicle.getPosition(name)), line.point(position)
        aside = ((front - centre) / (line.point(position, 1) - centre)).real
        pieces = math.ceil(length / _LONGEST_PIECE)
        points, behind = [front], self._lanes_behind(name, lane)
        for _ in range(pieces):
            position -= length / pieces
            while position < 0 and (lane := next(behind, "")):
                position += self._length(lane)
                line = self._line(lane) or line
            points.append(line.point(position, aside))
        return points

    def _lanes_behind(self, name: str, lane: str) -> Iterator[str]:
        route, index = self._sumo.vehicle.getRoute(name), self._sumo.vehicle.getRouteIndex(name)
        # Inside a junction, the index is still that of the edge before it.
        last = min(index + 1, len(route) - 1) if lane.startswith(":") else index
        for place in range(last, 0, -1):
            # It may have changed lane since the junction, and then the nearest way serves.
            passed = [
                (abs(_number(each) - _number(lane)), way[:count])
                for way in self._ways(route[place - 1], route[place])
                for count, each in enumerate(way)
                if count and edge_of(each) == edge_of(lane)
            ]
            if not passed:
                return
            _, before = min(passed)
            yield from reversed(before)
            lane = before[0]

    def _read_ways(self, edge: str, following: str) -> list[tuple[str, ...]]:
        """Returns each chain of lanes that leads from one edge through a junction to the next."""
        links, ways = self._sumo.lane.getLinks, []
        for number in range(self._sumo.edge.getLaneNumber(edge)):
            for to, _, _, _, via, *_ in links(start := f"{edge}_{number}"):
                if edge_of(to) == following:
                    way = [start]
                    while via:
                        way.append(via)
                        via = links(via)[0][4]
                    ways.append((*way, to))
        return ways

    def _read_line(self, lane: str) -> _Line | None:
        corners = list(dict.fromkeys(complex(*point) for point in self._sumo.lane.getShape(lane)))
        if len(corners) < 2:
            return None
        along = list(accumulate((abs(b - a) for a, b in pairwise(corners)), initial=0.0))
        # A lane's length need not be that of its shape.
        scale = self._length(lane) / along[-1]
        return _Line(corners, [metres * scale for metres in along])


def _number(lane: str) -> int:
    return int(lane.rpartition("_")[2])
