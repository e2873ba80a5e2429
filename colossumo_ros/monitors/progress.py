"""Notices a platoon car that leaves its route, and any vehicle that stands for good."""

from dataclasses import dataclass

from colossumo_ros.core.events import RouteDeparture, Stall
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.traffic.road_users.survey import Survey

_STANDING = 0.1  # m/s
# A vehicle has stalled after standing for so many seconds with nothing to wait for, or at a
# junction or behind a vehicle at its stop. The second is the time after which SUMO sees a jam.
_WITHOUT_CAUSE, _WITH_CAUSE = 30.0, 300.0
_JUST_AHEAD = 15.0  # m


@dataclass(slots=True)
class _Stand:
    since: float  # when it began to stand unasked
    alone_since: float  # when it began to do so with nobody just ahead
    reported: bool = False
    at_a_junction: bool = False


class Progress(Monitor):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._edges: dict[str, str] = self._vehicles.table()
        self._stands: dict[str, _Stand] = {}

    def on_survey(self, time: float, survey: Survey) -> None:
        names, controls = survey.roster.names, survey.roster.controls
        for row in survey.roster.automated:
            if controls[row].route and self._edges.get(name := names[row]) != survey.edge[row]:
                self._edges[name] = survey.edge[row]
                self._check_route(name, survey.edge[row])
        before, self._stands = self._stands, {}
        for row in [row for row, speed in enumerate(survey.speed) if speed < _STANDING]:
            stand = self._stands[names[row]] = before.get(names[row]) or _Stand(time, time)
            if not stand.reported:
                self._check_standing(survey, row, stand)

    def _check_route(self, name: str, edge: str) -> None:
        control, index = self._cars[name].control, self._probe.route_index(name)
        if not edge.startswith(":") and control.route[index : index + 1] != (edge,):
            control.read_route()
            self._incident(name, RouteDeparture(edge))

    def _check_standing(self, survey: Survey, row: int, stand: _Stand) -> None:
        """Reports a stall. Time at a stop, or under an order to stand, does not count."""
        now, name, control = survey.time, survey.roster.names[row], survey.roster.controls[row]
        told = control.steered and control.told_to_stand and control.controller != "custom"
        if told or self._probe.is_at_a_stop(name):
            stand.since = stand.alone_since = now
        elif _queues_behind(survey, row) is not None:
            stand.alone_since = now
            if (stood := _lasted(stand.since, now, _WITHOUT_CAUSE)) is None:
                return
            if self._waits_for_another(survey, row):
                stand.since = now
            elif stood >= _WITH_CAUSE:
                self._report_stall(survey, row, stand, stood)
        else:
            patience = _WITH_CAUSE if stand.at_a_junction else _WITHOUT_CAUSE
            if (stood := _lasted(stand.alone_since, now, patience)) is None:
                return
            stand.at_a_junction = self._is_at_a_junction(survey, row)
            if stood >= _WITH_CAUSE or not stand.at_a_junction:
                self._report_stall(survey, row, stand, stood)

    def _report_stall(self, survey: Survey, row: int, stand: _Stand, stood: float) -> None:
        stand.reported = True
        self._incident(survey.roster.names[row], Stall(survey.edge[row], stood))

    def _waits_for_another(self, survey: Survey, row: int) -> bool:
        """Says whether the stall is another's: the queue's head or, in a ring, its first row."""
        if self._probe.is_at_a_stop(survey.ahead[row]):
            return False
        queue, ahead = {row}, _queues_behind(survey, row)
        while ahead is not None and ahead not in queue:
            queue.add(ahead)
            ahead = _queues_behind(survey, ahead)
        return ahead != row or row != min(queue)

    def _is_at_a_junction(self, survey: Survey, row: int) -> bool:
        if survey.edge[row].startswith(":"):
            return True
        left = self._world.lanes.length(survey.lane_id[row]) - survey.lane_position[row]
        return left < _JUST_AHEAD and self._probe.has_a_junction_ahead(survey.roster.names[row])


def _queues_behind(survey: Survey, row: int) -> int | None:
    """Returns the row of the vehicle that is just ahead of this one, if there is any."""
    control = survey.roster.controls[row]
    own_gap = control.law[0] if control.plexe and control.law else 0.0
    near = survey.gap[row] < _JUST_AHEAD + own_gap
    return survey.roster.rows.get(survey.ahead[row]) if near else None


def _lasted(since: float, now: float, least: float) -> float | None:
    """Returns the seconds since then, to the millisecond, if they are at least so many."""
    return round(now - since, 3) if now - since > least - 0.0005 else None
