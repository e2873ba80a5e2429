"""Works out who had each warning when, for the report's figure and its replay."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from colossumo_ros.core.events import WarningHeard, WarningSent, WarningUpdated
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import COLOURS, Drawn, shortened, small_plot
from colossumo_ros.results.tables import Column, joined

_MOST_WARNINGS = 6
_FOR_EVER = 1e12  # s, since JSON has no infinity
_SOONEST = 0.001  # s, the clock's resolution
_POINTS = 300  # of a curve: so many on a log scale, on a linear one, and at receptions


@dataclass
class Spread:
    """One warning: a DENM's event, or all the emergencies of one name."""

    sender: str
    cause: str
    start: float
    end: float = math.inf
    areas: list[list[float]] = field(default_factory=list)  # from when, x, y and the radius
    had: dict[str, float] = field(default_factory=dict)  # when each radio first had it
    # From when until when each receiver held a copy that had not expired.
    held: dict[str, list[list[float]]] = field(default_factory=dict)

    def receive(self, radio: str, time: float, until: float) -> None:
        """Takes a radio's receptions in order of time. Each replaces the copy that it held."""
        self.had.setdefault(radio, time)
        spans = self.held.setdefault(radio, [])
        if spans and spans[-1][1] >= time:
            spans[-1][1] = until
        else:
            spans.append([time, until])

    @property
    def label(self) -> str:
        return f"{shortened(self.cause, 20)}, from {shortened(self.sender, 14)} at {self.start:g} s"


def spreads(digest: Digest) -> tuple[list[Spread], int]:
    """Returns the run's first warnings, and how many it had in all."""
    found: dict[str, Spread] = {}
    sent = digest.happened(WarningSent.NAME)
    heard = joined(digest.happened(event.NAME) for event in (WarningHeard, WarningUpdated))
    for vehicle, said in zip(sent["vehicle"], sent["details"], strict=True):
        spread = found.setdefault(said["warning"], Spread(vehicle, said["cause"], said["at"]))
        spread.receive(vehicle, said["at"], _FOR_EVER)
        if "area" in said:
            spread.end = said.get("until", math.inf)
            spread.areas.append([said["at"], *said["area"]])
    receptions = zip(heard["vehicle"], heard["details"], strict=True)
    for vehicle, said in sorted(receptions, key=lambda reception: reception[1]["at"]):
        if said["warning"] in found:  # One from another stack has no sender in the run.
            found[said["warning"]].receive(vehicle, said["at"], said.get("until", _FOR_EVER))
    return list(found.values())[:_MOST_WARNINGS], len(found)


def coverage(digest: Digest) -> Drawn:
    """Draws the share of the radios in each warning's area that hold it, against its age."""
    first, count = spreads(digest)
    curves = [(spread.label, *coverage_of(digest, spread)) for spread in first]
    if not (curves := [curve for curve in curves if np.isfinite(curve[2]).any()]):
        return None
    top = 0.14 + 0.155 * len(curves)
    labels = "Time since the warning was raised (s)", "Share of radios that have it"
    figure, axes = small_plot(*labels, top=top, height=2.1 + top)
    lines = [
        axes.step(ages, shares, where="post", color=colour)[0]
        for (_, ages, shares), colour in zip(curves, COLOURS, strict=False)
    ]
    # Radio takes milliseconds, and traffic seconds to come within reach. A log scale shows both.
    soonest = min(ages[np.argmax(shares > 0)] for _, ages, shares in curves)
    axes.set(xscale="log" if soonest < 1 else "linear", ylim=(-0.03, 1.03))
    axes.set_xlim(left=max(soonest / 3, _SOONEST) if soonest < 1 else 0)
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
    axes.minorticks_off()
    names = [label for label, *_ in curves]
    axes.legend(lines, names, loc="lower left", bbox_to_anchor=(-0.04, 0.98), labelspacing=0.3)
    caption = (
        "Coverage of each warning while it lasted, among the other radios that were in a DENM's "
        "area at that moment, or anywhere for an emergency, listening or not. A copy that "
        "has expired does not count."
    )
    if count > len(first):
        caption += f" These are the first {len(first)} of {count:,} warnings."
    return figure, caption


def coverage_of(digest: Digest, spread: Spread) -> tuple[Column, Column]:
    """Returns ages of a warning, and its coverage at each. That is NaN with nobody in its area."""
    results = digest.results
    ended = results.run["begin"] + (results.summary["simulated_time"] or 0)
    ended = max([ended, *digest.instants[0][-1:], *spread.had.values()])
    longest = max(min(spread.end, ended) - spread.start, _SOONEST)
    spaced = [*np.geomspace(_SOONEST, longest, _POINTS), *np.linspace(0, longest, _POINTS)]
    changes = [time for spans in spread.held.values() for span in spans for time in span]
    delays = np.sort(changes) - spread.start
    delays = np.quantile(delays, np.linspace(0, 1, _POINTS), method="nearest")
    ages = np.unique(np.clip([*spaced, *delays], 0, longest))
    ages = ages[ages > _SOONEST / 2]
    times = spread.start + ages + 1e-7  # The margin outweighs the rounding of that sum.
    times = np.minimum(times, spread.end - 1e-7)  # At its very end, every copy has expired.
    names, places = _radios_at(digest, times)
    holds = np.zeros((len(names), len(times)), bool)
    for row, name in enumerate(names):
        for start, end in spread.held.get(name, ()):
            holds[row] |= (start <= times) & (times < end)
    others = np.array([name != spread.sender for name in names], bool)
    starts, shares = [area[0] for area in spread.areas], []
    for time, (who, x, y), holding in zip(times, places, holds.T, strict=True):
        counted = others[who]
        if spread.areas:
            _, x0, y0, radius = spread.areas[int(np.searchsorted(starts, time, "right")) - 1]
            counted &= np.hypot(x - x0, y - y0) <= radius
        shares.append(np.mean(holding[who[counted]]) if counted.any() else math.nan)
    return ages, np.array(shares)


def _radios_at(digest: Digest, times: Column) -> tuple[list[str], list[list[Column]]]:
    """Returns names and, for each time, the radios' places in those names, their x and their y."""
    instants, stations = digest.instants[0], digest.results.run["roadside"]
    latest = times
    if len(instants):
        latest = instants[np.maximum(np.searchsorted(instants, times, "right") - 1, 0)]
    names, poses = digest.poses(np.unique(latest))
    fixed = [len(names) + np.arange(len(stations)), *np.reshape([*stations.values()], (-1, 2)).T]
    names = [*names, *stations]
    radios = digest.results.radios
    changes = zip(radios["vehicle"], radios["on"], radios["time"], strict=True)
    latest_change = {name: math.inf if on else time for name, on, time in changes}
    gone = np.array([latest_change.get(name, -math.inf) for name in names])
    places = []
    for time, instant in zip(times, latest, strict=True):
        rows = slice(*(np.searchsorted(poses["time"], instant, side) for side in ("left", "right")))
        moving = [poses[name][rows] for name in ("car", "x", "y")]
        who, x, y = map(np.concatenate, zip(moving, fixed, strict=True))
        present = gone[who] > time
        places.append([who[present], x[present], y[present]])
    return names, places


def for_replay(digest: Digest, names: list[str], corner: Column) -> list[dict[str, Any]]:
    """Returns the first warnings, with places in `names` and decimetres from the `corner`."""
    return [
        {
            "label": spread.label,
            "sender": names.index(spread.sender) if spread.sender in names else None,
            "start": spread.start,
            "end": spread.end if math.isfinite(spread.end) else None,
            "areas": [
                [time, *(round(10 * metres) for metres in (x - corner[0], y - corner[1], radius))]
                for time, x, y, radius in spread.areas[:: len(spread.areas) // _POINTS + 1]
            ],
            "had": {n: spread.had[name] for n, name in enumerate(names) if name in spread.had},
            "held": {n: spread.held[name] for n, name in enumerate(names) if name in spread.held},
        }
        for spread in spreads(digest)[0]
    ]
