"""Works out how many bytes a message would take on the air, in a compact encoding.

Our payloads are JSON, whose length follows the names of keys and the digits of numbers. A real
encoding has neither, since both ends know the message's fields.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from colossumo_ros.core.packets import MAX_CONTENT_BYTES, Codec, plain_value
from colossumo_ros.encoding.payloads import decode_payload

_HEADERS = 44  # bytes of GeoNetworking's and BTP's, as on a CAM
_CODE = 4  # bytes of a station's id, or of a choice among names
_FIXED = {float: 4, int: 4, bool: 1, type(None): 1, msgspec.UnsetType: 0}
_BYTES = (bytes, bytearray, memoryview)
# ETSI's collective perception message, in bytes: with no object, and for each object.
_CPM, _CPM_OBJECT = 37, 28.15
# Each text in the product's own messages is an id or a choice, however it is spelt. They are
# listed here since a packet from outside is sized by its type alone. A test finds one left out.
_OWN_TYPES = frozenset(
    {"intention", "coordinated_maneuver", "maneuver_request", "maneuver_reply"}
    | {"platoon_command", "platoon_status", "platoon_formation", "platoon_join"}
    | {"platoon_request", "platoon_missing", "platoon_roll_call", "platoon_open"}
)


def message_size(message_type: str, content: Any) -> int:
    """Returns the size of a message whose sender gave none."""
    size = _HEADERS + _sum((content,), message_type in _OWN_TYPES)
    return size if size < MAX_CONTENT_BYTES else MAX_CONTENT_BYTES


def payload_size(message_type: str, payload: bytes, codec: Codec) -> int:
    """Returns the same for an encoded message from outside, which may be broken."""
    try:
        return message_size(message_type, decode_payload(payload, codec))
    except (msgspec.DecodeError, ValueError, RecursionError):
        return message_size(message_type, payload)


def detections_size(count: int) -> int:
    """Returns the size of a collective perception message with this many objects."""
    return min(_HEADERS + round(_CPM + _CPM_OBJECT * count), MAX_CONTENT_BYTES)


def _sum(values: Iterable[Any], coded: bool) -> int:
    total = 0
    for value in values:
        kind = type(value)
        if kind in _FIXED:
            total += _FIXED[kind]
        elif isinstance(value, str):
            total += _CODE if coded else len(value.encode())
        elif isinstance(value, msgspec.Struct):
            total += _sum(msgspec.structs.astuple(value), coded)
        elif isinstance(value, dict):
            total += _sum(value.values(), coded)
        elif isinstance(value, (list, tuple)):
            total += 1 + _sum(value, coded)  # One byte has its length.
        elif isinstance(value, _BYTES):
            total += memoryview(value).nbytes
        else:
            plain = msgspec.to_builtins(value, builtin_types=_BYTES, enc_hook=plain_value)
            total += _sum((plain,), coded)
    return total
