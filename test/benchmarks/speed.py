"""The product's cost against the floor: speed.py [CARS ...]

The floor, --no-ros and the ROS graph are measured in turn, and each figure is the median of the
rounds, so that a machine whose speed drifts treats them alike.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

TRANSPORTS = ("floor", "no-ros", "graph")
# For each fleet: the simulated seconds, and the rounds.
WORK = {8: (60, 5), 32: (60, 3), 128: (20, 3), 256: (20, 3), 1024: (10, 1), 1280: (10, 1)}
TARGETS = {8: (3, 6), 32: (2.5, 4), 256: (2, 3)}


def measure(transport, cars, seconds):
    command = [sys.executable, Path(__file__).with_name("meter.py"), transport, cars, seconds]
    return json.loads(subprocess.check_output(list(map(str, command)), timeout=900))


def fleet(cars):
    """Prints a row, and returns the CPU seconds a step on each transport."""
    seconds, count = WORK.get(cars, (10, 1))
    rounds = [[measure(transport, cars, seconds) for transport in TRANSPORTS] for _ in range(count)]
    floors, locals_, graphs = zip(*rounds, strict=True)
    assert len({run["sha"] for run in locals_ + graphs}) == 1, "the results differ"
    costs = [median(run["cpu"] for run in runs) for runs in (floors, locals_, graphs)]
    row = f"{cars:5} {costs[0] * 1e6:9.0f}"
    for runs, cost, target in zip(
        (locals_, graphs), costs[1:], TARGETS.get(cars, "--"), strict=True
    ):
        factor = median(run["factor"] for run in runs)
        row += f" | {cost / costs[0]:7.2f} {target:>6} {factor:9.2f}"
    print(f"{row} {max(run['memory'] for run in graphs) / 1e6:9.0f}", flush=True)
    return costs


def main():
    print(f"{'':15} | {'--no-ros':24} | ROS graph")
    print(" cars  floor µs" + " | x floor target real time" * 2 + " memory MB")
    costs = {cars: fleet(cars) for cars in map(int, sys.argv[1:] or WORK)}
    if {128, 1280} <= costs.keys():
        floor, *ours = [many / few / 10 for few, many in zip(costs[128], costs[1280], strict=True)]
        print(f"From 128 to 1,280 cars, the floor's cost for each car grows {floor:.2f} times.")
        for transport, growth in zip(TRANSPORTS[1:], ours, strict=True):
            print(f"  {transport}: {growth / floor:.2f} times the floor's growth (target: 1.25)")


if __name__ == "__main__":
    main()
