"""A town's cost against plain SUMO: town.py CONFIG [SECONDS [ROUNDS]], or town.py growth

A round takes turns between SUMO's own program, town_floor.py, and whole runs of ours with no radio,
with all on `awareness` and with all on `cam`, at steps of 0.1 s. Each is a process of its own, and
its CPU time includes its start-up. `growth` compares two grids, one with ten times the vehicles.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from colossumo_ros.traffic.sumo.installation import sumo_home

KINDS = {
    "no radio": {"share": 0},
    "awareness": {"share": 1},
    "cam": {"share": 1, "application": "cam"},
}


def cpu_of(*command):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(list(map(str, command)), check=True, capture_output=True, timeout=3600)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def plain(config, seconds):
    """SUMO writes its outputs beside the config, so give this a copy that can take them."""
    quiet = ["--no-warnings", "--no-step-log", "--seed", 1]
    return cpu_of(
        sumo_home() / "bin/sumo", "-c", config, "--step-length", 0.1, "-e", seconds, *quiet
    )


def floor(config, seconds):
    script = Path(__file__).with_name("town_floor.py")
    with tempfile.NamedTemporaryFile() as table:
        return cpu_of(sys.executable, script, config, seconds, table.name)


def ours(config, seconds, equipped):
    """Returns the CPU time, and the rows of vehicles.csv."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "town.yaml"), Path(folder, "out")
        scenario = {"sumo": {"config": str(config), "step": 0.1}, "equipped": equipped}
        file.write_text(json.dumps(scenario | {"time": seconds}))
        run = "run", file, "--no-ros", "--no-report", "--out", out
        cpu = cpu_of(sys.executable, "-m", "colossumo_ros", *run)
        return cpu, (out / "vehicles.csv").read_bytes().count(b"\n")


def against_sumo(config, seconds=200, rounds=5):
    ratios, plains = {kind: [] for kind in ("floor", *KINDS)}, []
    for _ in range(rounds):
        plains.append(plain(config, seconds))
        ratios["floor"].append(floor(config, seconds) / plains[-1])
        for kind, equipped in KINDS.items():
            ratios[kind].append(ours(config, seconds, equipped)[0] / plains[-1])
    print(f"plain SUMO takes {median(plains):.2f} s")
    for kind, each in ratios.items():
        print(f"{kind:10} {median(each):5.2f} times that ({min(each):.1f} to {max(each):.1f})")


def grid(folder, side, cars):
    """Returns the config of a grid with signals, on which so many cars start at once."""
    net, routes, config = (folder / f"{side}.{end}" for end in ("net.xml", "rou.xml", "sumocfg"))
    lay_out = ["--grid", "--grid.number", side, "--grid.length", 150, "-L", 2, "--tls.guess"]
    cpu_of(sumo_home() / "bin/netgenerate", *lay_out, "-o", net)
    trips = ["-n", net, "-o", routes, "-e", 1, "-p", 1 / cars, "--min-distance", 700, "--seed", 1]
    places = "--trip-attributes", 'departLane="best" departPos="random_free"'
    cpu_of(sys.executable, sumo_home() / "tools/randomTrips.py", *trips, *places, "--no-validate")
    inputs = f'<net-file value="{net}"/><route-files value="{routes}"/>'
    config.write_text(f"<configuration>{inputs}</configuration>")
    return config


def step_costs(config):
    """Returns each kind's µs for a vehicle and a step, and plain SUMO's."""
    costs = {}
    # The difference between two lengths of run leaves the start-up out.
    for kind in ("no radio", "awareness"):
        (short, few), (long, many) = (ours(config, time, KINDS[kind]) for time in (5, 45))
        costs[kind] = (long - short) / (many - few) * 1e6
    return costs | {"sumo": (plain(config, 45) - plain(config, 5)) / (many - few) * 1e6}


def growth(rounds=3):
    with tempfile.TemporaryDirectory() as folder:
        towns = grid(Path(folder), 7, 230), grid(Path(folder), 21, 2300)
        pairs = [list(map(step_costs, towns)) for _ in range(rounds)]
    for kind in pairs[0][0]:
        few, many = (median(costs[kind] for costs in town) for town in zip(*pairs, strict=True))
        ratio = median(large[kind] / small[kind] for small, large in pairs)
        print(f"{kind:10} {few:.1f} and {many:.1f} µs for a vehicle and a step: {ratio:.2f} times")


if __name__ == "__main__":
    if sys.argv[1] == "growth":
        growth()
    else:
        against_sumo(Path(sys.argv[1]).resolve(), *map(int, sys.argv[2:]))
