"""Takes a sweep from its plan to its table."""

import contextlib
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from colossumo_ros.core.errors import RunError
from colossumo_ros.studies.folder import (
    check_resumable,
    clear_drafts,
    deviation,
    find_earlier,
    finished_runs,
    locked,
    make_folder,
    read_plan,
    write_plan,
)
from colossumo_ros.studies.local import Endings, check_combinations
from colossumo_ros.studies.plan import Job, Plan, with_baseline
from colossumo_ros.studies.points import Point, write_estimates
from colossumo_ros.studies.table import read_table, with_parts, write_table

Summaries = dict[str, dict[str, Any]]  # by the run's name
Runner = Callable[[Sequence[Job], Path], Endings]

_TABLE_SECONDS = 2  # between two writings of a small table
_TABLE_SHARE = 0.03  # of the time, that the writing of a large one may take


class Findings(Struct, frozen=True):
    plan: Plan
    summaries: Summaries
    means: list[Point]
    differences: list[Point]


def prepare_folder(plan: Plan, out: Path | None, cores: int, warn: Callable[[str], None]) -> Path:
    """Checks every combination, and returns the folder: an earlier sweep's, or a new one."""
    earlier = find_earlier(plan, out)
    for warning in check_combinations(plan, cores):
        warn(warning)
    return earlier or make_folder(plan, out)


def run_sweep(
    plan: Plan, folder: Path, runner: Runner, on_progress: Callable[[Summaries], None]
) -> Findings:
    """Makes the runs that the folder lacks. However this ends, the tables have those that ended."""
    runs = folder.absolute() / "runs"
    with locked(folder):
        inputs = check_resumable(folder, plan)
        clear_drafts(folder)
        plan = with_baseline(plan, plan.baseline or read_plan(folder).baseline)
        write_plan(folder, plan)
        runs.mkdir(exist_ok=True)
        summaries = finished_runs(runs, plan)
        write_table(folder, plan, summaries)
        on_progress(summaries)
        # Seed by seed, so that half a sweep already has every point of the figure.
        jobs = sorted((job for job in plan.jobs if job.name not in summaries), key=lambda j: j.seed)
        next_table = time.monotonic() + _TABLE_SECONDS
        try:
            with contextlib.closing(runner(jobs, runs)) as endings:
                for ended in endings:
                    if ended:
                        _check_as_planned(runs, ended.job, plan, inputs)
                        summaries[ended.job.name] = with_parts(runs / ended.job.name, ended.summary)
                    if (start := time.monotonic()) >= next_table:
                        write_table(folder, plan, summaries)
                        took = time.monotonic() - start
                        next_table = start + max(_TABLE_SECONDS, took / _TABLE_SHARE)
                    on_progress(summaries)
        finally:
            write_table(folder, plan, summaries)
            means, differences = write_estimates(folder, plan, read_table(folder))
    return Findings(plan, summaries, means, differences)


def set_baseline(folder: Path, baseline: Mapping[str, Any]) -> None:
    """Gives a sweep a baseline. That takes no run, so its inputs may have changed since."""
    with locked(folder):
        write_plan(folder, with_baseline(read_plan(folder), baseline))


def _check_as_planned(runs: Path, job: Job, plan: Plan, inputs: dict[str, str]) -> None:
    folder = runs / job.name
    if (folder / "run.json").is_file() and (reason := deviation(folder, job, plan, inputs)):
        shutil.rmtree(folder)  # so that the sweep can go on once the file is put back
        raise RunError(f"the sweep stopped, because a run was not the one planned: {reason}")
