"""Each combination's means over its seeds, and its differences from its baseline, seed by seed."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct, structs

from colossumo_ros.core.errors import naming
from colossumo_ros.results.summary import VALID
from colossumo_ros.results.tables import Column, Table, numbers
from colossumo_ros.studies.plan import Job, Plan, identity
from colossumo_ros.studies.quantities import PROBABILITY, bounds, is_quantity
from colossumo_ros.studies.statistics import (
    Estimate,
    mean_difference,
    mean_of,
    probability_difference,
    probability_of,
)
from colossumo_ros.studies.table import write_csv


class Point(Struct, frozen=True):
    """The results of one combination over its seeds, or their differences from its baseline's."""

    values: dict[str, Any]
    runs: int  # the valid runs, or the pairs of them
    collided: int  # how many of those had a collision
    estimates: dict[str, Estimate]
    trajectories: dict[str, str] = {}  # each valid run's hash, by its seed
    samples: dict[str, Column] = {}  # each quantity for every seed, with NaN where it has no value

    def runs_with(self, quantity: str) -> int:
        return self.estimates[quantity].runs if quantity in self.estimates else 0


def estimates_of(points: Iterable[Point], quantity: str) -> list[Estimate]:
    return [point.estimates[quantity] for point in points if quantity in point.estimates]


def write_estimates(folder: Path, plan: Plan, table: Table) -> tuple[list[Point], list[Point]]:
    """Writes means.csv and, with a baseline, differences.csv. Returns the points of each."""
    means = list(points_of(plan, table))
    differences = list(differences_of(plan, means))
    if plan.baseline:
        write_csv(folder / "differences.csv", estimates_table(plan, differences))
    write_csv(folder / "means.csv", estimates_table(plan, means))
    return means, differences


def estimates_table(plan: Plan, points: Iterable[Point]) -> list[list[Any]]:
    """Returns the header of means.csv or differences.csv, and then its rows."""
    return [[*plan.varied, "quantity", "runs", "mean", "low", "high"]] + [
        [*point.values.values(), name, *structs.astuple(estimate)]
        for point in points
        for name, estimate in point.estimates.items()
    ]


def points_of(plan: Plan, table: Table) -> Iterator[Point]:
    with naming("sweep.csv has been changed since it was written", ValueError):
        columns = {name: numbers(table[name]) for name in table if is_quantity(name)}
    columns = {PROBABILITY: np.sign(columns["collisions"]), **columns}
    # A seed with no valid run reads this last row.
    columns = {name: np.append(column, np.nan) for name, column in columns.items()}
    valid = {run: row for row, run in enumerate(table["run"]) if table["status"][row] in VALID}
    for combination in plan.combinations:
        rows = np.array([valid.get(Job(plan.name, combination, s).name, -1) for s in plan.seeds])
        samples = {name: column[rows] for name, column in columns.items()}
        ran, collided = rows[rows >= 0], int(np.nansum(samples[PROBABILITY]))
        estimates = {PROBABILITY: probability_of(collided, len(ran))} if len(ran) else {}
        for name, sample in samples.items():
            if name != PROBABILITY and len(values := sample[np.isfinite(sample)]):
                estimates[name] = mean_of(values, bounds(name))
        hashes = dict(zip(table["seed"][ran], table["trajectory_sha256"][ran], strict=True))
        yield Point(combination.values, len(ran), collided, estimates, hashes, samples)


def differences_of(plan: Plan, points: Sequence[Point]) -> Iterator[Point]:
    """Takes from each point the one that has the baseline's values, and otherwise the same."""
    by_values = {identity(point.values): point for point in points}
    for point in points:
        baseline = by_values[identity(point.values | plan.baseline)]
        if baseline is not point:
            yield _less(point, baseline)


def _less(point: Point, baseline: Point) -> Point:
    estimates, pairs, collided = {}, 0, 0
    random = any(len(set(side.trajectories.values())) > 1 for side in (point, baseline))
    for name, sample in point.samples.items():
        # A seed counts only if both sides have a value, or the pairing would be lost.
        both = np.isfinite(sample) & np.isfinite(baseline.samples[name])
        ours, theirs = sample[both], baseline.samples[name][both]
        if len(ours) and name == PROBABILITY:
            pairs, collided = len(ours), int(np.maximum(ours, theirs).sum())
            gained, lost = len(ours[ours > theirs]), len(ours[ours < theirs])
            estimates[name] = probability_difference(gained, lost, pairs)
        elif len(ours):
            estimates[name] = mean_difference(ours, theirs, random)
    return Point(point.values, pairs, collided, estimates)
