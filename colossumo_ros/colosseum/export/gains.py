"""Works out again, from a results folder, the path gain between every two radios."""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec.structs import replace

from colossumo_ros.colosseum.export.numbering import Numbering
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.core.state import Fleet
from colossumo_ros.radio.layout import Floats, Layout, Roster, radio_key
from colossumo_ros.radio.packet.path_loss import PathLoss
from colossumo_ros.radio.surroundings import Surroundings
from colossumo_ros.radio.technologies.base import Standard
from colossumo_ros.radio.technologies.ieee80211p import Ieee80211p
from colossumo_ros.radio.technologies.registry import technology_of
from colossumo_ros.results.reading import RunResults, stream
from colossumo_ros.sensing.walls import Walls

_FARTHEST = 1e5  # m

_Row = tuple[Any, ...]  # a vehicle's or a pedestrian's time, name, x, y and yaw
_TIME = itemgetter(0)


class Drive:
    """Replays a recorded run's positions through its path loss model."""

    def __init__(self, results: RunResults, settings: V2XSettings) -> None:
        self._results = results
        self._begin: float = results.run["begin"]
        self._stations = results.run["roadside"]
        table = results.equipment
        sizes = np.column_stack([table["length"], table["width"], table["height"]])
        self._sizes = dict(zip(table["vehicle"], sizes, strict=True))
        self._bodies: tuple[Fleet, Sequence[float]] = Fleet(), []
        walls = Walls.of(results.road["buildings"])
        technology = technology_of(settings)
        if technology.settings.at_packet_level:
            settings = technology.settings
        else:  # no other level has a shadowing for each link
            settings = replace(settings, shadowing=settings.shadowing or 0.0)
        standard = type(technology) if isinstance(technology, Standard) else Ieee80211p
        budget = standard(settings).budget()
        budget.horizon, budget.most_loss = _FARTHEST, math.inf
        around = Surroundings(walls, lambda: self._bodies, self._stations)
        self._path_loss = PathLoss(budget, around, results.run["seed"])

    def links(self, numbering: Numbering, times: Sequence[int]) -> tuple[Floats, Floats]:
        """Returns gains in dB and distances, by sending node, receiving node and time.

        Both are NaN where a node has no vehicle. `times` are in ms since the run began. Each takes
        the latest sample that is not after it, or else the first.
        """
        gains, distances = np.full((2, numbering.rows, numbering.rows, len(times)), np.nan)
        radios = list(dict.fromkeys(turn.vehicle for turn in numbering.turns))
        index, layout = 0, None
        nodes: dict[str, int] = {}
        for time, rows in self._samples():
            while layout and index < len(times) and times[index] < time:
                self._fill(layout, nodes, gains[..., index], distances[..., index])
                index += 1
            layout, nodes = self._move(rows, radios), numbering.rows_at(time)
        if not layout:
            raise InputError(
                f"{self._results.folder} is of a run that ended before its first sample"
            )
        for rest in range(index, len(times)):
            self._fill(layout, nodes, gains[..., rest], distances[..., rest])
        return gains, distances

    def _samples(self) -> Iterator[tuple[int, list[_Row]]]:
        """Yields each sample's time and rows, with an empty one wherever the road was empty."""
        period = max(1 / self._results.run["scenario"]["sample_rate"], self._results.run["step"])
        end = self._begin + self._results.summary["simulated_time"]
        tables = [_rows_of(self._results, kind) for kind in ("vehicle", "pedestrian")]
        samples = itertools.groupby(heapq.merge(*tables, key=_TIME), _TIME)
        before = self._begin
        # The entry after the end shows whether the road was empty as the run ended.
        for time, group in itertools.chain(samples, [(end + period, ())]):
            if time - before > 1.99 * period:
                yield round((before + period - self._begin) * 1000), []
            if rows := list(group):
                yield round((time - self._begin) * 1000), rows
            before = time

    def _move(self, rows: list[_Row], radios: list[str]) -> Layout:
        names, x, y, yaw = ([row[column] for row in rows] for column in range(1, 5))
        if unknown := set(names) - self._sizes.keys():
            raise InputError(f"equipment.csv has been changed: it lacks {min(unknown)}")
        lengths, widths, heights = np.reshape([self._sizes[name] for name in names], (-1, 3)).T
        fleet = Fleet(0, names, x, y, yaw, [], lengths.tolist(), widths.tolist())
        self._bodies = fleet, heights.tolist()
        places = self._stations | dict(zip(names, zip(x, y, strict=True), strict=True))
        roster = Roster({name: radio_key(name) for name in radios if name in places})
        layout = Layout(roster, lambda present: map(places.__getitem__, present))
        self._path_loss.read_odometers(layout)
        return layout

    def _fill(
        self, layout: Layout, nodes: dict[str, int], gains: Floats, distances: Floats
    ) -> None:
        ends, receivers, losses = self._path_loss.of(layout, layout.roster.all)
        senders = np.repeat(layout.roster.all, np.diff(ends, prepend=0))
        # A radio that waits for a node is in the layout too, since its shadowing moves on.
        node = np.array([nodes.get(name, -1) for name in layout.roster.names], int)
        served = (node[senders] >= 0) & (node[receivers] >= 0)
        senders, receivers = senders[served], receivers[served]
        gains[node[senders], node[receivers]] = -losses[served]
        distances[node[senders], node[receivers]] = layout.distance(senders, receivers)


def _rows_of(results: RunResults, kind: str) -> Iterator[_Row]:
    columns = ["time", kind, "x", "y", "yaw"]
    for chunk in stream(results, f"{kind}s", columns):
        yield from zip(*(chunk[column].tolist() for column in columns), strict=True)
