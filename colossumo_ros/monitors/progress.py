"""Notices a platoon car that leaves its route, and any vehicle that stands for good."""

from dataclasses import dataclass

from colossumo_ros.core.events import RouteDeparture, Stall
from colossumo_ros.core.state import State
from colossumo_ros.monitors.monitor import Monitor, Scene, Survey
from colossumo_ros.traffic.road_users.car import Car

_STANDING = 0.1  # m/s
# Seconds of standing: with nothing to wait for; and at a junction or behind a stop, as SUMO's jam.
_WITHOUT_CAUSE, _WITH_CAUSE = 30.0, 300.0
_JUST_AHEAD = 15.0  # m


@dataclass(slots=True)
class _Standing:
    since: float
    alone_since: float  # with nobody just ahead
    reported: bool = False


class Progress(Monitor):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._edges: dict[str, str] = {}
        self._standing: dict[str, _Standing] = {}

    def on_survey(self, time: float, survey: Survey) -> None:
        for name, snapshot in survey.items():
            car, state = self._cars[name], snapshot.state
            if car.route and self._edges.get(name) != state.edge:
                self._edges[name] = state.edge
                self._check_route(name, car, state.edge)
            if state.speed < _STANDING:
                self._check_standing(name, car, state)
            elif self._standing:
                self._standing.pop(name, None)

    def on_leave(self, name: str) -> None:
        self._edges.pop(name, None)
        self._standing.pop(name, None)

    def _check_route(self, name: str, car: Car, edge: str) -> None:
        index = self._vehicle.getRouteIndex(name)
        if not edge.startswith(":") and car.route[index : index + 1] != (edge,):
            car.route = self._vehicle.getRoute(name)
            self._incident(name, RouteDeparture(edge))

    def _check_standing(self, name: str, car: Car, state: State) -> None:
        """Counts only the time since its last excuse, which may end a moment before it moves."""
        now = state.time
        own = self._standing.get(name) or self._standing.setdefault(name, _Standing(now, now))
        if own.reported:
            return
        if (car.told_to_stand and car.controller != "custom") or self._vehicle.isStopped(name):
            own.since = own.alone_since = now
        elif ahead := self._waits_for(name):
            own.alone_since = now
            if now - own.since >= _WITHOUT_CAUSE and self._answers_for(ahead, name):
                own.since = now
            elif round(now - own.since, 3) >= _WITH_CAUSE:
                self._stall(name, state, own.since)
        elif (duration := round(now - own.alone_since, 3)) >= _WITHOUT_CAUSE and (
            duration >= _WITH_CAUSE or not self._is_at_a_junction(name, state)
        ):
            self._stall(name, state, own.alone_since)

    def _stall(self, name: str, state: State, since: float) -> None:
        self._standing[name].reported = True
        self._incident(name, Stall(state.edge, round(state.time - since, 3)))

    def _waits_for(self, name: str) -> str:
        """Returns the vehicle that stands just ahead of this one, if there is one."""
        car = self._cars[name]
        standstill = car.law[0] if car.law else 0.0
        near = car.seen.radar and car.seen.radar.gap < standstill + _JUST_AHEAD
        return car.ahead if near and car.ahead in self._cars else ""

    def _answers_for(self, ahead: str, name: str) -> bool:
        """Says whether another vehicle counts for this one's queue. A ring has no head."""
        if self._vehicle.isStopped(ahead):
            return False
        queue = {name}
        while ahead and ahead not in queue:
            queue.add(ahead)
            ahead = self._waits_for(ahead)
        return ahead != name or name != min(queue)

    def _is_at_a_junction(self, name: str, state: State) -> bool:
        if state.edge.startswith(":"):
            return True
        left = self._world.lanes.length(f"{state.edge}_{state.lane}") - state.lane_position
        return bool(left < _JUST_AHEAD and self._vehicle.getNextLinks(name))
