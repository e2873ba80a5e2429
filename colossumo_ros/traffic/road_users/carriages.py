"""Lays a vehicle that bends, such as a tram or a truck with a trailer, along its lanes.

SUMO gives such a vehicle the angle of its first carriage, so a straight body at that angle would
swing over the lanes beside it in every turn.
"""

import math
from collections.abc import Iterator

from colossumo_ros.traffic.network.lanes import Lanes, edge_of, index_of
from colossumo_ros.traffic.sumo.session import Session

_LONGEST_PIECE = 4.0  # m, whose chord keeps within 0.2 m of a turn with a radius of 10 m


class Carriages:
    def __init__(self, session: Session, lanes: Lanes) -> None:
        self._vehicle, self._lanes = session.sumo.vehicle, lanes

    def spine(self, name: str, length: float) -> list[complex] | None:
        """Returns points from the vehicle's front to its tail, or None if its way is straight."""
        lane, position = self._vehicle.getLaneID(name), self._vehicle.getLanePosition(name)
        line = self._lanes.line(lane) if lane else None
        if line is None:
            return None
        if position >= length and line.piece_at(position) == line.piece_at(position - length):
            return None
        front, centre = complex(*self._vehicle.getPosition(name)), line.point(position)
        aside = ((front - centre) / (line.point(position, 1) - centre)).real
        pieces = math.ceil(length / _LONGEST_PIECE)
        points, behind = [front], self._lanes_behind(name, lane)
        for _ in range(pieces):
            position -= length / pieces
            while position < 0 and (lane := next(behind, "")):
                position += self._lanes.length(lane)
                line = self._lanes.line(lane) or line
            points.append(line.point(position, aside))
        return points

    def _lanes_behind(self, name: str, lane: str) -> Iterator[str]:
        route, index = self._vehicle.getRoute(name), self._vehicle.getRouteIndex(name)
        # Inside a junction, SUMO's route index is still that of the edge before the junction.
        last = min(index + 1, len(route) - 1) if lane.startswith(":") else index
        for place in range(last, 0, -1):
            # The vehicle may have changed lane since the junction, so the nearest way is taken.
            passed = [
                (abs(index_of(each) - index_of(lane)), way[:count])
                for way in self._lanes.ways(route[place - 1], route[place])
                for count, each in enumerate(way)
                if count and edge_of(each) == edge_of(lane)
            ]
            if not passed:
                return
            _, before = min(passed)
            yield from reversed(before)
            lane = before[0]
