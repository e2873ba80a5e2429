"""Takes cars that have vanished off the formation."""

from colossumo_ros import Application, V2XMessage
from colossumo_ros.platooning.arbiter import hears
from colossumo_ros.platooning.driver import Driver
from colossumo_ros.platooning.forms import Missing, read

_NO_ANSWER = 3.0  # s after reporting a missing car


class RollCall:
    def __init__(self, application: Application, driver: Driver) -> None:
        self._application, self._v2x, self._driver = application, application.v2x, driver
        self._missing: tuple[str, float] | None = None  # with when it was first reported

    def tick(self) -> None:
        """Reports a missing front car and, if no leader takes it off the list, takes the lead."""
        car, v2x = self._driver.missing_car(), self._v2x
        if car is None or v2x.next_maneuver or v2x.platoon_role != "follower":
            self._missing = None
            return
        now, formation = self._application.now, v2x.formation
        if not self._missing or self._missing[0] != car:
            self._missing = car, now
        if car == formation[0] or now - self._missing[1] > _NO_ANSWER:
            own = formation[formation.index(self._application.vehicle.id) :]
            v2x.set_formation(own, v2x.platoon_id if car == formation[0] else None)
        else:
            v2x.send_to_platoon_leader("platoon_missing", {"vehicle": car})

    def hear_missing(self, message: V2XMessage) -> None:
        """Drops a car that its follower reports missing, unless the leader still hears it."""
        formation, missing = self._v2x.formation, read(message, Missing)
        car = missing.vehicle if missing and self._v2x.platoon_role == "leader" else ""
        if car in formation[1:] and not hears(self._application, car):
            self._v2x.set_formation([member for member in formation if member != car])
