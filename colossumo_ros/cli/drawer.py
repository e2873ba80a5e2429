"""Draws a run's report in a process of its own, which gets ready while the run goes on.

Importing matplotlib takes longer than most runs, and a run leaves the second core idle.
"""

import contextlib
import os
import subprocess
import sys

from colossumo_ros.simulation.run import Attachment, Run
from colossumo_ros.system.processes import Child, end_children, start_child

_LONGEST_DRAWING = 3600.0  # s
_COMMAND = [sys.executable, "-P", "-m", "colossumo_ros.report.worker"]


class Drawer(Attachment):
    """It starts with the first step, since until then the hosts need the second core."""

    def __init__(self) -> None:
        self._process: Child | None = None

    def on_start(self, run: Run) -> None:
        self._folder = run.simulation.log.recorder.folder or ""

    def on_step(self, run: Run) -> None:
        # A paced run needs that core to keep time.
        if not (self._process or run.pace):
            self._process = start_child(_COMMAND, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def begin(self) -> None:
        """Has it start to draw. Call it once the results are written."""
        if self._process and (orders := self._process.stdin) and not orders.closed:
            with contextlib.suppress(BrokenPipeError), orders:
                orders.write(os.fsencode(self._folder))

    def draw(self) -> bool:
        """Returns whether it has drawn this run's report."""
        if not self._process:
            return False
        try:
            self.begin()
            return self._process.wait(_LONGEST_DRAWING) == 0
        finally:
            self.close()

    def close(self) -> None:
        if self._process:
            with self._process:  # closes its pipe
                end_children([self._process])
        self._process = None
