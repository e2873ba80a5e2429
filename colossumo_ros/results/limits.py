"""Says when a figure really measures the road's entry, the step or the run's length."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from colossumo_ros.core.clock import Clock
from colossumo_ros.results.quantities import counted
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.tally import Tally
from colossumo_ros.results.totals import Totals

FINE_STEP = 0.02  # s, up to which a step changes a controller's figures but little
_FEW_UNSERVED, _UNSERVED_SHARE, _LONG_WAIT = 3, 0.05, 5.0  # the last in seconds
_CONGESTED = 1 / 3  # of the vehicles that waited to enter, which then met a queue
_CUT_SHORT, _FILLING = 0.25, 0.1  # of the trips, and of the time that is measured


class Limit(NamedTuple):
    kind: Literal["entry", "power", "step", "length"]
    sentence: str
    warns: bool = False  # the run did not do what its scenario asks for


def limits_of(summary: Summary, tally: Tally, clock: Clock) -> Iterator[Limit]:
    """Yields the limits that show in a finished run's totals."""
    totals, start = Totals(tally.totals.values()), max(tally.since, clock.begin)
    seconds = clock.begin + summary.simulated_time - start
    yield from _entry(summary, totals, seconds)
    yield from _step(summary, clock.step_length)
    finished, unfinished = totals.count("finished"), totals.count("unfinished")
    trips_end = tally.first_passing < math.inf  # a platoon on an endless road makes no trip
    if trips_end and unfinished > _CUT_SHORT * (finished + unfinished):
        yield Limit(
            "length",
            f"The run's end cut {unfinished:,} of {counted(finished + unfinished, 'trip')} short. "
            "Travel time leaves those out, and time loss has only their first part.",
        )
    empty = min(tally.first_passing - start, seconds)
    if tally.has_throughput and empty > _FILLING * seconds:
        yield Limit(
            "length",
            f"No vehicle counted towards the throughput in the first {empty:g} of {seconds:g} s, "
            "so it measures how the road fills; set a warm_up that covers that.",
        )


def _entry(summary: Summary, totals: Totals, seconds: float) -> Iterator[Limit]:
    unserved, wait = summary.unserved or 0, summary.entry_delay or 0
    entered = totals.count("entered")
    left_out = unserved >= _FEW_UNSERVED and unserved > _UNSERVED_SHARE * (entered + unserved)
    if not (left_out or wait > _LONG_WAIT):
        return
    facts = (
        f"{unserved:,} of {counted(entered + unserved, 'vehicle')} never entered, and the others "
        f"waited {wait:.1f} s on average, which travel time and time loss leave out."
    )
    queued = totals.mean("queued_beyond_the_entry")
    if queued is None:
        yield Limit("entry", f"The entry held traffic back: {facts}")
    elif queued > _CONGESTED:
        yield Limit("entry", f"Congestion on the road limited the flow: {facts}")
    else:
        yield Limit(
            "entry",
            f"The entry limited the flow, to {entered * 3600 / seconds:,.0f} vehicles an hour: "
            f"{facts} The road beyond was free, so throughput measures the entry, not the road.",
            warns=True,
        )


def _step(summary: Summary, step: float) -> Iterator[Limit]:
    if step <= FINE_STEP:
        return
    if summary.mean_age is not None:
        yield Limit(
            "step",
            f"Controllers get their data a step of {step:g} s late, so gaps, gains and ages also "
            "measure the step; set sumo.step to 0.01 for those.",
        )
    elif summary.delay_p50 == step:
        yield Limit(
            "step", f"No packet takes less than a step, so the delay of {step:g} s is that."
        )
