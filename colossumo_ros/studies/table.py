"""sweep.csv: a row for each run. Its bytes do not depend on where or when the runs were made."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from colossumo_ros.monitors.catalogue import ANY_FIGURE, FIGURES
from colossumo_ros.results.figure import METRIC
from colossumo_ros.results.migration import current_sweep
from colossumo_ros.results.reading import RunResults
from colossumo_ros.results.summary import VALID, Summary
from colossumo_ros.results.tables import Table, chunks, joined, texts
from colossumo_ros.results.text import field
from colossumo_ros.studies.plan import Plan, as_text
from colossumo_ros.studies.quantities import GROUPS, KIND, MESSAGES, split_part
from colossumo_ros.system.whole_files import write_whole

PENDING = "pending"
_NOT_SCALARS = ("formations", "metrics", "warnings", "colosseum", "string_gains", "limits")
_OF_WALL_TIME = ("real_time_factor", "overruns")
SUMMARY_KEYS = list(Summary(figures=dict.fromkeys(FIGURES)).as_dict())
_SCALARS = [key for key in SUMMARY_KEYS if key not in _NOT_SCALARS + _OF_WALL_TIME]
_COUNTS = {name for name, figure in ANY_FIGURE.items() if figure.total == "count"}
_TOTALS = {name for name, figure in ANY_FIGURE.items() if figure.total in ("count", "sum")}


def with_parts(folder: Path, summary: dict[str, Any]) -> dict[str, Any]:
    """Adds `parts` to a valid run's summary: its groups' and messages' cells, by their columns."""
    if summary["status"] not in VALID:
        return summary
    results = RunResults(folder)
    groups = _cells(GROUPS, "group", results.groups)
    return summary | {"parts": dict([*groups, *_cells(MESSAGES, "type", results.messages)])}


def _cells(source: str, key: str, table: Table) -> Iterator[tuple[str, Any]]:
    figures = {figure: column.tolist() for figure, column in table.items() if figure != key}
    for row, name in enumerate(table[key]):
        for figure, values in figures.items():
            if figure == KIND or not math.isnan(values[row]):
                value = int(values[row]) if figure in _COUNTS else values[row]
                yield sys.intern(f"{source}.{name}.{figure}"), value  # all runs share the text


def write_table(folder: Path, plan: Plan, summaries: Mapping[str, dict[str, Any]]) -> None:
    """Writes sweep.csv. A run that failed has no figures, since they would cover part of a run."""
    valid = {name: summary for name, summary in summaries.items() if summary["status"] in VALID}
    metrics = sorted({name for summary in valid.values() for name in summary["metrics"]})
    found = {column for summary in valid.values() for column in summary.get("parts", ())}
    parts = {column: split_part(column) for column in sorted(found, key=split_part)}
    figures = [*_SCALARS, *(METRIC + name for name in metrics), *parts]
    rows = [[*plan.varied, "seed", *figures, "limits", "warnings", "run"]]
    for job in plan.jobs:
        ending = summaries.get(job.name, {"status": PENDING, "error": None})
        summary = valid.get(job.name, {"status": ending["status"], "error": ending["error"]})
        rows.append(
            [
                *job.combination.values.values(),
                job.seed,
                *map(summary.get, _SCALARS),
                *map(summary.get("metrics", {}).get, metrics),
                *_of_parts(summary, parts),
                "\n".join(f"{name}: {words}" for name, words in summary.get("limits", {}).items()),
                "\n".join(summary.get("warnings", [])),
                job.name,
            ]
        )
    write_csv(folder / "sweep.csv", rows)


def _of_parts(summary: dict[str, Any], parts: Mapping[str, tuple[str, str, str]]) -> Iterator[Any]:
    """Yields a run's cells for these columns.

    The totals of a part that the run lacks are 0. Left empty, they would bias a mean to the runs
    in which a rare message or type of vehicle came up.
    """
    cells = summary.get("parts", {})
    present = {parts[column][:2] for column in cells}
    for column, (source, name, figure) in parts.items():
        measured = "parts" in summary if source == MESSAGES else summary.get(figure) is not None
        lacking = measured and figure in _TOTALS and (source, name) not in present
        yield 0 if lacking else cells.get(column)


def write_csv(file: Path, rows: Iterable[Sequence[Any]]) -> None:
    write_whole(file, "".join(",".join(map(_cell, row)) + "\n" for row in rows))


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return as_text(value)
    return "" if value is None else field(as_text(value))


def read_table(folder: Path) -> Table:
    """Reads sweep.csv, with every column as text."""
    needed = ["seed", "status", "error", "collisions", "trajectory_sha256", "warnings", "run"]
    table = joined(chunks(folder / "sweep.csv", dict.fromkeys(needed, texts), texts))
    return current_sweep(table, [*_SCALARS, "limits"])


def failures(table: Table) -> list[tuple[str, str]]:
    """Returns the name and the error of each run that failed."""
    rows = zip(table["run"], table["status"], table["error"], strict=True)
    return [(run, error) for run, status, error in rows if status not in (*VALID, PENDING)]
