"""colossumo sweep: runs a scenario with many settings and seeds, and reports on them."""

import argparse
import time
from datetime import timedelta
from functools import partial
from pathlib import Path

from colossumo_ros.cli.arguments import (
    add_repeatable,
    add_scenario_flags,
    between,
    scenario_changes,
)
from colossumo_ros.cli.messages import ProgressLine, say, warn, wipe_progress
from colossumo_ros.cli.report import draw_afterwards
from colossumo_ros.core.errors import RunError
from colossumo_ros.results.summary import VALID
from colossumo_ros.results.text import counted
from colossumo_ros.studies import cluster, local
from colossumo_ros.studies.plan import make_plan, parse_baseline, parse_varied, with_baseline
from colossumo_ros.studies.sweep import Findings, Runner, Summaries, prepare_folder, run_sweep
from colossumo_ros.studies.terminal import outline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", help="a name from `colossumo list`, or a YAML file")
    add_repeatable(parser, "--vary", "KEY=V1,V2", "try each of these values of a scenario key")
    parser.add_argument(
        "--seeds",
        type=between(int, 1, 100_000),
        default=1,
        metavar="N",
        help="run each combination with N seeds, from the scenario's own up (default: 1)",
    )
    add_repeatable(
        parser,
        "--baseline",
        "KEY=VALUE",
        "compare a varied key's other values with this one, seed by seed",
    )
    add_scenario_flags(parser, seed=False)
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=between(int, 1, 1024), metavar="N", help="runs at once (default: all cores)"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def main(arguments: argparse.Namespace) -> int:
    cores = arguments.jobs or local.usable_cores()
    runner: Runner = partial(local.run_here, cores=cores)
    if arguments.scheduler is not None:
        cluster.check_dask()
        runner = partial(cluster.run_on_cluster, address=arguments.scheduler, say=say)
    varied = parse_varied(arguments.vary)
    plan = make_plan(arguments.scenario, scenario_changes(arguments), varied, arguments.seeds)
    plan = with_baseline(plan, parse_baseline(arguments.baseline))
    folder = prepare_folder(plan, arguments.out, cores, warn)
    try:
        findings = run_sweep(plan, folder, runner, _Progress(len(plan.jobs), folder).show)
    except (KeyboardInterrupt, RunError, OSError):
        say(f"{folder} keeps the finished runs, and the same command goes on from there")
        _warn_of_an_old_report(folder)
        raise
    return _conclude(folder, findings, not arguments.no_report)


def _warn_of_an_old_report(folder: Path) -> None:
    if (folder / "report.html").exists():
        warn(f"the report and figures are from before; `colossumo report {folder}` renews them")


class _Progress:
    def __init__(self, total: int, folder: Path) -> None:
        self._total, self._folder = total, folder
        self._earlier: int | None = None
        self._start = time.monotonic()
        self._line = ProgressLine()

    def show(self, summaries: Summaries) -> None:
        done = len(summaries)
        if self._earlier is None:
            self._earlier = done
            kept = f", {done} kept" if done else ""
            say(f"{counted(self._total - done, 'run')} to go in {self._folder}{kept}")
        if not self._line.due:
            return
        line = f"[{'#' * (20 * done // self._total):<20}] {done} of {self._total} runs"
        if failed := [summary["status"] for summary in summaries.values()].count("failed"):
            line += f", {failed} failed"
        if done > self._earlier:
            left = (time.monotonic() - self._start) / (done - self._earlier) * (self._total - done)
            line += f", {timedelta(seconds=round(left))} left"
        self._line.show(line)


def _conclude(folder: Path, findings: Findings, report: bool) -> int:
    wipe_progress()
    print(*outline(findings), sep="\n")
    print(f"Results: {folder}", flush=True)
    if report:
        draw_afterwards(folder)
    else:
        _warn_of_an_old_report(folder)
    summaries = findings.summaries
    failed = sorted(name for name, summary in summaries.items() if summary["status"] not in VALID)
    if failed:
        first = f"runs/{failed[0]}: {summaries[failed[0]]['error']}"
        say(f"{len(failed)} of {len(summaries)} runs failed; the first is {first}")
    return 1 if failed else 0
