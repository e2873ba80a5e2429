"""Draws runs over each other. Each function returns a figure with its caption, or None."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from colossumo_ros.core.packets import CELLULAR, DIRECT, Via
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import (
    AGES,
    COLOURS,
    COLUMN,
    WARM_UP_CAPTION,
    Drawn,
    finish_panel,
    mark_warm_up,
    shortened,
    small_plot,
    stacked,
)
from colossumo_ros.report.figures import (
    DELAY_AXES,
    DELIVERY_AXES,
    binned,
    plot_delay,
    plot_delivery,
    thinned,
)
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
        "Mean speed (m/s)": _mean_speed,
        "Smallest gap (m)": partial(_least_gap, followed),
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
    panels: dict[str, Curve] = {label: partial(_oldest, car) for car, label in AGES.items()}
    return _over_time(runs, panels, "The oldest data that any controller was using.")


def delivery(runs: Runs) -> Drawn:
    (figure, axes), lines = _small_plot(runs, *DELIVERY_AXES), {}
    for index, (name, digest) in enumerate(runs.items()):
        style = {"marker": "osD^v<>"[index], "ms": 3.5, "mfc": "none", **_style(index)}
        if line := plot_delivery(axes, digest, **style):
            lines[name] = line
    return _finished(figure, lines, runs, "Delivery by distance, in 25 m bins.")


def delay(runs: Runs, via: Via = DIRECT) -> Drawn:
    (figure, axes), lines = _small_plot(runs, *DELAY_AXES[via]), {}
    end = max(1.2 * max(max(d.delays[via], default=0) for d in runs.values()), 1)
    for index, (name, digest) in enumerate(runs.items()):
        if digest.delays[via]:
            lines[name] = plot_delay(axes, digest.delays[via], end, **_style(index))
    axes.set_xlim(-0.01 * end, end)
    return _finished(
        figure, lines, runs, f"Cumulative delay of the {via} packets that were listened for."
    )


def cellular_delay(runs: Runs) -> Drawn:
    return delay(runs, CELLULAR)


COMPARISON_FIGURES = (motion, delivery, delay, cellular_delay, age)


def _style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "linestyle": _DASHES[index % len(_DASHES)]}


def _small_plot(runs: Runs, x: str, y: str) -> tuple[Figure, Axes]:
    legend = 0.17 * ((len(runs) + 1) // 2)
    return small_plot(x, y, top=0.12 + legend, height=2.3 + legend)


def _finished(figure: Figure, lines: dict[str, Any], runs: Runs, caption: str) -> Drawn:
    """Adds the legend, and says which runs have nothing to show."""
    if not lines:
        return None
    labels = [shortened(name, 26) for name in lines]
    spacing = {"borderaxespad": 0.1, "columnspacing": 1}
    columns = 4 if figure.get_figwidth() > COLUMN else 2
    figure.legend(lines.values(), labels, loc="upper center", ncols=columns, **spacing)
    if absent := [name for name in runs if name not in lines]:
        caption += f" No data in {', '.join(absent)}."
    return figure, caption


def _over_time(runs: Runs, panels: dict[str, Curve], caption: str) -> Drawn:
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
    (figure, stack), lines = stacked(len(curves), left=0.7, right=0.15, top=top), {}
    for axes, (label, each) in zip(stack, curves.items(), strict=True):
        for name, curve in each.items():
            (lines[name],) = axes.plot(*curve, **_style(list(runs).index(name)))
        warmed_up = [mark_warm_up(axes, digest.results) for digest in sampled.values()]
        axes.margins(x=0)
        finish_panel(axes, label, -0.075)
    if any(warmed_up):
        caption += WARM_UP_CAPTION
    return _finished(figure, {n: lines[n] for n in runs if n in lines}, runs, caption)


def _of_car(car: str, column: str) -> Curve:
    return lambda digest: thinned(digest.of(car)["time"], digest.of(car)[column])


def _mean_speed(digest: Digest) -> tuple[Column, Column]:
    time, _, _, mean = binned(digest.samples["time"], digest.samples["speed"])
    return time, mean


def _least_gap(of_followers: bool, digest: Digest) -> tuple[Column, Column]:
    values = digest.followers_gaps if of_followers else digest.samples["gap"]
    time, least, _, _ = binned(digest.samples["time"], values)
    return time, least


def _oldest(car: str, digest: Digest) -> tuple[Column, Column]:
    ages, column = digest.results.ages, f"{car}_peak"
    if not len(ages["time"]):
        return ages["time"], ages[column]
    time, _, most, _ = binned(ages["time"], ages[column])
    return time, most
