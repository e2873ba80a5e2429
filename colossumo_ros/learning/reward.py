"""What a decision is judged by."""

from collections.abc import Callable

from msgspec import Struct

from colossumo_ros.core.state import Radar, State

_CRASH = -10.0


class Outcome(Struct, frozen=True):
    """How things stand for one car at the end of a decision's interval."""

    state: State
    radar: Radar | None
    action: float  # m/s^2
    gap_error: float | None  # the radar's gap less the target; None with nothing ahead
    collided: bool  # whether any vehicle that the run steers has


Reward = Callable[[Outcome], float]


def keep_the_gap(outcome: Outcome) -> float:
    """The default reward. Short of a crash it is never negative, so that none can pay."""
    if outcome.collided:
        return _CRASH
    if outcome.gap_error is None:
        return 0.0
    return 1 / (1 + outcome.gap_error**2 + 0.01 * outcome.action**2)
