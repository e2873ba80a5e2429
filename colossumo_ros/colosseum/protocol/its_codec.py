"""ETSI's messages between nodes: the GeoNetworking packet, and behind it what the run needs.

GeoNetworking states its own length, so any stack can read the packet and ignore the rest. That is
padding up to the size of a signed packet, the sender's name, and a trailer.
"""

import struct
from typing import Any

from colossumo_ros.colosseum.protocol.agent_wire import Transmission
from colossumo_ros.colosseum.protocol.wire import Malformed
from colossumo_ros.core.errors import InputError
from colossumo_ros.its import geonetworking
from colossumo_ros.its.errors import BadFrame
from colossumo_ros.its.records import frame_of, to_payload

# The time of sending on the simulation's clock and on the sender's, the serial, the size, the
# name's length, and our mark.
_TRAILER = struct.Struct(">ddIHH2s")
_MARK = b"CS"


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
    tail = name + _TRAILER.pack(sent.sent, sent.clock, sent.serial, sent.size, len(name), _MARK)
    return packet.ljust(sent.size - len(tail), b"\0") + tail


def is_packet(datagram: bytes) -> bool:
    return bool(datagram) and datagram[0] in (geonetworking.PLAIN, geonetworking.SECURED)


def fields_of(datagram: bytes) -> dict[str, Any]:
    """Decodes a datagram into the fields of a Transmission. Raises Malformed."""
    if len(datagram) < _TRAILER.size or not datagram.endswith(_MARK):
        raise Malformed("it is another stack's packet; those go to --its-listen", "unknown type")
    sent, clock, serial, size, length, _ = _TRAILER.unpack(datagram[-_TRAILER.size :])
    try:
        frame = geonetworking.from_packet(datagram)
        sender = datagram[-_TRAILER.size - length : -_TRAILER.size].decode()
    except BadFrame as error:
        raise Malformed(str(error), error.reason) from None
    except (UnicodeError, InputError) as error:
        raise Malformed(str(error)) from None
    fields = {"sender": sender, "type": frame.type, "content": to_payload(frame).decode()}
    return fields | {"sent": sent, "clock": clock, "serial": serial, "size": size}
