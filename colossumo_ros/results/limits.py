"""Says when a figure really measures the road's entry, the step or the run's length."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from colossumo_ros.core.clock import Clock
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.tally import Tally
from colossumo_ros.results.text import counted
from colossumo_ros.results.totals import Totals

FINE_STEP = 0.02  # s, up to which a step changes a controller's figures but little
# A flow was held up at its entry if so many of its vehicles, and such a share, never entered,
_FEW_UNSERVED, _UNSERVED_SHARE = 3, 0.05
_LONG_WAIT = 5.0  # or if they waited for so many seconds on average.
_CONGESTED = 1 / 3  # A road is congested if this share of those that waited then met a queue.
_CUT_SHORT = 0.25  # the share of the trips that the run's end may cut short
_FILLING = 0.1  # the share of the measured time that may pass before the first vehicle counts
_MOST_NAMED = 3
_UNKNOWN = "There was no room at the entry for {names}: {facts}."
_SPILLBACK = "Congestion on the road limited the flow of {names}, back to the entry: {facts}."
_FREE_ROAD = (
    "The entry limited the flow of {names}, to {rate:,.0f} vehicles an hour: {facts}. "
    "The road beyond was free for them, so their throughput measures the entry, not the road."
)
_BOTH = (
    "The entry limited the flow of {names}, to {rate:,.0f} vehicles an hour: {facts}. "
    "They met a queue further on too, so their throughput is the road's only if it is below that."
)


class Limit(NamedTuple):
    kind: Literal["entry", "power", "step", "length", "fallback"]
    sentence: str
    warns: bool = False  # It is a warning too, if the run did not do what its scenario asks for.


def limits_of(
    summary: Summary, tally: Tally, clock: Clock, configs_step: float | None
) -> Iterator[Limit]:
    """Yields the limits that show in a finished run's totals.

    `configs_step` is the step of the config, if any of its own vehicles took part.
    """
    totals, start = Totals(tally.totals.values()), max(tally.since, clock.begin)
    seconds = clock.begin + summary.simulated_time - start
    yield from _entry(tally, seconds)
    step = clock.step_length
    if step > FINE_STEP and summary.figures["mean_age"] is not None:
        yield Limit(
            "step",
            f"Controllers get their data a step of {step:g} s late, so gaps, gains and ages also "
            "measure the step; set sumo.step to 0.01 for those.",
        )
    if configs_step not in (None, step):
        yield Limit(
            "step",
            f"The config was made for steps of {configs_step:g} s, and these are "
            f"{step:g} s. Its drivers are as it says, but SUMO's drivers pass more "
            "cars at shorter steps, so compare only with runs at this step.",
        )
    finished, unfinished = totals.count("finished"), totals.count("unfinished")
    trips_end = tally.first_passing < math.inf  # A platoon on an endless road never arrives.
    if trips_end and unfinished > _CUT_SHORT * (finished + unfinished):
        yield Limit(
            "length",
            f"The run's end cut {unfinished:,} of {counted(finished + unfinished, 'trip')} short. "
            "Travel time leaves those out, and time loss and fuel have only their first part.",
        )
    empty = min(tally.first_passing - start, seconds)
    if tally.has_throughput and empty > _FILLING * seconds:
        yield Limit(
            "length",
            f"No vehicle counted towards the throughput in the first {empty:g} of {seconds:g} s, "
            "so it measures how the road fills; set a warm_up that covers that.",
        )


def _entry(tally: Tally, seconds: float) -> Iterator[Limit]:
    """Judges each flow by itself, since one may be jammed while another has a free road."""
    flows: defaultdict[str, list[Totals]] = defaultdict(list)
    for member, totals in tally.totals.items():
        if member.kind == "flow":
            flows[member.group].append(totals)
    by_cause: defaultdict[str, dict[str, Totals]] = defaultdict(dict)
    for name, parts in sorted(flows.items()):
        if cause := _cause_of_waiting(flow := Totals(parts)):
            by_cause[cause][name] = flow
    for cause, held in by_cause.items():
        totals = Totals(held.values())
        unserved, entered = totals.count("unserved"), totals.count("entered")
        facts = f"{unserved:,} of {counted(entered + unserved, 'vehicle')} never entered"
        if entered:
            facts += f", and the others waited {totals.mean('entry_delay'):.1f} s on average"
            facts += ", which travel time and time loss leave out"
        more = f" and {len(held) - _MOST_NAMED} more" if len(held) > _MOST_NAMED else ""
        names = ", ".join(list(held)[:_MOST_NAMED]) + more
        sentence = cause.format(names=names, facts=facts, rate=entered * 3600 / seconds)
        yield Limit("entry", sentence, warns=cause == _FREE_ROAD)


def _cause_of_waiting(flow: Totals) -> str | None:
    unserved, entered = flow.count("unserved"), flow.count("entered")
    left_out = unserved >= _FEW_UNSERVED and unserved > _UNSERVED_SHARE * (entered + unserved)
    if not (left_out or (flow.mean("entry_delay") or 0) > _LONG_WAIT):
        return None
    if (at_the_entry := flow.mean("queued_at_the_entry")) is None:
        return _UNKNOWN
    if at_the_entry > _CONGESTED:
        return _SPILLBACK
    return _BOTH if (flow.mean("queued_beyond_the_entry") or 0) > _CONGESTED else _FREE_ROAD
