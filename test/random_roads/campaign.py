"""Runs generated scenarios, and holds each against the checker.

./colossumo exec python test/random_roads/campaign.py 1000             # a perfect link
./colossumo exec python test/random_roads/campaign.py 300 --harsh      # any link, any leader
./colossumo exec python test/random_roads/campaign.py 300 --studies    # every figure
./colossumo exec python test/random_roads/campaign.py 1 --first 17 --keep DIR
"""

import argparse
import multiprocessing
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from colossumo_ros.core.errors import InputError
from colossumo_ros.monitors.catalogue import INCIDENTS
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import run_locally
from random_roads.checker import check, disagreements, unsafe_phases
from random_roads.generator import generate, sizes_in
from random_roads.opinion.trial import study_trial
from support import Results


def trial(seed, folder, harsh=False, mixed=True):
    """The faults of one run, and a count of what happened in it."""
    file = generate(seed, folder, harsh, mixed)
    scenario = load_scenario(str(file))
    try:
        ended = run_locally(scenario, Options(out=folder / "out", on_warning=lambda _: None))
    except InputError as error:
        return [f"refused: {error}"], Counter()
    if ended.status != "completed":
        return [f"failed: {ended.error}"], Counter()
    results = Results(folder / "out")
    summary, found = results.summary, check(folder / "out/vehicles.csv", sizes_in(file))
    faults = disagreements(found, summary, results.events)
    faults += unsafe_phases(folder / "net.xml", results.rows("signals"))
    if not harsh:
        red = [event["vehicle"] for event in results.events("red_crossing")]
        faults += [f"{name} ran a red light" for name in red if name[0] in "pqev"]
        faults += [f"contact of {sorted(p)} at {t} s" for p, t in found.caused_by("pqev").items()]
        faults += [f"impossible braking of {n} at {t} s" for n, t in found.impossible_brakings]
    counts = Counter({f"runs with {k.COUNTER}": bool(summary[k.COUNTER]) for k in INCIDENTS})
    counts.update(
        {name: len(results.events(name)) for name in ("maneuver_completed", "maneuver_aborted")}
    )
    counts["platoon cars hit by a truck that cut a corner"] = found.corners_cut
    counts["platoon cars hit in any other way"] = (
        sum(any(name[0] in "pq" for name in pair) for pair in found.contacts) - found.corners_cut
    )
    counts["runs in which a flow formed a platoon"] = any(
        event["vehicle"][0] in "ev" and event["members"][1:]
        for event in results.events("formation")
    )
    counts["runs with a signal"] = bool(results.rows("signals"))
    counts["runs with pedestrians"] = bool(summary["pedestrians"])
    counts["splits at junctions"] = summary["junction_splits"]
    counts["platoons"] = len(scenario.platoons)
    counts["platoons that never entered"] = sum("no room" in text for text in summary["warnings"])
    return faults, counts


def _in_folder(seed, judge, keep):
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep / str(seed) if keep else Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        return seed, *judge(seed, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("seeds", type=int)
    parser.add_argument("--first", type=int, default=1)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--harsh", action="store_true")
    mode.add_argument("--studies", action="store_true", help="counts each check's telling runs")
    parser.add_argument("--jobs", type=int, help="processes; by default one for each core")
    parser.add_argument("--keep", type=Path, help="a folder for each seed's scenario and results")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    totals, faulty = Counter(), 0
    judge = study_trial if arguments.studies else partial(trial, harsh=arguments.harsh)
    with multiprocessing.get_context("fork").Pool(arguments.jobs, maxtasksperchild=50) as pool:
        work = partial(_in_folder, judge=judge, keep=arguments.keep)
        endings = pool.imap(work, seeds)
        for _ in seeds:
            seed, faults, counts = endings.next(timeout=600)
            totals.update(counts)
            faulty += bool(faults)
            if faults:
                print(f"seed {seed}: {'; '.join(faults)}", flush=True)
    print(*[f"{count:6} {name}" for name, count in totals.items()], sep="\n")
    print(f"{faulty} of {len(seeds)} runs had a fault")
    return bool(faulty)


if __name__ == "__main__":
    sys.exit(main())
