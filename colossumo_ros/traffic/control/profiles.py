"""What a platoon's leader does until it is given a speed command: the experiment's stimulus."""

import math
from typing import NamedTuple

from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.demand.speed_trace import SpeedTrace
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.session import Session

_UPDATE = 0.1  # s between changes of the cruise speed, as in Plexe's own experiments
_CATCH_UP = 0.5  # s, in which a leader makes up for being off its trace


class OffTrace(NamedTuple):
    speed: float  # its own, less the trace's
    time: float
    held_up: bool  # by a vehicle ahead


class Profiles:
    def __init__(self, session: Session, vehicles: Vehicles) -> None:
        self._vehicle = session.sumo.vehicle
        self._clock = session.clock
        self._vehicles = vehicles
        # The platoon of each leader that plays a profile, with the step of its next command.
        self._playing: dict[str, tuple[Platoon, int]] = vehicles.table()
        self.next_step = math.inf
        self.off_trace: dict[str, OffTrace] = {}  # the furthest that each leader has been

    def start(self, platoon: Platoon) -> None:
        if platoon.profile not in ("constant", "driver"):
            step = self._clock.steps(platoon.settings.leader.begins)
            self._playing[platoon.cars[0]] = (platoon, step)
            self.next_step = min(self.next_step, step)

    def stop(self, car: str) -> None:
        self._playing.pop(car, None)

    def play(self, step: int) -> None:
        """Commands each leader that is due. Call it once `step` has run, from `next_step` on."""
        for car, (platoon, due) in list(self._playing.items()):
            if due > step:
                continue
            leader, control = platoon.settings.leader, self._vehicles.cars[car].control
            elapsed = step * self._clock.step_length - leader.begins
            self._playing[car] = (platoon, step + self._clock.steps(_UPDATE))
            if platoon.trace:
                held_up = self._replay(car, platoon.trace, elapsed, platoon.engine_lag(0))
                off = self._vehicle.getSpeed(car) - platoon.trace.speed(elapsed)
                if car not in self.off_trace or abs(off) > abs(self.off_trace[car].speed):
                    self.off_trace[car] = OffTrace(off, self._clock.time(step), held_up)
            elif platoon.profile == "brake":
                control.set_acceleration(-leader.deceleration)
                self.stop(car)
            else:
                cycles = elapsed * leader.frequency
                if platoon.profile == "sine":
                    swing = math.sin(2 * math.pi * cycles)
                else:
                    swing = 1 if (cycles + 1e-9) % 1 < 0.5 else -1
                control.set_cruise_speed(max(platoon.speed + leader.amplitude * swing, 0))
        self.next_step = min((due for _, due in self._playing.values()), default=math.inf)

    def _replay(self, car: str, trace: SpeedTrace, elapsed: float, lag: float) -> bool:
        """Follows a trace by acceleration, since cruise control would smooth a hard stop away.

        Returns whether a vehicle ahead holds the car back.
        """
        # The speed that the car will have once its engine has caught up, against the trace's then.
        coming = self._vehicle.getSpeed(car) + lag * self._vehicle.getAcceleration(car)
        horizon = max(_CATCH_UP, self._clock.step_length)
        wanted = trace.speed(elapsed + lag)
        slope = (trace.speed(elapsed + lag + _UPDATE) - wanted) / _UPDATE
        acceleration = needed = slope + (wanted - coming) / horizon
        control = self._vehicles.cars[car].control
        if self._vehicles.ahead(car):
            acceleration = min(acceleration, control.model.acc_acceleration())
        control.set_acceleration(acceleration, to_stand=not wanted)
        return acceleration < needed
