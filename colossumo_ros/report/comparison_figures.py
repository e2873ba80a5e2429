"""Runs drawn over each other. Each function returns a figure with its caption, or None."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import COLOURS, COLUMN, PAGE, Drawn, shortened, sized
from colossumo_ros.report.figures import binned, delay_curve, thinned
from colossumo_ros.report.marks import WARM_UP_CAPTION, mark_warm_up
from colossumo_ros.results.tables import Column

Runs = dict[str, Digest]  # by name
Curve = Callable[[Digest], tuple[Column, Column]]  # gives a run's times and values

# Runs that agree lie on top of each other, and a paper may be printed in grey.
_DASHES = ("-", (0, (4, 2)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5)))


def motion(runs: Runs) -> Drawn:
    ends = [cars for digest in runs.values() for cars in digest.platoons.values()]
    shared = [c for cars in ends for c in cars[::-1] if all(c in d.numbers for d in runs.values())]
    followed = all(np.isfinite(digest.followers_gaps).any() for digest in runs.values())
    panels: dict[str, Curve] = {
        "Mean speed (m/s)": lambda digest: _mean(digest, digest.samples["speed"]),
        "Smallest gap (m)": lambda digest: _least(
            digest, digest.followers_gaps if followed else digest.samples["gap"]
        ),
    }
    caption = "The mean speed of all vehicles, and the smallest gap "
    caption += "ahead of any platoon's follower." if followed else "on the road."
    if shared:
        car = shared[0]
        for column, label in (("speed", "speed (m/s)"), ("acceleration", "accel. (m/s²)")):
            panels[f"{shortened(car, 8)}: {label}"] = _of_car(car, column)
        caption += f" Below them is {car}, the first platoon's last car that every run has."
    return _over_time(runs, panels, caption)


def age(runs: Runs) -> Drawn:
    panels: dict[str, Curve] = {
        "Leader's data age (s)": lambda digest: _oldest(digest, "leader_peak"),
        "Front car's data age (s)": lambda digest: _oldest(digest, "front_peak"),
    }
    return _over_time(runs, panels, "The oldest data that any controller was using.", floor=0)


def delivery(runs: Runs) -> Drawn:
    axes, lines = _small_axes(runs), {}
    for index, (name, digest) in enumerate(runs.items()):
        table = digest.results.delivery
        if (tried := table["attempted"] > 0).any():
            ratio = table["received"][tried] / table["attempted"][tried]
            marks: dict[str, Any] = {"marker": "osD^v<>"[index], "ms": 3.5, "mfc": "none"}
            (lines[name],) = axes.plot(table["distance"][tried], ratio, **marks, **_style(index))
    axes.set(xlabel="Distance (m)", ylabel="Delivery ratio", ylim=(-0.03, 1.03))
    return _finished(axes, lines, runs, "Delivery by distance, in 25 m bins.")


def delay(runs: Runs) -> Drawn:
    axes, lines = _small_axes(runs), {}
    end = max(1.2 * max(max(d.delays, default=0) for d in runs.values()), 1)
    for index, (name, digest) in enumerate(runs.items()):
        if digest.delays:
            (lines[name],) = axes.step(*delay_curve(digest, end), where="post", **_style(index))
    axes.set(xlabel="Delay (ms)", ylabel="Share of delivered packets", xlim=(-0.01 * end, end))
    return _finished(axes, lines, runs, "Cumulative delay of the packets that were listened for.")


COMPARISON_FIGURES: tuple[Callable[[Runs], Drawn], ...] = (motion, delivery, delay, age)


def _style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "linestyle": _DASHES[index % len(_DASHES)]}


def _small_axes(runs: Runs) -> Axes:
    legend = 0.17 * ((len(runs) + 1) // 2)
    return sized(COLUMN, 2.3 + legend, left=0.55, right=0.15, top=0.12 + legend).subplots()


def _finished(
    axes: Axes, lines: dict[str, Any], runs: Runs, caption: str, wide: bool = False
) -> Drawn:
    """Adds the legend, and says which runs have nothing to show."""
    figure = axes.figure
    if not (lines and isinstance(figure, Figure)):
        return None
    labels = [shortened(name, 26) for name in lines]
    figure.legend(
        lines.values(),
        labels,
        loc="upper center",
        ncols=4 if wide else 2,
        borderaxespad=0.1,
        columnspacing=1,
    )
    if absent := [name for name in runs if name not in lines]:
        caption += f" No data in {', '.join(absent)}."
    return figure, caption


def _over_time(
    runs: Runs,
    panels: dict[str, Curve],
    caption: str,
    floor: float | None = None,
) -> Drawn:
    sampled = {name: digest for name, digest in runs.items() if len(digest.samples["time"])}
    curves = {
        label: {
            name: curve for name, d in sampled.items() if np.isfinite((curve := of(d))[1]).any()
        }
        for label, of in panels.items()
    }
    if not (curves := {label: each for label, each in curves.items() if each}):
        return None
    top = 0.12 + 0.17 * ((len(runs) + 3) // 4)
    figure = sized(PAGE, 0.42 + top + 1.4 * max(len(curves), 2), left=0.7, right=0.15, top=top)
    stack, lines = figure.subplots(len(curves), sharex=True, squeeze=False)[:, 0], {}
    figure.subplots_adjust(hspace=0.12)
    for axes, (label, each) in zip(stack, curves.items(), strict=True):
        for name, curve in each.items():
            (lines[name],) = axes.plot(*curve, **_style(list(runs).index(name)))
        warmed_up = [mark_warm_up(axes, digest) for digest in sampled.values()]
        axes.set_ylabel(label)
        axes.yaxis.set_label_coords(-0.075, 0.5)
        axes.margins(x=0)
        # Without this, the last digit of a steady value would fill the panel.
        low, high = axes.get_ylim()
        margin = max(0.1 - (high - low), 0) / 2
        axes.set_ylim(low - margin if floor is None else floor, high + margin)
    stack[-1].set_xlabel("Time (s)")
    if any(warmed_up):
        caption += WARM_UP_CAPTION
    return _finished(stack[0], {n: lines[n] for n in runs if n in lines}, runs, caption, wide=True)


def _of_car(car: str, column: str) -> Curve:
    return lambda digest: thinned(digest.of(car)["time"], digest.of(car)[column])


def _mean(digest: Digest, values: Column) -> tuple[Column, Column]:
    time, _, _, mean = binned(digest.samples["time"], values)
    return time, mean


def _least(digest: Digest, values: Column) -> tuple[Column, Column]:
    time, least, _, _ = binned(digest.samples["time"], values)
    return time, least


def _oldest(digest: Digest, column: str) -> tuple[Column, Column]:
    ages = digest.results.ages
    if not len(ages["time"]):
        return ages["time"], ages[column]
    time, _, most, _ = binned(ages["time"], ages[column])
    return time, most
