"""Hard braking, and changes of speed or place that no vehicle could make."""

from operator import sub

from colossumo_ros.core.events import ExcessBraking, ForcedStop, Teleport
from colossumo_ros.monitors.monitor import Monitor, Scene, Survey

# m/s^2, at which a hard braking begins and ends. SUMO's drivers make ordinary stops at the first.
_HARD, _OVER = 4.5, 1.0
_ROUNDING = 0.01  # m/s^2
_ONE_EPISODE = 1.0  # s


class Braking(Monitor):
    """Compares speeds, because SUMO reports no acceleration for a car that it stops dead."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._simulation = self._world.session.sumo.simulation
        self._names: list[str] = []
        self._speeds: list[float] = []  # at the step before
        self._least_loss = 0.0  # of speed in a step, that can be too much for some vehicle
        self._reported: dict[str, float] = {}
        self._braking_hard: set[str] = set()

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
            self._incident(name, Teleport())
        if names and max(map(sub, before, speeds)) > self._least_loss:
            forced = self._simulation.getEmergencyStoppingVehiclesIDList()
            for name, old, new in zip(names, before, speeds, strict=True):
                if old - new > self._least_loss and name not in world.teleported:
                    self._check(name, old, (old - new) / self._step_length, name in forced, time)

    def on_survey(self, time: float, survey: Survey) -> None:
        for name, snapshot in survey.items():
            if snapshot.state.acceleration > -_OVER:
                self._braking_hard.discard(name)

    def on_leave(self, name: str) -> None:
        self._braking_hard.discard(name)
        self._reported.pop(name, None)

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
                self._incident(name, ForcedStop(round(speed, 3), self._vehicle.getRoadID(name)))
            else:
                self._incident(name, ExcessBraking(round(braking, 3), limit))
        self._reported[name] = time

    def _count_hard(self, name: str) -> None:
        if name not in self._braking_hard:
            self._braking_hard.add(name)
            self._tally.of(name).add("hard_brakings")
