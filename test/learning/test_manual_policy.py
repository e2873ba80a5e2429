"""The manual's policies, from their training to a rehearsal."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from signal_study import UNSEEN_SEEDS, difference, fixed, runs
from support import ROOT, Results, colossumo


def train(script):
    page = (ROOT / "docs/learning.md").read_text(encoding="utf-8")
    for text, name in re.findall(r"(?ms)^```\w+\n(# (\w+\.\w+)\n.*?)^```", page):
        Path(name).write_text(text, encoding="utf-8")
    return subprocess.check_output([sys.executable, script], text=True, timeout=500)


@pytest.mark.thorough
@pytest.mark.timeout(600)
def test_it_learns_and_then_drives_on_testbed_nodes(run):
    printed = train("train.py")
    scores = {name: float(score) for name, score in map(str.split, printed.splitlines())}
    assert scores["trained"] > 180 > 3 * scores["untrained"]  # of 200 at the most
    assert run("follow.yaml", "--seed", 100).summary["collisions"] == 0
    flags = ["--seed", 100, "--time", 8, "--no-report", "--out", "rehearsal"]
    done = colossumo("testbed", "follow.yaml", *flags)
    assert done.returncode == 0, done.stderr
    results = Results(Path("rehearsal"))
    assert {row["controller"] for row in results.rows("vehicles", vehicle="p.2")} == {"custom"}
    speeds = results.column("p.2", "speed")
    assert max(speeds) - min(speeds) > 2  # it follows the swing
    assert max(map(abs, results.column("p.2", "gap_error"))) < 2


@pytest.mark.thorough
@pytest.mark.timeout(900)
def test_a_signal_learns_to_beat_the_best_fixed_program():
    train("train_green.py")
    learned = runs({"roadside.rsu.application": "green.py"}, UNSEEN_SEEDS)
    # These greens are the best that signal_study.py finds. The network's own lose 3 s more.
    change, margin = difference(learned, runs(fixed(north=13, east=9), UNSEEN_SEEDS))
    assert change + margin < 0
    for run in learned:
        assert (run.summary["collisions"], run.summary["warnings"]) == (0, [])
        states, times = run.signals["state"], run.signals["time"]
        lengths = list(zip(states, times[1:] - times[:-1], strict=False))
        assert {seconds for state, seconds in lengths if "y" in state} == {3}
        assert {seconds for state, seconds in lengths if set(state) == {"r"}} == {2}
