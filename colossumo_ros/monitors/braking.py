"""Hard braking, and changes of speed or place that no vehicle could make."""

from operator import sub

from colossumo_ros.core.events import ExcessBraking, ForcedStop, Report, Teleport
from colossumo_ros.monitors.monitor import Monitor, Survey
from colossumo_ros.results.summary import Summary
from colossumo_ros.traffic.world import World

_HARD, _OVER = 4.0, 1.0  # m/s^2, at which a hard braking begins and ends
_ROUNDING = 0.01  # m/s^2
_EXACTLY = 5e-5  # m/s^2. A SUMO truck brakes at exactly 4, give or take the last digit.
_ONE_EPISODE = 1.0  # s


class Braking(Monitor):
    """Compares speeds, because SUMO reports no acceleration for a car that it stops dead."""

    def __init__(self, world: World, report: Report) -> None:
        super().__init__(world, report)
        self._simulation = world.session.sumo.simulation
        self._names: list[str] = []
        self._speeds: list[float] = []  # at the step before
        self._least_loss = 0.0  # of speed in a step, that can be too much for some vehicle
        self._reported: dict[str, float] = {}
        self._braking_hard: set[str] = set()
        self._hard_brakings = 0

    def on_step(self, time: float) -> None:
        world = self._world
        names, before = world.vehicles.on_road, self._speeds
        speeds = self._speeds = list(map(self._calls.speed, names))
        if names is not self._names:
            known = dict(zip(self._names, before, strict=True))
            before = [known.get(name, 0.0) for name in names]
            self._names = names
            limit = min((self._cars[name].braking_limit for name in names), default=0)
            self._least_loss = min(limit, _HARD) * self._step_length
        for name in world.teleported:
            self._report(name, Teleport())
        if names and max(map(sub, before, speeds)) > self._least_loss:
            forced = self._simulation.getEmergencyStoppingVehiclesIDList()
            for name, old, new in zip(names, before, speeds, strict=True):
                if old - new > self._least_loss and name not in world.teleported:
                    self._check(name, old, (old - new) / self._step_length, name in forced, time)

    def on_survey(self, time: float, survey: Survey) -> None:
        for name, snapshot in survey.items():
            if snapshot.state.acceleration > -_OVER:
                self._braking_hard.discard(name)
            elif snapshot.state.acceleration < -_HARD - _EXACTLY:
                car = self._cars[name]
                driven = car.controller == "driver" and car.fixed_acceleration is None
                # SUMO's default driver makes every ordinary stop at its own `decel`.
                if not driven or snapshot.state.acceleration < -car.usual_braking - _ROUNDING:
                    self._count_hard(name)

    def restart(self) -> None:
        self._hard_brakings = 0

    def on_leave(self, name: str) -> None:
        self._braking_hard.discard(name)
        self._reported.pop(name, None)

    def fill(self, summary: Summary) -> None:
        summary.hard_brakings = self._hard_brakings

    def _check(self, name: str, speed: float, braking: float, forced: bool, time: float) -> None:
        limit = self._cars[name].braking_limit
        if braking <= limit + _ROUNDING and not forced:
            return
        self._count_hard(name)
        if time - self._reported.get(name, -_ONE_EPISODE) >= _ONE_EPISODE:
            if forced:
                self._report(name, ForcedStop(round(speed, 3), self._vehicle.getRoadID(name)))
            else:
                self._report(name, ExcessBraking(round(braking, 3), limit))
        self._reported[name] = time

    def _count_hard(self, name: str) -> None:
        self._hard_brakings += name not in self._braking_hard
        self._braking_hard.add(name)
