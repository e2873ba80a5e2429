"""Wall time of `./colossumo run freeway`, report included: whole_command.py [CHECKOUT]

With another checkout, such as an older release, the two take turns.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROUNDS = 9
# Each launcher sets up its own environment, and must not find this one's.
PLAIN = {"PATH": os.defpath, "HOME": str(Path.home())}


def timed(checkout):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys._base_executable, checkout / "colossumo", "run", "freeway", "--out", folder]
        start = time.monotonic()
        subprocess.run(command, check=True, capture_output=True, env=PLAIN, timeout=900)
        seconds = time.monotonic() - start
        assert Path(folder, "report.html").is_file()
    return seconds


if __name__ == "__main__":
    checkouts = [Path(__file__).resolve().parents[2], *map(Path, sys.argv[1:2])]
    _warm_up, *rounds = [list(map(timed, checkouts)) for _ in range(1 + ROUNDS)]
    for checkout, times in zip(checkouts, zip(*rounds, strict=True), strict=True):
        print(f"{checkout}: {median(times):.2f} s ({min(times):.2f} to {max(times):.2f})")
    if sys.argv[1:]:
        print(f"this one takes {median(ours / other for ours, other in rounds):.2f} times as long")
