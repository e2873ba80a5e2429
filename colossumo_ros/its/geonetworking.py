"""The headers round a message: Ethernet, GeoNetworking (EN 302 636-4-1) and BTP-B (636-5-1).

Everything that reads raises BadFrame, whatever the bytes are.
"""

import struct

from msgspec.structs import replace

from colossumo_ros.core.its_station import ROADSIDE_UNIT
from colossumo_ros.its import units, uper
from colossumo_ros.its.errors import BadFrame, UnknownFrame
from colossumo_ros.its.records import HOP_LIMIT, Area, CamRecord, Frame, Source

PLAIN, SECURED = 0x11, 0x12  # a packet's first byte: version 1, and the next header
_PORTS = {"cam": 2001, "denm": 2002, "mapem": 2003, "spatem": 2004}
_TYPES = {port: name for name, port in _PORTS.items()}
_ETHER_TYPE = b"\x89\x47"
_BTP_B = 0x20
_SINGLE_HOP, _CIRCLE = 0x50, 0x40
# The length of the extended header, for each type of packet that carries a broadcast.
_EXTENDED = {_SINGLE_HOP: 28, 0x51: 28, _CIRCLE: 44, 0x41: 44, 0x42: 44}
_ONE_SECOND, _ONE_MINUTE = 0x05, 0x1A  # lifetimes
_MOBILE = 0x80

_BASIC = struct.Struct(">BxBB")
_COMMON = struct.Struct(">BBBBHBx")
_POSITION = struct.Struct(">H6sIiiHH")
_SEQUENCE = struct.Struct(">H2x")
_AREA = struct.Struct(">iiH6x")
_BTP = struct.Struct(">H2x")


def address_of(station: int) -> bytes:
    """A locally administered MAC address that ends with the station's id."""
    return b"\x02\x00" + station.to_bytes(4, "big")


def to_btp(frame: Frame) -> bytes:
    return _BTP.pack(_PORTS[frame.type]) + uper.encode(frame.type, frame.message)


def to_packet(frame: Frame) -> bytes:
    """Makes a GeoNetworking packet. Raises BadFrame if the standard has no room for a value."""
    payload, source, area = to_btp(frame), frame.source or _own_source(frame), frame.area
    flags = 0 if source.station_type == ROADSIDE_UNIT else _MOBILE
    try:
        where = source.time, source.lat, source.lon, source.speed, source.heading
        sender = _POSITION.pack(
            source.station_type << 10, address_of(frame.message.station), *where
        )
        if area is None:
            basic = _BASIC.pack(PLAIN, _ONE_SECOND, 1)
            common = _COMMON.pack(_BTP_B, _SINGLE_HOP, 2, flags, len(payload), 1)
            return basic + common + sender + bytes(4) + payload
        basic = _BASIC.pack(PLAIN, _ONE_MINUTE, area.hops)
        common = _COMMON.pack(_BTP_B, _CIRCLE, 1, flags, len(payload), HOP_LIMIT)
        circle = _AREA.pack(area.lat, area.lon, area.radius)
        return basic + common + _SEQUENCE.pack(area.sequence) + sender + circle + payload
    except struct.error as error:
        raise BadFrame(str(error)) from None


def to_ethernet(frame: Frame, station: int) -> bytes:
    """Makes the Ethernet broadcast with which `station` sends a frame on this hop."""
    return b"\xff" * 6 + address_of(station) + _ETHER_TYPE + to_packet(frame)


def from_btp(data: bytes) -> Frame:
    _require_length(data, _BTP.size)
    (port,) = _BTP.unpack_from(data)
    if port not in _TYPES:
        raise UnknownFrame(f"BTP port {port} is not that of a CAM, DENM, SPATEM or MAPEM")
    return Frame(uper.decode(_TYPES[port], data[_BTP.size :]))


def from_packet(data: bytes) -> Frame:
    """Reads a GeoNetworking packet, and ignores any bytes after it.

    A signed packet is unwrapped, and its signature is not checked.
    """
    _require_length(data, _BASIC.size)
    first, _, hops = _BASIC.unpack_from(data)
    if first not in (PLAIN, SECURED):
        raise UnknownFrame(f"it begins with {first:#04x}, so it is not GeoNetworking's version 1")
    data = data[_BASIC.size :] if first == PLAIN else _unwrapped(data[_BASIC.size :])
    _require_length(data, _COMMON.size)
    transport, kind, _, _, length, _ = _COMMON.unpack_from(data)
    if kind not in _EXTENDED or transport & 0xF0 != _BTP_B:
        raise UnknownFrame(f"GeoNetworking's packet type {kind:#04x} with no broadcast over BTP-B")
    start = _COMMON.size + _EXTENDED[kind]
    _require_length(data, start + length)
    message = from_btp(data[start : start + length]).message
    at = _COMMON.size if kind == _SINGLE_HOP else _COMMON.size + _SEQUENCE.size
    station_type, _, time, lat, lon, speed, heading = _POSITION.unpack_from(data, at)
    if isinstance(message, CamRecord):
        return Frame(replace(message, time=time - time % units.CAM_CLOCK + message.time))
    source = Source(station_type >> 10 & 0x1F, time, lat, lon, speed & 0x7FFF, heading)
    if kind != _CIRCLE:
        return Frame(message, source)
    lat, lon, radius = _AREA.unpack_from(data, at + _POSITION.size)
    (sequence,) = _SEQUENCE.unpack_from(data, _COMMON.size)
    return Frame(message, source, Area(lat, lon, radius, sequence, hops))


def from_ethernet(data: bytes) -> Frame:
    _require_length(data, 14)
    if data[12:14] != _ETHER_TYPE:
        raise UnknownFrame(f"its Ethernet type is 0x{data[12:14].hex()}, not GeoNetworking's")
    return from_packet(data[14:])


def _own_source(frame: Frame) -> Source:
    """Makes a CAM's position vector from the CAM. An unavailable speed or heading becomes 0."""
    cam = frame.message
    if not isinstance(cam, CamRecord):
        raise BadFrame("it has no source")
    speed, heading = cam.speed % units.SPEED.unavailable, cam.heading % units.HEADING.unavailable
    return Source(cam.station_type, cam.time, cam.lat, cam.lon, speed, heading)


def _unwrapped(envelope: bytes) -> bytes:
    """Returns the data in an IEEE 1609.2 envelope.

    The data comes before the signer and the signature, so those need not be parsed.
    """
    _require_length(envelope, 7)
    if envelope[:2] == b"\x03\x81" and envelope[3] & 0x40:  # version 3, signed, with its data
        envelope = envelope[4:]
    if envelope[:2] != b"\x03\x80":
        raise UnknownFrame("it is encrypted, or its security header is not of version 3")
    length, start = envelope[2], 3
    if length & 0x80:  # the long form, whose low bits count the bytes that hold the length
        start += length & 0x7F
        length = int.from_bytes(envelope[3:start], "big")
    _require_length(envelope, start + length)
    return envelope[start : start + length]


def _require_length(data: bytes, length: int) -> None:
    if len(data) < length:
        raise BadFrame("it is cut short")
