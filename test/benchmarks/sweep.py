"""Times the manual's sweep of 160 runs, report included, on one core and on two."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

SWEEP = (
    "sweep braking --vary v2x.message_loss_rate=0,0.2,0.4,0.6 "
    "--vary platoons.p.controller=path,ploeg --seeds 20"
)


def timed(cores, out):
    """The sweep is given these cores, and left to count them."""
    command = [sys.executable, "-P", "-m", "colossumo_ros", *SWEEP.split(), "--out", out]
    start = time.monotonic()
    pin = partial(os.sched_setaffinity, 0, cores)
    subprocess.run(command, check=True, capture_output=True, preexec_fn=pin, timeout=1800)
    return time.monotonic() - start


def main():
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("this needs two cores")
    with tempfile.TemporaryDirectory() as folder:
        two, one = timed(cores[:2], f"{folder}/2"), timed(cores[:1], f"{folder}/1")
        tables = {Path(folder, name, "sweep.csv").read_bytes() for name in "12"}
    print(f"160 runs on two cores: {two:.1f} s (target: about 60)")
    print(f"160 runs on one core:  {one:.1f} s, {one / two:.2f} times as long (target: 1.7)")
    print(f"the two tables are {'the same' if len(tables) == 1 else 'DIFFERENT'}")


if __name__ == "__main__":
    main()
