"""The way that lies ahead of a vehicle, as a line on the map."""

import math
from collections.abc import Iterator
from itertools import pairwise

from colossumo_ros.traffic.network.lanes import Lanes, edge_of
from colossumo_ros.traffic.sumo.session import Session

Point = tuple[float, float]
_LONGEST = 2000.0  # m, since a loop's route may have thousands of laps
_SPACING = 10.0  # m between two points, at most


class RouteLines:
    def __init__(self, session: Session, lanes: Lanes) -> None:
        self._sumo = session.sumo
        self._lanes = lanes

    def ahead_of(self, name: str) -> list[Point]:
        """Returns points from the front bumper along the middles of lanes; none off the road."""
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
        shape = self._sumo.lane.getShape
        pieces = list(pairwise(shape(lane)))
        # A lane's length, by which SUMO counts positions, need not be that of its shape.
        share = self._sumo.vehicle.getLanePosition(name) / self._lanes.length(lane)
        behind = share * sum(math.dist(*piece) for piece in pieces)
        for start, end in pieces:
            if (behind := behind - math.dist(start, end)) < 0:
                yield end
        for onward in self._onward(name, lane):
            yield from shape(onward)[1:]

    def _onward(self, name: str, lane: str) -> Iterator[str]:
        """Yields the lanes after this one or, if it ends, after the nearest that leads on."""
        vehicle, links = self._sumo.vehicle, self._sumo.lane.getLinks
        for edge in vehicle.getRoute(name)[vehicle.getRouteIndex(name) + 1 :]:
            here, _, index = lane.rpartition("_")
            numbers = range(self._sumo.edge.getLaneNumber(here))
            nearest = sorted(numbers, key=lambda number: abs(number - int(index)))
            ways = (row for n in nearest for row in links(f"{here}_{n}") if edge_of(row[0]) == edge)
            if not (way := next(ways, None)):
                return
            lane, via = way[0], way[4]
            while via:
                yield via
                via = links(via)[0][4]
            yield lane
