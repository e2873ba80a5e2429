"""Opens a sweep's folder as tables."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from colossumo_ros.core.errors import InputError, naming
from colossumo_ros.results.tables import Column, Table, numbers
from colossumo_ros.studies.folder import read_plan
from colossumo_ros.studies.plan import Plan, any_equal, as_text, with_baseline
from colossumo_ros.studies.points import Point, differences_of, estimates_table, points_of
from colossumo_ros.studies.quantities import is_of_a_part, is_quantity
from colossumo_ros.studies.table import PENDING, failures, read_table

_TEXTS = ("status", "error", "repeatable", "trajectory_sha256", "limits", "warnings", "run")


class SweepResults:
    """One sweep: `runs` is sweep.csv, `means` is means.csv and `differences` is differences.csv.

    Varied values keep their types, unless Python would take two for equal, as it does 0 and false.
    Those of such a key are texts, as in the files.
    """

    def __init__(self, folder: Path, baseline: Mapping[str, Any] | None = None) -> None:
        if not (folder / "sweep.json").is_file():
            raise InputError(f"{folder} is not a sweep's folder: it has no sweep.json")
        self.folder = folder
        plan, table = with_baseline(read_plan(folder), baseline or {}), read_table(folder)
        self.baseline = plan.baseline
        points = list(points_of(plan, table))
        self.means = _estimates(plan, points)
        self.differences = _estimates(plan, differences_of(plan, points))
        values = {job.name: job.combination.values for job in plan.jobs}
        with naming("sweep.csv has been changed since it was written", KeyError, ValueError):
            self.runs: Table = {
                name: _varied(plan, name, [values[run][name] for run in table["run"]])
                if name in plan.varied
                else _parsed(name, cells)
                for name, cells in table.items()
            }

    def __repr__(self) -> str:
        return f"<sweep in {self.folder}: {len(self.runs['run'])} runs>"

    @property
    def caveats(self) -> list[str]:
        status, found = self.runs["status"], []
        if pending := list(status).count(PENDING):
            found.append(f"this sweep is not finished: it lacks {pending} of {len(status)} runs")
        if failed := failures(self.runs):
            first = ": ".join(failed[0])
            found.append(f"{len(failed)} of {len(status)} runs failed; the first is {first}")
        return found


def _estimates(plan: Plan, points: Iterable[Point]) -> Table:
    header, *rows = estimates_table(plan, points)
    columns = {name: [row[place] for row in rows] for place, name in enumerate(header)}
    table = {
        name: _varied(plan, name, cells) if name in plan.varied else _column(cells)
        for name, cells in columns.items()
    }
    return table | {"quantity": np.array(columns["quantity"], object)}  # even with no rows


def _varied(plan: Plan, key: str, cells: Sequence[Any]) -> Column:
    return _column(list(map(as_text, cells)) if any_equal(plan.varied[key]) else cells)


def _parsed(name: str, cells: Column) -> Column:
    if name == "seed":
        return _column([int(cell) for cell in cells])
    is_kind = is_of_a_part(name) and not is_quantity(name)
    return cells if name in _TEXTS or is_kind else numbers(cells)


def _column(values: Sequence[Any]) -> Column:
    """Makes an array of numbers, with NaN for None, or of objects if there is anything else."""
    if {int, float, type(None)}.issuperset(map(type, values)):
        return np.array([np.nan if value is None else value for value in values])
    return np.fromiter(values, object, len(values))
