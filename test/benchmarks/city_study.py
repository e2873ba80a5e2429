"""The city scenario over many seeds, with four cars and eight, on a good link and a bad one.

./colossumo exec python test/benchmarks/city_study.py [SEEDS [--first N] [--set KEY=VALUE]...]
"""

import argparse
import sys
import tempfile
from collections import Counter
from itertools import groupby, product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from colossumo_ros.scenario.loading import load_scenario, parse_setting
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import run_locally
from support import Results

LONGEST_WAIT = 120  # s, which is more than any signal's cycle
BLOCKING = 5  # s
COUNTED = ("junction_splits", "separations", "excess_brakings", "forced_stops", "fallbacks")


def spells(rows, condition):
    """How long each unbroken run of one car's rows that meet the condition lasted, and its end."""
    for met, group in groupby(rows, condition):
        if met and (times := [float(row["time"]) for row in group]):
            yield times[-1] - times[0], times[-1]


def stands(row):
    return float(row["speed"]) < 0.1


def queues_in_a_junction(row):
    return stands(row) and row["edge"].startswith(":") and float(row["gap"] or "inf") < 6


def examine(results):
    """The faults of one run, a count of what happened in it, and its longest wait."""
    faults = [
        f"{name} of {event['vehicle']} at {event['time']} s"
        for name in ("red_crossing", "collision", "stall", "route_departure")
        for event in results.events(name)
    ]
    counts = Counter({name: results.summary[name] for name in COUNTED})
    tracks = {car: [] for car in results.run["platoons"]["p"]}
    for row in results.rows("vehicles"):
        tracks.get(row["vehicle"], []).append(row)
    longest = 0
    for car, rows in tracks.items():
        for seconds, end in spells(rows, stands):
            longest = max(longest, seconds)
            faults += [f"{car} stood for {seconds:.0f} s until {end} s"] * (seconds > LONGEST_WAIT)
        blocked = [seconds for seconds, _ in spells(rows, queues_in_a_junction)]
        counts["queued in a junction"] += sum(seconds > BLOCKING for seconds in blocked)
    leads = set()
    for event in results.events("formation"):
        car = event["vehicle"]
        counts["merges"] += car in leads and event["members"][0] != car
        (leads.add if event["members"][0] == car else leads.discard)(car)
    return faults, counts, longest


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("seeds", type=int, nargs="?", default=50)
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--set", type=parse_setting, action="append", default=[])
    arguments = parser.parse_args()
    cases = list(product((4, 8), (0, 0.3)))
    totals, waits = {case: Counter() for case in cases}, dict.fromkeys(cases, 0)
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    for seed, case in product(seeds, cases):
        changes = {"seed": seed, "platoons.p.size": case[0], "v2x.message_loss_rate": case[1]}
        changes |= {"packet_log": "none", "sample_rate": 2, **dict(arguments.set)}
        scenario = load_scenario("city", changes)
        with tempfile.TemporaryDirectory() as folder:
            summary = run_locally(scenario, Options(out=Path(folder), on_warning=lambda _: None))
            assert summary.status == "completed", summary.error
            faults, counts, wait = examine(Results(Path(folder)))
        totals[case].update(counts + Counter(faults=len(faults)))
        waits[case] = max(waits[case], wait)
        print(f"seed {seed}, {case}: waited {wait:.0f} s, {dict(+counts)}", *faults, flush=True)
    for case in cases:
        print(f"{case[0]} cars, loss {case[1]}: waited {waits[case]:.0f} s,", dict(totals[case]))
    return any(counts["faults"] for counts in totals.values())


if __name__ == "__main__":
    sys.exit(main())
