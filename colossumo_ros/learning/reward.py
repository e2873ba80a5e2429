"""The reward for a decision, and the outcome that it is worked out from."""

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
    collided: bool  # whether any vehicle that the run steers has had a collision


Reward = Callable[[Outcome], float]


def keep_the_gap(outcome: Outcome) -> float:
    """Gives the default reward. Only a crash is negative, so that ending early never pays."""
    if outcome.collided:
        return _CRASH
    if outcome.gap_error is None:
        return 0.0
    return 1 / (1 + outcome.gap_error**2 + 0.01 * outcome.action**2)
