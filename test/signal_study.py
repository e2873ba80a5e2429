"""Compares the manual's signal policy with fixed programs, in ordinary runs.

Run it in a folder with the manual's junction.yaml, and it searches for the best fixed greens.
"""

import itertools
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy import stats

import colossumo_ros as cs
from support import ROOT

TUNING_SEEDS, UNSEEN_SEEDS = range(6), range(100, 120)


def fixed(north, east):
    """Returns settings under which SUMO itself runs the junction's program with these greens."""
    program = ElementTree.parse(ROOT / "scenarios/crossroads.net.xml").find("tlLogic")
    program.set("programID", "tuned")
    program[0].set("duration", str(north))
    program[4].set("duration", str(east))
    file = Path(f"fixed_{north}_{east}.add.xml")
    file.write_bytes(b"<additional>" + ElementTree.tostring(program) + b"</additional>")
    return {"sumo.options": ["--additional-files", str(file.resolve())]}


def seconds_lost(run):
    """Returns a vehicle's mean loss on the road and before it. One unserved loses the run."""
    trips, unserved = run.trips, run.summary["unserved"]
    lost = trips["time_loss"].sum() + trips["entry_delay"].sum()
    return (lost + unserved * run.summary["simulated_time"]) / (len(trips["vehicle"]) + unserved)


def runs(changes, seeds):
    return [cs.run("junction.yaml", set=changes, seed=seed) for seed in seeds]


def difference(ours, theirs):
    """Returns the mean of the differences seed by seed, and half its 95% interval."""
    each = np.subtract([*map(seconds_lost, ours)], [*map(seconds_lost, theirs)])
    return each.mean(), stats.sem(each) * stats.t.ppf(0.975, len(each) - 1)


if __name__ == "__main__":
    for greens in itertools.product((9, 13, 17, 21), (5, 9, 13)):
        print(greens, np.mean([*map(seconds_lost, runs(fixed(*greens), TUNING_SEEDS))]).round(2))
