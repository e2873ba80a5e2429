"""One quantity against what was varied: one key along the axis, a line for each of the rest."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from colossumo_ros.results.quantities import label
from colossumo_ros.results.report.drawing import COLOURS, COLUMN, shortened
from colossumo_ros.studies.plan import Plan, as_text
from colossumo_ros.studies.statistics import PROBABILITY, Estimate, Point

ABOUT_COLLISIONS = (PROBABILITY, "collisions")
# What follows a collision is not physical, so any other figure of such a run is in doubt.
_CROSS: dict[str, Any] = {"marker": "x", "ls": "", "color": "#c00000", "ms": 9, "zorder": 3}
_MARKERS = "os^Dv<>"
_LINES = ("-", "--", "-.", ":")
_MOST_IN_LEGEND = 24
_MOST_TICKS = 9
_HUGE = 1e300  # matplotlib overflows as it lays out an axis near the largest float
_WIDE_SPAN = 50  # the ratio of the largest value to the smallest, for a logarithmic axis
_UNITS = {
    "s": "time step headway depart start warm_up engine_lag beacon_interval time_delay",
    "m": "spacing communication_range leader_range loc_noise range gap_noise position_noise length",
    "m/s": "speed amplitude speed_noise",
    "m/s²": "deceleration",
    "Hz": "frequency update_frequency sample_rate",
    "dBm": "tx_power",
    "Mbit/s": "data_rate bandwidth_limit",
}


def axis_key(plan: Plan) -> str | None:
    """Chooses the key for the horizontal axis: the first with numbers for values, or the first."""
    several = [key for key, values in plan.varied.items() if len(values) > 1] or list(plan.varied)
    return next((key for key in several if _numeric(plan.varied[key])), next(iter(several), None))


def against_varied(plan: Plan, points: Sequence[Point], quantity: str) -> Figure:
    """Draws one quantity's means and intervals against the varied keys."""
    key = axis_key(plan)
    values = plan.varied[key] if key else ["all runs"]
    others = [other for other in plan.varied if other != key and len(plan.varied[other]) > 1]
    labels = {other: _value_labels(plan.varied[other], 24) for other in others}
    lines: dict[str, list[Estimate | None]] = {}
    crashed: set[tuple[str, int]] = set()  # by line and place
    for point in points:
        name = ", ".join(labels[other][as_text(point.values[other])] for other in others)
        line = lines.setdefault(name, [None] * len(values))
        place = values.index(point.values[key]) if key else 0
        line[place] = point.estimates.get(quantity)
        if point.collided and quantity not in ABOUT_COLLISIONS:
            crashed.add((name, place))
    columns = max(44 // (max(map(len, lines)) + 8), 1)
    legend_rows = math.ceil(len(lines) / columns) + 1 if 1 < len(lines) <= _MOST_IN_LEGEND else 0
    figure = Figure((COLUMN, 2.3 + 0.17 * legend_rows), layout="constrained")
    axes = figure.subplots()
    places = _lay_out_axis(axes, values)
    colours: Any = COLOURS
    if len(lines) > len(COLOURS):
        colours = colormaps["viridis"](np.linspace(0, 0.9, len(lines)))
    # Side by side, so that no interval hides another.
    room = 0.5 if not _numeric(values) else 0.03 * np.ptp(places) * (axes.get_xscale() != "log")
    huge = any(e and abs(e.mean) > _HUGE for line in lines.values() for e in line)
    unit, handles, cross = _HUGE if huge else 1.0, [], None
    for number, (name, line) in enumerate(lines.items()):
        shift = (number - (len(lines) - 1) / 2) * room / len(lines)
        # Lines along categories would suggest values between them.
        dashes = _LINES[number % len(_LINES)] if _numeric(values) else ""
        style = {"color": colours[number], "marker": _MARKERS[number % len(_MARKERS)], "ls": dashes}
        handles.append(_plot(axes, places + shift, line, unit, style))
        for place, estimate in enumerate(line):
            if estimate and (name, place) in crashed:
                (cross,) = axes.plot(places[place] + shift, estimate.mean / unit, **_CROSS)
    if cross:
        axes.legend([cross], ["runs with collisions"], handletextpad=0)
    name = shortened(label(quantity)) + f" / {_HUGE:g}" * huge
    axes.set(xlabel=_key_label(plan, key) if key else "", ylabel=name)
    if quantity == PROBABILITY:
        axes.set_ylim(-0.04, 1.04)
    if legend_rows:
        title = ", ".join(_key_label(plan, other) for other in others)
        figure.legend(handles, lines, loc="outside upper center", ncols=columns, title=title)
    return figure


def _value_labels(values: Sequence[Any], most: int) -> dict[str, str]:
    """Maps each value's text to a label of about `most` characters, which no other value has."""
    texts = list(map(as_text, values))
    ends = [shortened(text, most) for text in texts]
    starts = [text if len(text) <= most else f"{text[: most - 1]}…" for text in texts]
    numbered = [f"{number}: {end}" for number, end in enumerate(ends, 1)]
    labels = next(each for each in (ends, starts, numbered) if len(set(each)) == len(each))
    return dict(zip(texts, labels, strict=True))


def _numeric(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _lay_out_axis(axes: Axes, values: Sequence[Any]) -> Any:
    """Sets the horizontal axis's scale and ticks, and returns each value's place along it."""
    if not _numeric(values):
        labels = _value_labels(values, 18)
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
    if places.min() > 0 and places.max() >= _WIDE_SPAN * places.min() and uneven:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter("{x:g}")
    elif len(values) <= _MOST_TICKS and not uneven:
        axes.set_xticks(places, [f"{place:g}" for place in places])
    return places


def _plot(
    axes: Axes, places: Any, line: Sequence[Estimate | None], unit: float, style: dict[str, Any]
) -> Any:
    order = np.argsort(places)
    rows = [(each.mean, each.low, each.high) if each else (None,) * 3 for each in line]
    mean, low, high = np.array(rows, float)[order].T / unit
    errors = [mean - low, high - mean]
    return axes.errorbar(
        places[order], mean, errors, markersize=3.5, capsize=2, elinewidth=0.7, **style
    )


def _key_label(plan: Plan, key: str) -> str:
    """Labels `v2x.time_delay` as "Time delay (s)", unless another varied key ends the same way."""
    last = key.rpartition(".")[2]
    if last.isdecimal() or sum(other.rpartition(".")[2] == last for other in plan.varied) > 1:
        return shortened(key)
    ours = not key.startswith("parameters.") or last == "beacon_interval"
    last = "equipped_share" if ours and last == "share" else last
    unit = next((unit for unit, names in _UNITS.items() if ours and last in names.split()), None)
    return shortened(last[:1].upper() + last[1:].replace("_", " ")) + (f" ({unit})" if unit else "")
