"""What a manoeuvre can ask of the driver, beyond following or leading."""

from dataclasses import dataclass
from typing import Literal, Protocol

Side = Literal["left", "right"]


@dataclass(frozen=True)
class GetBehind:
    """Drive up to this car and into its lane: into the gap behind it, or behind its platoon."""

    car: str
    into_gap: bool


@dataclass(frozen=True)
class DropBack:
    """Open the gap that a leader would keep."""


@dataclass(frozen=True)
class Signal:
    """Let the car behind know that this one is about to go."""


@dataclass(frozen=True)
class PullOut:
    """Move one lane to this side or, by default, outwards if there is a lane there."""

    side: Side | None = None


Goal = GetBehind | DropBack | Signal | PullOut


class Driving(Protocol):
    """All that manoeuvres know of the road, so that they can be tested without one."""

    reached: bool

    def pursue(self, goal: Goal | None) -> None:
        """Takes up a goal, unless it is the present one."""

    def drive_off(self) -> None:
        """Takes up another speed than the platoon's, after pulling out for good."""
