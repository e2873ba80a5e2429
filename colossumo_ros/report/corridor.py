"""Finds a run's main way through the network, and how far along it each sample lies."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from colossumo_ros.report.digest import Digest
from colossumo_ros.results.tables import Column, Table, select

_FEWEST_VEHICLES = 11  # With fewer, each gets a line of its own in the other figures.


class Corridor(NamedTuple):
    edges: list[str]
    samples: Table  # time, car, speed and position


def busiest_corridor(digest: Digest) -> Corridor | None:
    """Finds the way of the vehicle whose edges hold the most samples, and prefers a platoon's."""
    samples, names = digest.samples, list(digest.edges)
    if len(digest.names) < _FEWEST_VEHICLES:
        return None
    load = np.bincount(samples["edge"])
    visits = np.unique(samples["car"].astype(np.int64) * len(names) + samples["edge"])
    cars, edges = np.divmod(visits, len(names))
    loads = np.bincount(cars, load[edges])
    platoons = [digest.numbers.get(car) for cars in digest.platoons.values() for car in cars]
    candidates = [car for car in platoons if car is not None] or range(len(loads))
    best = max(candidates, key=lambda car: loads[car])
    own = select(samples, samples["car"] == best)
    lines = _centre_lines(digest)
    way = [edge for edge in dict.fromkeys(own["edge"].tolist()) if names[edge] in lines]
    if not way:
        return None
    positions, start, end = np.full(len(samples["time"]), np.nan), 0.0, lines[names[way[0]]][0]
    for edge in way:
        line, rows = lines[names[edge]], samples["edge"] == edge
        # Between two samples the vehicle may have crossed a junction, or a short edge.
        start += _skipped(end, line)
        points = samples["x"][rows] + 1j * samples["y"][rows]
        positions[rows] = start + _along(line, points)
        start += float(np.abs(np.diff(line)).sum())
        end = line[-1]
    kept = {name: samples[name] for name in ("time", "car", "speed")} | {"position": positions}
    on_it = select(kept, np.isfinite(positions))
    return Corridor([names[edge] for edge in way], on_it)


def _centre_lines(digest: Digest) -> dict[str, Column]:
    """Returns the middle lane's line for each edge that has a length, as complex numbers."""
    shapes: defaultdict[str, list[Any]] = defaultdict(list)
    for lane in digest.results.road["lanes"]:
        if (edge := lane["id"].rpartition("_")[0]) in digest.edges:
            shapes[edge].append(lane["shape"])
    lines = {
        edge: np.array([complex(*p[:2]) for p in own[len(own) // 2]])
        for edge, own in shapes.items()
    }
    lines = {edge: line[np.diff(line, prepend=np.nan) != 0] for edge, line in lines.items()}
    return {edge: line for edge, line in lines.items() if len(line) > 1}


def _skipped(end: complex, line: Column) -> float:
    """Returns the metres from the way's `end` to this line's start, along the line's heading."""
    heading = (line[1] - line[0]) / abs(line[1] - line[0])
    return max(float(((line[0] - end) / heading).real), 0.0)


def _along(line: Column, points: Column) -> Column:
    """Returns how far along the line each point lies, at the line's nearest place to it."""
    nearest, along, start = np.full(len(points), np.inf), np.zeros(len(points)), 0.0
    for corner, piece in zip(line, np.diff(line), strict=False):
        share = np.clip(((points - corner) / piece).real, 0, 1)
        distance = np.abs(points - corner - share * piece)
        closer = distance < nearest
        nearest[closer], along[closer] = distance[closer], start + share[closer] * abs(piece)
        start += abs(piece)
    return along
