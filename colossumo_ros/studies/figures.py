"""Quantities against what was varied: one key along the axis, and a line for each of the rest."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from msgspec import Struct

from colossumo_ros.report.drawing import COLOURS, COLUMN, PAGE, shortened
from colossumo_ros.studies.axis import (
    axis_key,
    axis_values,
    is_scale,
    key_label,
    lay_out_axis,
    make_logarithmic,
    value_labels,
)
from colossumo_ros.studies.plan import Plan, as_text, describe_briefly
from colossumo_ros.studies.points import Point, estimates_of
from colossumo_ros.studies.quantities import GAINS, PROBABILITY, label

ABOUT_COLLISIONS = (PROBABILITY, "collisions")
# What follows a collision is not physical, so any other figure of such a run is in doubt.
_CROSS: dict[str, Any] = {"marker": "x", "ls": "", "color": "#c00000", "ms": 9, "zorder": 1.8}
_REFERENCE: dict[str, Any] = {"color": "#555555", "lw": 0.7, "zorder": 1.5}
_BARS: dict[str, Any] = {"markersize": 3.5, "capsize": 2, "elinewidth": 0.7}
_MARKERS = "os^Dv<>"
_LINES = ("-", "--", "-.", ":")
_MOST_IN_LEGEND = 24
_PANELS_IN_A_ROW = 3
_HUGE = 1e300  # matplotlib overflows as it lays out an axis near the largest float
_WIDE_GAINS = 10  # the ratio of the largest gain to the least, for a logarithmic axis


class _Line(Struct, frozen=True):
    quantity: str
    points: Sequence[Point | None]  # at each value of the axis's key
    style: dict[str, Any]


def against_varied(
    plan: Plan, points: Sequence[Point], quantity: str, differences: bool = False
) -> Figure:
    """Draws one quantity's means, or its differences from the baseline, with their intervals."""
    rows = points_by_line(plan, points)
    colours: Any = COLOURS
    if len(rows) > len(COLOURS):
        colours = colormaps["viridis"](np.linspace(0, 0.9, len(rows)))
    # A baseline's own line is empty. It keeps its turn, so that the others keep their colours.
    lines = {
        name: _Line(quantity, row, {"color": colours[number], **_style(plan, number)})
        for number, (name, row) in enumerate(rows.items())
        if any(row)
    }
    columns = max(44 // (max(map(len, rows)) + 8), 1)
    legend_rows = math.ceil(len(rows) / columns) + 1 if 1 < len(rows) <= _MOST_IN_LEGEND else 0
    figure = Figure((COLUMN, 2.3 + 0.17 * legend_rows), layout="constrained")
    axes = figure.subplots()
    handles = _draw(axes, plan, list(lines.values()), shortened(label(quantity)), differences)
    if differences:
        axes.axhline(0, **_REFERENCE)
        baseline = shortened(describe_briefly(plan, plan.baseline), 44)
        axes.set_title(f"Difference from {baseline}", fontsize=8)
    elif quantity == PROBABILITY:
        axes.set_ylim(-0.04, 1.04)
    elif quantity in GAINS:
        _lay_out_gains(axes, points, quantity)
    if legend_rows:
        title = _lines_title(plan)
        figure.legend(handles, lines, loc="outside upper center", ncols=columns, title=title)
    return figure


def side_by_side(
    plan: Plan, points: Sequence[Point], parts: Mapping[str, str], figures: Sequence[str]
) -> Figure:
    """Draws a panel for each figure, with a colour for each part. `parts` has their prefixes."""
    rows = dict(list(points_by_line(plan, points).items())[: len(_LINES)])
    keys = [
        Line2D([], [], color=COLOURS[place], marker="s", ls="", label=shortened(name, 24))
        for place, name in enumerate(parts)
    ]
    if len(rows) > 1:
        for number, name in enumerate(rows):
            text, style = f"{_lines_title(plan)}: {name}", _style(plan, number)
            keys.append(Line2D([], [], label=text, color="#555555", ms=3.5, **style))
    across = 2 if len(figures) == 4 else min(len(figures), _PANELS_IN_A_ROW)
    down, width = math.ceil(len(figures) / across), PAGE if across > 1 else COLUMN
    texts = [str(key.get_label()) for key in keys]
    columns = max(int(width * 15) // (max(map(len, texts)) + 8), 1)
    height = 0.2 + 2.1 * down + 0.17 * math.ceil(len(keys) / columns)
    drawing = Figure((width, height), layout="constrained")
    for panel, figure in enumerate(figures, 1):
        lines = [
            _Line(prefix + figure, row, {"color": COLOURS[place], **_style(plan, number)})
            for place, prefix in enumerate(parts.values())
            for number, row in enumerate(rows.values())
        ]
        _draw(drawing.add_subplot(down, across, panel), plan, lines, label(figure))
    drawing.legend(keys, texts, loc="outside upper center", ncols=columns)
    return drawing


def lines_left_out(plan: Plan) -> int:
    """Counts the combinations of the keys off the axis that `side_by_side` has no style for."""
    return max(len(points_by_line(plan, [])) - len(_LINES), 0)


def points_by_line(plan: Plan, points: Sequence[Point]) -> dict[str, list[Point | None]]:
    """Sorts the points into a row for each combination of the keys that are off the axis."""
    key, others = axis_key(plan), _line_keys(plan)
    places = {as_text(value): n for n, value in enumerate(axis_values(plan))}
    labels = {other: value_labels(plan.varied[other], 24) for other in others}

    def name(values: Mapping[str, Any]) -> str:
        return ", ".join(labels[other][as_text(values[other])] for other in others)

    rows: dict[str, list[Point | None]] = {
        name(each.values): [None] * len(places) for each in plan.combinations
    }
    for point in points:
        rows[name(point.values)][places[as_text(point.values[key])] if key else 0] = point
    return rows


def _line_keys(plan: Plan) -> list[str]:
    return [key for key, values in plan.varied.items() if len(values) > 1 and key != axis_key(plan)]


def _lines_title(plan: Plan) -> str:
    return ", ".join(key_label(plan, key) for key in _line_keys(plan))


def _style(plan: Plan, number: int) -> dict[str, Any]:
    # Lines along categories would suggest values between them.
    dashes = _LINES[number % len(_LINES)] if is_scale(axis_values(plan)) else ""
    return {"marker": _MARKERS[number % len(_MARKERS)], "ls": dashes}


def _draw(
    axes: Axes, plan: Plan, lines: Sequence[_Line], name: str, differences: bool = False
) -> list[Any]:
    """Draws the lines, marks the points that are in doubt, and returns the legend's handles."""
    places = lay_out_axis(axes, plan)
    order = np.argsort(places)
    values = np.array([[_numbers(p, line.quantity) for p in line.points] for line in lines], float)
    values[np.isinf(values)] = np.nan
    unit = _HUGE if (np.abs(values) > _HUGE).any() else 1.0
    axes.set_ylabel(name if unit == 1 else f"{name} / {unit:g}")
    # The lines are set apart, so that no interval hides another.
    scale = axes.xaxis.get_transform()
    along, room = scale.transform(places), 0.0
    if not is_scale(axis_values(plan)):
        room = 0.5
    elif (values[..., 1] < values[..., 2]).any():
        room = 0.03 * np.ptp(along)
    # The axis spans every value, even one that has no point.
    axes.update_datalim(np.column_stack([places, places]), updatey=False)
    handles, crosses = [], []
    for number, line in enumerate(lines):
        shift = (number - (len(lines) - 1) / 2) * room / len(lines)
        x = scale.inverted().transform(along + shift) if shift else places
        mean, low, high = values[number].T / unit
        errors = np.array([mean - low, high - mean]).clip(0)[:, order]
        handles.append(axes.errorbar(x[order], mean[order], errors, **_BARS, **line.style))
        for point, spot in zip(line.points, zip(x, mean, strict=True), strict=True):
            if point and line.quantity in point.estimates:
                crosses += _mark(axes, point, line, spot, differences)
    if crosses:
        # The frame keeps this cross from looking like a point.
        axes.legend(crosses[:1], ["runs with collisions"], handletextpad=0, frameon=True)
    return handles


def _numbers(point: Point | None, quantity: str) -> tuple[float | None, ...]:
    estimate = point.estimates.get(quantity) if point else None
    return (estimate.mean, estimate.low, estimate.high) if estimate else (None, None, None)


def _mark(
    axes: Axes, point: Point, line: _Line, spot: tuple[float, float], difference: bool
) -> list[Line2D]:
    """Marks what is in doubt about a point, and returns its cross, if it gets one."""
    estimate = point.estimates[line.quantity]
    if difference and not estimate.excludes_zero:
        axes.plot(*spot, **line.style, ms=3.5, mfc="white", mew=0.7, zorder=2.5)
    if estimate.runs < point.runs:
        beside: dict[str, Any] = {"xytext": (4, 3), "textcoords": "offset points", "fontsize": 7}
        axes.annotate(f"{estimate.runs}/{point.runs}", spot, color=line.style["color"], **beside)
    about_collisions = line.quantity.rpartition(".")[2] in ABOUT_COLLISIONS
    return axes.plot(*spot, **_CROSS) if point.collided and not about_collisions else []


def _lay_out_gains(axes: Axes, points: Sequence[Point], quantity: str) -> None:
    """Draws the line above which swings grow, on a logarithmic axis if the gains fall far."""
    estimates = estimates_of(points, quantity)
    least = min(each.mean if each.low is None else each.low for each in estimates)
    most = max(1.0, *(each.mean for each in estimates))
    if 0 < least * _WIDE_GAINS < most:
        make_logarithmic(axes, "y", most / least)
    axes.axhline(1, **_REFERENCE)
    axes.autoscale(axis="y")  # so that a line at the very edge gets a margin too
