"""Draws traffic as a whole: a space-time diagram, and flow against density."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from colossumo_ros.report.corridor import Corridor, busiest_corridor
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import (
    PAGE,
    WARM_UP_CAPTION,
    Drawn,
    mark_warm_up,
    shortened,
    sized,
    small_plot,
)
from colossumo_ros.results.tables import Column

_PIXELS = (1100, 500)  # along time and along the road
_MOST_DRAWN = 400_000  # samples, beyond which the picture shows means and not trajectories
_CELL_SECONDS, _CELL_METRES = 20.0, 50.0  # the least size of a cell
_MOST_CELLS = 60  # along each axis
_COLOURS = "viridis"


def space_time(digest: Digest) -> Drawn:
    if not (corridor := busiest_corridor(digest)):
        return None
    time, position, speed = (corridor.samples[name] for name in ("time", "position", "speed"))
    if not (np.ptp(time) and np.ptp(position)):
        return None
    figure = sized(PAGE, 3.4, left=0.65, right=0.1, top=0.1)
    axes = figure.subplots()
    scale = {"cmap": _COLOURS, "vmin": 0, "vmax": max(speed.max(), 1)}
    if len(time) <= _MOST_DRAWN:
        order = np.argsort(-speed, kind="stable")  # Slow ones go on top, so that a queue shows.
        size = float(np.clip(20_000 / len(time), 0.3, 4))
        dots = axes.scatter(time[order], position[order], size, speed[order], lw=0, **scale)
    else:
        count, *edges = np.histogram2d(time, position, _PIXELS)
        total = np.histogram2d(time, position, _PIXELS, weights=speed)[0]
        dots = axes.pcolormesh(*edges, (total / np.where(count, count, np.nan)).T, **scale)  # type: ignore[assignment]
    dots.set_rasterized(True)
    whole = MaxNLocator(6, integer=True)  # decimals would push the label off the page
    figure.colorbar(dots, ax=axes, label="Speed (m/s)", pad=0.015, fraction=0.07, ticks=whole)
    axes.set(xlabel="Time (s)", ylabel="Position (m)", xlim=(time.min(), time.max()))
    axes.set_ylim(position.min(), position.max())
    axes.grid(False)
    caption = f"Every vehicle in all lanes {_named(corridor)}."
    if mark_warm_up(axes, digest.results):
        caption += WARM_UP_CAPTION
    return figure, caption


def flow_density(digest: Digest) -> Drawn:
    corridor = busiest_corridor(digest)
    if not corridor or not (found := edie_cells(digest, corridor)):
        return None
    density, flow, (seconds, metres) = found
    figure, axes = small_plot("Density (vehicles/km)", "Flow (vehicles/h)", left=0.62)
    top = max(corridor.samples["speed"].max(), 1)
    axes.scatter(density, flow, 8, flow / density / 3.6, cmap=_COLOURS, vmin=0, vmax=top, lw=0)
    axes.set(xlim=(0, 1.05 * density.max()), ylim=(0, 1.08 * max(flow.max(), 1)))
    return figure, (
        f"Flow and density over all lanes, by Edie's definitions, in cells of {metres:.0f} m and "
        f"{seconds:.0f} s of the space-time diagram, after any warm-up. Colours are speeds."
    )


def edie_cells(
    digest: Digest, corridor: Corridor
) -> tuple[Column, Column, tuple[float, float]] | None:
    """Returns the density and flow in each occupied cell, and a cell's seconds and metres.

    They are the time that vehicles spend in it, and the distance that they cover, over its area.
    """
    instants = np.unique(digest.samples["time"])
    instants = instants[instants > digest.results.measured_from]
    time, position, speed = (corridor.samples[name] for name in ("time", "position", "speed"))
    if len(instants) < 2 or np.ptp(position) < _CELL_METRES:
        return None
    interval = np.ptp(instants) / (len(instants) - 1)
    # Each cell has a whole number of instants, or its figures would beat against the sampling.
    across = max(round(_CELL_SECONDS / interval), len(instants) // _MOST_CELLS, 1)
    bounds = np.append(instants, instants[-1] + interval)[::across] - interval / 2
    cells = int(np.clip(np.ptp(position) // _CELL_METRES, 1, _MOST_CELLS))
    stretches = np.linspace(position.min(), position.max(), cells + 1)
    if len(bounds) < 2:
        return None
    count = np.histogram2d(time, position, (bounds, stretches))[0].ravel()
    speeds = np.histogram2d(time, position, (bounds, stretches), weights=speed)[0].ravel()
    metres, used = float(stretches[1] - stretches[0]), count > 0
    if not used.any():
        return None
    share = across * metres
    return count[used] / share * 1000, speeds[used] / share * 3600, (across * interval, metres)


def _named(corridor: Corridor) -> str:
    edges = [shortened(edge) for edge in corridor.edges if not edge.startswith(":")] or ["none"]
    if len(edges) == 1:
        return f"of edge {edges[0]}"
    return f"of the way from edge {edges[0]} to {edges[-1]}"
