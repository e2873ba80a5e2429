"""The contents of the V2X manager's own messages. On the air, each is a JSON object."""

import math
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from colossumo_ros.core.commands import Lane, Speed
from colossumo_ros.core.sensor import Detection
from colossumo_ros.core.state import State

USUAL_BRAKES = 8.0  # m/s^2
Role = Literal["leader", "follower"]
Side = Literal["left", "right"]
Members = Annotated[tuple[str, ...], Meta(min_length=1)]


class Vector(Struct, frozen=True, gc=False):
    x: float
    y: float


class Position(Struct, frozen=True, gc=False):
    """`position`"""

    position: Vector
    velocity: Vector
    heading: float
    acceleration: float

    @classmethod
    def of(cls, state: State) -> "Position":
        velocity = Vector(state.speed * math.cos(state.yaw), state.speed * math.sin(state.yaw))
        return cls(Vector(state.x, state.y), velocity, state.yaw, state.acceleration)


class Detections(Position, frozen=True):
    """`detections`"""

    detections: list[Detection]


class Join(Struct, frozen=True):
    """`platoon_join`"""

    platoon_id: str
    role: Role
    capabilities: dict[str, Any]
    position: Vector


class Formation(Struct, frozen=True):
    """`platoon_formation`: a claim on these cars, leader first. The newest claim holds."""

    platoon_id: str | None  # None: a car that is in no platoon
    formation: Members
    version: int


class PlatoonCommand(Formation, frozen=True):
    """`platoon_command`"""

    target_speed: Speed
    next_maneuver: dict[str, Any] | None


class Status(Struct, frozen=True):
    """`platoon_status`"""

    following_distance: float | None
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
    execution_time: float
    sequence: Members
    lane: Lane
