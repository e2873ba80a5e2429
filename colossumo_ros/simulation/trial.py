"""Runs a scenario aside, to learn which files its code opens, and then undoes what that wrote."""

import os
import shutil
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from colossumo_ros.code.file_watch import WRITTEN, as_text, watch
from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.provenance import opened_files
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, Run, run_locally
from colossumo_ros.system.interrupts import uninterrupted
from colossumo_ros.system.processes import Fork
from colossumo_ros.system.scratch import Scratch

_GRACE_SECONDS = 300  # for setting up, and for the last step


class Trial(Struct):
    read: list[str] = []
    written: list[str] = []  # some were read first
    error: str = ""
    stopped_at: float | None = None  # the simulated time, if the wall time was up before the end
    outcome: str = ""  # its trajectories and metrics, to compare with another trial's


class _Deadline(Attachment):
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def on_tick(self, run: Run) -> None:
        run.stopping = time.monotonic() > self._end


def try_run(scenario: Scenario, seconds: float, path: Sequence[Path] = ()) -> Trial:
    """Runs in a process of its own, for `seconds` of wall time. `path` goes before Python's."""
    with Scratch() as scratch:
        process = Fork(_run, scenario, seconds, path, scratch)
        try:
            process.join(seconds + _GRACE_SECONDS)
        finally:
            with uninterrupted:
                process.kill()
                process.join(10)
                _restore(scratch)
        if not (scratch / "trial.json").exists():
            return Trial(error="its process crashed or hung")
        return msgspec.json.decode((scratch / "trial.json").read_bytes(), type=Trial)


def _run(scenario: Scenario, seconds: float, path: Sequence[Path], scratch: Path) -> None:
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    sys.dont_write_bytecode = True
    sys.path[:0] = map(str, path)
    watch.before_writing = partial(_keep, scratch)
    trial = Trial()
    options = Options(out=scratch / "run", on_warning=lambda _: None)
    try:
        summary = run_locally(scenario, options, [_Deadline(seconds)])
        trial.error = summary.error or ""
        trial.outcome = repr((summary.trajectory_sha256, summary.metrics))
        if summary.status == "stopped":
            trial.stopped_at = summary.simulated_time
    except InputError as error:
        trial.error = str(error)
    for file, use in opened_files(scenario).items():
        written = use.state(file) == WRITTEN
        if written:
            trial.written.append(as_text(file))
        if use.read and not (written and use.database):  # a database that changes is a log
            trial.read.append(as_text(file))
    (scratch / "trial.json").write_bytes(msgspec.json.encode(trial))


def _keep(scratch: Path, file: Path) -> None:
    """Copies a file aside before the trial first writes to it, or notes that there is none."""
    kept, new = (scratch / name / file.relative_to("/") for name in ("kept", "new"))
    if kept.exists() or new.exists() or (file.exists() and not file.is_file()):
        return
    if file.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, kept)
    else:
        new.parent.mkdir(parents=True, exist_ok=True)
        new.touch()


def _restore(scratch: Path) -> None:
    for note in filter(Path.is_file, (scratch / "new").rglob("*")):
        if (file := "/" / note.relative_to(scratch / "new")).is_file():
            file.unlink()
    for copy in filter(Path.is_file, (scratch / "kept").rglob("*")):
        file = "/" / copy.relative_to(scratch / "kept")
        if not file.exists() or file.stat().st_mtime_ns != copy.stat().st_mtime_ns:
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(copy, file)
