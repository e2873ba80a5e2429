"""Child processes that never outlive this one."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing.context import ForkProcess
from typing import Any

from colossumo_ros.system.interrupts import uninterrupted

_PR_SET_PDEATHSIG = 1
_GRACE = 0.7  # s between asking and killing

Child = subprocess.Popen[bytes]


class Fork(ForkProcess):
    """Calls a function in a copy of this process. As with `start_child`, only we end it."""

    def __init__(self, work: Callable[..., object], *arguments: object) -> None:
        super().__init__(target=work, args=arguments)
        try:
            with uninterrupted:  # Python drops a Ctrl-C that comes in the hooks of a fork
                self.start()
        except KeyboardInterrupt:
            if self.is_alive():
                self.kill()  # The caller never gets it, and Python would wait for it at exit.
            raise

    def run(self) -> None:
        os.setsid()
        end_with_parent()
        uninterrupted.lower()
        super().run()

    def poll(self) -> int | None:
        return self.exitcode

    wait = ForkProcess.join


def start_child(command: Sequence[str], **options: Any) -> Child:
    """Starts a child that Ctrl-C does not reach, so that we end it. Call from the main thread."""
    if sys.platform == "linux":
        # The kernel then ends the child even if we are killed outright.
        options["preexec_fn"] = partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGTERM)
    options.setdefault("stdin", subprocess.DEVNULL)
    with uninterrupted:  # Python drops a Ctrl-C that comes in the hooks of a fork
        return subprocess.Popen(command, start_new_session=True, **options)


def end_with_parent() -> None:
    """Has the kernel end this process with its parent. It is for a fork."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def end_children(children: Sequence[Child | Fork]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + _GRACE
    try:
        for child in children:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(max(deadline - time.monotonic(), 0))
    finally:
        for child in children:
            child.kill()
            child.wait(5)


@contextlib.contextmanager
def children() -> Iterator[list[Child]]:
    """A list of children that are ended on the way out."""
    started: list[Child] = []
    try:
        yield started
    finally:
        end_children(started)


def how_it_ended(child: Child | Fork) -> str | None:
    status = child.poll()
    if status is None:
        return None
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
