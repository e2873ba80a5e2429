"""What the channels cost, and how near they come to the published curves.

With no argument: `80211p` on a ring of 0.1 cars/m that all broadcast at 10 Hz, in 0.1 s steps.
With the path of pdr-reference.csv: each curve's mean absolute error.
"""

import sys
import tempfile
from pathlib import Path
from statistics import mean

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import run_locally
from radio.ring import error_in_points, reference_curves, ring_scenario
from support import Results, colossumo


def simulate(scenario, changes):
    out = Path(tempfile.mkdtemp(dir=scenario.parent))
    summary = run_locally(load_scenario(str(scenario), changes), Options(out=out))
    assert summary.status == "completed", summary.error
    return Results(out)


def speed(folder):
    print("model   transport  cars  times real time  µs a car and step")
    runs = [("80211p", "--no-ros", cars) for cars in (250, 500, 1000, 2000, 4000)]
    runs += [("80211p", "--hosts=1", 1000), ("cv2x", "--no-ros", 1000), ("ideal", "--no-ros", 1000)]
    for model, transport, cars in runs:
        scenario, out = ring_scenario(folder, cars, 0.1), Path(tempfile.mkdtemp(dir=folder))
        flags = "--time", 10, "--set", f"v2x.model={model}", transport, "--out", out
        done = colossumo("run", scenario, *flags)
        assert done.returncode == 0, done.stderr
        summary = Results(out).summary
        assert summary["packets_sent"] >= 99 * cars
        factor = summary["real_time_factor"]
        print(f"{model:7} {transport:9} {cars:5} {factor:16.2f} {1e5 / factor / cars:18.1f}")


def accuracy(folder, file):
    errors = {}
    for name, rows in reference_curves(file).items():
        errors[name] = error_in_points(rows, simulate, folder, circumference=8000, rounds=30)
        print(f"{name:32} {errors[name]:.2f}", flush=True)
    for label, prefix in [("80211p", "p"), ("cv2x", "c"), ("all", "")]:
        own = [error for name, error in errors.items() if name.startswith(prefix)]
        print(f"{label}: {len(own)} curves, mean {mean(own):.2f}, worst {max(own):.2f} points")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:]:
            accuracy(Path(scratch), Path(sys.argv[1]))
        else:
            speed(Path(scratch))
