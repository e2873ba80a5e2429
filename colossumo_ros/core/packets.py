"""Defines V2X packets, their fates, and what a vehicle listens for."""

from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

DELIVERED = "delivered"
LEFT = "left"  # the fate of a packet whose listener left the road before it could arrive
ANY_TYPE = ""
MAX_CONTENT_BYTES = 60_000  # fits one UDP datagram on a testbed node
MOST_PACKETS_A_STEP = 1000  # from one vehicle

TX_POWERS = 0, 33  # dBm: the least and the most
DATA_RATES = 3, 4.5, 6, 9, 12, 18, 24, 27  # Mbit/s: those of 802.11p

Codec = Literal["json", "bytes", "msgpack"]  # see encoding/payloads.py
Priority = Literal["voice", "video", "best_effort", "background"]  # the access classes of 802.11
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
Via = Literal["direct", "cellular"]  # the link that a packet takes
DIRECT: Via = "direct"
CELLULAR: Via = "cellular"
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
    tx_power: float | None = None  # dBm; None: the scenario's
    data_rate: float | None = None  # Mbit/s; None: the scenario's
    one_shot: bool = False  # on a radio that reserves resources, it neither uses nor makes one
    via: Via = DIRECT


class Link(Struct, frozen=True, gc=False, array_like=True):
    """One packet at one receiver."""

    packet: Packet
    receiver: str
    received: float | None  # None: lost
    fate: str = DELIVERED  # or the cause of the loss
    on_air: bool = True  # False: the packet never left its sender
    rssi: float | None = None  # dBm, if it arrived and the channel knows
    sinr: float | None = None  # dB, likewise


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


def check_radio_control(tx_power: Any, data_rate: Any, adjustable: Collection[str]) -> None:
    """Raises ValueError unless a radio that can adjust these keys can send a packet so."""
    for key, value in (("tx_power", tx_power), ("data_rate", data_rate)):
        if value is None:
            continue
        if key not in adjustable:
            raise ValueError(
                f"this radio cannot set a packet's {key}: only a v2x.model that reads v2x.{key} "
                "can, and a testbed node's radio takes no settings from us"
            )
        if isinstance(value, bool) or not isinstance(value, Real):
            raise ValueError(f"a {key} is a number, not {value!r:.100}")
    if tx_power is not None and not TX_POWERS[0] <= tx_power <= TX_POWERS[1]:
        raise ValueError(f"a tx_power is from {TX_POWERS[0]} to {TX_POWERS[1]} dBm, not {tx_power}")
    if data_rate is not None and data_rate not in DATA_RATES:
        rates = ", ".join(map(str, DATA_RATES))
        raise ValueError(f"a data_rate is one of {rates} Mbit/s, not {data_rate}")


def plain_value(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's arrays and scalars
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


_encode = msgspec.json.Encoder(enc_hook=plain_value).encode


def to_json(value: Any) -> str:
    """Writes strict JSON, in which NaN and the infinities become null."""
    return _encode(value).decode()
