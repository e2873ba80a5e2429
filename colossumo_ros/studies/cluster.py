"""Runs a sweep's jobs on a Dask cluster. Input files travel out, and results back, as archives."""

import importlib.util
import io
import logging
import os
import queue
import subprocess
import sys
import time
import warnings
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from colossumo_ros.code.texts import with_texts_changed
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.results.reading import read_json
from colossumo_ros.scenario.provenance import sources_of
from colossumo_ros.simulation.trial import try_run
from colossumo_ros.studies.job_process import finished_folder
from colossumo_ros.studies.local import HEARTBEAT, Ended, Endings
from colossumo_ros.studies.plan import DRAFT, Job
from colossumo_ros.system.scratch import Scratch

_CONNECT_SECONDS = 20
_LONGEST_QUEUE = 48 * 3600  # s without a worker; a batch system may take long to give one
_MOST_IN_FLIGHT = 5000
_TRIAL_SECONDS = 60  # for all combinations together; each makes at least its first step


def check_dask() -> None:
    if importlib.util.find_spec("distributed") is None:
        raise InputError(
            "--scheduler needs Dask, in the version that the cluster has; to install it, run\n"
            "  ./colossumo exec pip install distributed    in a checkout, or else\n"
            "  pip install distributed"
        )


def run_on_cluster(
    jobs: Sequence[Job], runs: Path, address: str, say: Callable[[str], None]
) -> Endings:
    """Submits the jobs to the scheduler at `address`, and yields each as its results arrive."""
    from distributed import Client

    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # we report its failures ourselves
    warnings.filterwarnings("ignore", "Sending large graph")
    files = {_inside(name): Path(name) for job in jobs for name in job.combination.inputs}
    archive = _packed(files | {_inside(name): Path(name) for name in _seen_in_trials(jobs)})
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise RunError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        # As a task, the archive waits on the scheduler for workers that come later.
        inputs = client.submit(bytes, archive, pure=False)
        waiting = iter(jobs)
        running: dict[str, tuple[Job, Any]] = {}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        deadline = time.monotonic() + _LONGEST_QUEUE
        if not client.nthreads():
            say("the cluster has no worker yet; the runs start when one joins")
        while True:
            for job in islice(waiting, _MOST_IN_FLIGHT - len(running)):
                order = (inputs, msgspec.json.encode(job), str(Path.cwd()))
                future = client.submit(run_on_worker, *order, pure=False)
                running[future.key] = (job, future)
                future.add_done_callback(finished.put)
            if not running:
                return
            try:
                job, future = running.pop(finished.get(timeout=HEARTBEAT).key)
            except queue.Empty:
                if time.monotonic() > deadline:
                    raise RunError("the cluster has ended no run for two days") from None
                yield None
                continue
            deadline = time.monotonic() + _LONGEST_QUEUE
            yield Ended(job, _fetch(future, runs / job.name))


def _seen_in_trials(jobs: Sequence[Job]) -> set[str]:
    """Finds the files that the user's code reads, by a short trial of each combination here."""
    scenarios = [job.scenario for job in {str(job.combination): job for job in jobs}.values()]
    seconds = _TRIAL_SECONDS / max(len(scenarios), 1)
    trials = [try_run(each, seconds) for each in scenarios if sources_of(each)]
    return {name for trial in trials for name in trial.read}


def _fetch(future: Any, folder: Path) -> dict[str, Any]:
    """Unpacks a finished run into its folder, and returns its summary."""
    try:
        archive = future.result(timeout=_LONGEST_QUEUE)
    except Exception as error:  # whatever a worker raised, or the loss of the scheduler
        raise RunError(f"the cluster failed: {type(error).__name__}: {error}") from None
    future.release()
    # Unpacked aside, so that a sweep that is killed here leaves no half of a completed run.
    with Scratch(folder.with_name(DRAFT)) as draft:
        zipfile.ZipFile(io.BytesIO(archive)).extractall(draft / folder.name)
        (draft / folder.name).rename(folder)
    return read_json(folder / "summary.json")


def run_on_worker(inputs: bytes, order: bytes, working_folder: str) -> bytes:
    """Makes one run on a worker, and returns its results folder as an archive.

    The input files are laid out as they are on the user's machine, under a scratch folder.
    """
    with Scratch() as temporary:
        scratch = temporary.resolve()
        root = scratch / "files"
        zipfile.ZipFile(io.BytesIO(inputs)).extractall(root)
        (root / _inside(working_folder)).mkdir(parents=True, exist_ok=True)
        job = msgspec.json.decode(order)
        combination = job["combination"]
        combination["scenario"] = _moved(combination["scenario"], combination["inputs"], root)
        # The run's own watchdog is its deadline.
        done = subprocess.run(
            [sys.executable, "-P", "-m", "colossumo_ros.studies.job_process", str(scratch)],
            input=msgspec.json.encode(job),
            cwd=root / _inside(working_folder),
            check=False,
        )
        folder = finished_folder(scratch, done.returncode)
        for file in (folder / "run.json", folder / "summary.json"):
            if file.is_file():  # paths in these, and in tracebacks, are the user's own again
                file.write_bytes(file.read_bytes().replace(bytes(root), b""))
        return _packed({str(file.relative_to(folder)): file for file in folder.rglob("*")})


def _moved(scenario: dict[str, Any], inputs: Iterable[str], root: Path) -> Any:
    """Points the scenario's paths at the copies of its input files under `root`."""
    sent = {str(path) for name in inputs for path in [Path(name), *Path(name).parents[:-1]]}

    def moved(text: str) -> str:
        path = text.rpartition(":")[0] if ".py:" in text else text
        return str(root / _inside(text)) if path in sent else text

    return with_texts_changed(scenario, moved)


def _inside(path: str) -> str:
    """Makes an absolute path relative, as it stands in an archive."""
    return os.path.normpath(path).lstrip("/")


def _packed(files: Mapping[str, Path]) -> bytes:
    stream = io.BytesIO()
    options: dict[str, Any] = {"compresslevel": 1, "strict_timestamps": False}
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, **options) as archive:
        for name, file in files.items():
            archive.write(file, name)
    return stream.getvalue()
