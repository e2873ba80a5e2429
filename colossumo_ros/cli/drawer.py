"""Draws a run's report in a process of its own, which gets ready while the run goes on.

Importing matplotlib takes longer than most runs, and a run leaves the second core idle.
"""

import contextlib
import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from colossumo_ros.core.interrupts import interrupt_on_signals
from colossumo_ros.core.processes import end_children, start_child

_LONGEST_DRAWING = 3600.0  # s
Drawer = Callable[[Path], bool]  # takes a run's folder, and says whether it drew the report


@contextlib.contextmanager
def waiting_drawer() -> Iterator[Drawer]:
    """Starts the process, which draws one report."""
    command = [sys.executable, "-P", "-m", __name__]
    with start_child(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:

        def draw(folder: Path) -> bool:
            process.communicate(os.fsencode(folder.absolute()), _LONGEST_DRAWING)
            return process.returncode == 0

        try:
            yield draw
        finally:
            end_children([process])


def main() -> None:
    gc.disable()  # it would spend a quarter of the time looking through objects that all live on
    from colossumo_ros.results.report.drawing import warm_up
    from colossumo_ros.results.report.run_report import draw_run

    warm_up()
    if folder := os.fsdecode(sys.stdin.buffer.read()):
        interrupt_on_signals()  # so that it leaves no half-written page
        draw_run(Path(folder), may_fork=True)
    os._exit(0)  # the caller is waiting, and tearing matplotlib down is slow


if __name__ == "__main__":
    main()
