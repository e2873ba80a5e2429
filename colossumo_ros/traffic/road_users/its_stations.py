"""Reads what ETSI's messages need: the network's place on Earth, and each station's kind."""

import itertools
import math
from collections.abc import Mapping, Sequence

from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.core.georeference import GRID, Georeference
from colossumo_ros.core.its_station import (
    PEDESTRIAN,
    ROADSIDE_UNIT,
    STATION_TYPES,
    JunctionLane,
    Station,
)
from colossumo_ros.traffic.network.projection import projection_of
from colossumo_ros.traffic.network.signal_control import SignalControl
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.pedestrians import Pedestrians
from colossumo_ros.traffic.sumo.api import Point
from colossumo_ros.traffic.sumo.session import Session

_FIRST_ID = 1001  # Other ITS stacks' examples use the lowest numbers, and may share a channel.
_SMALLEST_SPACING = 2500.0  # m
_INGRESS, _EGRESS = 300.0, 30.0  # m of a lane that a MAPEM describes
_MOST_POINTS = 63  # of one lane
_HEAVIEST_CAR = 3500.0  # kg
# SUMO's vehicle classes for each of ETSI's station types. The standard has no type for the others,
# such as trains, ships and aircraft, so those are `unknown`.
_CLASSES = {
    "pedestrian": "pedestrian wheelchair",
    "cyclist": "bicycle scooter",
    "moped": "moped",
    "motorcycle": "motorcycle",
    "passenger_car": "passenger private vip hov taxi evehicle custom1 custom2 ignoring",
    "bus": "bus coach",
    "light_truck": "delivery",
    "heavy_truck": "truck trailer",
    "special_vehicle": "emergency authority army",
    "tram": "tram rail_urban",
}
_TYPES = {name: kind for kind, names in _CLASSES.items() for name in names.split()}
_NUMBERS = {kind: number for number, kind in STATION_TYPES.items()}


def georeference(session: Session) -> Georeference:
    """Samples the network's projection. A bad one fails only a run that sends ETSI's messages."""
    (left, bottom), (right, top) = session.sumo.simulation.getNetBoundary()
    x, y = (left + right) / 2, (bottom + top) / 2
    spacing = max((right - left) / 4, (top - bottom) / 4, _SMALLEST_SPACING)
    xs = [x + spacing * column for _ in GRID for column in GRID]
    ys = [y + spacing * row for row in GRID for _ in GRID]
    try:
        if projection := projection_of(session.inputs.network_file, session.origin):
            return Georeference(x, y, spacing, tuple(zip(*projection.lon_lat(xs, ys), strict=True)))
    except (InputError, RunError) as error:
        return Georeference(problem=str(error))
    return Georeference()


class ItsStations:
    """Describes each road user as an ITS station, numbered in the order in which they enter."""

    def __init__(
        self,
        session: Session,
        cars: Mapping[str, Car],
        pedestrians: Pedestrians,
        signals: Mapping[str, SignalControl],
    ) -> None:
        self._sumo = session.sumo
        self._cars, self._pedestrians, self._signals = cars, pedestrians, signals
        self._ids = itertools.count(_FIRST_ID)

    def enter(self, name: str) -> Station:
        if walker := self._pedestrians.present.get(name):
            walker.station = walker.station or next(self._ids)
            return Station(walker.station, PEDESTRIAN)
        number = next(self._ids)
        if not (car := self._cars.get(name)):
            signal = self._signals.get(name)
            return Station(number, ROADSIDE_UNIT, lanes=self._lanes(signal) if signal else ())
        kind = _TYPES.get(self._sumo.vehicle.getVehicleClass(name), "unknown")
        # A truck may have SUMO's class for cars, as any does whose type names no class.
        if kind == "passenger_car" and car.type.mass > _HEAVIEST_CAR:
            kind = "heavy_truck"
        return Station(number, _NUMBERS[kind], car.width)

    def _lanes(self, signal: SignalControl) -> tuple[JunctionLane, ...]:
        shape, ways = self._sumo.lane.getShape, signal.links
        entries = list(dict.fromkeys(lane for _, lane, _ in ways))
        exits = list(dict.fromkeys(to for *_, to in ways))
        inward = [
            JunctionLane(
                _first_metres(shape(entry)[::-1], _INGRESS),
                tuple((n, len(entries) + exits.index(to)) for n, lane, to in ways if lane == entry),
            )
            for entry in entries
        ]
        return *inward, *[JunctionLane(_first_metres(shape(to), _EGRESS)) for to in exits]


def _first_metres(shape: Sequence[Point], metres: float) -> tuple[Point, ...]:
    points = [shape[0]]
    for (x0, y0), (x1, y1) in itertools.pairwise(shape[:_MOST_POINTS]):
        length = math.hypot(x1 - x0, y1 - y0)
        share = min(metres / length, 1) if length else 1
        points.append((x0 + share * (x1 - x0), y0 + share * (y1 - y0)))
        if (metres := metres - length) <= 0:
            break
    return tuple(points)
