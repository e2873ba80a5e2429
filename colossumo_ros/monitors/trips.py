"""Each vehicle's trip: how far it went, the time that it lost, its stops and its fuel."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from colossumo_ros.core.events import Report
from colossumo_ros.core.state import Snapshot, State, Trip
from colossumo_ros.monitors import fuel
from colossumo_ros.monitors.monitor import Monitor, Survey
from colossumo_ros.results.summary import Mean, Summary
from colossumo_ros.traffic.car import Car
from colossumo_ros.traffic.vehicle_types import VehicleType
from colossumo_ros.traffic.world import World

_STANDING, _MOVING = 0.1, 1.0  # m/s. It must get going again before another stop counts.


@dataclass(slots=True)
class _Totals:
    distance: float = 0.0
    time_loss: float = 0.0
    stops: int = 0
    fuel: float = 0.0


@dataclass(slots=True)
class _Going:
    car: Car
    entered: float
    time: float  # up to which it has been measured
    odometer: float
    moving: bool
    totals: _Totals
    lost_by_sumo: float = 0.0
    warm_up: _Totals | None = None  # its totals when the warm-up ended
    behind: VehicleType | None = None  # the type of the last vehicle that it had ahead
    slipstream: fuel.Slipstream | None = None  # behind that type


class Trips(Monitor):
    """trips.csv has whole trips, while the summary has only what came after the warm-up."""

    def __init__(self, world: World, report: Report, write: Callable[[Trip], None]) -> None:
        super().__init__(world, report)
        self._write = write
        read_limit = world.session.sumo.lane.getMaxSpeed
        self._limit = cache(lambda edge, lane: read_limit(f"{edge}_{lane}"))
        self._going: dict[str, _Going] = {}
        self._time = 0.0
        self.restart()

    def restart(self) -> None:
        self._time_loss, self._stops = Mean(), Mean()
        self._fuel = self._co2 = self._fuelled_distance = 0.0
        for trip in self._going.values():
            totals = trip.totals
            trip.warm_up = _Totals(totals.distance, totals.time_loss, totals.stops, totals.fuel)

    def on_enter(self, name: str, time: float) -> None:
        car = self._cars[name]
        state = car.seen.state
        self._going[name] = _Going(
            car, time, time, state.distance, state.speed > _MOVING, _Totals()
        )

    def on_step(self, time: float) -> None:
        self._time = time

    def on_survey(self, time: float, survey: Survey) -> None:
        self._limit.cache_clear()  # a variable sign or a script may have changed one
        drags = self._drags(survey)
        for name, snapshot in survey.items():
            trip, state = self._going[name], snapshot.state
            totals, seconds = trip.totals, time - trip.time
            if seconds > self._interval:  # it was being teleported for the rest
                seconds = self._interval
            totals.distance += state.distance - trip.odometer
            if (lost := self._time_lost(name, trip, state)) > 0:  # speeding wins no time back
                totals.time_loss += lost
            trip.time, trip.odometer = time, state.distance
            if state.lane >= 0:  # else it is parked
                load = state.speed, state.acceleration, drags.get(name, 1.0)
                totals.fuel += seconds * fuel.litres_a_second(trip.car.type, *load)
            if trip.moving and state.speed < _STANDING:
                trip.moving, totals.stops = False, totals.stops + 1
            elif state.speed > _MOVING:
                trip.moving = True

    def on_leave(self, name: str) -> None:
        self._end(name, arrived=True)

    def fill(self, summary: Summary) -> None:
        for name in sorted(self._going):
            self._end(name, arrived=False)
        summary.time_loss, summary.stops = (
            _rounded(self._time_loss.value),
            _rounded(self._stops.value),
        )
        if self._fuel or self._fuelled_distance:
            summary.fuel, summary.co2 = _rounded(self._fuel), _rounded(self._co2)
        if self._fuelled_distance:
            summary.fuel_per_100km = _rounded(self._fuel / self._fuelled_distance * 1e5)

    def _end(self, name: str, arrived: bool) -> None:
        trip = self._going.pop(name)
        car, totals, before = trip.car, trip.totals, trip.warm_up or _Totals()
        co2 = fuel.CO2_A_LITRE[car.type.fuel]
        burnt = None if car.type.fuel == "none" else totals.fuel
        self._write(
            Trip(
                name,
                car.type.name,
                totals.distance,
                self._time - trip.entered,
                totals.time_loss,
                totals.stops,
                burnt,
                burnt and burnt * co2,
                trip.entered,
                arrived,
                car.length,
                car.width,
            )
        )
        if trip.time > trip.entered or totals.time_loss:
            self._time_loss.add(totals.time_loss - before.time_loss)
            self._stops.add(totals.stops - before.stops)
        if burnt is not None:
            self._fuel += burnt - before.fuel
            self._co2 += (burnt - before.fuel) * co2
            self._fuelled_distance += totals.distance - before.distance

    def _time_lost(self, name: str, trip: _Going, state: State) -> float:
        """The seconds that it has lost since the last survey."""
        car = trip.car
        if not (car.plexe or car.can_platoon):
            before, trip.lost_by_sumo = trip.lost_by_sumo, self._vehicle.getTimeLoss(name)
            return float(trip.lost_by_sumo - before)
        if state.lane < 0 or not (limit := self._limit(state.edge, state.lane)):
            return 0.0
        # SUMO would measure against the cruise speed, which is far above a follower's own.
        wanted = limit * car.speed_factor if car.can_platoon else limit
        if car.type.max_speed and car.type.max_speed < wanted:
            wanted = car.type.max_speed
        return float(self._interval * (1 - state.speed / wanted))

    def _drags(self, survey: dict[str, Snapshot]) -> dict[str, float]:
        """The share of its drag that each vehicle has, where another is near."""
        cars, pairs = self._cars, []
        wakes: dict[str, float] = {}
        for name, snapshot in survey.items():
            if snapshot.radar and (ahead := cars[name].ahead) in cars:
                trip, gap = self._going[name], snapshot.radar.gap
                if trip.slipstream is None or trip.behind is not cars[ahead].type:
                    trip.behind = cars[ahead].type
                    trip.slipstream = fuel.Slipstream(trip.car.type, trip.behind)
                wakes[name] = trip.slipstream.wake_left(gap)
                pairs.append((name, ahead, gap, trip.slipstream))
        drags: dict[str, float] = {}
        for name, ahead, gap, slipstream in pairs:
            sheltered = slipstream.shelter(wakes[name], wakes.get(ahead, 0.0))
            drags[name] = drags.get(name, 1.0) * (1 - sheltered)
            drags[ahead] = drags.get(ahead, 1.0) * (1 - slipstream.push(gap))
        return drags


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 6)
