"""Measures post-encroachment time: from one road user leaving a spot to another crossing it."""

import cmath
import math
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import pairwise

from colossumo_ros.core.state import State
from colossumo_ros.monitors.bodies import Body, body_of, pieces_of, time_between
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.figure import Figure
from colossumo_ros.traffic.network.lanes import is_crossing
from colossumo_ros.traffic.road_users.survey import Survey

POST_ENCROACHMENT = Figure(
    "min_post_encroachment_time",
    "Smallest post-encroachment time",
    "s",
    "least",
    "not negative",
    in_groups=False,
)
_LONGEST = 10.0  # s, beyond which two have had nothing to do with each other
_CROSSING = math.sin(math.radians(30))
_ON_FOOT = "on foot"  # in place of the edge from which a vehicle came
_STRAIGHT = 0.2  # s for which even a vehicle that turns may be taken to go straight
_JUMP = 10.0  # m/s beyond its speed: a vehicle that seems to move so fast was teleported
# A piece that reaches across to another lane is stretched and kinked by at least so much.
_STRETCHED, _KINK = 1.2, math.sin(math.radians(15))
_Track = deque[tuple[float, Body]]


class Encroachment(Monitor):
    """Compares road users in junctions and on their crossings, unless they came the same way."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        # Each vehicle's latest edge and, while its tail is still in the junction, the one before.
        self._edges: dict[str, tuple[str, str]] = self._vehicles.table()
        # For each junction and each edge into it: who has lately been there, and where.
        self._tracks: defaultdict[str, defaultdict[str, _Track]] = defaultdict(
            lambda: defaultdict(deque)
        )
        # A long step is cut into parts, or a turning body would be swept over ground it never took.
        self._parts = math.ceil(self._interval / _STRAIGHT - 1e-6)
        self._span = self._interval / self._parts
        # The last survey, and the spines that bending vehicles had in it.
        self._before: Survey | None = None
        self._spines_before: dict[str, list[complex] | None] = {}
        self._smallest = math.inf
        # Tracks from this time on are kept through the warm-up, for those who come just after it.
        self._kept_from = math.inf
        if warm_up := scene.scenario.warm_up:
            self._kept_from = self._world.clock.begin + warm_up - _LONGEST

    def restart(self) -> None:
        self._smallest = self._kept_from = math.inf

    def on_step(self, time: float) -> None:
        for name in self._world.teleported:  # It lands beyond a junction that it never crossed.
            self._edges.pop(name, None)

    def on_survey(self, time: float, survey: Survey) -> None:
        if not self._smallest and self._kept_from == math.inf:
            return
        # Only a time that is smaller than the smallest so far can matter.
        oldest = min(time - min(self._smallest, _LONGEST), self._kept_from) - self._interval
        present = list(self._in_junctions(survey))
        # A vehicle that stands needs no track, since its next move covers the same ground, though
        # another may run into it now. A pedestrian does, since its next move may end on the kerb.
        standing: defaultdict[tuple[str, str], _Track] = defaultdict(deque)
        for junction, origin, ago, body in present:
            if not body.speed and origin == _ON_FOOT:
                _since(oldest, self._tracks[junction][origin]).append((time - ago, body))
            elif not body.speed:
                standing[junction, origin].append((time - ago, body))
        for junction, origin, ago, body in present:
            if not body.speed:
                continue
            tracks = self._tracks[junction]
            _since(oldest, tracks[origin]).append((time - ago, body))
            for other, track in tracks.items():
                if other != origin:
                    self._compare(time - ago, body, _since(oldest, track))
                    if origin != _ON_FOOT and (junction, other) in standing:
                        self._compare(time - ago, body, standing[junction, other])
        self._before, self._spines_before = survey, self._probe.spines(survey)

    def fill(self) -> None:
        if self._smallest <= _LONGEST:
            self._add("", POST_ENCROACHMENT, round(self._smallest, 3))

    def _compare(self, time: float, body: Body, track: _Track) -> None:
        reach = body.length + body.width + body.speed * self._span
        for then, other in track:
            near = reach + other.length + other.width + other.speed * self._span
            if abs(other.x - body.x) > near or abs(other.y - body.y) > near:
                continue
            if abs(math.sin(other.yaw - body.yaw)) > _CROSSING:
                lag = time_between(body, other, time - then, self._span)
                self._smallest = min(self._smallest, lag)

    def _in_junctions(self, survey: Survey) -> Iterator[tuple[str, str, float, Body]]:
        """Yields each body in a junction since the last survey, with its origin and its age."""
        ends_of, edges, roster = self._world.lanes.ends_of, self._edges, survey.roster
        places = survey.edge, survey.lane, survey.lane_position, survey.speed, roster.lengths
        for name, edge, lane, position, speed, length in zip(roster.names, *places, strict=True):
            latest, origin = edges.get(name, ("", ""))
            if lane < 0 or (edge == latest and not origin):
                continue
            if edge[0] == ":":
                origin = latest
            else:
                origin = origin if edge == latest else latest
                if not origin or position - length - speed * self._interval > 0:
                    edges[name] = edge, ""
                    continue
                edges[name] = edge, origin
            for ago, piece in self._way(name, survey):
                yield ends_of(edge)[0], origin, ago, piece
        for walker in self._world.pedestrians.present.values():
            if is_crossing(walker.seen.edge):
                junction, body = ends_of(walker.seen.edge)[0], _body(walker.seen, walker.width)
                for ago in (part * self._span for part in range(self._parts)):
                    yield junction, _ON_FOOT, ago, body.earlier(ago)

    def _way(self, name: str, survey: Survey) -> Iterator[tuple[float, Body]]:
        """Yields a vehicle's pieces at the end of each part of the time since the last survey."""
        body = body_of(survey, survey.roster.rows[name])
        spine, old_spine = self._probe.spines(survey).get(name), self._spines_before.get(name)
        row = self._before.roster.rows.get(name) if self._before else None
        old = body_of(self._before, row) if self._before and row is not None else None
        farthest = (body.speed + _JUMP) * self._interval
        if old is None or math.hypot(body.x - old.x, body.y - old.y) > farthest:
            yield from ((0.0, piece) for piece in _pieces(body, spine, _kinks(body, spine)))
            return
        bent = spine or old_spine
        points = len(bent) if bent else 2
        now = spine or _straight(body, points)
        then = old_spine or _straight(old, points)
        kinks = _kinks(body, spine) | _kinks(old, old_spine)
        for part in range(self._parts):
            # The straight way goes through its pose in the middle of the part.
            share = (part + 0.5) / self._parts
            between = [a + (b - a) * share for a, b in zip(now, then, strict=True)]
            for piece in _pieces(body, between, kinks):
                yield part * self._span, piece.earlier(-self._span / 2)


def _since(oldest: float, track: _Track) -> _Track:
    """Drops from a track what is older than this time, and returns the track."""
    while track and track[0][0] < oldest:
        track.popleft()
    return track


def _pieces(body: Body, spine: list[complex] | None, left_out: set[int]) -> list[Body]:
    return [piece for place, piece in enumerate(pieces_of(body, spine)) if place not in left_out]


def _kinks(body: Body, spine: list[complex] | None) -> set[int]:
    """Returns the places of the pieces that reach to another lane, and point off the path."""
    if spine is None:
        return set()
    pieces = pieces_of(body, spine)
    longest, kinks = _STRETCHED * body.length / len(pieces), set()
    for place, (piece, (front, back)) in enumerate(zip(pieces, pairwise(spine), strict=True)):
        beside = [*pieces[max(place - 1, 0) : place], *pieces[place + 1 : place + 2]]
        kinked = all(abs(math.sin(piece.yaw - other.yaw)) > _KINK for other in beside)
        if beside and kinked and abs(front - back) > longest:
            kinks.add(place)
    return kinks


def _straight(body: Body, points: int) -> list[complex]:
    """Returns the spine of a body that is not bent."""
    back = cmath.rect(body.length / (points - 1), body.yaw)
    return [complex(body.x, body.y) - back * place for place in range(points)]


def _body(state: State, width: float) -> Body:
    return Body(state.x, state.y, state.yaw, state.speed, state.length, width)
