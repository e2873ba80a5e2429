"""Traces the route ahead of a vehicle as a line on the map."""

import math
from collections.abc import Iterator

from colossumo_ros.traffic.network.lanes import Lanes, edge_of, index_of
from colossumo_ros.traffic.sumo.api import Point
from colossumo_ros.traffic.sumo.session import Session

_LONGEST = 2000.0  # m, since a loop's route may have thousands of laps
_SPACING = 10.0  # m between two points, at most


class RouteLines:
    def __init__(self, session: Session, lanes: Lanes) -> None:
        self._sumo, self._lanes = session.sumo, lanes

    def ahead_of(self, name: str) -> list[Point]:
        """Returns points from the front bumper along the lanes, or none if it is off the road."""
        if not (lane := self._sumo.vehicle.getLaneID(name)):
            return []
        line, left = [self._sumo.vehicle.getPosition(name)], _LONGEST
        for x, y in self._corners(name, lane):
            x0, y0 = line[-1]
            length = math.hypot(x - x0, y - y0)
            pieces = math.ceil(round(length, 2) / _SPACING)
            for piece in range(1, pieces + 1):
                line.append((x0 + (x - x0) * piece / pieces, y0 + (y - y0) * piece / pieces))
                if (left := left - length / pieces) <= 0:
                    return line
        return line

    def _corners(self, name: str, lane: str) -> Iterator[Point]:
        """Yields the corners ahead. Where a lane does not lead on, the nearest that does serves."""
        vehicle = self._sumo.vehicle
        if line := self._lanes.line(lane):
            ahead = line.corners[line.piece_at(vehicle.getLanePosition(name)) :]
            yield from ((corner.real, corner.imag) for corner in ahead)
        for edge in vehicle.getRoute(name)[vehicle.getRouteIndex(name) + 1 :]:
            if not (ways := self._lanes.ways(edge_of(lane), edge)):
                return
            sideways = [abs(index_of(way[0]) - index_of(lane)) for way in ways]
            way = ways[sideways.index(min(sideways))]
            for onward in way[1:]:
                yield from self._sumo.lane.getShape(onward)[1:]
            lane = way[-1]
