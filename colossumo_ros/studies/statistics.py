"""Each combination's means over its seeds, with 95% confidence intervals."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct, structs
from scipy.special import stdtrit

from colossumo_ros.core.errors import InputError
from colossumo_ros.results.quantities import LABELS, METRIC
from colossumo_ros.results.tables import Column, Table, numbers
from colossumo_ros.studies.plan import Job, Plan
from colossumo_ros.studies.table import VALID, write_csv

PROBABILITY = "collision_probability"
_Z = 1.959963984540054  # the normal distribution's 97.5th percentile


class Estimate(Struct, frozen=True):
    """A mean with its 95% interval.

    `runs` counts the valid runs that have this quantity. One run gives a mean no interval.
    """

    runs: int
    mean: float
    low: float | None = None
    high: float | None = None


class Point(Struct, frozen=True):
    """The results of one combination, over its seeds."""

    values: dict[str, Any]
    runs: int
    collided: int  # how many of them
    estimates: dict[str, Estimate]
    trajectories: dict[str, str]  # each valid run's hash, by its seed


def mean_of(values: Column) -> Estimate:
    """Estimates a mean, with Student's t interval."""
    # Scaled by a power of two, which is exact, so that a sum of huge values cannot overflow.
    scale = 2.0 ** max(math.frexp(np.abs(values).max())[1] - 1, 0)
    count, scaled = len(values), values / scale
    mean = float(scaled.mean())
    if count < 2:
        return Estimate(count, mean * scale)
    if values.min() == values.max():  # without the rounding that a sum brings
        return Estimate(count, *[float(values[0])] * 3)
    half = float(stdtrit(count - 1, 0.975) * scaled.std(ddof=1) / math.sqrt(count))
    return Estimate(count, mean * scale, (mean - half) * scale, (mean + half) * scale)


def probability_of(hits: int, count: int) -> Estimate:
    """Estimates a share, with Wilson's interval, which holds even if no run collided or all did."""
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    low, high = centre - half if hits else 0.0, centre + half if hits < count else 1.0
    return Estimate(count, hits / count, low, high)


def write_means(folder: Path, plan: Plan, table: Table) -> list[Point]:
    found = list(points_of(plan, table))
    write_csv(folder / "means.csv", means_table(plan, found))
    return found


def means_table(plan: Plan, points: Iterable[Point]) -> list[list[Any]]:
    """Returns the header of means.csv, and then its rows."""
    return [[*plan.varied, "quantity", "runs", "mean", "low", "high"]] + [
        [*point.values.values(), name, *structs.astuple(estimate)]
        for point in points
        for name, estimate in point.estimates.items()
    ]


def points_of(plan: Plan, table: Table) -> Iterator[Point]:
    names = [name for name in table if name.startswith(METRIC) or name in LABELS]
    try:
        columns = {name: numbers(table[name]) for name in names}
    except ValueError as error:
        raise InputError(f"sweep.csv has been changed since it was written: {error}") from None
    valid = {run: row for row, run in enumerate(table["run"]) if table["status"][row] in VALID}
    for combination in plan.combinations:
        runs = [Job(plan.name, combination, seed).name for seed in plan.seeds]
        rows = np.array([valid[run] for run in runs if run in valid], int)
        collided = int((columns["collisions"][rows] > 0).sum())
        estimates = {PROBABILITY: probability_of(collided, len(rows))} if len(rows) else {}
        for name, column in columns.items():
            if len(values := column[rows][np.isfinite(column[rows])]):
                estimates[name] = mean_of(values)
        hashes = dict(zip(table["seed"][rows], table["trajectory_sha256"][rows], strict=True))
        yield Point(combination.values, len(rows), collided, estimates, hashes)
