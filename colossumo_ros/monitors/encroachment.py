"""Post-encroachment time: how soon after one road user has left a spot another crosses it."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator

from colossumo_ros.core.state import State
from colossumo_ros.monitors.bodies import Body, pieces_of, time_between
from colossumo_ros.monitors.monitor import Monitor, Scene, Survey
from colossumo_ros.results.summary import Summary, finite
from colossumo_ros.traffic.lanes import is_crossing

_LONGEST = 10.0  # s, beyond which two have had nothing to do with each other
_CROSSING = math.sin(math.radians(30))
_ON_FOOT = "on foot"  # in place of the edge from which a vehicle came
_Track = deque[tuple[float, Body]]


class Encroachment(Monitor):
    """It looks in junctions and on their crossings, and not at two who came the same way."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._edges: dict[str, str] = {}  # the last that each vehicle was on, clear of a junction
        # For each junction and each edge into it: who has lately been there, and where.
        self._tracks: defaultdict[str, defaultdict[str, _Track]] = defaultdict(
            lambda: defaultdict(deque)
        )
        self.restart()

    def restart(self) -> None:
        self._smallest = math.inf

    def on_survey(self, time: float, survey: Survey) -> None:
        if not self._smallest:
            return
        # Only a time that is smaller than the smallest so far can matter.
        oldest = time - min(self._smallest, _LONGEST) - self._interval
        for junction, origin, body in self._in_junctions(survey):
            if not body.speed:  # it is measured as it comes, and as it goes
                continue
            tracks = self._tracks[junction]
            tracks[origin].append((time, body))
            for other, track in tracks.items():
                while track and track[0][0] < oldest:
                    track.popleft()
                if other != origin:
                    self._compare(time, body, track)

    def on_leave(self, name: str) -> None:
        self._edges.pop(name, None)

    def fill(self, summary: Summary) -> None:
        smallest = round(self._smallest, 3) if self._smallest <= _LONGEST else math.inf
        summary.min_post_encroachment_time = finite(smallest)

    def _compare(self, time: float, body: Body, track: _Track) -> None:
        reach = body.length + body.width + body.speed * self._interval
        for then, other in track:
            near = reach + other.length + other.width + other.speed * self._interval
            if abs(other.x - body.x) > near or abs(other.y - body.y) > near:
                continue
            if abs(math.sin(other.yaw - body.yaw)) > _CROSSING:
                lag = time_between(body, other, time - then, self._interval)
                self._smallest = min(self._smallest, lag)

    def _in_junctions(self, survey: Survey) -> Iterator[tuple[str, str, Body]]:
        """All who have had a part of them in one since the last survey."""
        ends_of, edges = self._world.lanes.ends_of, self._edges
        for name, snapshot in survey.items():
            state = snapshot.state
            if state.lane < 0:
                continue
            tail = state.lane_position - state.length - state.speed * self._interval
            if state.edge[0] != ":" and (tail > 0 or name not in edges):
                edges[name] = state.edge
            elif (origin := edges.get(name, "")) != state.edge:
                body = _body(state, self._cars[name].width)
                for piece in pieces_of(body, self._world.vehicles.spine(name)):
                    yield ends_of(state.edge)[0], origin, piece
        for walker in self._world.pedestrians.present.values():
            if is_crossing(walker.seen.edge):
                yield ends_of(walker.seen.edge)[0], _ON_FOOT, _body(walker.seen, walker.width)


def _body(state: State, width: float) -> Body:
    return Body(state.x, state.y, state.yaw, state.speed, state.length, width)
