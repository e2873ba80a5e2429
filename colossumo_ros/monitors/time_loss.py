"""The time that vehicles lose by driving below the speed that the road allows them."""

from colossumo_ros.core.events import Report
from colossumo_ros.monitors.monitor import Monitor, Survey
from colossumo_ros.results.summary import Mean, Summary
from colossumo_ros.traffic.world import World


class TimeLoss(Monitor):
    """Driving too fast wins no time back."""

    def __init__(self, world: World, report: Report) -> None:
        super().__init__(world, report)
        self._limit = world.session.sumo.lane.getMaxSpeed
        self._lost: dict[str, float] = {}
        self._by_sumo: dict[str, float] = {}
        self._mean = Mean()

    def on_survey(self, time: float, survey: Survey) -> None:
        lost = self._lost
        for name, snapshot in survey.items():
            state = snapshot.state
            if not self._cars[name].plexe:
                total = self._vehicle.getTimeLoss(name)
                more, self._by_sumo[name] = total - self._by_sumo.get(name, 0.0), total
            elif state.lane >= 0 and (limit := self._limit(f"{state.edge}_{state.lane}")):
                # SUMO would measure against the cruise speed, which is far above a follower's own.
                more = self._interval * (1 - state.speed / limit)
            else:
                more = 0.0
            lost[name] = lost.get(name, 0.0) + max(more, 0.0)

    def on_leave(self, name: str) -> None:
        self._by_sumo.pop(name, None)
        if name in self._lost:
            self._mean.add(self._lost.pop(name))

    def fill(self, summary: Summary) -> None:
        for name in sorted(self._lost):
            self.on_leave(name)
        summary.time_loss = None if self._mean.value is None else round(self._mean.value, 6)
