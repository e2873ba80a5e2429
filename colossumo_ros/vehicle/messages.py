"""The contents of the V2X manager's own messages. On the air, each is a JSON object."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, ValidationError, convert, json

from colossumo_ros.core.commands import Lane, Speed
from colossumo_ros.core.state import State
from colossumo_ros.sensing.sensor import Detection

USUAL_BRAKES = 8.0  # m/s^2
Role = Literal["leader", "follower"]
Side = Literal["left", "right"]
Members = Annotated[tuple[str, ...], Meta(min_length=1)]
LARGEST = 1e9  # of any time or distance; sums and squares of such numbers stay finite
Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
Id = Annotated[str, Meta(pattern=r"\A[^\x00-\x1f]{1,1000}\Z")]
_LIST_BYTES = 25_000  # so that a command, which may list its cars twice, fits in a packet


def is_listable(cars: Sequence[str]) -> bool:
    """Says whether a list of ids from a packet can be a formation, and so be sent on."""
    try:
        convert(cars, list[Id])
    except ValidationError:
        return False
    return len(set(cars)) == len(cars) and len(json.encode(cars)) <= _LIST_BYTES


class Vector(Struct, frozen=True, gc=False):
    x: Number
    y: Number


class Position(Struct, frozen=True, gc=False):
    """`position`"""

    position: Vector
    velocity: Vector
    heading: Number
    acceleration: Number

    @classmethod
    def of(cls, state: State) -> "Position":
        velocity = Vector(state.speed * math.cos(state.yaw), state.speed * math.sin(state.yaw))
        return cls(Vector(state.x, state.y), velocity, state.yaw, state.acceleration)


class Detections(Position, frozen=True, omit_defaults=True):
    """`detections`"""

    detections: list[Detection]
    partial: bool = False  # As in a CPM, it has only the objects that were due.


class Join(Struct, frozen=True):
    """`platoon_join`"""

    platoon_id: str
    role: Role
    capabilities: dict[str, Any]
    position: Vector


class Formation(Struct, frozen=True):
    """`platoon_formation`: a claim on these cars, leader first. The newest claim holds."""

    platoon_id: Id | None  # None: a car that is in no platoon
    formation: Members
    version: int


class PlatoonCommand(Formation, frozen=True):
    """`platoon_command`"""

    target_speed: Speed
    next_maneuver: dict[str, Any] | None


class Status(Struct, frozen=True):
    """`platoon_status`"""

    following_distance: Number | None
    readiness: bool
    health_status: Literal["ok", "leader_silent", "nothing_ahead"]
    lane: int
    version: int
    in_order: bool = True  # during a lane change: no member that it sees is out of the listed order
    # m/s^2 that its brakes can give. A car with the usual ones leaves it out.
    deceleration: Annotated[float, Meta(gt=0, le=100)] | UnsetType = UNSET

    @property
    def brakes(self) -> float:
        return USUAL_BRAKES if self.deceleration is UNSET else self.deceleration


class LanePlan(Struct, frozen=True):
    """`coordinated_maneuver`"""

    maneuver_type: Literal["lane_change"]
    direction: Side
    execution_time: Number
    sequence: Members
    lane: Lane
