"""Finds how the network's lanes join. SUMO is asked for each fact once, when it is needed."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from colossumo_ros.traffic.network.centre_lines import centre_line
from colossumo_ros.traffic.sumo.session import Session

HORIZON = 1000.0  # m, beyond which a car knows nothing of its way
_NEAR = 30.0  # m. An edge that is shorter than this is in effect a part of its junctions.


class Link(NamedTuple):
    to: str  # a lane
    via: str  # the first lane inside the junction, if the network has those
    state: str  # SUMO's letter for who gives way. A link with M has the right of way.


def edge_of(lane: str) -> str:
    return lane.rpartition("_")[0]


def index_of(lane: str) -> int:
    return int(lane.rpartition("_")[2])


def is_crossing(edge: str) -> bool:
    """Says whether an edge is a pedestrian crossing, which SUMO names :JUNCTION_cNUMBER."""
    return edge.startswith(":") and edge.rpartition("_")[2].startswith("c")


class Lanes:
    """The lanes as cars may use them or, from `for_class`, as another class of vehicle may."""

    def __init__(self, session: Session, vehicle_class: str = "passenger") -> None:
        self._class = vehicle_class
        self.for_class: Callable[[str], Lanes] = cache(
            lambda other: self if other == vehicle_class else Lanes(session, other)
        )
        self._sumo = sumo = session.sumo
        self.length = cache(sumo.lane.getLength)
        self.line = cache(lambda lane: centre_line(sumo.lane.getShape(lane), self.length(lane)))
        self.links = cache(self._links)
        self.ways = cache(self._ways)
        self.crossing_length = cache(self._crossing_length)
        self.beside = cache(self._beside)
        self.of_edge = cache(self._of_edge)
        self.ends_of = cache(self._ends_of)
        self.incoming = cache(self._incoming)
        self.upstream = cache(self._upstream)

    @cached_property
    def left_hand(self) -> bool:
        """Whether traffic keeps to the left, so that lane 0 is the leftmost."""
        shape = self._sumo.lane.getShape
        for lane in self._sumo.lane.getIDList():
            if lane.endswith("_1") and not lane.startswith(":"):
                (x0, y0), (x1, y1) = shape(f"{edge_of(lane)}_0")[:2]
                x, y = shape(lane)[0]
                side = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
                if abs(side) > 1:
                    return side < 0
        return False

    def end(self, lane: str, route: Sequence[str], index: int) -> float | None:
        """Returns the metres from a lane's start to where the route needs another lane.

        The lane is on `route[index]`. The result is None if it leads on to the route's end, or past
        the horizon.
        """
        starts = {lane: 0.0}
        beyond = HORIZON + self.length(lane)
        for place in range(index + 1, len(route)):
            onward = {
                link.to: start + self.length(here) + self.crossing_length(link.via)
                for here, start in starts.items()
                for link in self.links(here)
                if edge_of(link.to) == route[place]
            }
            if not onward:
                return max(start + self.length(here) for here, start in starts.items())
            if min(onward.values()) > beyond:
                break
            starts = onward
        return None

    def demand(self, route: Sequence[str], speed: float) -> tuple[int, str] | None:
        """Finds the first place in a route where a car cannot just keep this speed.

        Returns the index of the edge at whose end that comes, and the reason.
        """
        limit = self._sumo.lane.getMaxSpeed
        speed = min(speed, max(map(limit, self.of_edge(route[0]))))
        for place, (edge, following) in enumerate(pairwise(route)):
            junction, next_junction = self.ends_of(following)
            links = [
                [link for link in self.links(lane) if edge_of(link.to) == following]
                for lane in self.of_edge(edge)
            ]
            # The road's own opposite direction also enters the junction, but is not a side road.
            entries = [e for e in self.incoming(junction) if self.ends_of(e)[0] != next_junction]
            if not all(links):
                return place, f"a lane of edge {edge} does not lead on"
            if len(entries) > 1 or any(link.state != "M" for own in links for link in own):
                return place, f"edge {edge} ends at a junction"
            lanes = [lane for own in links for link in own for lane in (link.to, link.via) if lane]
            if min(map(limit, lanes)) < speed:
                return place, f"the speed limit falls after edge {edge}"
        return None

    def junctions_near(self, edge: str, position: float) -> set[str]:
        """Returns the junctions within a short drive of a place.

        Cars on different roads can touch only near a junction that they share. Elsewhere their
        outlines may overlap on the map, because one is on a bridge above the other.
        """
        start, end = self.ends_of(edge)
        near = {start} if position < _NEAR or start == end else set()
        near |= {end} if self.length(f"{edge}_0") - position < _NEAR else set()
        junction = self._sumo.junction
        for name in list(near):
            for other in (*junction.getIncomingEdges(name), *junction.getOutgoingEdges(name)):
                if self.length(f"{other}_0") < _NEAR:
                    near.update(self.ends_of(other))
        return near

    def _links(self, lane: str) -> tuple[Link, ...]:
        """Returns the links that a car may take from a lane."""
        links = [Link(row[0], row[4], row[5]) for row in self._sumo.lane.getLinks(lane)]
        return tuple(link for link in links if self._is_for_cars(link.to))

    def _ways(self, edge: str, following: str) -> list[tuple[str, ...]]:
        """Returns each chain of lanes that leads from one edge through a junction to the next."""
        links, ways = self._sumo.lane.getLinks, []
        for start in self._all_of(edge):
            for to, _, _, _, via, *_ in links(start):
                if edge_of(to) == following:
                    way = [start]
                    while via:
                        way.append(via)
                        via = links(via)[0][4]
                    ways.append((*way, to))
        return ways

    def _crossing_length(self, via: str) -> float:
        """Returns the metres from the start of a lane inside a junction to its far side."""
        if not via:
            return 0.0
        return self.length(via) + self.crossing_length(self._sumo.lane.getLinks(via)[0][4])

    def _beside(self, edge: str, index: int) -> tuple[int | None, int | None]:
        """Returns the numbers of the lanes that a car may use on the left and on the right."""
        lanes = () if edge.startswith(":") else self.of_edge(edge)
        inner, outer = (i if f"{edge}_{i}" in lanes else None for i in (index + 1, index - 1))
        return (outer, inner) if self.left_hand else (inner, outer)

    def _of_edge(self, edge: str) -> tuple[str, ...]:
        """Returns the edge's lanes that a car may use."""
        return tuple(filter(self._is_for_cars, self._all_of(edge)))

    def _all_of(self, edge: str) -> list[str]:
        return [f"{edge}_{index}" for index in range(self._sumo.edge.getLaneNumber(edge))]

    def _ends_of(self, edge: str) -> tuple[str, str]:
        return self._sumo.edge.getFromJunction(edge), self._sumo.edge.getToJunction(edge)

    def _incoming(self, junction: str) -> tuple[str, ...]:
        edges = self._sumo.junction.getIncomingEdges(junction)
        return tuple(edge for edge in edges if not edge.startswith(":"))

    def _upstream(self, edge: str, reach: float) -> dict[str, float]:
        """Gives the metres to this edge's end from that of each edge upstream, within `reach`."""
        found, waiting = {edge: 0.0}, [edge]
        while waiting:
            here = waiting.pop()
            distance = found[here] + self.length(f"{here}_0")
            junction = self.ends_of(here)[0]
            for other in self._sumo.junction.getIncomingEdges(junction):
                if distance < min(reach, found.get(other, reach)) and not self._is_footway(other):
                    found[other] = distance
                    if not other.startswith(":"):
                        waiting.append(other)
        return found

    def keeps_apart(self, footway: str, lane: str) -> bool:
        """Says whether a kerb lies between a person on one lane and a vehicle on another."""
        walks_there = "pedestrian" not in self._sumo.lane.getDisallowed(lane)
        on_pavement = self._sumo.lane.getAllowed(footway) == ("pedestrian",)
        return on_pavement and not (walks_there or is_crossing(edge_of(footway)))

    def _is_footway(self, edge: str) -> bool:
        return all(self._sumo.lane.getAllowed(n) == ("pedestrian",) for n in self._all_of(edge))

    def _is_for_cars(self, lane: str) -> bool:
        return self._class not in self._sumo.lane.getDisallowed(lane)
