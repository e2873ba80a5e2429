"""Takes cars that have vanished off the formation.

A car counts as gone once a neighbour has long neither heard nor seen it. That neighbour is its
follower or, for the last car, the one in front of it, which looks back when the leader asks.
"""

import math

from colossumo_ros import Application, V2XMessage
from colossumo_ros.platooning.arbiter import REQUEST_INTERVAL, hears
from colossumo_ros.platooning.driver import MISSING, Driver
from colossumo_ros.platooning.follower import Follower
from colossumo_ros.platooning.forms import Missing, read
from colossumo_ros.platooning.guard import safe_gap
from colossumo_ros.platooning.settings import Settings

_NO_ANSWER = 3.0  # s after reporting a missing car, or since the leader last asked after one
_SPARE_RANGE = 10.0  # m by which the sensor must reach beyond ACC's gap


class RollCall:
    def __init__(
        self, application: Application, settings: Settings, follower: Follower, driver: Driver
    ) -> None:
        self._application, self._follower, self._driver = application, follower, driver
        self._vehicle, self._v2x = application.vehicle, application.v2x
        self._missing: tuple[str, float] | None = None  # with when it was first reported
        # A platoon that has formed by itself drops a silent car at once, in `pairing`.
        self._next_call = math.inf if settings.max_size else application.now + REQUEST_INTERVAL
        self._sought = ""  # the car behind, while the sensor does not show it
        self._unseen_since = self._asked = -math.inf

    def tick(self) -> None:
        now = self._application.now
        self._report_front_car()
        if self._sought and now - self._asked > _NO_ANSWER:
            self._seek("")
        if now >= self._next_call:
            self._next_call = now + REQUEST_INTERVAL
            if self._v2x.platoon_role == "leader":
                self._ask_after_the_last_car()

    def hear_missing(self, message: V2XMessage) -> None:
        if missing := read(message, Missing):
            self._drop(missing.vehicle)

    def hear_call(self, message: V2XMessage) -> None:
        formation, call = self._v2x.formation, read(message, Missing)
        asked = call and message.sender_id == formation[0] and call.vehicle in formation
        if call and asked and self._is_gone(call.vehicle):
            self._v2x.send_to_platoon_leader("platoon_missing", {"vehicle": call.vehicle})

    def _report_front_car(self) -> None:
        """Reports a missing front car and, if no leader takes it off the list, takes the lead."""
        car, v2x = self._driver.missing_car(), self._v2x
        if car is None or v2x.next_maneuver or v2x.platoon_role != "follower":
            self._missing = None
            return
        now, formation = self._application.now, v2x.formation
        if not self._missing or self._missing[0] != car:
            self._missing = car, now
        if car == formation[0] or now - self._missing[1] > _NO_ANSWER:
            own = formation[formation.index(self._vehicle.id) :]
            v2x.set_formation(own, v2x.platoon_id if car == formation[0] else None)
        else:
            v2x.send_to_platoon_leader("platoon_missing", {"vehicle": car})

    def _ask_after_the_last_car(self) -> None:
        formation, heard = self._v2x.formation, self._up_to_the_last_heard()
        # A sensor that cannot see behind would miss a car in a mere outage, so it is trusted only
        # if that car holds up a manoeuvre.
        if heard == formation or not (self._v2x.next_maneuver or self._sees_behind()):
            return
        car = formation[len(heard)]
        if heard[1:]:
            self._v2x.send(heard[-1], "platoon_roll_call", {"vehicle": car})
        elif self._is_gone(car):
            self._drop(car)

    def _up_to_the_last_heard(self) -> tuple[str, ...]:
        cars = self._v2x.formation
        while cars[1:] and not hears(self._application, cars[-1]):
            cars = cars[:-1]
        return cars

    def _sees_behind(self) -> bool:
        sensor, gap = self._vehicle.sensor_settings, safe_gap(self._vehicle.state.speed)
        return sensor.field_of_view >= math.tau and sensor.range > gap + _SPARE_RANGE

    def _is_gone(self, car: str) -> bool:
        now = self._asked = self._application.now
        self._seek("" if any(seen.id == car for seen in self._vehicle.detections) else car)
        unseen = self._follower.watched == car and now - self._unseen_since > MISSING
        return unseen and self._follower.silence(car) > MISSING

    def _seek(self, car: str) -> None:
        if car != self._sought:
            self._sought, self._unseen_since = car, self._application.now
        self._follower.watch(car)

    def _drop(self, car: str) -> None:
        """Drops a car that the leader does not hear. If it hears none behind, it drops them too."""
        formation = self._v2x.formation
        listed = self._v2x.platoon_role == "leader" and car in formation[1:]
        if listed and not hears(self._application, car):
            last_to_keep = max(formation.index(car), len(self._up_to_the_last_heard()))
            self._v2x.set_formation([each for each in formation[:last_to_keep] if each != car])
