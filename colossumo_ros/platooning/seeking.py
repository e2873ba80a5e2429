"""Takes a lone car to a platoon: it listens round, chooses a car with room, and gets behind it.

The other car is asked for nothing, so it need not seek too. `pairing` does the joining.
"""

import math
from collections import deque

from colossumo_ros import Application
from colossumo_ros.platooning.approach import CATCH_UP, CRUISE_BRAKING, HANG_BACK
from colossumo_ros.platooning.driver import Driver
from colossumo_ros.platooning.follower import Follower
from colossumo_ros.platooning.forms import Beacon
from colossumo_ros.platooning.goals import GetBehind
from colossumo_ros.platooning.guard import safe_gap
from colossumo_ros.platooning.pairing import Pairing
from colossumo_ros.platooning.road_rules import lane_ends_soon, must_stop, passes_slow_cars
from colossumo_ros.platooning.settings import Settings

_PAUSE = 3.0  # s between two rounds of listening
_SILENCE = 1.0  # s beyond the fallback's limit, after which the chosen car is given up
_FURTHEST, _SPARE_TIME = 45.0, 15.0  # s that the way may take by plan, and beyond the plan
_LANE_CHANGE = 5.0  # s that the plan allows for each
_FLOWING = 0.75  # of the speed limit. In slower traffic, lane changes would only feed a jam.
_LEAST_LIMIT = 16.0  # m/s, so that nobody seeks in a town
_EARLY = 1.5  # times the usual margin before a lane's end
_FAR_SLOWER = 12.0  # m/s, of a car beside which ACC is not safe
_TO_CATCH_UP, _WIDEST = 50.0, 3.5  # m beyond its target gap that ACC needs, and s of headway
_DRIVERS_HEADWAY = 0.8  # s, below which a driver may brake hard
_REMEMBERED = 8  # cars that it could not join in time, and does not choose again


class Seeking:
    """Gives the driver the goal of getting behind `_chosen`, for as long as that makes sense."""

    def __init__(
        self,
        application: Application,
        settings: Settings,
        follower: Follower,
        driver: Driver,
        pairing: Pairing,
    ) -> None:
        self._application, self._vehicle = application, application.vehicle
        self._follower, self._driver, self._pairing = follower, driver, pairing
        self._settings, self._v2x = settings, application.v2x
        self._chosen = ""
        self._best = _FURTHEST, ""  # of this round: the seconds to get behind a car, and its id
        self._until = application.now  # the end of the pause, the round or the attempt
        self._pace = _FLOWING  # the highest share of the limit that its driver has chosen
        self._failed: deque[str] = deque(maxlen=_REMEMBERED)

    def tick(self, busy: bool) -> None:
        """Takes the next step. `busy` says that the car has a manoeuvre of its own."""
        now, follower = self._application.now, self._follower
        driver = self._driver
        allowed = not driver.controls.commanded and self._road_allows_acc()
        driver.handover_speed = self._handover_speed() if allowed else math.inf
        driver.wide_headway = self._wide_headway() if self._chosen else 0.0
        if busy or not (allowed and self._is_free()):
            self._choose(0, "")
        elif follower.hears_all:
            if now >= self._until:
                self._choose(*self._best)
        elif now >= self._until or (self._chosen and not self._is_still_in_reach()):
            if self._chosen and now >= self._until:
                self._failed.append(self._chosen)
            self._best = _FURTHEST, ""
            self._until = now + self._settings.beacon_interval - 1e-6
            follower.hear_all(True)

    def hear_beacon(self, sender: str, beacon: Beacon) -> None:
        """Notes the sender if it is the quickest to reach so far."""
        state, radar = self._vehicle.state, self._vehicle.radar
        if beacon.get("edge") != state.edge:
            return
        gap = self._follower.gap_to(beacon, state)
        seconds = self._time_to_reach(sender, beacon)
        # On ACC it cannot overtake a car that is in between.
        blocked = radar and beacon.get("lane") == state.lane and radar.gap < gap - state.length
        if seconds < self._best[0] and not blocked:
            self._best = seconds, sender

    def _choose(self, seconds: float, car: str) -> None:
        """Ends the round, and makes for this car. An empty id begins a pause."""
        if self._follower.hears_all:
            self._follower.hear_all(False)
        if car != self._chosen:
            self._driver.pursue(GetBehind(car, into_gap=False) if car else None)
        self._chosen = car
        self._until = self._application.now + (seconds + _SPARE_TIME if car else _PAUSE)

    def _road_allows_acc(self) -> bool:
        """Says whether the road is fast and asks nothing of the car, so that it needs no driver."""
        vehicle, driven = self._vehicle, self._driver.controls.driven
        if (vehicle.road.speed_limit or 0) < _LEAST_LIMIT:
            return False
        if must_stop(vehicle, True) or lane_ends_soon(vehicle, _EARLY):
            return False
        # The sensor is costly to read, so only a car that is on ACC, or about to be, looks.
        looks = self._follower.hears_all or not (driven or self._v2x.platoon_role == "follower")
        return not (looks and passes_slow_cars(vehicle, by=_FAR_SLOWER))

    def _handover_speed(self) -> float:
        """Returns the speed at which its driver would not brake hard, given this road and gap."""
        state, radar = self._vehicle.state, self._vehicle.radar
        limit = self._vehicle.road.speed_limit or math.inf
        if self._driver.controls.driven and state.acceleration >= 0:
            self._pace = max(self._pace, state.speed / limit)
        return min(self._pace * limit, radar.gap / _DRIVERS_HEADWAY if radar else math.inf)

    def _wide_headway(self) -> float:
        """Returns a headway that claims the open road ahead, and yet lets ACC catch up.

        SUMO's drivers cut in at a share of ACC's target gap, however much slower they are.
        """
        radar, speed = self._vehicle.radar, max(self._vehicle.state.speed, 1)
        return min(round((radar.gap - _TO_CATCH_UP) / speed, 1), _WIDEST) if radar else _WIDEST

    def _is_free(self) -> bool:
        """Says whether the car is alone, and in a lane that suits its route."""
        return len(self._v2x.formation) == 1 and self._vehicle.road.lane_end is None

    def _is_still_in_reach(self) -> bool:
        follower = self._follower
        if follower.silence(self._chosen) > follower.limit + _SILENCE:
            return False
        beacon = follower.front_beacon(math.inf)
        return beacon is None or math.isfinite(self._time_to_reach(self._chosen, beacon))

    def _time_to_reach(self, car: str, beacon: Beacon) -> float:
        """Returns the seconds that it should take to get behind a car, or infinity not to try."""
        state, speed = self._vehicle.state, beacon["speed"]
        wanted = beacon.get("room", 0) > 0 and "arrives" not in beacon and car not in self._failed
        if not (wanted and self._pairing.goes_my_way(beacon)):
            return math.inf
        usual = min(self._vehicle.road.speed_limit or 0, self._settings.speed or math.inf)
        spare_speed = min(self._driver.fastest() - speed, CATCH_UP)
        if speed < _FLOWING * usual or spare_speed <= 0:
            return math.inf
        gap = self._follower.gap_to(beacon, state)
        # A car that waited for a platoon to pass would be a slow car to it, and break it up.
        if gap < max(state.speed - speed, 0) ** 2 / (2 * CRUISE_BRAKING):
            return math.inf
        lanes = beacon.get("lane", state.lane) - state.lane
        surplus = gap - safe_gap(speed)
        return max(surplus / spare_speed, -surplus / HANG_BACK) + _LANE_CHANGE * abs(lanes)
