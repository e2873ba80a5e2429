"""ColosSUMO's MQTT protocol: its topics, its messages, and their JSON.

A message is `{"type": ..., "content": ...}`. Each class here is one type's content.
"""

from collections.abc import Sequence
from string import punctuation
from typing import Annotated, Any, ClassVar, Literal
from urllib.parse import quote, unquote

import msgspec
from msgspec import Meta, Raw, Struct

from colossumo_ros.encoding.payloads import decode_json

UPDATES = "sumo/update"
SIGNALS = "colosseum/update"
CALLS = "apicall/"
RETURNS = "apiresponse/"

MOST_BYTES = 1_000_000  # of any payload that is read
ENVELOPE = "MQTTUpdate"

Dialect = Literal["array", "envelope", "latlng"]
Name = Annotated[str, Meta(max_length=1000)]
NodeId = Annotated[int, Meta(ge=0, le=1_000_000)]
Number = Annotated[float, Meta(ge=-1e9, le=1e9)]
WallTime = Annotated[float, Meta(ge=0, le=1e11)]

_SAFE_IN_TOPIC = " " + "".join(sorted(set(punctuation) - set("#+/%")))


class Malformed(ValueError):
    """A payload that is to be counted and dropped. `reason` is what it is counted under."""

    def __init__(self, detail: str, reason: str = "malformed") -> None:
        super().__init__(detail[:300])
        self.reason = reason


class Content(Struct, frozen=True):
    TYPE: ClassVar[str]


class Time(Content, frozen=True):
    TYPE = "time"
    time: Number


class Position(Content, frozen=True, gc=False):
    TYPE = "update_position"
    colosseum_id: NodeId
    x: Number
    y: Number
    crs: str


class NewVehicle(Content, frozen=True):
    TYPE = "new_vehicle"
    sumo_id: Name
    colosseum_id: NodeId
    application: Name | None  # these two are null where the application is not to run on the node
    parameters: str | None


class DeleteVehicle(Content, frozen=True):
    TYPE = "delete_vehicle"
    sumo_id: Name
    colosseum_id: NodeId


class PaddedDeleteVehicle(DeleteVehicle, frozen=True):
    """A deletion with the two null keys that ColosSUMO's code writes, and needs to read it."""

    application: None = None
    parameters: None = None


class VehicleData(Content, frozen=True):
    TYPE = "vehicle_data"
    sumo_id: Name
    controller_acceleration: Number
    acceleration: Number
    speed: Annotated[float, Meta(ge=-150, le=150)]
    time: Number
    x: Number
    y: Number
    sender: Name | None = ""
    seqn: int | None = None
    ts: WallTime | None = None


class Beacon(VehicleData, frozen=True):
    """Vehicle data that was sent by radio."""

    recipient: Name | None = ""


class CruiseSpeed(Content, frozen=True):
    """Vehicle data in which only the speed is set."""

    TYPE = "vehicle_data"
    speed: float


class Start(Content, frozen=True):
    TYPE = "start_simulation"


class Stop(Content, frozen=True):
    TYPE = "stop_simulation"


class Call(Content, frozen=True):
    """An application's request, loosely typed so that even a wrong one can be answered.

    ColosSUMO's applications wait for their answer for ever.
    """

    TYPE = "api_call"
    transaction_id: int
    api_code: Any = None
    parameters: Any = None
    sumo_id: Any = None


class Return(Content, frozen=True, omit_defaults=True):
    TYPE = "api_return"
    sumo_id: str
    api_code: str
    transaction_id: int
    response: str | None
    error: str | None = None


class LatLng(Struct, frozen=True):
    lat: Annotated[float, Meta(ge=-90, le=90)]
    lng: Annotated[float, Meta(ge=-180, le=180)]


class NodeMove(Struct, frozen=True, rename={"position": "newPosition"}):
    """A position in the `latlng` dialect. It is a whole payload, with no `content`."""

    id: NodeId
    dynscen_ids: list[NodeId]
    position: LatLng
    cmd: Literal["update"] = "update"
    type: str = ENVELOPE


class _Message(Struct, gc=False):
    type: str
    content: Raw = Raw(b"{}")


class _Envelope(Struct):
    type: Literal["MQTTUpdate"]
    messages: list[_Message]


def encode(content: Content) -> bytes:
    return msgspec.json.encode(_framed(content))


def encode_update(contents: Sequence[Content], dialect: Dialect) -> bytes:
    if dialect != "envelope":
        return msgspec.json.encode([_framed(content) for content in contents])
    padded = [
        PaddedDeleteVehicle(c.sumo_id, c.colosseum_id) if isinstance(c, DeleteVehicle) else c
        for c in contents
    ]
    return msgspec.json.encode({"type": ENVELOPE, "messages": [_framed(c) for c in padded]})


def decode(payload: bytes | str, *kinds: type[Content]) -> Any:
    """Returns the content of a message of one of these kinds. Raises only Malformed."""
    return _content(parse(payload, _Message), kinds)


def decode_update(payload: bytes) -> list[Any]:
    """Returns the contents of an update, which may be an array or an envelope."""
    update = parse(payload, list[_Message] | _Envelope)
    messages = update if isinstance(update, list) else update.messages
    return [_content(each, (Time, Position, NewVehicle, DeleteVehicle)) for each in messages]


def decode_signals(payload: bytes) -> list[Any]:
    """Returns the messages for the relay in a payload on `colosseum/update`.

    Others use that topic too, so unknown types are passed over.
    """
    found = parse(payload, list[_Message] | _Message)
    kinds = (Start, Stop, Beacon)
    ours = [kind.TYPE for kind in kinds]
    messages = found if isinstance(found, list) else [found]
    return [_content(message, kinds) for message in messages if message.type in ours]


def parse(payload: bytes | str | Raw, kind: Any) -> Any:
    """Decodes JSON as the type `kind`. Raises Malformed."""
    if len(payload) > MOST_BYTES:
        raise Malformed(f"{len(payload)} bytes; the limit is {MOST_BYTES}", "oversized")
    try:
        return msgspec.json.decode(payload, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Malformed(str(error)) from None


def parse_content(text: str, kind: Any = Any) -> Any:
    """Decodes a V2X packet's content, which may hold NaN and the infinities. Raises Malformed."""
    try:
        return decode_json(text.encode(), kind)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise Malformed(str(error)) from None


def topic_level(name: str) -> str:
    """Escapes an id for one level of a topic, where `#`, `+` and `/` would have a meaning."""
    return quote(name, safe=_SAFE_IN_TOPIC)


def name_in(level: str) -> str:
    """Undoes `topic_level`."""
    return unquote(level)


def _framed(content: Content) -> dict[str, Any]:
    return {"type": content.TYPE, "content": content}


def _content(message: _Message, kinds: Sequence[type[Content]]) -> Any:
    for kind in kinds:
        if message.type == kind.TYPE:
            return parse(message.content, kind)
    raise Malformed(f"unexpected type {message.type!r}")
