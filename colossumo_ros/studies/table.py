"""sweep.csv: a row for each run. Its bytes do not depend on where or when the runs were made."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from colossumo_ros.core.whole_files import write_whole
from colossumo_ros.results.quantities import METRIC
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.tables import Table, chunks, joined, texts
from colossumo_ros.results.text import field
from colossumo_ros.studies.plan import Plan, as_text

VALID = ("completed", "stopped")
PENDING = "pending"
_NOT_SCALARS = ("formations", "metrics", "warnings", "colosseum", "string_gains", "limits")
_OF_WALL_TIME = ("real_time_factor", "overruns")
_SCALARS = [key for key in Summary.__struct_fields__ if key not in _NOT_SCALARS + _OF_WALL_TIME]


def write_table(folder: Path, plan: Plan, summaries: Mapping[str, dict[str, Any]]) -> None:
    """Writes sweep.csv. A run that failed has no figures, since they would cover part of a run."""
    valid = {name: summary for name, summary in summaries.items() if summary["status"] in VALID}
    metrics = sorted({name for summary in valid.values() for name in summary["metrics"]})
    rows = [[*plan.varied, "seed", *_SCALARS, *(METRIC + m for m in metrics), "warnings", "run"]]
    for job in plan.jobs:
        ending = summaries.get(job.name, {"status": PENDING, "error": None})
        summary = valid.get(job.name, {"status": ending["status"], "error": ending["error"]})
        rows.append(
            [
                *job.combination.values.values(),
                job.seed,
                *map(summary.get, _SCALARS),
                *map(summary.get("metrics", {}).get, metrics),
                "\n".join(summary.get("warnings", [])),
                job.name,
            ]
        )
    write_csv(folder / "sweep.csv", rows)


def write_csv(file: Path, rows: Iterable[Sequence[Any]]) -> None:
    write_whole(file, "".join(",".join(map(_cell, row)) + "\n" for row in rows))


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return as_text(value)
    return "" if value is None else field(as_text(value))


def read_table(folder: Path) -> Table:
    """Reads sweep.csv, with every column as text."""
    needed = ["seed", "status", "error", "collisions", "trajectory_sha256", "warnings", "run"]
    return joined(chunks(folder / "sweep.csv", dict.fromkeys(needed, texts), texts))
