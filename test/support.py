"""What many tests share: running the real command, and reading what it wrote."""

import csv
import json
import math
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from colossumo_ros.monitors.catalogue import INCIDENTS
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.verdict import verdict
from colossumo_ros.results.reading import RunResults
from colossumo_ros.ros.availability import missing_for_graph
from colossumo_ros.sensing.walls import along

ROOT = Path(__file__).resolve().parent.parent
FREEWAY = ROOT / "scenarios/freeway.net.xml"
COMMAND = [sys.executable, "-P", "-m", "colossumo_ros"]

needs_ros = pytest.mark.skipif(bool(missing_for_graph()), reason=missing_for_graph() or "")


def crossed(walls, start, end):
    """The walls that a straight line crosses, nearest to its start first."""
    shares = [(along(start, end, wall), wall) for wall in walls.near(*start, math.dist(start, end))]
    return [wall for share, wall in sorted(shares) if 0 <= share <= 1]


def thorough(*values):
    """A case of a parametrised test that runs only with --thorough."""
    return pytest.param(*values, marks=pytest.mark.thorough)


def third_party(name):
    """A file of others' data, which the project does not ship. The test skips without it."""
    folder = Path(os.environ.get("COLOSSUMO_TEST_DATA", ROOT.parent / "shared/data"))
    if not (folder / name).exists():
        pytest.skip(f"needs {name} in the folder that COLOSSUMO_TEST_DATA names")
    return folder / name


@dataclass
class Results:
    """A results folder, read without the product's help."""

    folder: Path
    status: int = 0
    stdout: str = ""
    stderr: str = ""

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def run(self):
        return json.loads((self.folder / "run.json").read_text())

    @property
    def incidents(self):
        """How many the summary counts of each kind, by the name of its event."""
        counts = {kind.NAME: self.summary[kind.COUNTER] for kind in INCIDENTS}
        return {name: count for name, count in counts.items() if count}

    @property
    def verdict(self):
        return verdict(Digest(RunResults(self.folder)))

    def rows(self, table, **equal):
        with (self.folder / f"{table}.csv").open(newline="", encoding="utf-8") as file:
            return [row for row in csv.DictReader(file) if equal.items() <= row.items()]

    def events(self, event, **equal):
        return [
            {"time": float(row["time"]), "vehicle": row["vehicle"], **json.loads(row["details"])}
            for row in self.rows("events", event=event, **equal)
        ]

    def column(self, vehicle, name):
        return [float(row[name]) for row in self.rows("vehicles", vehicle=vehicle) if row[name]]


def colossumo(*arguments, timeout=200, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=timeout, **options
    )


def write(file, text):
    file.write_text(textwrap.dedent(text), encoding="utf-8")
    return file


def wait_until(condition, seconds=60, pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        pause()
    return result
