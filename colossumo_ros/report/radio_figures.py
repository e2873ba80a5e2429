"""Draws the figures of a run at packet level. Each returns None for any other run."""

import math

import numpy as np

from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import (
    COLOURS,
    WARM_UP_CAPTION,
    Drawn,
    mark_warm_up,
    small_plot,
)
from colossumo_ros.results.tables import select

_MOST_POINTS = 600
_CAUSES = {
    "interference": COLOURS[1],
    "jamming": "#1c1c1c",
    "half_duplex": COLOURS[4],
    "weak_signal": "#bbbbbb",
    "queue": COLOURS[3],
    "outage": COLOURS[6],
    "range": COLOURS[5],
    "channel": COLOURS[2],
    "loss": COLOURS[0],
}


def load(digest: Digest) -> Drawn:
    table = digest.results.load
    if not len(table["time"]):
        return None
    every = math.ceil(len(table["time"]) / _MOST_POINTS)
    starts = np.arange(0, len(table["time"]), every)
    counts = np.diff(starts, append=len(table["time"]))
    time, mean = (np.add.reduceat(table[name], starts) / counts for name in ("time", "busy_ratio"))
    highest = np.maximum.reduceat(table["highest"], starts)
    figure, axes = small_plot("Time (s)", "Channel busy ratio", top=0.28)
    axes.plot(time, highest, color=COLOURS[1], linewidth=0.6, label="busiest radio")
    axes.plot(time, mean, color=COLOURS[0], label="mean")
    axes.set_ylim(0, min(max(highest.max() * 1.15, 0.01), 1.03))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=2)
    caption = "The share of each 100 ms for which radios sensed the channel busy."
    return figure, caption + (WARM_UP_CAPTION if mark_warm_up(axes, digest.results) else "")


def losses(digest: Digest) -> Drawn:
    table = digest.results.fates
    distances, place = np.unique(table["distance"], return_inverse=True)
    causes = [cause for cause in _CAUSES if cause in table["fate"]]
    if not causes:
        return None
    top = 0.14 + 0.15 * math.ceil(len(causes) / 3)
    figure, axes = small_plot("Distance (m)", "Share lost", top=top)
    below = np.zeros(len(distances))
    for cause in causes:
        lost = np.bincount(place, np.where(table["fate"] == cause, table["links"], 0))
        share = lost / np.maximum(np.bincount(place, table["links"]), 1)
        label = cause.replace("_", " ")
        axes.bar(distances, share, 25, below, color=_CAUSES[cause], label=label, linewidth=0)
        below += share
    axes.set_ylim(0, min(below.max() * 1.1, 1.03))
    axes.legend(loc="lower center", bbox_to_anchor=(0.45, 0.98), ncols=3, columnspacing=1)
    return figure, "Losses by cause in 25 m bins, over all equipped pairs, listening or not."


def access_delay(digest: Digest) -> Drawn:
    caption = "The time from an application's sending to the start of its frame on the air."
    return _exceeding(digest, "access_delay", "Access delay (ms)", 1000, caption)


def reception_gaps(digest: Digest) -> Drawn:
    caption = "The time between two packets that a radio received from one sender within 300 m."
    return _exceeding(digest, "reception_gap", "Gap between receptions (s)", 1, caption)


PACKET_LEVEL_FIGURES = losses, load, access_delay, reception_gaps


def _exceeding(digest: Digest, kind: str, label: str, scale: float, caption: str) -> Drawn:
    """Draws the share of waits that are longer, on a log scale, since the rare long ones matter."""
    table = select(digest.results.waits, digest.results.waits["kind"] == kind)
    if not (total := table["count"].sum()):
        return None
    figure, axes = small_plot(label, "Share that is longer", left=0.68)
    least = min(max(0.5 / total, 0.5e-4), 0.05)
    longer = np.maximum(1 - table["count"].cumsum() / total, least / 2)
    times = table["seconds"] * scale
    axes.step([0, *times], [1, *longer], where="post", color=COLOURS[0])
    axes.set(yscale="log", ylim=(least, 1.5), xlim=(0, times[-1] * 1.05 or 1))
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}")
    axes.minorticks_off()
    return figure, caption
