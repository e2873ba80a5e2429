"""The varied keys in a sweep's figure: which one is the horizontal axis, and their labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from colossumo_ros.report.drawing import shortened
from colossumo_ros.results.tables import Column
from colossumo_ros.studies.plan import Plan, any_equal, are_numbers, as_text

_MOST_TICKS = 9
# The ratio of the largest value to the smallest, for a logarithmic axis.
_WIDE_SPAN, _WIDE_BAND = 50, 8  # the second is for frequencies
_UNITS = {
    "s": "time step headway depart start warm_up engine_lag beacon_interval time_delay "
    "delay jitter stall_duration",
    "m": "spacing communication_range leader_range loc_noise range gap_noise position_noise length",
    "m/s": "speed amplitude speed_noise",
    "m/s²": "deceleration",
    "Hz": "frequency update_frequency sample_rate",
    "dBm": "tx_power",
    "Mbit/s": "data_rate bandwidth_limit",
}


def frequency_key(plan: Plan) -> str | None:
    """Finds the key by which a sweep varies a leader's frequency, if it does."""
    keys = [key for key, values in plan.varied.items() if len(values) > 1 and is_scale(values)]
    return next((key for key in keys if key.endswith(".leader.frequency")), None)


def axis_key(plan: Plan) -> str | None:
    """Chooses the horizontal axis: a leader's frequency, the first numeric key, or the first."""
    several = [key for key, values in plan.varied.items() if len(values) > 1] or list(plan.varied)
    numeric = [key for key in several if is_scale(plan.varied[key])]
    return frequency_key(plan) or next(iter(numeric + several), None)


def axis_values(plan: Plan) -> list[Any]:
    return plan.varied[key] if (key := axis_key(plan)) else ["all runs"]


def value_labels(values: Sequence[Any], most: int) -> dict[str, str]:
    """Maps each value's text to a label of about `most` characters, which no other value has."""
    texts = list(map(as_text, values))
    ends = [shortened(text, most) for text in texts]
    starts = [text if len(text) <= most else f"{text[: most - 1]}…" for text in texts]
    numbered = [f"{number}: {end}" for number, end in enumerate(ends, 1)]
    labels = next(each for each in (ends, starts, numbered) if len(set(each)) == len(each))
    return dict(zip(texts, labels, strict=True))


def is_scale(values: Sequence[Any]) -> bool:
    """Says whether each value has a place of its own among the numbers."""
    return are_numbers(values) and not any_equal(values)


def lay_out_axis(axes: Axes, plan: Plan) -> Column:
    """Sets the horizontal axis's scale and ticks, and returns each value's place along it."""
    key, values = axis_key(plan), axis_values(plan)
    axes.set_xlabel(key_label(plan, key) if key else "")
    if not is_scale(values):
        labels = value_labels(values, 18)
        names = [labels[as_text(value)] for value in values]
        slanted: dict[str, Any] = {"rotation": 30, "ha": "right"}
        crowded = max(map(len, names)) * len(names) > 45
        axes.set_xticks(range(len(names)), names, **(slanted if crowded else {}))
        axes.set_xlim(-0.5, len(names) - 0.5)
        axes.xaxis.grid(False)
        return np.arange(len(names), dtype=float)
    places = np.array(values, float)
    steps = np.diff(np.sort(places))
    uneven = len(steps) > 1 and steps.max() > 3 * steps.min()
    span = _WIDE_BAND if key == frequency_key(plan) else _WIDE_SPAN
    if places.min() > 0 and places.max() >= span * places.min() and uneven:
        make_logarithmic(axes, "x", places.max() / places.min())
    elif len(values) <= _MOST_TICKS and not uneven:
        axes.set_xticks(places, [f"{place:g}" for place in places])
    return places


def make_logarithmic(axes: Axes, side: str, span: float) -> None:
    """Makes the x or y axis logarithmic, for values whose largest is `span` times their least."""
    axes.set(**{f"{side}scale": "log"})
    axis = axes.xaxis if side == "x" else axes.yaxis
    if span < 500:  # powers of ten alone would be too few to read by
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")


def key_label(plan: Plan, key: str) -> str:
    """Labels `v2x.time_delay` as "Time delay (s)", unless another varied key ends the same way."""
    last = key.rpartition(".")[2]
    if last.isdecimal() or [other.rpartition(".")[2] for other in plan.varied].count(last) > 1:
        return shortened(key)
    ours = not key.startswith("parameters.") or last == "beacon_interval"
    last = "equipped_share" if ours and last == "share" else last
    unit = next((unit for unit, names in _UNITS.items() if ours and last in names.split()), None)
    return shortened(last[:1].upper() + last[1:].replace("_", " ")) + (f" ({unit})" if unit else "")
