"""A process that loads matplotlib, then draws the report of the folder on its standard input."""

import gc
import os
import sys
from pathlib import Path

from colossumo_ros.system.interrupts import interrupt_on_signals


def main() -> None:
    gc.disable()  # It would spend a quarter of the time looking through objects that all live on.
    from colossumo_ros.report.drawing import warm_up
    from colossumo_ros.report.run_report import draw_run

    warm_up()
    if folder := os.fsdecode(sys.stdin.buffer.read()):
        interrupt_on_signals()  # so that it leaves no half-written page
        draw_run(Path(folder), may_fork=True)
    os._exit(0)  # The caller is waiting, and tearing matplotlib down is slow.


if __name__ == "__main__":
    main()
