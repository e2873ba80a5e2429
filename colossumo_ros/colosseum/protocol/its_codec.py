"""ETSI's messages between nodes: the GeoNetworking packet, and behind it what the run needs.

GeoNetworking states its own length, so any stack can read the packet and ignore the rest. That is
padding up to the size of a signed packet, a relay's position, the sender's name, and a trailer.
"""

import struct
from typing import Any

from msgspec.structs import replace

from colossumo_ros.colosseum.protocol.agent_wire import Transmission
from colossumo_ros.colosseum.protocol.wire import Malformed
from colossumo_ros.core.errors import InputError
from colossumo_ros.its import geonetworking
from colossumo_ros.its.errors import BadFrame
from colossumo_ros.its.records import Relay, frame_of, to_payload

# The time of sending on the simulation's clock and on the sender's, the serial, the size, the
# name's length, and our mark.
_TRAILER = struct.Struct(">ddIHH2s")
_MARK, _RELAYED_MARK = b"CS", b"CR"
_RELAY = struct.Struct(">ii")


def as_datagram(sent: Transmission) -> bytes | None:
    """Encodes a broadcast of one of ETSI's messages, and returns None for any other packet.

    Raises InputError if pycrate is missing.
    """
    if sent.recipient or (frame := frame_of(sent.packet)) is None:
        return None
    try:
        packet = geonetworking.to_packet(frame)
    except BadFrame:
        return None
    name = sent.sender.encode()
    mark = _RELAYED_MARK if frame.relay else _MARK
    tail = name + _TRAILER.pack(sent.sent, sent.clock, sent.serial, sent.size, len(name), mark)
    if frame.relay:
        tail = _RELAY.pack(frame.relay.lat, frame.relay.lon) + tail
    return packet.ljust(sent.size - len(tail), b"\0") + tail


def is_packet(datagram: bytes) -> bool:
    return bool(datagram) and datagram[0] in (geonetworking.PLAIN, geonetworking.SECURED)


def fields_of(datagram: bytes) -> dict[str, Any]:
    """Decodes a datagram into the fields of a Transmission. Raises Malformed."""
    if len(datagram) < _TRAILER.size or not datagram.endswith((_MARK, _RELAYED_MARK)):
        raise Malformed("it is another stack's packet; those go to --its-listen", "unknown type")
    sent, clock, serial, size, length, mark = _TRAILER.unpack(datagram[-_TRAILER.size :])
    try:
        frame = geonetworking.from_packet(datagram)
        name_at = -_TRAILER.size - length
        sender = datagram[name_at : -_TRAILER.size].decode()
        if mark == _RELAYED_MARK:
            position = _RELAY.unpack(datagram[name_at - _RELAY.size : name_at])
            frame = replace(frame, relay=Relay(*position))
    except BadFrame as error:
        raise Malformed(str(error), error.reason) from None
    except (UnicodeError, InputError, struct.error) as error:
        raise Malformed(str(error)) from None
    fields = {"sender": sender, "type": frame.type, "content": to_payload(frame).decode()}
    return fields | {"sent": sent, "clock": clock, "serial": serial, "size": size}
