"""`sine` flat out under `ros2 launch`, in turn with `colossumo run`: launched.py [CARS ...]"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

ROUNDS = 5


def factors(cars):
    """Each one's speed, as times real time."""
    copies, seconds = f"platoons.p.copies={cars // 8}", 60 if cars <= 32 else 20
    with tempfile.TemporaryDirectory() as folder:
        launch = ["ros2", "launch", "colossumo_ros", "scenario.launch.py", "scenario:=sine"]
        launch += ["pace:=0", f"set:={copies}", f"time:={seconds}", f"out:={folder}/launch"]
        run = [sys.executable, "-P", "-m", "colossumo_ros", "run", "sine", f"--set={copies}"]
        run += [f"--time={seconds}", f"--out={folder}/run"]
        for command in launch, run:
            subprocess.run(command, check=True, capture_output=True, timeout=900)
        summaries = [
            json.loads(Path(folder, name, "summary.json").read_text()) for name in ("launch", "run")
        ]
    assert len({summary["trajectory_sha256"] for summary in summaries}) == 1
    return [summary["real_time_factor"] for summary in summaries]


if __name__ == "__main__":
    for cars in map(int, sys.argv[1:] or (8, 256)):
        rounds = [factors(cars) for _ in range(ROUNDS)]
        launched, run = map(median, zip(*rounds, strict=True))
        ratio = median(one / other for one, other in rounds)
        print(
            f"{cars} cars: launch {launched:.3g}, run {run:.3g} times real time; {ratio:.2f} to 1"
        )
