"""Hard braking, and changes of speed or place that no vehicle could make."""

import numpy as np

from colossumo_ros.core.events import ExcessBraking, ForcedStop, Teleport
from colossumo_ros.monitors.ledger import Ledger
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.traffic.network.lanes import edge_of
from colossumo_ros.traffic.road_users.probe import User
from colossumo_ros.traffic.road_users.survey import Survey, rows_of

# m/s^2, at which a hard braking begins and ends. SUMO's drivers make ordinary stops at the first.
_HARD, _OVER = 4.5, 1.0
_ROUNDING = 0.01  # m/s^2
_ONE_EPISODE = 1.0  # s


class Braking(Monitor):
    """Compares speeds, because SUMO reports no acceleration for a car that it stops dead."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._ledger = Ledger(speed=0.0)  # at the step before
        self._reported: dict[str, float] = self._vehicles.table()
        self._braking_hard: set[str] = set()

    def on_step(self, time: float) -> None:
        for name in self._world.teleported:
            self._ledger.pop(name)
            self._incident(name, Teleport())
        roster, speeds = self._vehicles.roster, self._vehicles.speeds(time)
        before = self._ledger.columns(roster).speed
        braking = (before - speeds) / self._step_length
        if suspects := rows_of(braking > np.minimum(roster.column("braking_limit"), _HARD)):
            forced = self._probe.forced_to_stop()
            for row in suspects:
                name = roster.names[row]
                self._check(name, float(before[row]), float(braking[row]), name in forced, time)
        before[:] = speeds

    def on_survey(self, time: float, survey: Survey) -> None:
        rows = survey.roster.rows
        self._braking_hard -= {
            name
            for name in self._braking_hard & rows.keys()
            if survey.acceleration[rows[name]] > -_OVER
        }

    def on_leave(self, name: str) -> None:
        self._braking_hard.discard(name)
        self._ledger.pop(name)

    def _check(self, name: str, speed: float, braking: float, forced: bool, time: float) -> None:
        # A driver's reported acceleration is a mean, which would hide a short hard braking.
        if braking > _HARD + _ROUNDING and self._world.survey is not None:
            self._count_hard(name)
        limit = self._cars[name].braking_limit
        if braking <= limit + _ROUNDING and not forced:
            return
        self._count_hard(name)
        if time - self._reported.get(name, -_ONE_EPISODE) >= _ONE_EPISODE:
            if forced:
                edge = edge_of(self._probe.lane(User(name)))
                self._incident(name, ForcedStop(round(speed, 3), edge))
            else:
                self._incident(name, ExcessBraking(round(braking, 3), limit))
        self._reported[name] = time

    def _count_hard(self, name: str) -> None:
        if name not in self._braking_hard:
            self._braking_hard.add(name)
            self._tally.of(name).add("hard_brakings")
