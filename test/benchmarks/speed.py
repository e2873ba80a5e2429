"""The product's cost against the floor: speed.py [CARS ...]

A round measures the floor, --no-ros and the ROS graph in turn, so that a machine whose speed drifts
treats them alike. Each figure is the median of the rounds, and a ratio has its range beside it.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

TRANSPORTS = ("floor", "no-ros", "graph")
# For each fleet: the simulated seconds, and the rounds.
WORK = {8: (60, 9), 32: (60, 9), 128: (20, 5), 256: (20, 9), 1024: (10, 3), 1280: (10, 3)}
TARGETS = {8: (2, 3.5), 32: (2.5, 4), 256: (1.6, 2.2)}


def measure(transport, cars, seconds):
    command = [sys.executable, Path(__file__).with_name("meter.py"), transport, cars, seconds]
    output = subprocess.check_output(list(map(str, command)), timeout=900, text=True)
    *others, result = output.splitlines()  # Fast DDS logs to the standard output
    for line in others:
        print(line, file=sys.stderr)
    return json.loads(result)


def fleet(cars):
    """Prints a row, and returns the ratio to the floor on each transport."""
    seconds, count = WORK.get(cars, (10, 3))
    rounds = [[measure(transport, cars, seconds) for transport in TRANSPORTS] for _ in range(count)]
    floors, locals_, graphs = zip(*rounds, strict=True)
    assert len({run["sha"] for run in locals_ + graphs}) == 1, "the results differ"
    row, medians = f"{cars:5} {median(run['cpu'] for run in floors) * 1e6:9.0f}", []
    for runs, target in zip((locals_, graphs), TARGETS.get(cars, "--"), strict=True):
        ratios = [run["cpu"] / floor["cpu"] for run, floor in zip(runs, floors, strict=True)]
        medians.append(median(ratios))
        row += f" | {medians[-1]:7.2f} {min(ratios):4.1f}-{max(ratios):<4.1f} {target:>6}"
        row += f" {median(run['factor'] for run in runs):9.2f}"
    print(f"{row} {max(run['memory'] for run in graphs) / 1e6:9.0f}", flush=True)
    return medians


def main():
    print(f"{'':15} | {'--no-ros':34} | ROS graph")
    print(" cars  floor µs" + " | x floor   range   target real time" * 2 + " memory MB")
    ratios = {cars: fleet(cars) for cars in map(int, sys.argv[1:] or WORK)}
    if {128, 1280} <= ratios.keys():
        print("From 128 to 1,280 cars, the cost for each car grows by the floor's own growth times")
        for transport, few, many in zip(TRANSPORTS[1:], ratios[128], ratios[1280], strict=True):
            print(f"  {transport}: {many / few:.2f} (target: at most 1.25)")


if __name__ == "__main__":
    main()
