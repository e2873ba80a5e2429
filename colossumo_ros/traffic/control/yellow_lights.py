"""Has a flow's driver brake firmly for a yellow light at which it is about to turn.

SUMO's driver goes on if its ordinary braking would not stop it. But one that then slows for its
turn can reach the line on red, and SUMO would stop it dead there.
"""

from colossumo_ros.traffic.control.driving import ALL_CHECKS, ANY_BRAKING
from colossumo_ros.traffic.network.signals import Signals
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import parts_of

_FIRM = 4.4  # m/s^2, which is just short of a hard braking
_MARGIN = 1.5  # m before the line


class YellowLights:
    def __init__(self, session: Session, vehicles: Vehicles, signals: Signals) -> None:
        self._vehicle, self._step_length = session.sumo.vehicle, session.clock.step_length
        self._cars, self._signals = vehicles.cars, signals
        self._states = signals.signal_states()
        self._braking: dict[str, float] = vehicles.table()  # with the odometer at which to stand

    def update(self, survey: Survey) -> None:
        """Finds the drivers that a light has just caught in this way."""
        before, self._states = self._states, self._signals.signal_states()
        changed = [new for old, new in zip(before, self._states, strict=True) if new != old]
        if not any("y" in state for state in changed):
            return
        for name, row in survey.roster.rows.items():
            car = self._cars[name]
            if car.control.steered or car.control.plexe or not parts_of(car.sumo_type):
                continue
            for _, _, distance, letter in self._vehicle.getNextTLS(name)[:1]:
                needed = survey.speed[row] ** 2 / (2 * max(distance - _MARGIN, 0.01))
                caught = letter == "y" and self._vehicle.getDecel(name) < needed < _FIRM
                if caught and car.braking_limit > _FIRM and self._turns_at_the_light(name):
                    self._braking[name] = survey.distance[row] + distance - _MARGIN

    def before_step(self) -> None:
        """Has each brake firmly for a step, until its ordinary braking will do."""
        vehicle = self._vehicle
        for name, line in list(self._braking.items()):
            speed, room = vehicle.getSpeed(name), line - vehicle.getDistance(name)
            too_fast = 0 < 2 * room * vehicle.getDecel(name) < speed**2
            if too_fast and not self._cars[name].control.steered:
                vehicle.setSpeedMode(name, ANY_BRAKING)
                vehicle.setSpeed(name, max(speed - _FIRM * self._step_length, 0))
            else:
                del self._braking[name]

    def after_step(self) -> None:
        """Gives each its own driver back, so that a command finds it as it expects."""
        for name in self._braking:
            self._vehicle.setSpeedMode(name, ALL_CHECKS)
            self._vehicle.setSpeed(name, -1)

    def _turns_at_the_light(self, name: str) -> bool:
        links = self._vehicle.getNextLinks(name)
        return next((turn != "s" for *_, letter, turn, _ in links if letter == "y"), False)
