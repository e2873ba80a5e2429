"""Notices hard braking, and changes of speed or place that no vehicle could make."""

from collections.abc import Sequence
from operator import sub

from colossumo_ros.core.events import ExcessBraking, ForcedStop, Teleport
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.figure import Figure
from colossumo_ros.traffic.network.lanes import edge_of
from colossumo_ros.traffic.road_users.probe import User
from colossumo_ros.traffic.road_users.survey import Survey

HARD_BRAKINGS = Figure.counting("hard_brakings", "Hard brakings")
# m/s^2, at which a hard braking begins and ends. SUMO's drivers make ordinary stops at the first.
_HARD, _OVER = 4.5, 1.0
_ROUNDING = 0.01  # m/s^2
_ONE_EPISODE = 1.0  # s within which a vehicle's further incidents are not reported


class Braking(Monitor):
    """Compares speeds, because SUMO reports no acceleration for a car that it stops dead."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._roster = self._vehicles.roster
        self._speeds: Sequence[float] = ()  # at the step before, in the order of that roster
        self._least_loss = 0.0  # No vehicle that loses less speed in a step needs a check.
        self._reported: dict[str, float] = self._vehicles.table()
        self._braking_hard: set[str] = set()

    def on_step(self, time: float) -> None:
        roster, teleported, before = self._vehicles.roster, self._world.teleported, self._speeds
        self._speeds = speeds = self._vehicles.speeds(time)
        if roster is not self._roster:
            known = dict(zip(self._roster.names, before, strict=True))
            before, self._roster = [known.get(name, 0.0) for name in roster.names], roster
            self._least_loss = (
                float(roster.column("braking_limit").min(initial=_HARD)) * self._step_length
            )
        for name in teleported:
            self._incident(name, Teleport())
        least = self._least_loss
        if speeds and max(map(sub, before, speeds)) > least:
            forced = self._probe.forced_to_stop()
            for name, old, new in zip(roster.names, before, speeds, strict=True):
                if old - new > least and name not in teleported:
                    self._check(name, old, (old - new) / self._step_length, name in forced, time)

    def on_survey(self, time: float, survey: Survey) -> None:
        rows = survey.roster.rows
        for name in list(self._braking_hard):
            if name in rows and survey.acceleration[rows[name]] > -_OVER:
                self._braking_hard.remove(name)

    def on_leave(self, name: str) -> None:
        self._braking_hard.discard(name)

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
            self._add(name, HARD_BRAKINGS)
