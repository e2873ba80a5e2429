"""Capacity against the equipped share, at a lane drop and at an on-ramp, with and without loss.

./colossumo exec python test/benchmarks/capacity_study.py FILE FIRST_SEED LAST_SEED [ROAD ...]

Each run adds a line to FILE, and those that are there already are not run again. Several copies
with different seeds can share the file. The roads are `drop` and `ramp`, at three processor
minutes a seed. `long_drop` and `long_ramp` count only once a queue has formed, have no loss, and
take twice as long.
"""

import json
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import mean, stdev

from maneuver_study import simulate

RAMP, LONG = str(Path(__file__).with_name("on_ramp.yaml")), {"time": 600, "warm_up": 150}
ROADS = {
    "drop": ("motorway", ["cars"], {}),
    "ramp": (RAMP, ["cars", "ramp"], {}),
    "long_drop": ("motorway", ["cars"], LONG),
    "long_ramp": (RAMP, ["cars", "ramp"], LONG),
}
SHARES, LOSSES = (0, 0.25, 0.5, 0.75, 1), (0, 0.1)
INCIDENTS = ("collisions", "hard_brakings")


def run(road, loss, share, seed):
    scenario, flows, length = ROADS[road]
    changes = length | {f"traffic.{flow}.share": share for flow in flows}
    changes |= {"seed": seed, "v2x.message_loss_rate": loss}
    with tempfile.TemporaryDirectory() as folder:
        summary = simulate(folder, scenario, changes).summary
    return {name: summary[name] for name in ("throughput", "min_gap", "warnings", *INCIDENTS)}


def read(file):
    lines = file.read_text().splitlines() if file.exists() else []
    return {tuple(key): figures for key, figures in map(json.loads, lines)}


def report(done):
    print("road       loss  share  seeds  vehicles/h  standard error  collisions  hard brakings")
    for case in product(ROADS, LOSSES, SHARES):
        if runs := [figures for key, figures in done.items() if key[:3] == case]:
            passed = [figures["throughput"] for figures in runs]
            error = stdev(passed) / len(runs) ** 0.5 if len(runs) > 1 else float("nan")
            crashes, brakings = (sum(figures[name] for figures in runs) for name in INCIDENTS)
            print(
                f"{case[0]:9} {case[1]:5} {case[2]:6} {len(runs):6} {mean(passed):11.0f} "
                f"{error:15.0f} {crashes:11} {brakings:14}"
            )


if __name__ == "__main__":
    file, seeds = Path(sys.argv[1]), range(int(sys.argv[2]), int(sys.argv[3]) + 1)
    roads = sys.argv[4:] or ["drop", "ramp"]
    for seed, road, loss, share in product(seeds, roads, LOSSES, SHARES):
        key = road, loss, share, seed
        wanted = not loss or (share and not road.startswith("long"))
        if wanted and key not in read(file):
            line = json.dumps([key, run(*key)])
            with file.open("a") as stream:
                print(line, file=stream)
    report(read(file))
