"""Holds a run of any SUMO config against plain `sumo`'s own outputs, for the same seed and step.

./colossumo exec python test/random_roads/public.py town.sumocfg --time 900

Plain `sumo` also writes any output files that the config names.
"""

import argparse
import json
import subprocess
import tempfile
import warnings
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

from colossumo_ros import run
from colossumo_ros.traffic.sumo.installation import sumo_environment, sumo_home


def plain_sumo(config, seed, begin, seconds, folder):
    """Returns its figures. In a second run its collisions mean contact, in junctions too."""

    def outputs(name, *more):
        files = {
            kind: folder / f"{name}-{kind}.xml" for kind in ("tripinfo", "summary", "collision")
        }
        command = [sumo_home() / "bin/sumo", "-c", config, "--seed", seed, "--random", "false"]
        command += [
            "--end",
            begin + seconds,
            "--tripinfo-output.write-undeparted",
            "--precision",
            4,
        ]
        command += [word for kind, file in files.items() for word in (f"--{kind}-output", file)]
        options = {"env": sumo_environment(), "capture_output": True, "timeout": 3600}
        subprocess.run([*map(str, command), *more], check=True, **options)
        return [ElementTree.parse(file).getroot() for file in files.values()]

    trips, steps, crashes = outputs("plain")
    *_, contacts = outputs(
        "contacts",
        "--collision.check-junctions",
        "--collision.action=warn",
        "--collision.mingap-factor=0",
    )
    trips = [trip.attrib for trip in trips.iter("tripinfo")]
    entered = [trip for trip in trips if float(trip["depart"]) >= 0]
    # SUMO also lists those that fell due after its last step began, which no step could let in.
    step = float(steps[1].get("time")) - float(steps[0].get("time"))
    waiting = [t for t in trips if float(t["depart"]) < 0 and float(t["departDelay"]) >= step]
    arrived = [trip for trip in entered if float(trip["arrival"]) >= 0]
    return {
        "vehicles": len(entered),
        "travel_time": _mean(arrived, "duration"),
        "time_loss": _mean(entered, "timeLoss"),
        "entry_delay": _mean(entered, "departDelay"),
        "unserved": len(waiting) + int(steps[-1].get("discarded")),
        "teleports": int(steps[-1].get("teleports")),
        "collisions": f"{_pairs(crashes)}, or {_pairs(contacts)} with its junction check",
    }


def _mean(trips, key):
    return round(fmean(float(trip[key]) for trip in trips), 6) if trips else None


def _pairs(crashes):
    return len({frozenset((crash.get("collider"), crash.get("victim"))) for crash in crashes})


def compare(config, seconds, folder):
    """Returns the run's summary, and SUMO's figures by the same keys."""
    warnings.simplefilter("ignore")  # the table says what they would
    ours = run(
        {"sumo": {"config": str(config)}, "equipped": {"share": 0}},
        time=seconds,
        out=folder / "run",
    )
    seed = json.loads((folder / "run/run.json").read_text())["sumo_seed"]
    begin = ElementTree.parse(config).find(".//begin")
    begin = 0 if begin is None else float(begin.get("value"))
    return ours.summary, plain_sumo(config, seed, begin, seconds, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("config", type=Path)
    parser.add_argument("--time", type=float, default=900, help="simulated seconds")
    parser.add_argument("--keep", type=Path, help="a folder for both runs' results")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        summary, sumo = compare(arguments.config.resolve(), arguments.time, folder)
    print(f"{'':16}{'here':>12}  SUMO")
    for key in (*sumo, "stalls", "red_crossings"):
        print(f"{key:16}{summary[key]!s:>12}  {sumo.get(key, '')}")


if __name__ == "__main__":
    main()
