"""Records each vehicle's trip, with its wait to enter, and books the figures of trips."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from colossumo_ros.core.state import Trip
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.monitors.trip_meters import TripMeters
from colossumo_ros.results.figure import Figure
from colossumo_ros.results.tally import UNSERVED
from colossumo_ros.results.totals import Member, Totals
from colossumo_ros.traffic.demand.entries import Origin
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.survey import Survey

VEHICLES = Figure.counting("vehicles", "Vehicles")
ENTRY_DELAY = Figure("entry_delay", "Entry delay", "s", "mean", "not negative")
TRAVEL_TIME = Figure("travel_time", "Travel time", "s", "mean", "not negative")
TIME_LOSS = Figure("time_loss", "Time loss", "s", "mean", "not negative")
STOPS = Figure("stops", "Stops a vehicle", "", "mean", "not negative")
FUEL = Figure("fuel", "Fuel", "l", "sum", "not negative")
CO2 = Figure("co2", "CO2", "g", "sum", "not negative")
FUEL_PER_100KM = Figure("fuel_per_100km", "Fuel", "l/100 km", "mean", "not negative")
_HELD_UP = 1.0  # s of waiting to enter, beyond which a vehicle was held up
_GATHERING_SPEED = 20.0  # s after it enters, in which a vehicle may be slow on a free road


@dataclass(slots=True)
class _Going:
    car: Car
    member: Member
    entered: float
    since: float  # from when it is measured
    entry_delay: float | None
    waited: bool  # to enter


class Trips(Monitor):
    """Also counts the vehicles that leave the road as its throughput, if it has no detector."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._counts_arrivals = not scene.scenario.detector
        self._going: dict[str, _Going] = {}
        self._meters = TripMeters(self._world, self._interval)
        self._time = 0.0

    def restart(self) -> None:
        self._meters.restart()
        for going in self._going.values():
            if going.entered < self._time:
                going.since, going.entry_delay = self._time, None

    def on_enter(self, name: str, step: int, time: float) -> None:
        car, entries = self._cars[name], self._world.entries
        member = Member(*entries.origin(name), car.type.name, car.has_radio)
        self._tally.enter(name, member)
        self._tally.has_throughput |= member.kind == "flow"
        state, wait = self._vehicles.last_seen(name).state, entries.enter(name, step)
        delay, wait = (None, 0.0) if wait is None else (round(wait, 3), round(wait, 3))
        self._going[name] = _Going(car, member, time, time, delay, waited=wait > _HELD_UP)
        # A vehicle that was held up is watched for a queue, once it could have gathered speed.
        self._meters.start(name, state, time + _GATHERING_SPEED if wait > _HELD_UP else math.inf)

    def on_step(self, time: float) -> None:
        self._time = time
        if self._world.entries.drops:
            self._count_unserved(self._world.entries.dropped())

    def on_survey(self, time: float, survey: Survey) -> None:
        self._meters.take(survey)

    def on_leave(self, name: str) -> None:
        self._end(name, arrived=True)
        if self._counts_arrivals:
            self._tally.passes(name, self._time)

    def on_finish(self, step: int) -> None:
        self._count_unserved(self._world.entries.waiting(step).elements())
        self._tally.knows_unserved = True

    def fill(self) -> None:
        for name in sorted(self._going):
            self._end(name, arrived=False)

    def _count_unserved(self, origins: Iterable[Origin]) -> None:
        for origin in origins:
            self._tally.totals[Member(*origin)].add(UNSERVED.name)

    def _end(self, name: str, arrived: bool) -> None:
        going, kept = self._going.pop(name), self._meters.stop(name)
        car = going.car
        burns = kept.litres or car.type.fuel != "none"
        trip = Trip(
            name,
            going.member.type,
            kept.distance,
            self._time - going.since,
            kept.time_loss,
            kept.stops,
            kept.litres if burns else None,
            kept.co2 if burns else None,
            going.entered,
            arrived,
            car.length,
            car.width,
            going.member.group,
            going.entry_delay,
        )
        self._log.recorder.trip(trip)
        totals = self._tally.of(name)
        totals.add(VEHICLES.name)
        # A trip that began before the measuring, or in mid-route, has no travel time.
        add_trip(totals, trip, math.inf if going.entry_delay is None else self._tally.since)
        # The totals that are no figures tell results/limits.py what held the traffic up.
        if going.entry_delay is not None:
            totals.add(ENTRY_DELAY.name, going.entry_delay)
            totals.add("entered")
            totals.add("finished" if arrived else "unfinished")
        if going.waited and (arrived or kept.watched):
            totals.add("queued_at_the_entry", 1 if kept.slow_at_first else 0)
            totals.add("queued_beyond_the_entry", 1 if kept.ever_slow else 0)


def add_trip(totals: Totals, trip: Trip, since: float) -> None:
    """Books a vehicle's or a pedestrian's trip, in a run that is measured from `since`."""
    totals.add(TIME_LOSS.name, trip.time_loss)
    totals.add(STOPS.name, trip.stops)
    if trip.arrived and trip.depart >= since:
        totals.add(TRAVEL_TIME.name, trip.travel_time)
    if trip.fuel is not None and trip.co2 is not None:
        totals.add(FUEL.name, trip.fuel)
        totals.add(CO2.name, trip.co2)
        totals.add(FUEL_PER_100KM.name, trip.fuel, weight=trip.distance / 1e5)
