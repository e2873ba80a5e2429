"""Carries out start.sh, stop.sh and status.sh. Each has 5 s, so a supervisor does the work."""

import contextlib
import fcntl
import json
import subprocess
import sys
import time
from typing import IO

from colossumo_ros.colosseum.job.layout import (
    ENDINGS,
    LOGS,
    START,
    STATE,
    STOP,
    TOLD,
    Kit,
    read_status,
    write_status,
)
from colossumo_ros.core.errors import InputError

_TURN_SECONDS = 3.0


def main(word: str) -> int:
    try:
        STATE.mkdir(parents=True, exist_ok=True)
        with (STATE / "control.lock").open("w") as turn, (STATE / "job.lock").open("w") as job:
            deadline = time.monotonic() + _TURN_SECONDS
            while not _take(turn) and time.monotonic() < deadline:
                time.sleep(0.02)
            status = _obey(word, job)
    except (InputError, OSError) as error:
        status = {"STATUS": "ERROR", "INFO": str(error)}
    print(json.dumps(status))
    return 1 if word == "start" and status["STATUS"] == "ERROR" else 0


def _obey(word: str, lock: IO[str]) -> dict[str, str]:
    """Acts on one script's word, and returns the status. A live supervisor holds `lock`."""
    idle, status = _take(lock), read_status()
    # Nothing of ours runs as the node boots. Colosseum asks for the status long before the start.
    # A batch job that loops asks for it again after each ending, and waits for READY.
    if idle and (word == "start" or (word == "status" and (not status or TOLD.exists()))):
        _begin(lock)
    elif idle and not status:
        write_status("FINISHED", "it was stopped before it started")
    elif idle and status and status["STATUS"] not in ENDINGS:
        write_status("ERROR", f"the supervisor was killed; see job.log in {LOGS}")
    if word != "status":
        with contextlib.suppress(FileExistsError):  # the drive is timed from the first start.sh
            (START if word == "start" else STOP).touch(exist_ok=False)
    status = read_status() or {"STATUS": "BOOTING", "INFO": ""}
    if status["STATUS"] not in ENDINGS and (STOP.exists() or START.exists()):
        status["STATUS"] = "STOPPING" if STOP.exists() else "ACTIVE"
    elif word == "status" and STOP.exists():
        TOLD.touch()
    return status


def _begin(lock: IO[str]) -> None:
    """Starts a supervisor, which inherits the lock."""
    kit = Kit()
    logs = LOGS / f"colossumo-{time.strftime('%Y%m%d-%H%M%S')}"
    logs.mkdir(parents=True, exist_ok=True)
    with (logs / "job.log").open("a") as log:
        try:
            kit.radio_conf()
        except InputError as error:
            log.write(f"ERROR: {error}\n")  # in a batch job, nobody sees what the scripts print
            raise
        for signal in (START, STOP, TOLD):
            signal.unlink(missing_ok=True)
        write_status("BOOTING", "")
        subprocess.Popen(
            kit.command("python", "colossumo_ros.colosseum.job.supervisor", logs),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )


def _take(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
