"""Wall time through ./colossumo: --help, the first step of `freeway`, and Ctrl-C."""

import signal
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

LAUNCHER = Path(__file__).resolve().parents[2] / "colossumo"


def help_text():
    start = time.monotonic()
    subprocess.run([LAUNCHER, "--help"], check=True, capture_output=True, timeout=60)
    return time.monotonic() - start


def first_step_and_ending():
    """The first progress line comes straight after the first step."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        command = [LAUNCHER, "run", "freeway", "--pace", "1", "--out", folder]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            next(line for line in run.stderr if b"4 vehicles" in line)
            started = time.monotonic()
            run.send_signal(signal.SIGINT)
            assert run.wait(60) == 130
    return started - start, time.monotonic() - started


if __name__ == "__main__":
    print(f"--help: {median(help_text() for _ in range(5)):.2f} s (target: 0.5)")
    starts, endings = zip(*[first_step_and_ending() for _ in range(5)], strict=True)
    print(f"first step of freeway: {median(starts):.2f} s (target: 2)")
    print(f"Ctrl-C to exit: {median(endings):.2f} s (target: 2)")
