"""Works out a message's length without making its bytes. Tests hold this to the encoder."""

from bisect import bisect_left

from colossumo_ros.core.its_station import ROADSIDE_UNIT
from colossumo_ros.its.records import (
    USUAL_VALIDITY,
    CamRecord,
    DenmRecord,
    Frame,
    GeometryRecord,
    Record,
    SpatemRecord,
    TimingRecord,
)

# Bytes that a signature's envelope adds, as in a capture of a production car.
WITH_DIGEST, WITH_CERTIFICATE = 93, 235
NODE_BITS = (10, 11, 12, 13, 14, 16)  # of each coordinate, in node-XY1 to node-XY6
_SINGLE_HOP, _GEO_BROADCAST = 44, 60  # bytes of GeoNetworking's and BTP's headers


def packet_size(frame: Frame) -> int:
    """Counts the bytes from GeoNetworking's first header on. The radio adds the link layer's."""
    return (_GEO_BROADCAST if frame.area else _SINGLE_HOP) + (_bits(frame.message) + 7) // 8


def node_class(east: int, north: int) -> int:
    """Returns the index in NODE_BITS of the shortest form that holds this step along a lane."""
    needed = max(east, ~east, north, ~north).bit_length() + 1
    return bisect_left(NODE_BITS, needed)


def _bits(message: Record) -> int:
    if isinstance(message, CamRecord):
        if message.station_type == ROADSIDE_UNIT:
            return 203
        return 322 if message.path is None else 341 + 69 * len(message.path)
    if isinstance(message, DenmRecord):
        bits = 320 if message.validity == USUAL_VALIDITY else 337
        optional = (message.relevance, 3), (message.interval, 14), (message.cause, 76)
        bits += sum(size for value, size in optional if value is not None)
        return bits + 1 if message.cancelled else bits
    if isinstance(message, SpatemRecord):
        return 57 + sum(map(_timing_bits, message.intersections))
    return 69 + sum(map(_geometry_bits, message.intersections))


def _name_bits(name: str) -> int:
    return 6 + 7 * len(name) if name else 0


def _timing_bits(timing: TimingRecord) -> int:
    bits = (55 if timing.time is None else 91) + _name_bits(timing.name) + 16 * len(timing.groups)
    for _, events in timing.groups:
        bits += sum(61 - 16 * [each.latest, each.likely].count(None) for each in events)
    return bits


def _geometry_bits(geometry: GeometryRecord) -> int:
    bits = 104 + _name_bits(geometry.name)
    for lane in geometry.lanes:
        bits += 54 if lane.connections else 50
        bits += sum(5 + 2 * NODE_BITS[node_class(*node)] for node in lane.nodes)
        bits += sum(13 if group is None else 21 for _, group in lane.connections)
    return bits
