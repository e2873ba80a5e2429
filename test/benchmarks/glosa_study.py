"""Measures what speed advice costs in time loss, against the same traffic with every packet lost.

./colossumo exec python test/benchmarks/glosa_study.py --seeds 3

Cars come at random times, so they meet every point of the cycle. At the lowest demand most are
alone, and the worst of those shows what the advice can cost one car.
"""

import argparse
import itertools
import subprocess
import tempfile
from pathlib import Path
from statistics import fmean

import colossumo_ros as cs
from colossumo_ros.traffic.sumo.installation import sumo_environment, sumo_home

CROSSROADS = Path(__file__).parents[2] / "scenarios/crossroads.net.xml"
KINDS = ("static", "actuated", "NEMA")
WAYS = ("west", "east"), ("north", "south")


def network(kind, folder):
    """Returns the bundled crossroads with its own program, or with netconvert's of this kind."""
    if kind == "static":
        return CROSSROADS
    file = folder / f"{kind}.net.xml"
    command = [sumo_home() / "bin/netconvert", "-s", CROSSROADS, "-o", file, "--tls.rebuild"]
    command += ["--tls.default-type", kind]
    subprocess.run(command, check=True, env=sumo_environment(), capture_output=True, timeout=60)
    return file


def finished(run):
    """Returns the time loss of each car that has driven its whole kilometre."""
    rows = zip(*(run.trips[key] for key in ("vehicle", "time_loss", "distance")), strict=True)
    return {car: lost for car, lost, distance in rows if distance > 980}


def compare(net, per_hour, driver, seed, cars=20, step=0.25):
    """Returns the summaries with and without advice, and each finished car's extra time loss."""
    flow = {"per_hour": per_hour, "driver": driver, "application": "glosa_car"}
    scenario = {
        "sumo": {"network": str(net), "step": step},
        "time": 100 + max(cars * 3600 // per_hour, 200),
        "sample_rate": 0.1,
        "parameters": {"etsi": seed % 2 == 1},
        "traffic": {a: flow | {"route": [f"from_{a}", f"to_{b}"]} for a, b in WAYS},
        "roadside": {
            "rsu": {"position": {"x": 9, "y": 9}, "signal": "nearest", "application": "glosa_rsu"}
        },
    }
    runs = [cs.run(scenario, set={"v2x.message_loss_rate": n}, seed=seed) for n in (0, 1)]
    on, off = map(finished, runs)
    return *(run.summary for run in runs), [on[car] - off[car] for car in on.keys() & off.keys()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", default=KINDS)
    parser.add_argument("--demands", nargs="+", type=int, default=(60, 300, 700))
    given = parser.parse_args()
    print(
        "program, cars/h, driver: extra time loss of the mean and the worst run; "
        "of the mean and the worst finished car; stops with and without advice"
    )
    with tempfile.TemporaryDirectory() as folder:
        nets = {kind: network(kind, Path(folder)) for kind in given.kinds}
        for kind, demand, driver in itertools.product(nets, given.demands, ("krauss", "idm")):
            seeds = range(given.first, given.first + given.seeds)
            on, off, cars = zip(
                *(compare(nets[kind], demand, driver, n) for n in seeds), strict=True
            )
            extra = [a["time_loss"] - b["time_loss"] for a, b in zip(on, off, strict=True)]
            stops = (f"{fmean(each['stops'] for each in runs):.2f}" for runs in (on, off))
            each = [seconds for run in cars for seconds in run]
            worst = f"{fmean(extra):+.2f} {max(extra):+.2f}; {fmean(each):+.2f} {max(each):+.1f}"
            print(f"{kind}, {demand}, {driver}: {worst};", *stops, flush=True)
