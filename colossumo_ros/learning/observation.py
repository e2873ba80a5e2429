"""The default observations. Each uses only what a Controller or an application is given."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from colossumo_ros.core.signals import Approach
from colossumo_ros.core.state import RADAR_RANGE, Radar, State
from colossumo_ros.sensing.sensor import LANE_WIDTH, Detection
from colossumo_ros.vehicle.application import Application

Beacon = Mapping[str, Any]
Vector = NDArray[np.float32]
Observation = Callable[[State, Radar | None, Beacon, Beacon], ArrayLike]

_FAR = 1000.0  # m; a car knows of no light beyond this
_NEIGHBOURS = 4
_STANDING = 1.0  # m/s
_BEND = 0.25  # m that a lane may stray sideways, for each metre before its stop line

# The lowest and the highest that each value can be, in their order.
_FOLLOWER_BOUNDS = (
    np.array([0, -20, -10, -150, -20, 0, -150, -20, 0], np.float32),
    np.array([150, 20, RADAR_RANGE, 150, 20, 10, 150, 20, 10], np.float32),
)
_VEHICLE_BOUNDS = (
    np.array([0, -20, 0, -10, -150, 0, 0, *[-_FAR, -_FAR, -150] * _NEIGHBOURS], np.float32),
    np.array(
        [150, 20, 150, RADAR_RANGE, 150, _FAR, 1, *[_FAR, _FAR, 150] * _NEIGHBOURS], np.float32
    ),
)
_SIGNAL_BOUNDS = 0.0, 1000.0


def observe(state: State, radar: Radar | None, leader: Beacon, front: Beacon) -> Vector:
    """Makes a follower's observation from the arguments of `Controller.acceleration`."""
    values = (
        state.speed,
        state.acceleration,
        *_ahead(radar),
        front["controller_acceleration"],
        state.time - front["time"],
        leader["speed"] - state.speed,
        leader["controller_acceleration"],
        state.time - leader["time"],
    )
    return _bounded(values, *_FOLLOWER_BOUNDS)


def observe_vehicle(application: Application) -> Vector:
    """Makes a vehicle's observation from its state, its radar, the light ahead and its sensor."""
    vehicle = application.vehicle
    state, light = vehicle.state, vehicle.signal
    values = [state.speed, state.acceleration, vehicle.road.speed_limit or 0.0]
    values += _ahead(vehicle.radar)
    values.append(light.distance if light else _FAR)
    values.append(1.0 if light and light.color in ("yellow", "red") else 0.0)
    nearest = vehicle.detections[:_NEIGHBOURS]
    for other in nearest:
        along = other.speed * math.cos(other.yaw - state.yaw)
        values += *other.seen_from(state), along - state.speed
    values += [0.0, 0.0, 0.0] * (_NEIGHBOURS - len(nearest))
    return _bounded(values, *_VEHICLE_BOUNDS)


def observe_signal(application: Application) -> Vector:
    """Makes a station's observation from its signal, and from what its sensor sees in each lane."""
    signal = application.signal
    lanes: dict[tuple[str, int], list[Approach]] = {}
    for way in signal.approaches:
        lanes.setdefault((way.edge, way.lane), []).append(way)
    lines = [ways[0] for ways in lanes.values()]
    standing, moving = [0] * len(lines), [0] * len(lines)
    for car in application.vehicle.detections:
        if car.kind != "pedestrian" and (lane := _lane_of(car, lines)) is not None:
            (standing if car.speed < _STANDING else moving)[lane] += 1
    greens = [
        [signal.color(way.link) for way in ways].count("green") / len(ways)
        for ways in lanes.values()
    ]
    return _bounded([signal.phase, signal.elapsed, *greens, *standing, *moving], *_SIGNAL_BOUNDS)


BOUNDS: dict[Callable[..., ArrayLike], tuple[Any, Any]] = {
    observe: _FOLLOWER_BOUNDS,
    observe_vehicle: _VEHICLE_BOUNDS,
    observe_signal: _SIGNAL_BOUNDS,
}


def _ahead(radar: Radar | None) -> tuple[float, float]:
    return (radar.gap, radar.relative_speed) if radar else (RADAR_RANGE, 0.0)


def _lane_of(car: Detection, lines: list[Approach]) -> int | None:
    """Finds the stop line that a vehicle is heading for, since a station has no map of lanes."""
    candidates = []
    for number, line in enumerate(lines):
        dx, dy, cos, sin = line.x - car.x, line.y - car.y, math.cos(line.yaw), math.sin(line.yaw)
        before, aside = dx * cos + dy * sin, abs(dy * cos - dx * sin)
        faces_it = abs(math.remainder(car.yaw - line.yaw, math.tau)) < math.pi / 4
        if faces_it and before >= 0 and aside < LANE_WIDTH / 2 + _BEND * before:
            candidates.append((aside, number))
    return min(candidates)[1] if candidates else None


def _bounded(values: ArrayLike, low: ArrayLike, high: ArrayLike) -> Vector:
    bounded: Vector = np.minimum(np.maximum(np.array(values, np.float32), low), high)
    return bounded
