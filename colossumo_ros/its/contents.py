"""What an application receives: a record in SI units, on the network's axes and the run's clock.

A value that the sender gave as unavailable is None. Receivers share these, so they are frozen.
"""

import math
from functools import lru_cache

from msgspec import Struct

from colossumo_ros.core.its_station import STATION_TYPES
from colossumo_ros.core.packets import Packet
from colossumo_ros.core.signals import Color, LightPhase
from colossumo_ros.its import units
from colossumo_ros.its.earth import Earth, metres_per_degree
from colossumo_ros.its.records import (
    CamRecord,
    DenmRecord,
    GeometryRecord,
    SpatemRecord,
    TimingRecord,
    frame_of,
)

Point = tuple[float, float]

# ETSI's CauseCodeType.
CAUSES = {
    1: "traffic_condition",
    2: "accident",
    3: "roadworks",
    5: "impassability",
    6: "slippery_road",
    7: "aquaplaning",
    9: "surface_condition",
    10: "obstacle",
    11: "animal",
    12: "human_presence",
    14: "wrong_way_driving",
    15: "rescue_work",
    17: "extreme_weather",
    18: "visibility",
    19: "precipitation",
    26: "slow_vehicle",
    27: "end_of_queue",
    91: "vehicle_breakdown",
    92: "post_crash",
    93: "human_problem",
    94: "stationary_vehicle",
    95: "emergency_vehicle",
    96: "dangerous_curve",
    97: "collision_risk",
    98: "signal_violation",
    99: "dangerous_situation",
}
# By MovementPhaseState, from `unavailable` to `caution-Conflicting-Traffic`.
_COLORS: tuple[Color | None, ...] = (
    *(None, "off", "red", "red", "red"),
    *("green", "green", "yellow", "yellow", "off"),
)
_LONGEST_PAST = 600_000  # ms. A time mark from longer ago than this is of the next hour.
_NO_STEP = 131_072  # a step of a CAM's path that is unavailable


class Cam(Struct, frozen=True, gc=False):
    """A received CAM.

    `x` and `y` are the middle of the front bumper. Only some CAMs have a `path`, newest point
    first.
    """

    station: int
    station_type: str
    time: float
    x: float
    y: float
    lon: float
    lat: float
    yaw: float | None
    speed: float | None
    acceleration: float | None
    yaw_rate: float | None
    length: float | None
    width: float | None
    path: tuple[Point, ...] | None


class Denm(Struct, frozen=True, gc=False):
    """A received DENM.

    `station` and `sequence` name the event. A cancellation has no cause, yaw or speed.
    """

    station: int
    sequence: int
    cause: str | int | None
    subcause: int
    time: float
    expires: float
    cancelled: bool
    x: float
    y: float
    lon: float
    lat: float
    yaw: float | None
    speed: float | None


class SignalGroup(Struct, frozen=True, gc=False):
    id: int
    phases: tuple[LightPhase, ...]  # the present one first


class Timing(Struct, frozen=True, gc=False):
    """The lights of one intersection, from a SPATEM."""

    id: int
    name: str
    time: float
    fixed_time: bool
    groups: tuple[SignalGroup, ...]


class Spatem(Struct, frozen=True, gc=False):
    station: int
    intersections: tuple[Timing, ...]


class Lane(Struct, frozen=True, gc=False):
    id: int
    ingress: bool
    points: tuple[Point, ...]  # away from the junction; an ingress lane's first is its stop line
    connections: tuple[tuple[int, int | None], ...]  # each a lane and a signal group


class Geometry(Struct, frozen=True, gc=False):
    """The lanes of one intersection, from a MAPEM."""

    id: int
    name: str
    x: float
    y: float
    lanes: tuple[Lane, ...]


class Mapem(Struct, frozen=True, gc=False):
    station: int
    intersections: tuple[Geometry, ...]


Content = Cam | Denm | Spatem | Mapem


@lru_cache(maxsize=4096)  # a step's packets, each of which has many receivers
def standard_content(packet: Packet, earth: Earth) -> Content | None:
    """Returns what an application gets for a packet, or None if it holds no standard message."""
    if (frame := frame_of(packet)) is None:
        return None
    record, now = frame.message, units.milliseconds(packet.sent)
    if isinstance(record, CamRecord):
        return _cam(record, now, earth)
    if isinstance(record, DenmRecord):
        return _denm(record, earth)
    if isinstance(record, SpatemRecord):
        return Spatem(record.station, tuple(_timing(each, now) for each in record.intersections))
    return Mapem(record.station, tuple(_geometry(each, earth) for each in record.intersections))


def place_of(lat: int, lon: int, earth: Earth) -> tuple[float, float, float, float]:
    """Converts a position in the standard's units to x and y in metres, lon and lat in degrees."""
    degrees = lon / units.LONGITUDE.per_si, lat / units.LATITUDE.per_si
    return *earth.point(*degrees), *degrees


def _yaw(x: float, y: float, count: int, earth: Earth) -> float | None:
    heading = units.HEADING.value(count)
    return None if heading is None else earth.yaw(x, y, heading)


def _cam(record: CamRecord, now: int, earth: Earth) -> Cam:
    x, y, lon, lat = place_of(record.lat, record.lon, earth)
    speed, turning = units.SPEED.value(record.speed), units.YAW_RATE.value(record.yaw_rate)
    return Cam(
        record.station,
        STATION_TYPES.get(record.station_type, "unknown"),
        units.unwrapped(record.time, units.CAM_CLOCK, now - units.CAM_CLOCK // 2) / 1000,
        x,
        y,
        lon,
        lat,
        _yaw(x, y, record.heading, earth),
        -speed if speed and record.backward else speed,
        units.ACCELERATION.value(record.acceleration),
        None if turning is None else math.radians(turning),
        units.LENGTH.value(record.length),
        units.WIDTH.value(record.width),
        None if record.path is None else _path(record, earth),
    )


def _path(record: CamRecord, earth: Earth) -> tuple[Point, ...]:
    lat, lon, points = record.lat, record.lon, []
    for north, east, _ in record.path or ():
        if _NO_STEP in (north, east):
            break
        lat, lon = lat + north, lon + east
        points.append(place_of(lat, lon, earth)[:2])
    return tuple(points)


def _denm(record: DenmRecord, earth: Earth) -> Denm:
    x, y, lon, lat = place_of(record.lat, record.lon, earth)
    return Denm(
        record.originator,
        record.sequence,
        None if record.cause is None else CAUSES.get(record.cause, record.cause),
        record.subcause,
        record.detected / 1000,
        (record.detected + 1000 * record.validity) / 1000,
        record.cancelled,
        x,
        y,
        lon,
        lat,
        _yaw(x, y, record.heading, earth),
        units.SPEED.value(record.speed),
    )


def _timing(record: TimingRecord, now: int) -> Timing:
    if record.time is not None:
        now = units.unwrapped(record.time, units.HOUR, now - units.HOUR // 2)

    def time(mark: int | None) -> float | None:
        if mark is None or mark >= units.UNKNOWN_MARK:
            return None
        return units.unwrapped(100 * mark, units.HOUR, now - _LONGEST_PAST) / 1000

    groups = [
        SignalGroup(
            group,
            tuple(
                LightPhase(_COLORS[e.state], time(e.earliest), time(e.latest), time(e.likely))
                for e in events
            ),
        )
        for group, events in record.groups
    ]
    return Timing(record.id, record.name, now / 1000, record.fixed_time, tuple(groups))


def _geometry(record: GeometryRecord, earth: Earth) -> Geometry:
    x, y, lon, lat = place_of(record.lat, record.lon, earth)
    eastwards, northwards = metres_per_degree(lat)
    lanes = []
    for lane in record.lanes:
        east, north, points = 0.0, 0.0, []
        for node in lane.nodes:
            east, north = east + node[0] / 100, north + node[1] / 100
            points.append(earth.point(lon + east / eastwards, lat + north / northwards))
        lanes.append(Lane(lane.id, lane.ingress, tuple(points), lane.connections))
    return Geometry(record.id, record.name, x, y, tuple(lanes))
