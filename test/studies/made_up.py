"""Sweeps whose runs' figures are made up, so that a test knows every value."""

import csv

from colossumo_ros.studies.folder import make_folder
from colossumo_ros.studies.plan import make_plan, with_baseline
from colossumo_ros.studies.points import write_estimates
from colossumo_ros.studies.table import read_table, write_table

SCENARIO = {"sumo": {"network": "bundled://freeway.net.xml"}, "parameters": {"a": 0, "b": 0}}
A, B = "parameters.a", "parameters.b"
FAILED = {"status": "failed", "error": "on purpose"}


def made_up(folder, varied, seeds, figures, baseline=None):
    """`figures` takes a run's varied values and then its seed, and gives part of its summary."""
    plan = with_baseline(make_plan(SCENARIO, {}, varied, seeds), baseline or {})
    valid = {"status": "completed", "error": None, "metrics": {}, "collisions": 0}
    summaries = {
        job.name: valid
        | {"trajectory_sha256": job.name}
        | figures(*job.combination.values.values(), job.seed)
        for job in plan.jobs
    }
    write_table(make_folder(plan, folder), plan, summaries)
    write_estimates(folder, plan, read_table(folder))
    return folder


def rows(folder, name="sweep.csv", **equal):
    with (folder / name).open(newline="", encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if equal.items() <= row.items()]


def estimate(folder, name, quantity, values):
    """The runs, the mean and the interval's ends in one row of means.csv or differences.csv."""
    (row,) = rows(folder, name, quantity=quantity, **values)
    return [float(row[key]) if row[key] else None for key in ("runs", "mean", "low", "high")]
