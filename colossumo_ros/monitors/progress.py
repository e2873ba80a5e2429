"""Notices a platoon car that leaves its route, and any vehicle that stands for good."""

from types import SimpleNamespace

import numpy as np

from colossumo_ros.core.events import RouteDeparture, Stall
from colossumo_ros.monitors.ledger import Ledger
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.traffic.road_users.survey import Flags, Survey, rows_of

_STANDING = 0.1  # m/s
# A vehicle has stalled after standing for so many seconds with nothing to wait for, or at a
# junction or behind a vehicle at its stop. The second is the time after which SUMO sees a jam.
_WITHOUT_CAUSE, _WITH_CAUSE = 30.0, 300.0
_JUST_AHEAD = 15.0  # m


class Progress(Monitor):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._edges: dict[str, str] = self._vehicles.table()
        self._any_stand = False
        # `since` is when each began to stand unasked, and `alone_since` with nobody just ahead.
        self._ledger = Ledger(since=np.inf, alone_since=np.inf, reported=False, at_a_junction=False)

    def on_survey(self, time: float, survey: Survey) -> None:
        roster = survey.roster
        for row in [row for row, control in enumerate(roster.controls) if control.route]:
            if self._edges.get(name := roster.names[row]) != survey.edge[row]:
                self._edges[name] = survey.edge[row]
                self._check_route(name, survey.edge[row])
        stood, self._any_stand = self._any_stand, min(survey.speed, default=np.inf) < _STANDING
        if stood or self._any_stand:
            kept, moving = self._ledger.columns(roster), survey.numbers.speed >= _STANDING
            kept.since[moving] = kept.alone_since[moving] = np.inf
            kept.reported[moving] = kept.at_a_junction[moving] = False
            self._check_standing(survey, kept, rows_of(~(moving | kept.reported)))

    def on_leave(self, name: str) -> None:
        self._ledger.pop(name)

    def _check_route(self, name: str, edge: str) -> None:
        control, index = self._cars[name].control, self._probe.route_index(name)
        if not edge.startswith(":") and control.route[index : index + 1] != (edge,):
            control.read_route()
            self._incident(name, RouteDeparture(edge))

    def _check_standing(self, survey: Survey, kept: SimpleNamespace, rows: list[int]) -> None:
        """Reports stalls. Time at a stop, or under an order to stand, does not count."""
        now, names, controls = survey.time, survey.roster.names, survey.roster.controls
        excused, near = [], np.full(len(names), _JUST_AHEAD)
        for row in rows:
            control = controls[row]
            told = control.steered and control.told_to_stand and control.controller != "custom"
            if told or self._probe.is_at_a_stop(names[row]):
                excused.append(row)
            if control.plexe and control.law:
                near[row] += control.law[0]
        queued = (survey.numbers.gap < near) & (survey.ahead_row >= 0)
        kept.since[excused] = kept.alone_since[excused] = kept.alone_since[queued] = np.inf
        for since in (kept.since, kept.alone_since):
            since[rows] = np.minimum(since[rows], now)
        stood = np.round(now - np.where(queued, kept.since, kept.alone_since), 3)
        patience = np.where(kept.at_a_junction & ~queued, _WITH_CAUSE, _WITHOUT_CAUSE)
        for row in rows_of((stood >= patience) & ~kept.reported):
            if not queued[row]:
                kept.at_a_junction[row] = self._is_at_a_junction(survey, row)
            if queued[row] and self._waits_for_another(survey, queued, row):
                kept.since[row] = now
            elif stood[row] >= _WITH_CAUSE or not (queued[row] or kept.at_a_junction[row]):
                kept.reported[row] = True
                self._incident(names[row], Stall(survey.edge[row], float(stood[row])))

    def _waits_for_another(self, survey: Survey, queued: Flags, row: int) -> bool:
        """Says whether the stall is another's: the queue's head or, in a ring, its first row."""
        ahead = survey.ahead_row[row]
        if self._probe.is_at_a_stop(survey.roster.names[ahead]):
            return False
        queue = {row}
        while ahead not in queue and queued[ahead]:
            queue.add(ahead)
            ahead = survey.ahead_row[ahead]
        return bool(ahead != row or row != min(queue))

    def _is_at_a_junction(self, survey: Survey, row: int) -> bool:
        if survey.edge[row].startswith(":"):
            return True
        left = self._world.lanes.length(survey.lane_id[row]) - survey.lane_position[row]
        return left < _JUST_AHEAD and self._probe.has_a_junction_ahead(survey.roster.names[row])
