"""Each vehicle's trip: its wait to enter, how far it went, its lost time, stops and fuel."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache

from colossumo_ros.core.state import Snapshot, State, Trip
from colossumo_ros.monitors import fuel
from colossumo_ros.monitors.monitor import Monitor, Scene, Survey
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.totals import Member
from colossumo_ros.traffic.demand.entries import Origin
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.vehicle_types import VehicleType

_STANDING, _MOVING = 0.1, 1.0  # m/s. It must get going again before another stop counts.
_LONGEST_IDLING = 300.0  # s of a planned stop, beyond which the engine is off, as in SUMO
_HELD_UP = 1.0  # s of waiting to enter
_GATHERING_SPEED = 20.0  # s after it enters, in which a vehicle may be slow on a free road


@dataclass(slots=True)
class _Measured:
    """What a trip has come to since it began, or since the warm-up."""

    since: float
    entry_delay: float | None = None
    distance: float = 0.0
    time_loss: float = 0.0
    stops: int = 0
    litres: dict[str, float] = field(default_factory=dict)  # of each fuel


@dataclass(slots=True)
class _Going:
    car: Car
    member: Member
    entered: float
    time: float  # up to which it has been measured
    odometer: float
    speed: float
    moving: bool
    measured: _Measured
    lost_by_sumo: float = 0.0
    waited: bool = False  # to enter
    # Whether it was below half its speed once it had had time to gather that: then, and ever.
    slow_at_first: bool | None = None
    queued: bool = False
    engine_off: bool | None = None  # None: it is at no stop
    behind: VehicleType | None = None  # the type of the last vehicle that it had ahead
    slipstream: fuel.Slipstream | None = None  # behind that type


class Trips(Monitor):
    """With `counts_arrivals`, the vehicles that leave the road are its throughput."""

    def __init__(self, scene: Scene, write: Callable[[Trip], None], counts_arrivals: bool) -> None:
        super().__init__(scene)
        self._write, self._counts_arrivals = write, counts_arrivals
        read_limit = self._world.session.sumo.lane.getMaxSpeed
        self._limit = cache(lambda edge, lane: read_limit(f"{edge}_{lane}"))
        self._going: dict[str, _Going] = {}
        self._time = 0.0

    def restart(self) -> None:
        for trip in self._going.values():
            if trip.entered < self._time:
                trip.measured = _Measured(self._time)

    def on_enter(self, name: str, step: int, time: float) -> None:
        car, entries = self._cars[name], self._world.entries
        member = Member(*entries.origin(name), car.type.name, car.has_radio)
        self._tally.enter(name, member)
        self._tally.has_throughput |= member.kind == "flow"
        state, wait = car.seen.state, round(entries.enter(name, step), 3)
        moving, measured = state.speed > _MOVING, _Measured(time, wait)
        self._going[name] = _Going(
            car,
            member,
            time,
            time,
            state.distance,
            state.speed,
            moving,
            measured,
            waited=wait > _HELD_UP,
        )

    def on_step(self, time: float) -> None:
        self._time = time
        if self._world.entries.drops:
            self._count_unserved(self._world.entries.dropped())

    def on_survey(self, time: float, survey: Survey) -> None:
        self._limit.cache_clear()  # a variable sign or a script may have changed one
        drags = self._drags(survey)
        for name, snapshot in survey.items():
            trip, state = self._going[name], snapshot.state
            measured, seconds = trip.measured, time - trip.time
            if seconds > self._interval:  # it was being teleported for the rest
                seconds = self._interval
            measured.distance += state.distance - trip.odometer
            lost = self._time_lost(name, trip, state, seconds)
            if lost > 0:  # speeding wins no time back
                measured.time_loss += lost
            if trip.waited and time > trip.entered + _GATHERING_SPEED:
                trip.queued |= lost > seconds / 2
                if trip.slow_at_first is None:
                    trip.slow_at_first = trip.queued
            trip.time, trip.odometer = time, state.distance
            if state.speed:
                trip.engine_off = None
            elif trip.engine_off is None and self._vehicle.isStopped(name):
                trip.engine_off = self._stop_length(name, time) > _LONGEST_IDLING
            kind = trip.car.type
            if state.lane >= 0 and kind.fuel != "none" and not trip.engine_off:
                # With the speed at the end, a long step would buy more energy than the car gains.
                load = (trip.speed + state.speed) / 2, state.acceleration, drags.get(name, 1.0)
                burnt = seconds * fuel.litres_a_second(kind, *load)
                measured.litres[kind.fuel] = measured.litres.get(kind.fuel, 0.0) + burnt
            trip.speed = state.speed
            if trip.moving and state.speed < _STANDING:
                trip.moving, measured.stops = False, measured.stops + 1
            elif state.speed > _MOVING:
                trip.moving = True

    def on_leave(self, name: str) -> None:
        self._end(name, arrived=True)
        if self._counts_arrivals:
            self._tally.passes(name, self._time)

    def count_waiting(self, step: int) -> None:
        """Counts those that have yet to enter. Call it at the last step, while SUMO still runs."""
        self._count_unserved(self._world.entries.waiting(step).elements())
        self._tally.knows_unserved = True

    def fill(self, summary: Summary) -> None:
        for name in sorted(self._going):
            self._end(name, arrived=False)

    def _count_unserved(self, origins: Iterable[Origin]) -> None:
        for origin in origins:
            self._tally.totals[Member(*origin)].add("unserved")

    def _end(self, name: str, arrived: bool) -> None:
        going = self._going.pop(name)
        car, measured = going.car, going.measured
        burnt = co2 = None
        if measured.litres or car.type.fuel != "none":
            burnt = sum(measured.litres.values())
            co2 = sum(litres * fuel.CO2_A_LITRE[kind] for kind, litres in measured.litres.items())
        trip = Trip(
            name,
            going.member.type,
            measured.distance,
            self._time - measured.since,
            measured.time_loss,
            measured.stops,
            burnt,
            co2,
            going.entered,
            arrived,
            car.length,
            car.width,
            going.member.group,
            measured.entry_delay,
        )
        self._tally.trip(trip)
        self._write(trip)
        if going.waited and (arrived or going.slow_at_first is not None):
            totals = self._tally.of(name)
            totals.add_to_mean("queued_at_the_entry", float(bool(going.slow_at_first)))
            totals.add_to_mean("queued_beyond_the_entry", float(going.queued))

    def _stop_length(self, name: str, time: float) -> float:
        stops = self._vehicle.getStops(name, 1)
        return max((max(stop.duration, stop.until - time) for stop in stops), default=0.0)

    def _time_lost(self, name: str, trip: _Going, state: State, seconds: float) -> float:
        """Returns the time that it has lost in the `seconds` since the last survey."""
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
        return float(seconds * (1 - state.speed / wanted))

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
