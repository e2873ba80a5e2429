"""Defines how cars lie, and what they tell the run so that it can compare belief with truth."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from colossumo_ros.core.settings import NonNegative, Positive, Section, Share

CLAIM_TYPES = ("beacon", "position", "cam")  # the messages in which a car gives its own state
LATEST_FLAG = 60.0  # s after a message has arrived
LONGEST_MEMORY = 3.5  # s for which a car remembers what comes as seldom as once a second


class AttackSettings(Section, frozen=True):
    kind: str
    vehicles: tuple[str, ...] = ()
    share: Share | None = None
    size: Annotated[float, Meta(ge=-1e4, le=1e4)] | None = None
    start: NonNegative = 0.0
    end: NonNegative | None = None
    parameters: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if bool(self.vehicles) == (self.share is not None):
            raise ValueError("an attack needs either `vehicles` or `share`")
        if self.end is not None and self.end < self.start:
            raise ValueError("an attack cannot end before its start")

    @property
    def is_bundled(self) -> bool:
        return "." not in self.kind

    def lasts_at(self, elapsed: float) -> bool:
        elapsed += 1e-9  # A difference of two times may fall just short of its true value.
        return self.start <= elapsed and (self.end is None or elapsed < self.end)


class AwarenessSettings(Section, frozen=True):
    """Says which road users a car should know of, and what counts as knowing."""

    range: Annotated[float, Meta(gt=0, le=10_000)] = 150.0  # m
    max_age: Annotated[float, Meta(gt=0, le=LONGEST_MEMORY)] = 1.5  # s
    max_error: Positive = 2.0  # m


# Each of these is the details of a built-in record, which goes to a monitor and to no vehicle.


class Lie(Struct, frozen=True):
    """The vehicle has sent a false message. It sent no other of this type in that millisecond."""

    type: str
    sent: float


class Flag(Struct, frozen=True):
    """The vehicle takes this message for false."""

    sender: str
    type: str
    sent: float


class Belief(Struct, frozen=True):
    """The road users that the vehicle knows of, as of `time`."""

    time: float
    known: dict[str, tuple[float, float, float, float, float]]  # measured, x, y, yaw and speed
    seen: list[str]  # those of them that its own sensor sees
