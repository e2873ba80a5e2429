"""Forms platoons on the road: joins the one directly ahead, and parts from it when it must.

A platoon that has formed like this is a run of neighbours in one lane. So there is no manoeuvre to
get into place, and a car that can no longer follow just leads those behind it. Every step is one
claim on a formation, which is asked for again and again, so a lost packet only delays it.
"""

import math
from typing import Any

from colossumo_ros import Application, V2XMessage
from colossumo_ros.platooning.arbiter import REQUEST_INTERVAL, hears
from colossumo_ros.platooning.driver import Driver
from colossumo_ros.platooning.follower import Follower
from colossumo_ros.platooning.forms import Beacon, OpenRequest, read
from colossumo_ros.platooning.merging import Merging
from colossumo_ros.platooning.road_rules import (
    car_on_radar,
    lane_ends_soon,
    must_stop,
    passes_slow_cars,
)
from colossumo_ros.platooning.settings import Settings

_SETTLING = 2.0  # s to recognise the car in front, and to stay apart after parting
_GLIMPSE = 0.25  # s for which the radar may lose the car in front
_SILENCE = 3.0  # s, after which two cars part
_SIMILAR = 3.0  # m/s, of two cars' speeds now and of their top speeds
_RESPECTED = 0.8  # the share of a controller's target gap that SUMO's drivers leave it
_SHORT_CAR = 4.5  # m
_LOOK_PAST_FRONT = 1.0  # s beyond the front car, within which slow cars count
_BEYOND_SIGHT = 1.3  # times the sensor's range


def _same_way(own: list[str], other: list[str]) -> bool:
    """Says whether two lists of next edges agree where they overlap. Either may be further on."""
    if own == other:
        return True
    own, other = ([edge for edge in way if edge[:1] != ":"] for way in (own, other))
    for first, second in (own, other), (other, own):
        if second and second[0] in first:
            overlap = first[first.index(second[0]) :][: len(second)]
            return overlap == second[: len(overlap)]
    return not (own and other)


class Pairing:
    def __init__(
        self, application: Application, settings: Settings, follower: Follower, driver: Driver
    ) -> None:
        self._application, self._follower, self._driver = application, follower, driver
        self._vehicle, self._v2x = application.vehicle, application.v2x
        self._max_size, self._top_speed = settings.max_size, settings.speed or 0.0
        self._sensor_range = self._vehicle.sensor_settings.range
        self._seeks, self._next_look = settings.seek, 0.0
        self._merging = Merging(application)
        self._front, self._since = "", 0.0
        self._heard: dict[str, float] = {}  # when a leader last had word of each follower

    def add_to(self, beacon: dict[str, Any]) -> None:
        """Adds the fields from which the car behind can tell whether to follow."""
        formation = self._v2x.formation
        last = formation[-1] == self._vehicle.id
        beacon["leader"] = formation[0]
        beacon["room"] = self._max_size - len(formation) if last else 0
        beacon["way"], beacon["top_speed"] = self._way(), self._top_speed

    def tick(self) -> None:
        now, follower = self._application.now, self._follower
        if self._v2x.platoon_role != "follower":
            self._front = ""
            if now >= self._next_look:
                self._next_look = now + REQUEST_INTERVAL
                self._drop_the_silent()
                self._merging.ask_for_room()
                joins = follower.ahead and not self._seeks  # by a manoeuvre
                follower.watch("" if joins else self._car_ahead())
            return
        self._heard = {}
        if follower.front != self._front:
            self._front, self._since = follower.front, now
        if not self._v2x.next_maneuver and self._must_part():
            self._part()

    def hear_open_request(self, message: V2XMessage) -> None:
        """Leaves the car to its driver, who makes room, for as long as another asks for that."""
        request = read(message, OpenRequest)
        if not request or request.vehicle != self._vehicle.id or self._v2x.next_maneuver:
            return
        self._next_look = self._application.now + _SETTLING
        if self._v2x.platoon_role == "follower":
            self._part()

    def hear_beacon(self, sender: str, beacon: Beacon) -> None:
        """Asks to join the watched car's platoon, if its beacon fits. Each look asks once."""
        formation = self._v2x.formation
        self._follower.watch("")
        leader = beacon.get("leader")
        fits = len(formation) <= beacon.get("room", 0) and leader not in formation
        speeds = beacon["speed"], self._vehicle.state.speed
        if leader and fits and abs(speeds[0] - speeds[1]) < _SIMILAR and self.goes_my_way(beacon):
            request = {"behind": sender, "cars": formation, "max_size": self._max_size}
            self._v2x.send(leader, "platoon_request", request)

    def _part(self) -> None:
        formation = self._v2x.formation
        self._v2x.set_formation(formation[formation.index(self._vehicle.id) :])
        self._next_look = self._application.now + _SETTLING
        self._driver.steer()

    def _drop_the_silent(self) -> None:
        """Cuts the formation at the first silent follower, which has parted and cannot say so."""
        now, formation = self._application.now, self._v2x.formation
        self._heard = {
            car: now if hears(self._application, car) else self._heard.get(car, now)
            for car in formation[1:]
        }
        silent = [car for car, time in self._heard.items() if now - time > _SILENCE]
        if silent and not self._v2x.next_maneuver:
            self._v2x.set_formation(formation[: formation.index(silent[0])])

    def _car_ahead(self) -> str:
        """Returns the car on the radar, if the sensor knows it and the road lets this follow."""
        vehicle = self._vehicle
        radar, in_junction = vehicle.radar, vehicle.state.edge.startswith(":")
        busy = self._v2x.next_maneuver or vehicle.overridden or in_junction
        full = len(self._v2x.formation) >= self._max_size
        if not radar or radar.gap > self._sensor_range or busy or full:
            return ""
        if must_stop(vehicle, True) or lane_ends_soon(vehicle, 1.5) or passes_slow_cars(vehicle):
            return ""
        return car_on_radar(vehicle)

    def _way(self) -> list[str]:
        return [self._vehicle.state.edge, *self._vehicle.next_edges]

    def goes_my_way(self, beacon: Beacon) -> bool:
        limit = self._vehicle.road.speed_limit or math.inf
        tops = min(beacon.get("top_speed", limit), limit), min(self._top_speed, limit)
        return abs(tops[0] - tops[1]) < _SIMILAR and _same_way(self._way(), beacon.get("way", []))

    def _must_part(self) -> bool:
        vehicle, follower, driver = self._vehicle, self._follower, self._driver
        formation = self._v2x.formation
        if follower.front != formation[formation.index(vehicle.id) - 1]:
            return True  # the car in front has reached its route's end
        settling = self._application.now - self._since < _SETTLING
        if driver.sight.lost_for > (_SETTLING if settling and driver.controls.driven else _GLIMPSE):
            return True
        beacon, radar = follower.front_beacon(_SILENCE), vehicle.radar
        if beacon is None:
            return not settling
        far = radar and radar.gap > _BEYOND_SIGHT * self._sensor_range
        stops = must_stop(vehicle, False) or lane_ends_soon(vehicle, 1.2)
        return bool(far or stops or not self.goes_my_way(beacon) or self._risks_a_cut_in())

    def _risks_a_cut_in(self) -> bool:
        """Says whether a much slower car could move into the gap ahead.

        SUMO's drivers leave a controller only a share of its target gap, however fast it comes,
        whereas they leave a driver room to brake.
        """
        radar, speed = self._vehicle.radar, self._vehicle.state.speed
        target_gap = self._driver.controls.target_gap(speed) + self._driver.closing_up.slack
        if not radar or radar.gap < _RESPECTED * target_gap + _SHORT_CAR:
            return False
        return passes_slow_cars(self._vehicle, radar.gap + _LOOK_PAST_FRONT * speed)
