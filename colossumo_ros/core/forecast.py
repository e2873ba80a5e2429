"""Says when a signal's lights can change, from what its station knows. All times are absolute.

A bound holds to about one step, unless a later command changes the signal.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from colossumo_ros.core.signals import LightPhase, SignalState, color_of, phases_until

_SHORTEST_PHASE = 0.1  # s, so that a forecast ends whatever the program says


class PhaseEnd(NamedTuple):
    """When a phase ends. Infinity stands for a time that is not known."""

    state: str
    earliest: float
    latest: float
    likely: float


def phase_ends(signal: SignalState, now: float, horizon: float) -> list[PhaseEnd]:
    """Lists the phases to come, up to the horizon, a change of program, or a choice by traffic."""
    last = round(now + min(horizon, _or_never(signal.until)), 3)
    ends, earliest, latest, likely = [], now, now, now
    for state, shortest, longest, usual in _lengths(signal):
        earliest, latest = round(earliest + shortest, 3), round(latest + longest, 3)
        likely = round(likely + min(max(usual, shortest), longest), 3)
        ends.append(PhaseEnd(state, min(earliest, last), _before(latest, last), likely))
        if likely >= last:
            break
    # A light may stay as it is in whatever follows the last phase.
    return [*ends[:-1], ends[-1]._replace(latest=math.inf, likely=math.inf)]


def lights_of(ends: Sequence[PhaseEnd], link: int) -> Iterator[tuple[str, LightPhase]]:
    """Yields a link's lights with SUMO's letters, up to the first that has no latest end."""
    for letter, phases in groupby(ends, lambda each: each.state[link]):
        *_, end = phases
        latest, likely = (time if time < math.inf else None for time in (end.latest, end.likely))
        yield letter, LightPhase(color_of(letter), end.earliest, latest, likely)
        if latest is None:
            return


def promised_greens(lights: Iterable[LightPhase], now: float) -> list[tuple[float, float]]:
    """Returns each time from a green's latest start to its earliest end, if there is any."""
    found, start = [], now
    for place, (color, run) in enumerate(groupby(lights, lambda each: each.color)):
        *_, light = run
        end = light.earliest_end
        if color == "green" and end is not None and (start < end or place == 0):
            found.append((start, end))
        if light.latest_end is None:
            break
        start = light.latest_end
    return found


def _lengths(signal: SignalState) -> Iterator[tuple[str, float, float, float]]:
    """Yields each state to come, with its fewest, most and usual seconds."""
    phases, number = signal.phases, signal.following
    usual = signal.usual[signal.phase] - signal.elapsed
    yield signal.state, signal.remaining, _or_never(signal.most_remaining), usual
    hurried = []
    if number is not None and signal.requested is not None:
        hurried = phases_until(phases, number, signal.requested) or []
    while number is not None:
        phase = phases[number]
        shortest, longest = phase.shortest, _or_never(phase.longest)
        if hurried and phase.can_be_hurried:
            shortest, longest = min(shortest, phase.min_duration), phase.min_duration
        elif signal.fixed_time and not hurried:
            shortest = longest = phase.duration
        usual = max(signal.usual[number], _SHORTEST_PHASE)
        yield phase.state, shortest, max(longest, _SHORTEST_PHASE), usual
        number = hurried.pop(0) if hurried else phase.following(signal.fixed_time)


def _or_never(seconds: float | None) -> float:
    return math.inf if seconds is None else seconds


def _before(time: float, last: float) -> float:
    return time if time < last else math.inf
