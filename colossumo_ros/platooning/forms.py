"""The forms of cacc's packets. Another application may use the same types for its own ends."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from colossumo_ros import V2XMessage
from colossumo_ros.vehicle.messages import Id, Number


class _Beacon(Struct, gc=False):
    speed: Annotated[float, Meta(ge=-150, le=150)]
    acceleration: Number
    controller_acceleration: Number
    x: Number
    y: Number
    time: Number
    # ColosSUMO's own applications send none of these.
    edge: str = ""
    lane: Annotated[int, Meta(ge=-1, le=63)] = -1
    platoon: str | None = None
    reference: str | None = None
    arrives: Number = 0.0
    length: Annotated[float, Meta(ge=0, le=1000)] = 0.0
    # Only from cars that form platoons as they drive.
    leader: Id = ""
    room: int = 0
    way: list[str] = []
    top_speed: Number = 0.0
    # Only from a leader that gets no regular status messages.
    wants_brakes_below: Number = 0.0


class _Request(Struct, tag_field="kind"):
    id: Id


class _Leave(_Request, tag="leave"):
    pass


class _Split(_Request, tag="split"):
    pass


class _LaneChange(_Request, tag="lane_change"):
    pass


class _Join(_Request, tag="join"):
    platoon: str | None
    position: Annotated[int, Meta(ge=1)] | None
    behind: str | None
    cars: list[str] = []
    expires: Number = 0.0


class _Merge(_Join, tag="merge"):
    pass


class _Reply(Struct):
    id: str
    platoon: str | None
    answer: Literal["offer", "granted", "refused", "busy"]
    x: Number = 0.0
    y: Number = 0.0
    size: int = 0
    behind: Id = ""
    into_gap: bool = False
    reason: str = ""


class _Pairing(Struct):
    behind: str
    cars: Annotated[list[str], Meta(min_length=1)]
    max_size: int = 0  # only from cars that form platoons as they drive


class _Missing(Struct):
    vehicle: str


_FORMS: dict[str, Any] = {
    "beacon": _Beacon,
    "maneuver_request": _Leave | _Split | _LaneChange | _Join | _Merge,
    "maneuver_reply": _Reply,
    "platoon_missing": _Missing,
    "platoon_request": _Pairing,
}


def content_for_cacc(message: V2XMessage) -> dict[str, Any] | None:
    """Returns the content with its defaults filled in, or None if the packet is not cacc's."""
    if message.message_type not in _FORMS:
        return None
    try:
        parsed = msgspec.convert(message.content, _FORMS[message.message_type])
    except msgspec.ValidationError:
        return None
    content: dict[str, Any] = message.content
    # A beacon's missing fields mean something, and a controller in Python gets it as it came.
    return content if type(parsed) is _Beacon else content | msgspec.structs.asdict(parsed)
