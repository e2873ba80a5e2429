"""The packet-level radio, as a whole run.

packet_level.py curves FILE   its errors against pdr-reference.csv
packet_level.py nr FOLDER     those of `nr` against the folder's nr-v2x-prr.csv
packet_level.py speed         rings of 0.1 cars/m, on each technology
packet_level.py circle        the 2 km circle that was also run in ns-3
packet_level.py city NET POLY 300 cars on a network with buildings

All cars broadcast at 10 Hz, in 0.1 s steps. Times are CPU time, as medians of three rounds.
"""

import json
import random
import resource
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import mean, median

import sumolib
from channels import simulate

from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, run_locally
from radio.nr_curves import nr_curves, nr_errors
from radio.ring import CIRCLE, errors_at_packet_level, reference_curves, ring_scenario
from support import Results, colossumo

ROUNDS = 3
MODELS = "80211p", "cv2x", "nr"


class Stopwatch(Attachment):
    """From the end of the first step to the end of the last."""

    def on_step(self, run):
        if run.simulation.step == 1:
            self.start = time.process_time()
        self.spent = time.process_time() - self.start


def print_speeds(runs):
    """`runs` gives each one's name, number of cars, scenario and changes. They take turns."""
    spent = {name: [] for name, *_ in runs}
    for _ in range(ROUNDS):
        for name, cars, scenario, changes in runs:
            out, watch = Path(tempfile.mkdtemp(dir=scenario.parent)), Stopwatch()
            loaded = load_scenario(str(scenario), {"v2x.level": "packet", "time": 4.1} | changes)
            summary = run_locally(loaded, Options(out=out, on_warning=lambda _: None), [watch])
            assert summary.status == "completed" and summary.figures["packets_sent"] >= 40 * cars, (
                summary
            )
            spent[name].append(watch.spent / 4)
    for name, cars, *_ in runs:
        cost, each = median(spent[name]), ", ".join(f"{1 / cost:.2f}" for cost in spent[name])
        a_car = f"{1e5 * cost / cars:.0f} µs a car and step"
        print(f"{name:16} {1 / cost:.2f} times real time ({each}); {a_car}")


def curves(folder, file, prefix=""):
    errors, loads = {}, []
    for name, rows in reference_curves(Path(file)).items():
        if name.startswith(prefix):
            errors[name], load = errors_at_packet_level(rows, simulate, folder, 8000, seconds=4)
            loads += [load] if load else []
            print(f"{name:32} {errors[name]:.2f} {load or 0:.3f}", flush=True)
    for label in sorted({name[0] for name in errors}):
        own = [error for name, error in errors.items() if name.startswith(label)]
        print(f"{label}: {len(own)} curves, mean {mean(own):.2f}, worst {max(own):.2f} points")
    if loads:
        print(f"busy ratios: {min(loads):.3f} to {max(loads):.3f} times the published ones")


def nr(_, data):
    for name, (v2x, rows) in nr_curves(Path(data)).items():
        errors = nr_errors(v2x, rows, placements=5, seconds=2)
        each = " ".join(f"{error:+.1f}" for error in errors)
        print(f"{name}: mean {mean(map(abs, errors)):.2f} points ({each})", flush=True)


def speed(folder, *sizes):
    runs = []
    for cars in map(int, sizes or (500, 1000, 2000, 4000)):
        ring = ring_scenario(Path(tempfile.mkdtemp(dir=folder)), cars, 0.1)
        runs += [(f"{model} {cars}", cars, ring, {"v2x.model": model}) for model in MODELS]
        if cars == 1000:
            highway = {"v2x.model": "80211p", "v2x.propagation": "highway"}
            runs += [("ideal 1000", cars, ring, {}), ("highway 1000", cars, ring, highway)]
    print_speeds(runs)


def circle(folder, seconds=60, *sizes):
    """The whole command is timed, with its start-up."""
    for cars in map(int, sizes or (60, 240)):
        scenario, spent = ring_scenario(folder, cars, cars / 2000), []
        for _ in range(ROUNDS):
            out, before = tempfile.mkdtemp(dir=folder), resource.getrusage(resource.RUSAGE_CHILDREN)
            flags = "--no-ros", "--no-report", "--time", seconds, "--out", out
            done = colossumo("run", scenario, "--set", f"v2x={json.dumps(CIRCLE)}", *flags)
            assert done.returncode == 0, done.stderr
            spent.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]))
        summary = Results(Path(out)).summary
        print(
            f"{cars} cars: busy ratio {summary['busy_ratio']:.4f}, access delay at 99% "
            f"{summary['access_delay_p99']} s, {median(spent) / float(seconds):.3f} CPU s a second"
        )


def city(folder, network, polygons):
    """The cars start on the 300 roads, of 30 m or more, that are nearest to the middle of those."""
    roads = [e for e in sumolib.net.readNet(network).getEdges() if e.getLength() > 30]
    places = {e.getID(): complex(*e.getShape()[0]) for e in roads if e.allows("passenger")}
    middle, choose = sum(places.values()) / len(places), random.Random(1).choice
    vehicles = ""
    for number, road in enumerate(
        sorted(roads, key=lambda e: abs(places.get(e.getID(), 1e9) - middle))[:300]
    ):
        route = [road]
        while len(route) < 9 and (onward := list(route[-1].getAllowedOutgoing("passenger"))):
            route.append(choose(onward))
        edges = " ".join(edge.getID() for edge in route)
        vehicles += f'<vehicle id="v{number}" depart="0"><route edges="{edges}"/></vehicle>'
    (folder / "city.rou.xml").write_text(f"<routes>{vehicles}</routes>")
    (folder / "city.sumocfg").write_text(
        f'<configuration><net-file value="{Path(network).absolute()}"/>'
        '<route-files value="city.rou.xml"/></configuration>'
    )
    (folder / "city.yaml").write_text("sumo: {config: city.sumocfg, step: 0.1}\n")
    runs = []
    for model, law in product(MODELS, ("two_slope", "urban")):
        changes = {"buildings": polygons, "v2x.model": model, "v2x.propagation": law}
        runs.append((f"{model} {law}", 300, folder / "city.yaml", changes))
    print_speeds(runs)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (curves, nr, speed, circle, city)}
    if not sys.argv[1:] or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        parts[sys.argv[1]](Path(scratch), *sys.argv[2:])
