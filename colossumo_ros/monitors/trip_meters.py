"""Keeps each vehicle's running totals: its distance, lost time, stops and fuel."""

import math
import struct
from itertools import chain, repeat
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from colossumo_ros.core.state import State
from colossumo_ros.monitors.fuel import Engines
from colossumo_ros.monitors.ledger import Ledger
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.survey import Floats, Roster, Survey
from colossumo_ros.traffic.vehicle_types import GRAVITY
from colossumo_ros.traffic.world import World

_STANDING, _MOVING = 0.1, 1.0  # m/s. A vehicle must get going again before another stop counts.
_USUAL_DAWDLING = 1.3  # m/s^2, of SUMO's default car
_MOST_JITTER = 0.13  # m/s, so that a long step takes no real swing of speed for jitter
_LONGEST_IDLING = 300.0  # s of a planned stop, beyond which the engine is off, as in SUMO
_MOST_ROWS = 1000  # of the surveys in one batch
# What a trip has come to since it began, or since the warm-up.
_MEASURED = {"distance": 0.0, "time_loss": 0.0, "stops": 0, "litres": 0.0, "co2": 0.0}


class _Readings(NamedTuple):
    """Has the columns of one survey or, for a batch, arrays by survey and vehicle."""

    time: Any
    speed: Any
    acceleration: Any
    odometer: Any
    gap: Any
    front: Any  # the row of the vehicle ahead, or -1
    lost_by_sumo: Any
    wanted_speed: Any  # NaN where SUMO's count of lost time serves
    controlled: Any
    engine_off: Any
    slope: Any


class TripMeters:
    """Adds up surveys of one roster in batches, since NumPy is slow on a few rows at a time."""

    def __init__(self, world: World, interval: float) -> None:
        self._probe, self._hilly = world.probe, world.vehicles.hilly
        self._step_length, self._interval = world.clock.step_length, interval
        self._adopt(world.vehicles.roster)
        self._batch: list[bytes] = []  # the readings of each survey, packed
        self._at_a_stop: dict[str, float] = {}  # with the seconds that each stop was to last
        self._ledger = Ledger(
            **_MEASURED,
            # These six are as of the vehicle's latest survey that has been added up.
            time=0.0,
            odometer=0.0,
            speed=0.0,
            steady_speed=0.0,
            lost_by_sumo=0.0,
            moving=False,
            # These tell whether it was slow, as in a queue, at any survey after `watched_from`.
            watched_from=np.inf,
            watched=False,
            slow_at_first=False,
            ever_slow=False,
        )

    def start(self, name: str, state: State, watched_from: float) -> None:
        self._ledger.add(
            name,
            time=state.time,
            odometer=state.distance,
            speed=state.speed,
            steady_speed=state.speed,
            moving=state.speed > _MOVING,
            watched_from=watched_from,
        )

    def stop(self, name: str) -> SimpleNamespace:
        """Returns a vehicle's totals, and forgets them."""
        self._add_up()
        return SimpleNamespace(**self._ledger.pop(name))

    def restart(self) -> None:
        self._add_up()
        self._ledger.clear(*_MEASURED)

    def take(self, survey: Survey) -> None:
        roster, size = survey.roster, len(survey.x)
        if roster is not self._roster:
            self._add_up()
            self._adopt(roster)
        elif len(self._batch) * size > _MOST_ROWS:
            self._add_up()
        if not size:
            return
        # For a platoon's car SUMO would measure against the cruise speed, which is far too high.
        wanted = [math.nan] * size
        for row in roster.automated:
            lane = survey.lane_id[row]
            wanted[row] = _wanted(roster.cars[row], self._probe.speed_limit(lane)) if lane else 0.0
        readings = _Readings(
            [survey.time] * size,
            survey.speed,
            survey.acceleration,
            survey.distance,
            survey.gap,
            map(roster.rows.get, survey.ahead, repeat(-1)),
            map(self._probe.time_loss, roster.names),
            wanted,
            _marked(roster.controlled(), size),
            _marked([*survey.parked, *self._at_long_stops(survey)], size),
            [car.slope for car in roster.cars] if self._hilly else [0.0] * size,
        )
        self._batch.append(struct.pack(f"{len(readings) * size}d", *chain(*readings)))

    def _adopt(self, roster: Roster) -> None:
        """Takes the vehicles' constants now, since a type may change before a batch is added up."""
        self._roster, self._engines = roster, Engines(roster)
        usual = min(_USUAL_DAWDLING, _MOST_JITTER / self._step_length)
        self._jitter = np.maximum(roster.column("dawdling"), usual)

    def _at_long_stops(self, survey: Survey) -> list[int]:
        before, self._at_a_stop, rows = self._at_a_stop, {}, survey.roster.rows
        for name, speed in zip(survey.roster.names, survey.speed, strict=True):
            if speed:
                continue
            if name in before:
                self._at_a_stop[name] = before[name]
            elif self._probe.is_at_a_stop(name):
                self._at_a_stop[name] = self._probe.stop_length(name, survey.time)
        return [rows[name] for name, length in self._at_a_stop.items() if length > _LONGEST_IDLING]

    def _add_up(self) -> None:
        if not self._batch:
            return
        shape = len(self._batch), len(_Readings._fields), -1
        batch = _Readings._make(np.frombuffer(b"".join(self._batch)).reshape(shape).swapaxes(0, 1))
        self._batch, kept = [], self._ledger.columns(self._roster)
        # A vehicle misses surveys while it is teleported, and that time is left out.
        seconds = np.minimum(batch.time - _before(batch.time, kept.time), self._interval)
        self._lose_time(batch, kept, seconds)
        self._burn(batch, kept, seconds)
        kept.distance += batch.odometer[-1] - kept.odometer
        for stands, moves in zip(batch.speed < _STANDING, batch.speed > _MOVING, strict=True):
            kept.stops += kept.moving & stands
            kept.moving[:] = moves | (kept.moving & ~stands)
        for field in ("time", "odometer", "speed", "lost_by_sumo"):
            getattr(kept, field)[:] = getattr(batch, field)[-1]

    def _lose_time(self, batch: _Readings, kept: SimpleNamespace, seconds: Floats) -> None:
        wanted = batch.wanted_speed
        share = np.divide(batch.speed, wanted, out=np.ones_like(wanted), where=wanted > 0)
        by_sumo = batch.lost_by_sumo - _before(batch.lost_by_sumo, kept.lost_by_sumo)
        lost = np.where(np.isnan(wanted), by_sumo, seconds * (1 - share))
        kept.time_loss += np.maximum(lost, 0).sum(axis=0)  # Speeding wins no time back.
        watched = kept.watched_from < batch.time
        slow = watched & (lost > seconds / 2)
        kept.slow_at_first |= (slow & ~_before(watched, kept.watched)).any(axis=0)
        kept.ever_slow |= slow.any(axis=0)
        kept.watched |= watched[-1]

    def _burn(self, batch: _Readings, kept: SimpleNamespace, seconds: Floats) -> None:
        # With the speed at the end, a long step would buy more energy than the car gains.
        speed = (_before(batch.speed, kept.speed) + batch.speed) / 2
        # Climbing takes the same force as gaining speed.
        effort = self._without_jitter(batch, kept, seconds) + GRAVITY * batch.slope
        drag = self._engines.drag_shares(batch.front.astype(int), batch.gap)
        flow = self._engines.litres_a_second(speed, effort, drag)
        litres = np.where(batch.engine_off, 0, seconds * flow).sum(axis=0)
        kept.litres += litres
        kept.co2 += litres * self._engines.co2_a_litre

    def _without_jitter(self, batch: _Readings, kept: SimpleNamespace, seconds: Floats) -> Floats:
        """Returns the change of a speed that follows the true one only beyond its jitter.

        Otherwise a driver would pay for that at every step, and any command would save fuel. Even
        one that never dawdles jitters behind one that does, or between two of SUMO's rules.
        """
        most = np.where(batch.controlled, 0, self._jitter)
        play = most * self._step_length / 2
        steady = [kept.steady_speed]
        for low, high in zip(batch.speed - play, batch.speed + play, strict=True):
            steady.append(np.minimum(np.maximum(steady[-1], low), high))
        change = np.diff(steady, axis=0) / np.maximum(seconds, self._step_length)
        kept.steady_speed[:] = steady[-1]
        # This keeps out the jump after a teleport, and leaves cars under a controller as they are.
        return np.asarray(np.clip(change, batch.acceleration - most, batch.acceleration + most))


def _before(values: Any, first: Any) -> Any:
    """Returns, for each survey of a batch, the values of the one before it."""
    return np.concatenate([[first], values[:-1]])


def _marked(rows: list[int], size: int) -> list[float]:
    marks = [0.0] * size
    for row in rows:
        marks[row] = 1.0
    return marks


def _wanted(car: Car, limit: float) -> float:
    wanted = limit * car.control.speed_factor if car.control.can_platoon else limit
    return min(wanted, car.type.max_speed or wanted)
