"""Opens a sweep's folder as tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from colossumo_ros.core.errors import InputError
from colossumo_ros.results.tables import Column, Table, numbers
from colossumo_ros.studies.folder import read_plan
from colossumo_ros.studies.statistics import means_table, points_of
from colossumo_ros.studies.table import PENDING, VALID, read_table

_TEXTS = ("status", "error", "repeatable", "trajectory_sha256", "warnings", "run")


class SweepResults:
    """One sweep. `runs` is sweep.csv and `means` is means.csv. Varied values keep their types."""

    def __init__(self, folder: Path) -> None:
        if not (folder / "sweep.json").is_file():
            raise InputError(f"{folder} is not a sweep's folder: it has no sweep.json")
        self.folder = folder
        plan, table = read_plan(folder), read_table(folder)
        header, *rows = means_table(plan, points_of(plan, table))
        self.means: Table = {
            name: _column([row[place] for row in rows]) for place, name in enumerate(header)
        }
        values = {job.name: job.combination.values for job in plan.jobs}
        try:
            self.runs: Table = {
                name: _column([values[run][name] for run in table["run"]])
                if name in plan.varied
                else _parsed(name, cells)
                for name, cells in table.items()
            }
        except (KeyError, ValueError) as error:
            raise InputError(f"sweep.csv has been changed since it was written: {error}") from None

    def __repr__(self) -> str:
        return f"<sweep in {self.folder}: {len(self.runs['run'])} runs>"

    @property
    def caveats(self) -> list[str]:
        status, found = self.runs["status"], []
        if pending := (status == PENDING).sum():
            found.append(f"this sweep is not finished: it lacks {pending} of {len(status)} runs")
        if len(failed := np.flatnonzero(~np.isin(status, [*VALID, PENDING]))):
            first = f"{self.runs['run'][failed[0]]}: {self.runs['error'][failed[0]]}"
            found.append(f"{len(failed)} of {len(status)} runs failed; the first is {first}")
        return found


def _parsed(name: str, cells: Column) -> Column:
    if name == "seed":
        return _column([int(cell) for cell in cells])
    return cells if name in _TEXTS else numbers(cells)


def _column(values: Sequence[Any]) -> Column:
    """Makes an array of numbers, with NaN for None, or of objects if there is anything else."""
    if {int, float, type(None)}.issuperset(map(type, values)):
        return np.array([np.nan if value is None else value for value in values])
    return np.fromiter(values, object, len(values))
