"""The cooperative awareness service: checks the rules every 100 ms, and makes the CAMs."""

import math

from colossumo_ros.core.its_station import ROADSIDE_UNIT
from colossumo_ros.core.state import State, carried_on
from colossumo_ros.its import units
from colossumo_ros.its.congestion import control_of
from colossumo_ros.its.records import CamRecord, Frame
from colossumo_ros.vehicle.its.cam_rules import CHECK, CongestionLimit, Triggers
from colossumo_ros.vehicle.its.transmitter import Transmitter

_LOW_FREQUENCY = 5  # checks between low-frequency containers, at least
_PATH_SPACING, _PATH_POINTS = 22.5, 10  # m apart, and how many: real cars keep about 200 m
_LONGEST_STEP, _LONGEST_PAUSE = 131_071, 65_535  # in a path's units


class CamService:
    def __init__(self, transmitter: Transmitter) -> None:
        self._transmitter = transmitter
        self._context = context = transmitter.context
        v2x, width = context.setup.v2x, transmitter.station.width
        self._width = units.WIDTH.count(width) if width else units.WIDTH.unavailable
        self._triggers = Triggers()
        self._limit = None
        if control := control_of(v2x):
            assert context.setup.airtime, "a technology with congestion control has an airtime"
            self._limit = CongestionLimit(control, context.setup.airtime)
        self._start: float | None = None
        self._next_path = self._size = 0
        self._visited: list[tuple[int, int, int]] = []  # lat, lon and time, newest first
        self._last_visit = (math.inf, math.inf)
        # Otherwise cars that start together would share the same 100 ms of every second.
        delay = context.random("cam").randrange(10) * CHECK if v2x.at_packet_level else 0
        self._timer = context.timers.add(delay, CHECK, self._check, first=True)

    def stop(self) -> None:
        self._timer.cancel()

    def _check(self) -> None:
        context = self._context
        state, now = self._at_present(context.snapshot.state), context.input.time
        if self._start is None:
            self._start = now
        check = round((now - self._start) / CHECK)  # a testbed node's timers come a little late
        shortest = self._limit.shortest(context.busy_ratio, self._size) if self._limit else 1
        before = self._triggers.last or state
        if self._triggers.fire(check, state, shortest):
            self._size = self._transmitter.send("cam", Frame(self._record(check, state, before)))

    def _at_present(self, state: State) -> State:
        """Moves a state on from a long step, which would otherwise allow only one CAM."""
        if self._context.setup.clock.step_length <= CHECK:
            return state
        # Its speed is held, since a driver's dawdling would be taken for a lasting acceleration.
        return carried_on(state, self._context.input.time)

    def _record(self, check: int, true: State, before: State) -> CamRecord:
        """Makes a CAM, with the scenario's noise. `before` is the true state at the last one."""
        transmitter = self._transmitter
        state, station = self._at_present(transmitter.reported_state()), transmitter.station
        time, (lat, lon) = units.milliseconds(state.time), transmitter.position(state.x, state.y)
        if station.type == ROADSIDE_UNIT:
            return CamRecord(station.id, station.type, time % 2**32, lat, lon)
        path = None
        if check >= self._next_path:
            self._next_path, path = check + _LOW_FREQUENCY, self._path(lat, lon, time)
        if math.dist(self._last_visit, (true.x, true.y)) >= _PATH_SPACING:
            self._last_visit = true.x, true.y
            self._visited = [(lat, lon, time), *self._visited[: _PATH_POINTS - 1]]
        return CamRecord(
            station.id,
            station.type,
            time % 2**32,
            lat,
            lon,
            transmitter.heading(state),
            units.SPEED.count(state.speed),
            units.ACCELERATION.count(state.acceleration),
            _yaw_rate(true, before),
            units.LENGTH.count(state.length) if state.length else units.LENGTH.unavailable,
            self._width,
            path,
        )

    def _path(self, lat: int, lon: int, time: int) -> tuple[tuple[int, int, int], ...]:
        """Returns the steps back from this position through the points that were visited."""
        steps = []
        for point in self._visited:
            north, east, pause = point[0] - lat, point[1] - lon, (time - point[2]) // 10
            if abs(north) > _LONGEST_STEP or abs(east) > _LONGEST_STEP:  # SUMO has teleported it
                break
            steps.append((north, east, _LONGEST_PAUSE if pause > _LONGEST_PAUSE else pause or 1))
            lat, lon, time = point
        return tuple(steps)


def _yaw_rate(state: State, before: State) -> int:
    if state.time <= before.time:
        return units.YAW_RATE.unavailable
    turn = math.degrees(math.remainder(state.yaw - before.yaw, math.tau))
    return units.YAW_RATE.count(turn / (state.time - before.time))
