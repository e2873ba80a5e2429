"""Draws a run's figures. Each function returns one with its caption, or None if it has no data."""

from collections import Counter
from itertools import product
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from colossumo_ros.core.packets import CELLULAR, DIRECT, Via
from colossumo_ros.report.coverage import coverage
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import (
    AGES,
    COLOURS,
    Drawn,
    finish_panel,
    mark_warm_up,
    shortened,
    small_plot,
    stacked,
)
from colossumo_ros.report.radio_figures import PACKET_LEVEL_FIGURES
from colossumo_ros.report.traffic_figures import flow_density, space_time
from colossumo_ros.results.reading import RunResults
from colossumo_ros.results.tables import Column, Table, select
from colossumo_ros.results.text import counted

# Each marked event's name in the legend, its marker, its colour and its height in points.
MARKS = {
    "collision": ("collision", "X", "#c00000", 17),
    "fallback": ("fallback", "v", "#E69F00", 11),
    "recovered": ("recovered", "^", "#009E73", 5),
    "maneuver_completed": ("manoeuvre done", "D", "#0072B2", 5),
    "maneuver_aborted": ("manoeuvre aborted", "s", "#CC79A7", 11),
}
DELIVERY_AXES = "Distance (m)", "Delivery ratio"
DELAY_AXES = {
    DIRECT: ("Delay (ms)", "Share of delivered packets"),
    CELLULAR: ("Cellular delay (ms)", "Share of delivered packets"),
}
_BINS = 1200  # along a time axis: about one for each pixel
_MOST_RULES = 8  # for one kind of event. More would hide the curves.


def motion(digest: Digest) -> Drawn:
    panels = {"speed": "Speed (m/s)", "acceleration": "Acceleration (m/s²)", "gap": "Gap (m)"}
    caption = "Speed, acceleration and the gap to the vehicle ahead." + _which_cars(digest)
    # A leader's 200 m to the next platoon would flatten the gaps that matter.
    gaps, inside = digest.samples["gap"], digest.followers_gaps
    widest = np.nanmax(inside) if np.isfinite(inside).any() else 0
    zoomed = widest > 0 and np.nanmax(gaps) > 2 * widest
    figure = _over_time(digest, panels, digest.samples | {"gap": inside if zoomed else gaps})
    if figure and zoomed:
        figure.axes[-1].set_ylim(min(np.nanmin(gaps), 0), 1.2 * widest)
        caption += " The gap's scale, and any band there, cover only platoons' followers."
    return (figure, caption) if figure else None


def age(digest: Digest) -> Drawn:
    panels = {f"{car}_age": label for car, label in AGES.items()}
    figure = _over_time(digest, panels, digest.ages)
    caption = "The age of the data that each controller had been fed, as a mean over each second."
    return (figure, caption + _which_cars(digest)) if figure else None


def delivery(digest: Digest) -> Drawn:
    figure, axes = small_plot(*DELIVERY_AXES)
    if not plot_delivery(axes, digest, marker="o", color=COLOURS[0], markersize=2.5):
        return None
    return figure, (
        "Delivery of the packets that went on the air, by distance in 25 m bins, over "
        f"{counted_links(digest.results)}."
    )


def plot_delivery(axes: Axes, digest: Digest, **style: Any) -> Line2D | None:
    table = select(digest.results.delivery, digest.results.delivery["attempted"] > 0)
    if not len(table["distance"]):
        return None
    axes.set_ylim(-0.03, 1.03)
    return axes.plot(table["distance"], table["received"] / table["attempted"], **style)[0]


def counted_links(results: RunResults) -> str:
    """Says which links a run's delivery.csv counts. A node reports only what it listens for."""
    if (nodes := results.summary["colosseum"]) and nodes["clock_offsets"]:
        return "the links that were listened for"
    return "all equipped pairs, listening or not"


def awareness(digest: Digest) -> Drawn:
    table = digest.results.awareness
    if not len(table["distance"]):
        return None
    figure, axes = small_plot("Distance (m)", "Awareness ratio", top=0.28)
    sources = {"known": "all sources", "seen": "own sensor"}
    for (name, label), colour in zip(sources.items(), COLOURS, strict=False):
        share = table[name] / table["present"]
        axes.plot(table["distance"], share, "o-", color=colour, markersize=2.5, label=label)
    axes.set(xlim=(0, None), ylim=(-0.03, 1.03))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=2)
    limits = digest.results.run["scenario"]["awareness"]
    return figure, (
        f"The share of road users whose place a sharing car knew to {limits['max_error']:g} m, "
        f"from data at most {limits['max_age']:g} s old."
    )


def delay(digest: Digest, via: Via = DIRECT) -> Drawn:
    if not (delays := digest.delays[via]):
        return None
    end = max(max(delays) * 1.2, 1)
    figure, axes = small_plot(*DELAY_AXES[via])
    plot_delay(axes, delays, end, color=COLOURS[0])
    axes.set_xlim(0, end)
    fates = ", ".join(f"{fate} {count:,}" for fate, count in digest.fates[via].most_common())
    return (
        figure,
        f"Cumulative delay of the {via} packets that were listened for. Their fates: {fates}.",
    )


def cellular_delay(digest: Digest) -> Drawn:
    return delay(digest, CELLULAR)


def plot_delay(axes: Axes, counts: Counter[float], end: float, **style: Any) -> Line2D:
    """Draws the cumulative distribution of the delays, up to `end` ms."""
    delays, packets = np.array(sorted(counts.items())).T
    shares = [0, *packets.cumsum() / packets.sum(), 1]
    return axes.step([0, *delays, end], shares, where="post", **style)[0]


RUN_FIGURES = (
    space_time,
    motion,
    flow_density,
    coverage,
    delivery,
    delay,
    cellular_delay,
    awareness,
    *PACKET_LEVEL_FIGURES,
    age,
)


def _which_cars(digest: Digest) -> str:
    text = ""
    if len(digest.featured) < len(digest.names):
        text = f" The grey band spans all {counted(len(digest.names), 'vehicle')}."
        text += " The lines are those around the first collision or the smallest gap."
    return f"{text} One sample in {digest.stride} is drawn." if digest.stride > 1 else text


def _over_time(digest: Digest, panels: dict[str, str], samples: Table) -> Figure | None:
    """Draws a line for each featured car, over a band of `samples` if there are other cars."""
    panels = {name: label for name, label in panels.items() if np.isfinite(samples[name]).any()}
    if not panels:
        return None
    figure, stack = stacked(len(panels), left=0.6, right=1.35, top=0.28)
    cars = {car: select(samples, samples["car"] == digest.numbers[car]) for car in digest.featured}
    colours = colormaps["viridis"](np.linspace(0, 0.88, len(cars)))
    legend: dict[str, Any] = {}
    marks: dict[str, Any] = {}
    for axes, (name, label) in zip(stack, panels.items(), strict=True):
        if len(cars) < len(digest.names):
            time, low, high, mean = binned(samples["time"], samples[name])
            legend["all vehicles"] = axes.fill_between(time, low, high, color="#dcdcdc", lw=0)
            (legend["their mean"],) = axes.plot(time, mean, "--", color="#555555", lw=0.8, zorder=3)
        for (car, own), colour in zip(cars.items(), colours, strict=True):
            if len(own["time"]):
                (legend[car],) = axes.plot(*thinned(own["time"], own[name]), color=colour)
        finish_panel(axes, label, -0.082)
        if line := mark_warm_up(axes, digest.results):
            marks["warm-up ends"] = line
    start, end = digest.results.run["begin"], samples["time"][-1]
    stack[-1].set_xlim(start, max([end, *digest.events["time"][-1:]]))
    legend |= marks | _mark_outages(digest, stack) | _mark_events(digest, figure)
    labels = [shortened(text, 18) for text in legend]
    stack[0].legend(legend.values(), labels, loc="upper left", bbox_to_anchor=(1.005, 1.1))
    return figure


def _mark_outages(digest: Digest, stack: list[Axes]) -> dict[str, Any]:
    run, legend = digest.results.run, {}
    begin, last = stack[0].get_xlim()  # An outage's times count from the run's beginning.
    direct, cellular = run["scenario"]["v2x"], run["scenario"]["cellular"] or {"outages": []}
    for number, outage in enumerate([*direct["outages"], *cellular["outages"]]):
        if outage["position"]:
            continue  # Each car meets an area at its own time, which the data's age shows.
        start = begin + outage["start"]
        end = last if outage["end"] is None else min(begin + outage["end"], last)
        label = "outage, some cars" if outage["vehicles"] else "outage"
        colour = COLOURS[4 if outage["vehicles"] else 1]
        if number >= len(direct["outages"]):
            label, colour = "cellular outage", COLOURS[0]
        if start < end:
            for axes in stack:
                legend[label] = axes.axvspan(start, end, color=colour, alpha=0.14, lw=0)
    return legend


def _mark_events(digest: Digest, figure: Figure) -> dict[str, Any]:
    """Puts markers above the first panel, and rules through all panels if the events are few."""
    stack, legend = figure.axes, {}
    start, end = stack[0].get_xlim()
    for event, (label, marker, colour, height) in MARKS.items():
        times = digest.happened(event)["time"]
        _, apart = np.unique((times * 200 / (end - start)).round(), return_index=True)
        if not len(times := times[apart]):
            continue
        style: dict[str, Any] = {"color": colour, "ms": 4, "clip_on": False, "scaley": False}
        above = offset_copy(stack[0].get_xaxis_transform(), figure, y=height, units="points")
        ones = np.ones(len(times))
        (legend[label],) = stack[0].plot(times, ones, marker, transform=above, **style)
        if len(times) <= _MOST_RULES:
            for axes, time in product(stack, times):
                axes.axvline(time, color=colour, linewidth=0.6, linestyle=":")
    return legend


def binned(time: Column, values: Column) -> tuple[Column, Column, Column, Column]:
    """Returns the start of each stretch of time, and the least, greatest and mean value in it."""
    starts = np.unique(np.searchsorted(time, np.linspace(time[0], time[-1], _BINS)))
    known = np.add.reduceat(np.where(np.isfinite(values), 1, 0), starts)
    mean = np.add.reduceat(np.nan_to_num(values), starts) / np.where(known, known, np.nan)
    return time[starts], np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts), mean


def thinned(time: Column, values: Column) -> tuple[Column, Column]:
    """Returns fewer points of a long line, with every peak kept."""
    if len(time) <= 2 * _BINS:
        return time, values
    time, low, high, _ = binned(time, values)
    return time.repeat(2), np.column_stack([low, high]).ravel()
