"""A run's figures. Each function returns one with its caption, or None if it has no data."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import COLOURS, COLUMN, PAGE, Drawn, shortened, sized
from colossumo_ros.report.marks import mark_warm_up
from colossumo_ros.report.radio_figures import access_delay, load, losses, reception_gaps
from colossumo_ros.report.traffic_figures import flow_density, space_time
from colossumo_ros.results.quantities import counted
from colossumo_ros.results.reading import RunResults
from colossumo_ros.results.tables import Column, Table, select

# Each marked event's name in the legend, its marker, its colour and its height in points.
MARKS = {
    "collision": ("collision", "X", "#c00000", 17),
    "fallback": ("fallback", "v", "#E69F00", 11),
    "recovered": ("recovered", "^", "#009E73", 5),
    "maneuver_completed": ("manoeuvre done", "D", "#0072B2", 5),
    "maneuver_aborted": ("manoeuvre aborted", "s", "#CC79A7", 11),
}
_BINS = 1200  # along a time axis: about one for each pixel
_MOST_RULES = 8  # of one kind of event; more would hide the curves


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
    panels = {"leader_age": "Leader's data age (s)", "front_age": "Front car's data age (s)"}
    figure = _over_time(digest, panels, digest.ages)
    caption = "The age of the data that each controller had been fed, as a mean over each second."
    return (figure, caption + _which_cars(digest)) if figure else None


def delivery(digest: Digest) -> Drawn:
    table = digest.results.delivery
    tried = table["attempted"] > 0
    if not tried.any():
        return None
    figure = sized(COLUMN, 2.3, left=0.55, right=0.15, top=0.1)
    axes = figure.subplots()
    ratio = table["received"][tried] / table["attempted"][tried]
    axes.plot(table["distance"][tried], ratio, "o-", color=COLOURS[0], markersize=2.5)
    axes.set(xlabel="Distance (m)", ylabel="Delivery ratio", ylim=(-0.03, 1.03))
    return figure, (
        "Delivery of the packets that went on the air, by distance in 25 m bins, over "
        f"{counted_links(digest.results)}."
    )


def counted_links(results: RunResults) -> str:
    """Which links a run's delivery.csv counts. A node reports only what it listens for."""
    on_nodes = (results.summary.get("colosseum") or {}).get("clock_offsets")
    return (
        "the links that were listened for" if on_nodes else "all equipped pairs, listening or not"
    )


def delay(digest: Digest) -> Drawn:
    if not digest.delays:
        return None
    end = max(max(digest.delays) * 1.2, 1)
    figure = sized(COLUMN, 2.3, left=0.55, right=0.15, top=0.1)
    axes = figure.subplots()
    axes.step(*delay_curve(digest, end), where="post", color=COLOURS[0])
    axes.set(xlabel="Delay (ms)", ylabel="Share of delivered packets", xlim=(0, end))
    fates = ", ".join(f"{fate} {count:,}" for fate, count in digest.fates.most_common())
    return figure, f"Cumulative delay of the packets that were listened for. Their fates: {fates}."


def delay_curve(digest: Digest, end: float) -> tuple[list[float], list[float]]:
    """The steps of the cumulative distribution, up to `end` ms."""
    delays, packets = np.array(sorted(digest.delays.items())).T
    return [0, *delays, end], [0, *packets.cumsum() / packets.sum(), 1]


RUN_FIGURES: tuple[Callable[[Digest], Drawn], ...] = (
    space_time,
    motion,
    flow_density,
    delivery,
    delay,
    losses,
    load,
    access_delay,
    reception_gaps,
    age,
)


def _which_cars(digest: Digest) -> str:
    text = ""
    if len(digest.featured) < len(digest.names):
        text = f" The grey band spans all {counted(len(digest.names), 'vehicle')}."
        text += " The lines are those around the first collision or the smallest gap."
    return text + f" One sample in {digest.stride} is drawn." * (digest.stride > 1)


def _over_time(digest: Digest, panels: dict[str, str], samples: Table) -> Figure | None:
    """A line for each featured car, over a band of `samples` if there are other cars."""
    panels = {name: label for name, label in panels.items() if np.isfinite(samples[name]).any()}
    if not panels:
        return None
    figure = sized(PAGE, 0.7 + 1.4 * max(len(panels), 2), left=0.6, right=1.35, top=0.28)
    stack = list(figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0])
    figure.subplots_adjust(hspace=0.12)
    cars = {car: select(samples, samples["car"] == digest.numbers[car]) for car in digest.featured}
    colours = colormaps["viridis"](np.linspace(0, 0.88, len(cars)))
    legend: dict[str, Any] = {}
    for axes, (name, label) in zip(stack, panels.items(), strict=True):
        if len(cars) < len(digest.names):
            time, low, high, mean = binned(samples["time"], samples[name])
            legend["all vehicles"] = axes.fill_between(time, low, high, color="#dcdcdc", lw=0)
            (legend["their mean"],) = axes.plot(time, mean, "--", color="#555555", lw=0.8, zorder=3)
        for (car, own), colour in zip(cars.items(), colours, strict=True):
            if len(own["time"]):
                (legend[car],) = axes.plot(*thinned(own["time"], own[name]), color=colour)
        axes.set_ylabel(label)
        axes.yaxis.set_label_coords(-0.082, 0.5)
        # Without this, the last digit of a steady value would fill the panel.
        bottom, top = axes.get_ylim()
        margin = max(0.1 - (top - bottom), 0) / 2
        axes.set_ylim(0 if name.endswith("_age") else bottom - margin, top + margin)
    start, end = digest.results.run.get("begin", 0), samples["time"][-1]
    stack[-1].set(xlabel="Time (s)", xlim=(start, max([end, *digest.events["time"][-1:]])))
    legend |= _mark_warm_up(digest, stack) | _mark_outages(digest, stack)
    legend |= _mark_events(digest, figure)
    labels = [shortened(text, 18) for text in legend]
    stack[0].legend(legend.values(), labels, loc="upper left", bbox_to_anchor=(1.005, 1.1))
    return figure


def _mark_warm_up(digest: Digest, stack: list[Axes]) -> dict[str, Any]:
    lines = [mark_warm_up(axes, digest) for axes in stack]
    return {"warm-up ends": lines[0]} if lines[0] else {}


def _mark_outages(digest: Digest, stack: list[Axes]) -> dict[str, Any]:
    run, legend = digest.results.run, {}
    begin, last = stack[0].get_xlim()  # an outage's times count from the run's beginning
    for outage in run["scenario"].get("v2x", {}).get("outages", []):
        if outage.get("position"):
            continue  # each car meets an area at its own time, which the data's age shows
        start = begin + outage["start"]
        end = last if outage["end"] is None else min(begin + outage["end"], last)
        label = "outage, some cars" if outage.get("vehicles") else "outage"
        colour = COLOURS[4 if outage.get("vehicles") else 1]
        for axes in stack if start < end else ():
            legend[label] = axes.axvspan(start, end, color=colour, alpha=0.14, lw=0)
    return legend


def _mark_events(digest: Digest, figure: Figure) -> dict[str, Any]:
    """Rows of markers above the first panel, and a rule through all panels if they are few."""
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
        for axes in stack:
            for time in times if len(times) <= _MOST_RULES else ():
                axes.axvline(time, color=colour, linewidth=0.6, linestyle=":")
    return legend


def binned(time: Column, values: Column) -> tuple[Column, Column, Column, Column]:
    """Each stretch of time's start, and the least, greatest and mean value in it."""
    starts = np.unique(np.searchsorted(time, np.linspace(time[0], time[-1], _BINS)))
    known = np.add.reduceat(np.isfinite(values).astype(int), starts)
    mean = np.add.reduceat(np.nan_to_num(values), starts) / np.where(known, known, np.nan)
    return time[starts], np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts), mean


def thinned(time: Column, values: Column) -> tuple[Column, Column]:
    """Fewer points of a long line, with every peak kept."""
    if len(time) <= 2 * _BINS:
        return time, values
    time, low, high, _ = binned(time, values)
    return time.repeat(2), np.column_stack([low, high]).ravel()
