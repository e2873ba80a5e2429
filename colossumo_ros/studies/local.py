"""Runs a sweep's jobs on this machine's cores."""

import gc
import os
import shutil
import sys
import tempfile
from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import islice
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from msgspec import Struct

from colossumo_ros.results.reading import read_json
from colossumo_ros.studies.job_process import BAD_INPUT, finished_folder, run_job
from colossumo_ros.studies.plan import DRAFT, Job, Plan, combination_error
from colossumo_ros.system.interrupts import uninterrupted
from colossumo_ros.system.processes import Fork
from colossumo_ros.system.scratch import Scratch
from colossumo_ros.traffic.sumo.session import load_libsumo

HEARTBEAT = 0.5  # s


class Ended(Struct, frozen=True):
    job: Job
    summary: dict[str, Any]
    exit_status: int = 0


# None is a heartbeat, for the progress line. Closing the generator ends what is running.
Endings = Generator[Ended | None, None, None]


def usable_cores() -> int:
    # A batch system or a container may allow fewer than the machine has.
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_here(jobs: Iterable[Job], runs: Path, cores: int, set_up_only: bool = False) -> Endings:
    """Runs the jobs, `cores` at a time, and yields each as its whole folder appears in `runs`."""
    # A fork starts with our imports done, which would take longer than many a run does.
    load_libsumo()
    gc.freeze()
    waiting = iter(jobs)
    running: dict[Fork, tuple[Job, Path]] = {}
    with Scratch() as scratches, Scratch(runs / DRAFT) as drafts:
        try:
            while True:
                for job in islice(waiting, cores - len(running)):
                    scratch = Path(tempfile.mkdtemp(dir=scratches))
                    (drafts / job.name).mkdir()
                    with uninterrupted:  # A Ctrl-C here would leave a run with no owner.
                        process = Fork(run_job, job, drafts / job.name, scratch, set_up_only)
                        running[process] = (job, scratch)
                if not running:
                    return
                ready = wait([process.sentinel for process in running], HEARTBEAT)
                for process in [p for p in running if p.sentinel in ready or not p.is_alive()]:
                    process.join(10)
                    with uninterrupted:  # Python drops one that comes as it clears a process away.
                        job, scratch = running.pop(process)
                        status = process.exitcode or 0
                        if not process.is_alive():
                            process.close()
                    folder = finished_folder(drafts / job.name, status).rename(runs / job.name)
                    for used in (scratch, drafts / job.name):
                        shutil.rmtree(used, ignore_errors=True)
                    yield Ended(job, read_json(folder / "summary.json"), status)
                yield None
        finally:
            gc.unfreeze()
            for process in running:
                process.kill()
                process.join(5)


def check_combinations(plan: Plan, cores: int) -> list[str]:
    """Loads each combination's code and map, and places its vehicles. Returns the warnings."""
    jobs = [Job(plan.name, combination, plan.seeds[0]) for combination in plan.combinations]
    warnings: set[str] = set()
    with Scratch() as folder, closing(run_here(jobs, folder, cores, set_up_only=True)) as endings:
        for ended in filter(None, endings):
            if ended.exit_status == BAD_INPUT:
                raise combination_error(ended.job.combination.values, ended.summary["error"])
            warnings.update(ended.summary["warnings"] or [])
            shutil.rmtree(folder / ended.job.name)
    return sorted(warnings)
