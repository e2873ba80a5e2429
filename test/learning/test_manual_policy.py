"""The manual's policy, from its training to a rehearsal."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, Results, colossumo


@pytest.mark.thorough
@pytest.mark.timeout(600)
def test_it_learns_and_then_drives_on_testbed_nodes(run):
    page = (ROOT / "docs/learning.md").read_text(encoding="utf-8")
    for text, name in re.findall(r"(?ms)^```\w+\n(# (\w+\.\w+)\n.*?)^```", page):
        Path(name).write_text(text, encoding="utf-8")
    printed = subprocess.check_output([sys.executable, "train.py"], text=True, timeout=500)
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
