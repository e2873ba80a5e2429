"""Splits a platoon where a junction has cut it in two, and merges the parts when they meet again.

As in `pairing`, each step is one claim on a formation, and a request is made again and again.
"""

from colossumo_ros import Application
from colossumo_ros.platooning.arbiter import REQUEST_INTERVAL
from colossumo_ros.platooning.driver import Driver
from colossumo_ros.platooning.road_rules import car_on_radar, stop_line

_STOPPED = 1.0  # m/s
_AT_THE_LINE = 5.0  # m
_OUT_OF_SIGHT = 2.0  # s
_SIMILAR = 3.0  # m/s between two cars' speeds
_NEAR_HEADWAY, _NEAR_GAP = 2.0, 20.0  # s and m, within which a follower can close up


class Junctions:
    def __init__(self, application: Application, driver: Driver) -> None:
        self._application, self._driver = application, driver
        self._vehicle, self._v2x = application.vehicle, application.v2x
        self._mates: set[str] = set()  # those from whom a junction has parted this car
        self._next_look = 0.0

    def tick(self, maneuvering: bool) -> None:
        if maneuvering or self._v2x.next_maneuver:
            return
        if self._v2x.platoon_role == "follower":
            self._mates = set()
            if self._is_cut_off():
                self._split()
        elif self._mates and self._application.now >= self._next_look:
            self._next_look = self._application.now + REQUEST_INTERVAL
            self._ask_to_merge()

    def _is_cut_off(self) -> bool:
        """Says whether the car has stopped for a line, and the car that it follows has gone on."""
        line, radar = stop_line(self._vehicle), self._vehicle.radar
        if line is None or not self._driver.controls.driven or self._vehicle.state.speed > _STOPPED:
            return False
        first = line < _AT_THE_LINE and (not radar or radar.gap > line + _AT_THE_LINE)
        return first or self._driver.sight.lost_for > _OUT_OF_SIGHT

    def _split(self) -> None:
        formation = self._v2x.formation
        place = formation.index(self._vehicle.id)
        self._mates = set(formation[:place])
        self._next_look = self._application.now + REQUEST_INTERVAL
        self._v2x.report("junction_split", edge=self._vehicle.state.edge)
        self._v2x.set_formation(formation[place:])
        self._driver.steer()

    def _ask_to_merge(self) -> None:
        vehicle, formation = self._vehicle, self._v2x.formation
        radar, line = vehicle.radar, stop_line(vehicle)
        if not radar or (line is not None and line < radar.gap):
            return
        near = radar.gap < _NEAR_HEADWAY * vehicle.state.speed + _NEAR_GAP
        if near and abs(radar.relative_speed) < _SIMILAR:
            car = car_on_radar(vehicle)
            if car in self._mates and car not in formation:
                self._v2x.broadcast("platoon_request", {"behind": car, "cars": formation})
