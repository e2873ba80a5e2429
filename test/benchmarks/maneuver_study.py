"""Every manoeuvre on a bad link, over many seeds.

./colossumo exec python test/benchmarks/maneuver_study.py [SEEDS [CASE...]]
"""

import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import run_locally
from support import Results

BAD_LINK = {"v2x.message_loss_rate": 0.3, "v2x.burst_length": 5}
CASES = {
    "join_back": ("join", {}),
    "join_middle": ("join", {"maneuvers.0.position": 2}),
    "leave_lead": ("leave", {"maneuvers.0.vehicle": "p.0"}),
    "leave_middle": ("leave", {}),
    "leave_last": ("leave", {"maneuvers.0.vehicle": "p.4"}),
    "split": ("split", {}),
    "merge": ("merge", {}),
    "lane_change": ("lane_change", {"time": 90}),  # it may wait long for traffic to pass
}


def simulate(folder, scenario, changes):
    options = Options(out=Path(folder), on_warning=lambda _: None)
    summary = run_locally(load_scenario(scenario, changes), options)
    assert summary.status == "completed", summary.error
    return Results(options.out)


def last_rows(results):
    return {row["vehicle"]: row for row in results.rows("vehicles")}


def faults(results):
    """What must never be so at the end of a run, whether its manoeuvres completed or not."""
    found = [f"{event['vehicle']} collided" for event in results.events("collision")]
    aborted = results.events("maneuver_aborted")
    endings = len(aborted) + len(results.events("maneuver_completed"))
    if endings < len(results.events("maneuver_started")) or any(
        "run ended" in event["reason"] for event in aborted
    ):
        found.append("a manoeuvre was left waiting")
    formations, last = results.summary["formations"], last_rows(results)
    for car, members in formations.items():
        if any(formations[member] != members for member in members):
            found.append(f"{car} disagrees on the formation")
        elif car == members[0]:
            if members != sorted(members, key=lambda member: -float(last[member]["x"])):
                found.append(f"the platoon of {car} is out of order on the road")
            if len({last[member]["lane"] for member in members}) > 1:
                found.append(f"the platoon of {car} is in several lanes")
        elif not float(last[car]["gap"] or "inf") < 2 + 2 * float(last[car]["speed"]):
            found.append(f"{car} was left behind")
    return found


def main(seeds=50, *cases):
    print("case          completed  faults  smallest gap, m  median time, s")
    for case in cases or CASES:
        scenario, changes = CASES[case]
        times, gaps, faulty = [], [], 0
        for seed in range(1, int(seeds) + 1):
            with tempfile.TemporaryDirectory() as folder:
                results = simulate(folder, scenario, changes | BAD_LINK | {"seed": seed})
                gaps.append(results.summary["min_gap"])
                began = results.events("maneuver_started")[0]["time"]
                times += [event["time"] - began for event in results.events("maneuver_completed")]
                found = faults(results)
                faulty += bool(found)
                for remark in found + [e["reason"] for e in results.events("maneuver_aborted")]:
                    print(f"  {case}, seed {seed}: {remark}")
        done, median = f"{len(times)}/{seeds}", statistics.median(times or [float("nan")])
        print(f"{case:13} {done:>9} {faulty:7} {min(gaps):16.2f} {median:15.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
