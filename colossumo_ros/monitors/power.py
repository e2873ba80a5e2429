"""Notices a car that cannot do what its controller or its trace asks of it."""

from collections import Counter
from collections.abc import Iterator

from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.limits import Limit
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.vehicle_types import GRAVITY

_FLAT_OUT = 0.9  # of an engine's most acceleration, which its lag lets a car only approach
_LASTING = 2.0  # s
_OFF_THE_TRACE = 1.0  # m/s


class Power(Monitor):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.restart()

    def restart(self) -> None:
        self._flat_out: Counter[str] = Counter()  # the surveys that found each car at its limit
        self._world.profiles.off_trace.clear()

    def on_survey(self, time: float, survey: Survey) -> None:
        for row in survey.roster.controlled():
            car = survey.roster.cars[row]
            climbing = GRAVITY * car.slope
            if (effort := survey.acceleration[row] + climbing) > 0:
                most = car.type.most_acceleration(survey.speed[row], car.slope) + climbing
                if effort > _FLAT_OUT * most:
                    self._flat_out[survey.roster.names[row]] += 1

    def on_leave(self, name: str) -> None:
        if self._flat_out and self._flat_out.most_common(1)[0][0] != name:
            self._flat_out.pop(name, None)  # Only the car that was longest at its limit is named.

    def limits(self) -> Iterator[Limit]:
        off_trace = self._world.profiles.off_trace
        name = max(off_trace, key=lambda car: abs(off_trace[car].speed), default="")
        if name and abs((off := off_trace[name]).speed) > _OFF_THE_TRACE:
            side = "short of" if off.speed < 0 else "above"
            cause = "a vehicle ahead" if off.held_up else "what its engine's power and brakes allow"
            yield Limit(
                "power",
                f"{name} did not follow its trace: at {off.time:g} s it was {abs(off.speed):.1f} "
                f"m/s {side} it. The figures measure {cause}, and not that drive cycle.",
                warns=True,
            )
        for name, surveys in self._flat_out.most_common(1):
            if (seconds := surveys * self._interval) >= _LASTING:
                yield Limit(
                    "power",
                    f"The engine of {name} was at its limit for {seconds:.0f} s, so speeds, gap "
                    "errors and gains measure its power too, and not only a controller.",
                )
