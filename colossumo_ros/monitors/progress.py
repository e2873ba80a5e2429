"""Notices a platoon car that leaves its route, or stands for good."""

from colossumo_ros.core.events import Report, RouteDeparture, Stall
from colossumo_ros.core.state import State
from colossumo_ros.monitors.monitor import Monitor, Survey
from colossumo_ros.traffic.car import Car
from colossumo_ros.traffic.world import World

_STANDING = 0.1  # m/s
# Seconds of standing: with nothing to wait for; and in a queue or at a junction, as SUMO's jam.
_WITHOUT_CAUSE, _WITH_CAUSE = 30.0, 300.0
_JUST_AHEAD = 15.0  # m


class Progress(Monitor):
    def __init__(self, world: World, report: Report) -> None:
        super().__init__(world, report)
        self._edges: dict[str, str] = {}
        self._standing: dict[str, float | None] = {}  # since when; None once it is reported

    def on_survey(self, time: float, survey: Survey) -> None:
        for name, snapshot in survey.items():
            car, state = self._cars[name], snapshot.state
            if not car.route:
                continue
            if self._edges.get(name) != state.edge:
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
            self._report(name, RouteDeparture(edge))

    def _check_standing(self, name: str, car: Car, state: State) -> None:
        since = self._standing.setdefault(name, state.time)
        if since is None or (duration := round(state.time - since, 3)) < _WITHOUT_CAUSE:
            return
        ahead = self._world.vehicles.ahead(name)
        standstill = car.law[0] if car.law else 0.0
        queues = ahead is not None and ahead[1] < standstill + _JUST_AHEAD
        if ahead and queues and self._cars[ahead[0]].steered:
            self._standing[name] = state.time  # that car answers for both
        elif (car.told_to_stand and car.controller != "custom") or self._vehicle.isStopped(name):
            self._standing[name] = state.time
        elif duration >= _WITH_CAUSE or not (queues or self._is_at_a_junction(name, state)):
            self._standing[name] = None
            self._report(name, Stall(state.edge, duration))

    def _is_at_a_junction(self, name: str, state: State) -> bool:
        if state.edge.startswith(":"):
            return True
        left = self._world.lanes.length(f"{state.edge}_{state.lane}") - state.lane_position
        return bool(left < _JUST_AHEAD and self._vehicle.getNextLinks(name))
