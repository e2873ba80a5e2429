"""Describes a traffic signal, as a driver sees it and as its roadside station knows it.

A signal controls several links, each a way from one lane across the junction. Its state is a text
with one of SUMO's letters for each link.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from colossumo_ros.core.errors import CommandError

Color = Literal["green", "yellow", "red", "off"]
SIGHT = 100.0  # m, from which a driver can tell a light's colour
CYCLIC = ("static", "actuated", "delay_based")  # the programs that give forecasts and take commands
_COLORS: dict[str, Color] = {"G": "green", "g": "green", "y": "yellow", "Y": "yellow"}
_COLORS |= {"o": "off", "O": "off"}


def color_of(letter: str) -> Color:
    """Reads SUMO's letter. Red with yellow counts as red, and so does a turn on red."""
    return _COLORS.get(letter, "red")


def check_cyclic(signal: str, kind: str) -> None:
    if kind not in CYCLIC:
        raise CommandError(
            f"only a static, actuated or delay_based program can be changed, and that of {signal} "
            f"is {kind}"
        )


class Light(Struct, frozen=True, gc=False):
    """The next traffic light on a vehicle's route. A driver cannot see its timing."""

    id: str
    link: int
    distance: float  # from the front bumper to the stop line
    color: Color | None = None  # None: it is too far to see


class Phase(Struct, frozen=True, gc=False):
    state: str
    duration: float
    min_duration: float  # the shortest that a station can make it
    next: tuple[int, ...]  # the phases that may follow, of which a fixed program takes the first
    stage: bool = False  # it gives some traffic its turn, and is no yellow or clearance
    shortest: float = 0.0  # the bounds on its length, if no station interferes
    longest: float | None = None

    @property
    def can_be_hurried(self) -> bool:
        """Whether a request ends it at its `min_duration`. Any other is left to the program."""
        return self.stage or len(self.next) > 1

    def following(self, fixed_time: bool) -> int | None:
        """Returns the phase that the program goes on to, or None if traffic chooses."""
        return self.next[0] if fixed_time or len(self.next) == 1 else None


class LightPhase(Struct, frozen=True, gc=False):
    """A light, and when it ends. The first two times are promises, and the third is a guess."""

    color: Color | None
    earliest_end: float | None
    latest_end: float | None
    likely_end: float | None


class Approach(Struct, frozen=True, gc=False):
    """One way across the junction. x and y are the middle of its stop line."""

    link: int
    edge: str
    lane: int
    to_edge: str
    x: float
    y: float
    yaw: float


class SignalState(Struct, frozen=True, gc=False):
    id: str
    phase: int
    state: str
    elapsed: float
    remaining: float
    fixed_time: bool
    requested: int | None
    phases: tuple[Phase, ...]
    approaches: tuple[Approach, ...]
    kind: str  # of its program
    most_remaining: float | None  # None: there is no bound
    following: int | None  # the next phase, if that is settled
    until: float | None  # s for which the program is sure to stay
    usual: tuple[float, ...]  # s that each phase lasted the last time


def phases_until(phases: Sequence[Phase], start: int, goal: int) -> list[int] | None:
    """Returns the fewest phases that lead from `start` to `goal`, or None if none do."""
    ways: dict[int, list[int]] = {start: []}
    waiting = [start]
    for here in waiting:
        for following in phases[here].next:
            if following not in ways:
                ways[following] = [*ways[here], following]
                waiting.append(following)
    return ways.get(goal)
