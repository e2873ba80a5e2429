"""The default rewards, and the outcome that a reward is worked out from."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from colossumo_ros.core.state import Radar, Road, State

_CRASH = -10.0
_CRASH_IN_SECONDS = -1000.0
_EFFORT = 0.01  # the weight of the squared acceleration


class Outcome(Struct, frozen=True):
    """How things stand for one agent at the end of a decision's interval."""

    state: State
    radar: Radar | None
    action: float  # m/s^2; or for a signal, 0 or 1
    gap_error: float | None  # a follower's gap less its target; None with nothing ahead
    collided: bool  # whether a collision has ended the episode
    road: Road = Road()
    seconds: float = 0.0  # since the decision
    time_loss: float = 0.0  # s lost since then by the vehicle, or by all that approach the signal
    traffic: Mapping[str, State] = {}  # the truth about every vehicle, which no policy is shown


Reward = Callable[[Outcome], float]


def keep_the_gap(outcome: Outcome) -> float:
    """Rewards a follower. Only a crash is negative, so that ending early never pays."""
    if outcome.collided:
        return _CRASH
    if outcome.gap_error is None:
        return 0.0
    return 1 / (1 + outcome.gap_error**2 + _EFFORT * outcome.action**2)


def keep_the_limit(outcome: Outcome) -> float:
    """Rewards a vehicle for driving smoothly at the speed limit.

    The reward is a cost, so that reaching the route's end late never pays. A crash costs as much
    as standing for a quarter of an hour.
    """
    if outcome.collided:
        return _CRASH_IN_SECONDS
    limit = outcome.road.speed_limit
    off_the_limit = abs(1 - outcome.state.speed / limit) if limit else 0.0
    return -outcome.seconds * (off_the_limit + _EFFORT * outcome.action**2)


def save_time(outcome: Outcome) -> float:
    """Rewards a signal for each second that its traffic does not lose."""
    return -outcome.time_loss
