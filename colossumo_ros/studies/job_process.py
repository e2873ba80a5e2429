"""Makes one run of a sweep, in a process of its own.

A crash of SUMO then ends only that run, and nothing that an application keeps in a global reaches
the next one.
"""

import faulthandler
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import msgspec

from colossumo_ros.core.errors import InputError
from colossumo_ros.results.reading import read_json
from colossumo_ros.results.recorder import write_json
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, Run, run_locally
from colossumo_ros.studies.plan import Job
from colossumo_ros.studies.table import SUMMARY_KEYS
from colossumo_ros.system.processes import end_with_parent
from colossumo_ros.system.scratch import DRAFT_SUFFIX

LONGEST_STEP = 900  # s of wall time, after which a run is taken to hang
BAD_INPUT = 2  # the exit status of a run whose scenario is at fault
_LOST_OUTPUT = 74  # that of a run whose output could not be written
_OUTPUT, _RUN = "output.log", "run"


class _Watchdog(Attachment):
    """Restarts at each step the alarm that kills a run which hangs."""

    def on_tick(self, run: Run) -> None:
        signal.alarm(LONGEST_STEP)


class _SetUpOnly(Attachment):
    """Stops the run once its code and its map have loaded."""

    def on_start(self, run: Run) -> None:
        run.stopping = True


def run_job(job: Job, draft: Path, scratch: Path, set_up_only: bool = False) -> None:
    """Makes a run inside `draft`, and takes over this process's signals and output to do so.

    Whoever started the process calls `finished_folder` afterwards, and removes both folders.
    """
    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    signal.alarm(LONGEST_STEP)
    tempfile.tempdir = str(scratch)
    with (draft / _OUTPUT).open("wb") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    faulthandler.enable(2)
    folder = draft / _RUN
    options = Options(job.title, folder, on_warning=lambda _: None)
    try:
        run_locally(job.scenario, options, [_SetUpOnly() if set_up_only else _Watchdog()])
    except InputError as error:
        _fail(folder, str(error))
        sys.exit(BAD_INPUT)
    except Exception as error:
        _fail(folder, f"{type(error).__name__}: {error}")
        traceback.print_exc()
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except OSError:
        os._exit(_LOST_OUTPUT)  # a plain exit would try again, and change the status


def finished_folder(draft: Path, exit_status: int) -> Path:
    """Returns an ended run's folder, with its output, and a summary if its process wrote none."""
    folder, output = draft / _RUN, draft / _OUTPUT
    file = folder / "summary.json"
    status = read_json(file)["status"] if file.is_file() and file.stat().st_size else "running"
    if status == "running" or (exit_status == _LOST_OUTPUT and status != "failed"):
        _fail(folder, f"the run's process {_ending(exit_status)}")
    for unfinished in folder.glob(f"*{DRAFT_SUFFIX}"):
        if unfinished.is_file():
            unfinished.unlink()
    if output.is_file() and output.stat().st_size:
        output.rename(folder / _OUTPUT)
    return folder


def _ending(exit_status: int) -> str:
    if exit_status == _LOST_OUTPUT:
        return f"could not write {_OUTPUT}; is the disk full?"
    if exit_status == -signal.SIGALRM:
        return f"made no step for {LONGEST_STEP} s, and was ended"
    if exit_status < 0:
        return f"was killed by signal {-exit_status} ({signal.strsignal(-exit_status)})"
    return f"exited with status {exit_status}"


def _fail(folder: Path, error: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    unknown = dict.fromkeys(SUMMARY_KEYS)
    write_json(folder / "summary.json", unknown | {"status": "failed", "error": error})


if __name__ == "__main__":  # on a Dask worker
    end_with_parent()
    os.setsid()  # Ctrl-C is for the worker, which must not take an interrupted run for a failed one
    _scratch = Path(sys.argv[1])
    run_job(msgspec.json.decode(sys.stdin.buffer.read(), type=Job), _scratch, _scratch)
