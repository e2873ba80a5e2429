"""The forms of cacc's packets. Another application may use the same types for its own ends."""

from typing import Annotated, Literal, TypedDict, TypeVar, get_type_hints

from msgspec import UNSET, Meta, Struct, UnsetType, ValidationError, convert, defstruct

from colossumo_ros import V2XMessage
from colossumo_ros.vehicle.messages import Id, Number

T = TypeVar("T")


class _Motion(TypedDict):
    speed: Annotated[float, Meta(ge=-150, le=150)]
    acceleration: Number
    controller_acceleration: Number
    x: Number
    y: Number
    time: Number


class Beacon(_Motion, total=False):
    """A `beacon`. ColosSUMO's own applications send only the motion, and subclasses add more."""

    edge: str
    lane: Annotated[int, Meta(ge=-1, le=63)]
    platoon: str | None
    reference: str | None  # the car that stands in for the leader
    arrives: Number  # when the sender will leave the road
    length: Annotated[float, Meta(ge=0, le=1000)]
    # Only cars that form platoons as they drive send these four.
    leader: Id
    room: int  # for so many cars behind the sender
    way: list[str]  # its next edges
    top_speed: Number
    # Only a leader that gets no regular status messages sends this.
    wants_brakes_below: Number


# The same fields as a Struct, which msgspec checks several times faster.
BEACON_FORM = defstruct(
    "BeaconForm",
    [
        (name, kind) if name in _Motion.__annotations__ else (name, kind, None)
        for name, kind in get_type_hints(Beacon, include_extras=True).items()
    ],
    gc=False,
)


class Request(Struct):
    """A `maneuver_request`. Only a car from outside the platoon names one, or None for any."""

    id: Id
    kind: Id
    platoon: str | UnsetType | None = UNSET
    position: Annotated[int, Meta(ge=1)] | None = None
    behind: str | None = None  # given once the asker is in place
    cars: list[str] = []
    expires: Number = 0.0


class Reply(Struct):
    """A `maneuver_reply`."""

    id: str
    platoon: str | None
    answer: Literal["offer", "granted", "refused", "busy"]
    x: Number = 0.0
    y: Number = 0.0
    size: int = 0
    behind: Id = ""
    into_gap: bool = False
    reason: str = ""


class ListRequest(Struct):
    """A `platoon_request`, from a platoon that is already directly behind the other."""

    behind: str
    cars: Annotated[list[str], Meta(min_length=1)]
    max_size: int = 0  # only from cars that form platoons as they drive


class OpenRequest(Struct):
    """A `platoon_open`, from a car whose lane ends, to the one that is to let it in."""

    vehicle: str


class Missing(Struct):
    """A follower's `platoon_missing`, or a leader's `platoon_roll_call`."""

    vehicle: str


def read(message: V2XMessage, form: type[T]) -> T | None:
    """Returns the content in this form, or None if it has another."""
    try:
        return convert(message.content, form)
    except ValidationError:
        return None
