"""The packet-level radio, as a whole run.

packet_level.py curves FILE   its errors against pdr-reference.csv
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
from pathlib import Path
from statistics import mean, median

import sumolib
from channels import simulate

from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, run_locally
from radio.ring import CIRCLE, errors_at_packet_level, reference_curves, ring_scenario
from support import Results, colossumo

ROUNDS = 3


class Stopwatch(Attachment):
    """From the end of the first step to the end of the last."""

    def on_step(self, run):
        if run.simulation.step == 1:
            self.start = time.process_time()
        self.spent = time.process_time() - self.start


def times_real_time(scenario, changes):
    factors = []
    for _ in range(ROUNDS):
        watch, options = Stopwatch(), Options(out=Path(tempfile.mkdtemp(dir=scenario.parent)))
        loaded = load_scenario(str(scenario), {"v2x.level": "packet", "time": 5.1} | changes)
        summary = run_locally(loaded, options, [watch])
        assert summary.status == "completed", summary.error
        factors.append(5 / watch.spent)
    return median(factors), summary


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


def speed(folder, *sizes):
    print("model   cars  times real time  µs a car and step")
    for model in ("80211p", "cv2x"):
        for cars in map(int, sizes or (500, 1000, 2000, 4000)):
            factor, summary = times_real_time(
                ring_scenario(folder, cars, 0.1), {"v2x.model": model}
            )
            assert summary.packets_sent >= 50 * cars
            print(f"{model:7} {cars:4} {factor:16.2f} {1e5 / factor / cars:18.1f}", flush=True)


def circle(folder, seconds=30, *sizes):
    """The whole command is timed, with its start-up."""
    for cars in map(int, sizes or (60, 120, 240)):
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
    for model in ("80211p", "cv2x"):
        for law in ("winner", "urban"):
            changes = {"buildings": polygons, "v2x.model": model, "v2x.propagation": law}
            factor, summary = times_real_time(folder / "city.yaml", changes)
            print(f"{model:7} {law:7} {summary.packets_sent} packets, {factor:.2f} times real time")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (curves, speed, circle, city)}
    if not sys.argv[1:] or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        parts[sys.argv[1]](Path(scratch), *sys.argv[2:])
