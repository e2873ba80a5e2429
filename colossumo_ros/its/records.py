"""The messages as the standard has them, in its whole-number units.

A sender rounds once, to make a record. Inside a run a packet's payload is that record as JSON,
which is a hundred times quicker than UPER and holds the same numbers. So a receiver gets the same
values whether or not anyone makes the bytes.
"""

from functools import lru_cache
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from colossumo_ros.core.packets import Packet
from colossumo_ros.its import units

MESSAGE_TYPES = frozenset({"cam", "denm", "spatem", "mapem"})
USUAL_VALIDITY = 600  # s, which a DENM need not state
HOP_LIMIT = 10
LONGEST_VALIDITY = 86_400  # s

Int = Annotated[int, Meta(ge=-(2**43), le=2**43)]
Lat = Annotated[int, Meta(ge=units.LATITUDE.low, le=units.LATITUDE.unavailable)]
Lon = Annotated[int, Meta(ge=units.LONGITUDE.low, le=units.LONGITUDE.unavailable)]


class _Record(Struct, frozen=True, gc=False, tag_field="type"):
    station: Int


class CamRecord(_Record, frozen=True, tag="cam"):
    """A cooperative awareness message. A roadside unit's has a position and no motion."""

    station_type: Int
    time: Int  # ms, modulo 2^32 as in its header. Receivers get it modulo CAM_CLOCK.
    lat: Lat
    lon: Lon
    heading: Int = units.HEADING.unavailable
    speed: Int = units.SPEED.unavailable
    acceleration: Int = units.ACCELERATION.unavailable
    yaw_rate: Int = units.YAW_RATE.unavailable
    length: Int = units.LENGTH.unavailable
    width: Int = units.WIDTH.unavailable
    # In the low-frequency container: steps back in lat, lon and 10 ms, each from the one before.
    path: tuple[tuple[Int, Int, Int], ...] | None = None
    backward: bool = False


class DenmRecord(_Record, frozen=True, tag="denm"):
    """A hazard warning. One that cancels its event has no cause, speed or heading."""

    originator: Int
    sequence: Int
    station_type: Int
    detected: Int  # ms
    reference: Int  # ms; a later one replaces an earlier
    lat: Lat
    lon: Lon
    validity: Annotated[int, Meta(ge=0, le=LONGEST_VALIDITY)]  # s from `detected`
    relevance: Int | None = None  # the class of the distance
    interval: Int | None = None  # ms between repetitions
    cancelled: bool = False
    cause: Int | None = None
    subcause: Int = 0
    speed: Int = units.SPEED.unavailable
    heading: Int = units.HEADING.unavailable


class EventRecord(Struct, frozen=True, gc=False, array_like=True):
    """A light's state, and the time marks of its end."""

    state: Annotated[int, Meta(ge=0, le=9)]
    earliest: Int
    latest: Int | None = None
    likely: Int | None = None


class TimingRecord(Struct, frozen=True, gc=False):
    """One intersection in a SPATEM. Each of `groups` is a signal group's number and its events."""

    id: Int
    name: str
    fixed_time: bool
    time: Int | None  # ms into the year
    groups: tuple[tuple[Int, tuple[EventRecord, ...]], ...]


class SpatemRecord(_Record, frozen=True, tag="spatem"):
    intersections: tuple[TimingRecord, ...]


class LaneRecord(Struct, frozen=True, gc=False):
    id: Int
    ingress: bool
    nodes: tuple[tuple[Int, Int], ...]  # cm east and north, each from the one before
    connections: tuple[tuple[Int, Int | None], ...]  # each a lane and a signal group


class GeometryRecord(Struct, frozen=True, gc=False):
    """One intersection in a MAPEM."""

    id: Int
    name: str
    lat: Lat
    lon: Lon
    lanes: tuple[LaneRecord, ...]


class MapemRecord(_Record, frozen=True, tag="mapem"):
    intersections: tuple[GeometryRecord, ...]


Record = CamRecord | DenmRecord | SpatemRecord | MapemRecord


class Source(Struct, frozen=True, gc=False):
    """GeoNetworking's position vector of the station that a packet began at."""

    station_type: Int
    time: Int  # ms, modulo 2^32
    lat: Lat
    lon: Lon
    speed: Int
    heading: Int


class Area(Struct, frozen=True, gc=False):
    """The circle that a geo-broadcast is for."""

    lat: Lat
    lon: Lon
    radius: Int  # m
    sequence: Int  # of the source's geo-broadcasts
    hops: Int = HOP_LIMIT  # the hops that it may still make


class Relay(Struct, frozen=True, gc=False):
    """Where a station was as it relayed a packet.

    No header has this. A real receiver looks it up in its table of its neighbours' positions.
    """

    lat: Lat
    lon: Lon


class Frame(Struct, frozen=True, gc=False, omit_defaults=True):
    """A message, with what its headers say. A CAM is its own source."""

    message: Record = msgspec.field(name="etsi")
    source: Source | None = None
    area: Area | None = None
    relay: Relay | None = None

    @property
    def type(self) -> str:
        return str(self.message.__struct_config__.tag)


to_payload = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Frame).decode


def frame_of(packet: Packet) -> Frame | None:
    """Returns the standard message in a packet, or None.

    The type alone does not tell, since an application may name its own messages `cam` or `denm`.
    """
    if packet.type not in MESSAGE_TYPES or packet.codec != "json":
        return None
    return _parsed(packet.payload, packet.type)


@lru_cache(maxsize=4096)  # a step's packets, each of which has many receivers
def _parsed(payload: bytes, message_type: str) -> Frame | None:
    try:
        frame = _decode(payload)
    except msgspec.DecodeError:
        return None
    return frame if frame.type == message_type else None
