"""How many equipped cars are in a platoon after 3 km of free motorway, with and without `seek`.

./colossumo exec python test/benchmarks/seek_study.py [SEEDS [CASE...]]

A case is LANES,CARS_AN_HOUR_A_LANE,LOSS,SEEK, such as 2,1200,0.1,1. SEEDS is a list, such as 1,2.
Every figure comes from the results' tables, with none of the product's code.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import colossumo_ros
from random_roads import networks
from support import Results

LIMIT, MARK = 33.33, 3000  # m/s and m
SAMPLE_RATE, _SETTLING = 2, 8  # Hz and s
ROADS = "2,600,0", "3,400,0", "2,1200,0", "3,800,0.1", "2,1200,0.3"
CASES = [f"{road},{seek}" for road in ROADS for seek in (0, 1)]


def motorway(folder, lanes, per_lane, seek):
    plan = networks.Plan(LIMIT)
    plan.node("a", 0, 0), plan.node("b", MARK + 400, 0), plan.edge("a", "b", lanes)
    cars = {"per_hour": lanes * per_lane, "lane": "any", "share": 0.7, "application": "cacc"}
    return {
        "sumo": {"network": str(plan.build(folder)), "step": 0.1},
        "time": 180,
        "sample_rate": SAMPLE_RATE,
        "packet_log": "none",
        "traffic": {"cars": cars | {"platooning": {"seek": seek}}},
    }


def count(results, mark=MARK):
    """Counts the equipped cars that pass the mark, those in a platoon there, and what it cost.

    A follower has been on `ploeg` behind the very car that is ahead of it, with no driver since.
    So a fallback to ACC counts, and the approach to a platoon does not.
    """
    equipped = {row["vehicle"] for row in results.rows("equipment") if row["radio"] == "1"}
    moments = defaultdict(list)
    for row in results.rows("vehicles"):
        moments[row["time"]].append(row)
    found, follows, last, passed = Counter(), {}, {}, set()
    on_acc = Counter()  # samples in a row
    for rows in moments.values():
        rows.sort(key=lambda row: -float(row["x"]))
        ahead = {}  # by lane
        for row in rows:
            car, front = row["vehicle"], ahead.get(row["lane"])
            if row["controller"] == "ploeg":
                follows[car] = front
            elif row["controller"] != "acc" or follows.get(car) != front:
                follows.pop(car, None)
            ahead[row["lane"]] = car
        follows = {row["vehicle"]: follows.get(row["vehicle"]) for row in rows}
        for row in rows:
            car, before = row["vehicle"], last.get(row["vehicle"], row)
            found["firm brakings"] += (
                float(row["acceleration"]) < -3 <= float(before["acceleration"])
            )
            found["lane changes"] += row["lane"] != before["lane"]
            on_acc[car] = on_acc[car] + 1 if row["controller"] == "acc" else 0
            # A car that comes to ACC from a faster driver needs some seconds to slow down.
            if on_acc[car] > _SETTLING * SAMPLE_RATE:
                found["fastest on ACC"] = max(found["fastest on ACC"], float(row["speed"]))
            if float(row["x"]) >= mark and car not in passed:
                passed.add(car)
                found["equipped"] += car in equipped
                found["in a platoon"] += bool(follows[car]) or car in follows.values()
            last[car] = row
    speeds = [float(row["speed"]) for rows in moments.values() for row in rows]
    found["mean speed"], found["fastest"] = sum(speeds) / len(speeds), max(speeds)
    return found


def main(seeds="1,2,3", *cases):
    for case in cases or CASES:
        lanes, per_lane, loss, seek = map(float, case.split(","))
        for seed in map(int, seeds.split(",")):
            with tempfile.TemporaryDirectory() as name:
                scenario = motorway(Path(name), int(lanes), per_lane, bool(seek))
                changes = {"seed": seed, "v2x.message_loss_rate": loss}
                colossumo_ros.run(scenario, set=changes, out=Path(name) / "out")
                results = Results(Path(name) / "out")
                found = count(results)
                figures = {"share": found["in a platoon"] / found["equipped"], **found}
                figures |= {key: results.summary[key] for key in ("collisions", "hard_brakings")}
            shown = ", ".join(f"{key} {value:.3g}" for key, value in figures.items())
            print(f"{case}, seed {seed}: {shown}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
