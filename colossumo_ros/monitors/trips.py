"""Measures each vehicle's trip: its wait to enter, distance, lost time, stops and fuel."""

from collections.abc import Iterable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from colossumo_ros.core.state import Trip
from colossumo_ros.monitors.fuel import Engines
from colossumo_ros.monitors.ledger import Ledger
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.figure import Figure
from colossumo_ros.results.tally import UNSERVED
from colossumo_ros.results.totals import Member, Totals
from colossumo_ros.traffic.demand.entries import Origin
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.survey import Floats, Survey, rows_of
from colossumo_ros.traffic.vehicle_types import GRAVITY

VEHICLES = Figure.counting("vehicles", "Vehicles")
ENTRY_DELAY = Figure("entry_delay", "Entry delay", "s", "mean", "not negative")
TRAVEL_TIME = Figure("travel_time", "Travel time", "s", "mean", "not negative")
TIME_LOSS = Figure("time_loss", "Time loss", "s", "mean", "not negative")
STOPS = Figure("stops", "Stops a vehicle", "", "mean", "not negative")
FUEL = Figure("fuel", "Fuel", "l", "sum", "not negative")
CO2 = Figure("co2", "CO2", "g", "sum", "not negative")
FUEL_PER_100KM = Figure("fuel_per_100km", "Fuel", "l/100 km", "mean", "not negative")
_STANDING, _MOVING = 0.1, 1.0  # m/s. A vehicle must get going again before another stop counts.
_USUAL_DAWDLING = 1.3  # m/s^2, of SUMO's default car
_MOST_JITTER = 0.13  # m/s, so that a long step takes no real swing of speed for jitter
_LONGEST_IDLING = 300.0  # s of a planned stop, beyond which the engine is off, as in SUMO
_HELD_UP = 1.0  # s of waiting to enter, beyond which a vehicle was held up
_GATHERING_SPEED = 20.0  # s after it enters, in which a vehicle may be slow on a free road
# What a trip has come to since it began, or since the warm-up.
_MEASURED = {"distance": 0.0, "time_loss": 0.0, "stops": 0, "litres": 0.0, "co2": 0.0}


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
        self._engines = Engines(self._vehicles.roster)
        self._at_a_stop: dict[str, float] = {}  # with the seconds that each stop was to last
        self._ledger = Ledger(
            **_MEASURED,
            # These six are as of the vehicle's latest survey.
            time=0.0,
            odometer=0.0,
            speed=0.0,
            steady_speed=0.0,
            lost_by_sumo=0.0,
            moving=False,
            # A vehicle that was held up is watched for a queue, once it could have gathered speed.
            watched_from=np.inf,
            watched=False,
            slow_at_first=False,
            ever_slow=False,
        )
        self._time, self._any_waited = 0.0, False

    def restart(self) -> None:
        self._ledger.clear(*_MEASURED)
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
        self._any_waited |= wait > _HELD_UP
        self._ledger.add(
            name,
            time=time,
            odometer=state.distance,
            speed=state.speed,
            steady_speed=state.speed,
            moving=state.speed > _MOVING,
            watched_from=time + _GATHERING_SPEED if wait > _HELD_UP else np.inf,
        )

    def on_step(self, time: float) -> None:
        self._time = time
        if self._world.entries.drops:
            self._count_unserved(self._world.entries.dropped())

    def on_survey(self, time: float, survey: Survey) -> None:
        kept, now = self._ledger.columns(survey.roster), survey.numbers
        # A vehicle misses surveys while it is teleported, and that time is left out.
        seconds = np.minimum(time - kept.time, self._interval)
        lost = self._time_lost(survey, kept, seconds)
        kept.time_loss += np.maximum(lost, 0)  # Speeding wins no time back.
        kept.distance += now.distance - kept.odometer
        if self._any_waited:
            watched = kept.watched_from < time
            kept.ever_slow |= watched & (lost > seconds / 2)
            kept.slow_at_first |= kept.ever_slow & ~kept.watched
            kept.watched |= watched
        self._burn(survey, kept, seconds)
        for row in rows_of(kept.moving & (now.speed < _STANDING)):
            kept.stops[row] += 1
            kept.moving[row] = False
        kept.moving |= now.speed > _MOVING
        kept.time[:], kept.odometer[:], kept.speed[:] = time, now.distance, now.speed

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

    def _time_lost(self, survey: Survey, kept: SimpleNamespace, seconds: Floats) -> Floats:
        """Returns the time that each has lost in the `seconds` since its last survey."""
        so_far, roster = self._probe.time_losses(survey), survey.roster
        lost: Floats = so_far - kept.lost_by_sumo
        kept.lost_by_sumo[:] = so_far
        # For a platoon's car SUMO would measure against the cruise speed, which is far too high.
        for row in roster.automated:
            lane = survey.lane_id[row]
            wanted = _wanted_speed(roster.cars[row], self._probe.speed_limit(lane)) if lane else 0.0
            lost[row] = seconds.item(row) * (1 - survey.speed[row] / wanted) if wanted else 0.0
        return lost

    def _burn(self, survey: Survey, kept: SimpleNamespace, seconds: Floats) -> None:
        if self._engines.roster is not survey.roster:
            self._engines = Engines(survey.roster)
        engines, now = self._engines, survey.numbers
        # With the speed at the end, a long step would buy more energy than the car gains.
        speed = (kept.speed + now.speed) / 2
        effort = self._without_jitter(survey, kept, seconds)
        if self._vehicles.hilly:  # Climbing takes the same force as gaining speed.
            effort = effort + [GRAVITY * car.slope for car in survey.roster.cars]
        flow = engines.litres_a_second(speed, effort, engines.drag_shares(survey))
        litres = seconds * flow
        for row in self._switched_off(survey):
            litres[row] = 0
        kept.litres += litres
        kept.co2 += litres * engines.co2_a_litre

    def _switched_off(self, survey: Survey) -> list[int]:
        """Returns the rows of the vehicles that are parked, or at a long stop."""
        before, self._at_a_stop = self._at_a_stop, {}
        for row in rows_of(survey.numbers.speed == 0):
            if (name := survey.roster.names[row]) in before:
                self._at_a_stop[name] = before[name]
            elif self._probe.is_at_a_stop(name):
                self._at_a_stop[name] = self._probe.stop_length(name, survey.time)
        long = [name for name, seconds in self._at_a_stop.items() if seconds > _LONGEST_IDLING]
        return [*survey.parked, *map(survey.roster.rows.__getitem__, long)]

    def _without_jitter(self, survey: Survey, kept: SimpleNamespace, seconds: Floats) -> Floats:
        """Returns the change of a speed that follows the true one only beyond its jitter.

        Otherwise a driver would pay for that at every step, and any command would save fuel. Even
        one that never dawdles jitters behind one that does, or between two of SUMO's rules.
        """
        now, roster = survey.numbers, survey.roster
        if len(controlled := roster.controlled()) == len(roster.cars):
            kept.steady_speed[:] = now.speed
            return now.acceleration
        usual = min(_USUAL_DAWDLING, _MOST_JITTER / self._step_length)
        most = np.maximum(roster.column("dawdling"), usual)
        most[controlled] = 0
        play = most * self._step_length / 2
        before = kept.steady_speed.copy()
        kept.steady_speed[:] = np.minimum(np.maximum(before, now.speed - play), now.speed + play)
        change = (kept.steady_speed - before) / np.maximum(seconds, self._step_length)
        # This keeps out the jump after a teleport, and leaves cars under a controller as they are.
        return np.asarray(
            np.minimum(np.maximum(change, now.acceleration - most), now.acceleration + most)
        )

    def _end(self, name: str, arrived: bool) -> None:
        going, kept = self._going.pop(name), SimpleNamespace(**self._ledger.pop(name))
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
        add_trip(totals, trip, np.inf if going.entry_delay is None else self._tally.since)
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


def _wanted_speed(car: Car, limit: float) -> float:
    wanted = limit * car.control.speed_factor if car.control.can_platoon else limit
    return min(wanted, car.type.max_speed or wanted)
