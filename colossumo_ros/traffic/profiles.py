"""What a platoon's leader does until it is given a speed command: the experiment's stimulus."""

import math

from colossumo_ros.core.clock import Clock
from colossumo_ros.traffic.placement import Platoon
from colossumo_ros.traffic.plexe import Plexe

_UPDATE = 0.1  # s between changes of the cruise speed, as in Plexe's own experiments


class Profiles:
    def __init__(self, plexe: Plexe, clock: Clock) -> None:
        self._plexe = plexe
        self._clock = clock
        self._playing: dict[str, tuple[Platoon, int]] = {}  # each leader's, with its next step
        self.next_step = math.inf

    def start(self, platoon: Platoon) -> None:
        if platoon.profile not in ("constant", "driver"):
            step = self._clock.steps(platoon.settings.leader.start)
            self._playing[platoon.cars[0]] = (platoon, step)
            self.next_step = min(self.next_step, step)

    def stop(self, car: str) -> None:
        self._playing.pop(car, None)

    def play(self, step: int) -> None:
        """Call once `step` has run, if it is `next_step` or later."""
        for car, (platoon, due) in list(self._playing.items()):
            if due > step:
                continue
            leader = platoon.settings.leader
            if platoon.profile == "brake":
                self._plexe.fix_acceleration(car, -leader.deceleration)
                self.stop(car)
                continue
            cycles = (step * self._clock.step_length - leader.start) * leader.frequency
            if platoon.profile == "sine":
                swing = math.sin(2 * math.pi * cycles)
            else:
                swing = 1 if (cycles + 1e-9) % 1 < 0.5 else -1
            self._plexe.set_cruise_speed(car, max(platoon.speed + leader.amplitude * swing, 0))
            self._playing[car] = (platoon, step + self._clock.steps(_UPDATE))
        self.next_step = min((due for _, due in self._playing.values()), default=math.inf)
