"""What 500 cars cost on `cam`, against `awareness` at the same rate: cams.py [ROUNDS]

It is CPU time, with no graph and no capture. A round measures both in turn.
"""

import sys
from statistics import median

from meter import Meter, run_on

from colossumo_ros.scenario.loading import load_scenario

CARS, SECONDS = 500, 6
# SUMO's step, the speed, and the interval that the standard's rules give at that speed.
CASES = [(0.1, 27.78, 0.2), (0.1, 13.89, 0.3), (0.1, 3, 1.0), (0.01, 27.78, 0.2)]


def measure(application, step, speed, interval):
    platoon = {"size": 10, "copies": CARS // 10, "speed": speed, "controller": "acc"}
    changes = {
        "sumo.step": step,
        "sumo.origin": {"lon": 6.13, "lat": 49.61},  # so that places are projected, as on a map
        "time": SECONDS if step >= 0.1 else SECONDS / 3,
        "platoons.p": platoon | {"application": application},
        "parameters.beacon_interval": interval,
    }
    meter = Meter()
    summary = run_on("no-ros", load_scenario("sine", changes), meter)
    assert summary.figures["vehicles"] == CARS
    return meter.cpu, summary.figures["packets_sent"]


def main():
    print("  step  speed  packets: cam, awareness   ratio  range (target: at most 1.5)")
    for case in CASES:
        rounds = [
            [measure(application, *case) for application in ("cam", "awareness")]
            for _ in range(int(sys.argv[1]) if sys.argv[1:] else 5)
        ]
        ratios = [cam[0] / awareness[0] for cam, awareness in rounds]
        packets = f"{rounds[0][0][1]:13} {rounds[0][1][1]:10}"
        spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
        print(f"{case[0]:6} {case[1]:6} {packets} {median(ratios):7.2f}  {spread}", flush=True)


if __name__ == "__main__":
    main()
