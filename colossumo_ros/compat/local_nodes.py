"""The run's side of --test with ColosSUMO's Application classes: a broker, and their process."""

import contextlib
import pickle
import select
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

from colossumo_ros.colosseum.protocol.connection import Broker
from colossumo_ros.colosseum.rehearsal.mosquitto import is_listening, local_broker
from colossumo_ros.compat.launcher import LOG, READY
from colossumo_ros.core.errors import RunError
from colossumo_ros.simulation.run import Attachment, Run
from colossumo_ros.system.processes import Child, children, how_it_ended, start_child

Say = Callable[[str], None]

_START_SECONDS = 60
_STOP_SECONDS = 5
_SLOWEST = 0.95  # of real time


@contextlib.contextmanager
def given_or_own_broker(wanted: Broker, say: Say) -> Iterator[Broker]:
    """Yields the `wanted` broker if it listens, and otherwise starts one on this machine."""
    if is_listening(wanted.port, wanted.host):
        yield wanted
        return
    with local_broker(0 if is_listening(wanted.port) else wanted.port) as broker:
        say(f"no broker listens at {wanted}, so this run starts its own at {broker}")
        yield broker


@contextlib.contextmanager
def local_nodes(application: str, broker: Broker, say: Say) -> Iterator[Attachment]:
    """Starts the applications' process, and yields an attachment that fails the run with it."""
    LOG.parent.mkdir(exist_ok=True)  # the applications write there too
    ours, theirs = socket.socketpair()
    with ours, children() as started:
        with theirs:
            # Without -P, so that the user's folder comes first on its path, as in ColosSUMO.
            command = [sys.executable, "-m", "colossumo_ros.compat.launcher", str(theirs.fileno())]
            started.append(start_child(command, pass_fds=[theirs.fileno()]))
        ours.sendall(pickle.dumps((application, broker)))
        if not select.select([ours], [], [], _START_SECONDS)[0] or ours.recv(1) != READY:
            raise RunError("the applications' process did not start")
        yield _LauncherWatch(started[0], ours, say)


class _LauncherWatch(Attachment):
    def __init__(self, child: Child, to_child: socket.socket, say: Say) -> None:
        self._say = say
        self._child = child
        self._socket = to_child
        self._deadline: float | None = None  # for every start_application() to return

    def on_start(self, run: Run) -> None:
        self._deadline = time.monotonic() + _START_SECONDS

    def on_tick(self, run: Run) -> None:
        if self._child.poll() is not None:
            raise RunError(self._failure(run))
        if self._deadline and select.select([self._socket], [], [], 0)[0]:
            self._deadline = None
        elif self._deadline and time.monotonic() > self._deadline:
            raise RunError(f"start_application() has not returned after {_START_SECONDS} s")

    def on_end(self, run: Run) -> None:
        log = run.simulation.log
        if run.lag > 1 and (factor := log.summary.real_time_factor or 1) < _SLOWEST:
            log.warn(
                f"the run reached {factor:.2f} of real time and the applications keep the wall "
                f"clock, so their intervals were only {factor:.0%} as long in simulated time"
            )
        self._socket.shutdown(socket.SHUT_WR)
        ended_well = log.summary.status in ("completed", "stopped")
        try:
            if self._child.wait(_STOP_SECONDS if ended_well else 0.5) and ended_well:
                log.summary.status, log.summary.error = "failed", self._failure(run)
        except subprocess.TimeoutExpired:
            if ended_well:
                self._say(f"ending the applications that have not stopped in {_STOP_SECONDS} s")

    def _failure(self, run: Run) -> str:
        return (
            f"an application failed at {run.simulation.time:g} s: their process "
            f"{how_it_ended(self._child)}; see above, and {LOG}"
        )
