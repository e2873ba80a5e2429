"""Python drops a Ctrl-C that comes in the hooks of a fork, unless it is held back."""

import subprocess
import sys

PROGRAM = """
import os, signal, time
from colossumo_ros.system.interrupts import interrupt_on_signals
from colossumo_ros.system.processes import Fork

interrupt_on_signals()
os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))
try:
    Fork(time.sleep, 600)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_a_ctrl_c_during_a_fork_is_raised_and_ends_the_fork():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"interrupted\n", b"")
