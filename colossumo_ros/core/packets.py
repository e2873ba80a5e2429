"""Defines V2X packets, their fates, and what a vehicle listens for."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

DELIVERED = "delivered"
LEFT = "left"  # the fate of a packet whose listener left the road before it could arrive
ANY_TYPE = ""
MAX_CONTENT_BYTES = 60_000  # fits one UDP datagram on a testbed node
MOST_PACKETS_A_STEP = 1000  # from one vehicle

Codec = Literal["json", "bytes", "msgpack"]  # see encoding/payloads.py
Priority = Literal["voice", "video", "best_effort", "background"]  # the access classes of 802.11
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
Senders = Collection[str] | None  # None: anyone


class Packet(Struct, frozen=True, gc=False, array_like=True):
    sender: str
    type: str
    payload: bytes
    sent: float
    recipient: str = ""  # empty: a broadcast
    size: int = 0  # bytes on the air
    from_leader: bool = False
    codec: Codec = "json"
    priority: Priority = "best_effort"


class Link(Struct, frozen=True, gc=False, array_like=True):
    """One packet at one receiver."""

    packet: Packet
    receiver: str
    received: float | None  # None: lost
    fate: str = DELIVERED  # or the cause of the loss
    on_air: bool = True  # False: the packet never left its sender


class Listen(Struct, frozen=True):
    """Replaces what the vehicle listened for with this type."""

    vehicle: str
    type: str  # or ANY_TYPE
    senders: tuple[str, ...] | None = None  # None: anyone


def wanted_senders(listens: Mapping[str, Senders], message_type: str) -> Senders:
    """Returns whom a vehicle listens to for this type, whose own entry overrides ANY_TYPE's."""
    return listens[message_type] if message_type in listens else listens.get(ANY_TYPE, ())


def listens_for(listens: Mapping[str, Senders], message_type: str, sender: str) -> bool:
    senders = wanted_senders(listens, message_type)
    return senders is None or sender in senders


def plain_name(name: str, what: str) -> str:
    """Refuses a NUL, at which ROS cuts a text. Makes an Enum a plain str, as ROS would."""
    if not isinstance(name, str) or b"\0" in name.encode():
        raise ValueError(f"{what} is a text with no NUL in it, not {name!r}")
    return str.__str__(name)


def check_type(message_type: str) -> str:
    if not isinstance(message_type, str) or not 0 < len(message_type) <= 100:
        raise ValueError(f"a message type is a text of 1 to 100 characters, not {message_type!r}")
    return plain_name(message_type, "a message type")


def check_priority(priority: str) -> Priority:
    if priority not in PRIORITIES:
        raise ValueError(f"a priority is one of {', '.join(PRIORITIES)}, not {priority!r:.100}")
    return PRIORITIES[PRIORITIES.index(priority)]


def plain_value(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's arrays and scalars
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


_encode = msgspec.json.Encoder(enc_hook=plain_value).encode


def to_json(value: Any) -> str:
    """Writes strict JSON, in which NaN and the infinities become null."""
    return _encode(value).decode()
