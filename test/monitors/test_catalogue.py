"""A figure is declared once, beside the monitor that measures it."""

import json
import subprocess
import sys

import pytest

from colossumo_ros import load_run, load_sweep
from colossumo_ros.monitors.catalogue import FIGURES
from colossumo_ros.results.layout import COLUMNS, REPORT_ORDER, SUMMARY_ORDER
from colossumo_ros.studies.table import SUMMARY_KEYS
from support import FREEWAY, Results, write

MONITOR = """
    from colossumo_ros.core.events import Incident
    from colossumo_ros.monitors.monitor import Monitor
    from colossumo_ros.results.figure import Figure

    TOP_SPEED = Figure("top_speed", "Top speed", "m/s", "most", "not negative", in_terminal=True)
    SURPLUS = Figure("surplus", "Speed over 25", "m/s", "mean", "any")

    class Speeding(Incident, frozen=True):
        NAME, COUNTER, NOUN = "speeding", "speedings", "speeding ticket"

        def describe(self, vehicle):
            return f"{vehicle} was too fast"

    class Speeds(Monitor):
        def on_enter(self, name, step, time):
            speed = self._vehicles.last_seen(name).state.speed
            self._add(name, TOP_SPEED, speed)
            self._add(name, SURPLUS, speed - 25)
            if speed > 25:
                self._incident(name, Speeding())
"""
# The folder joins the package's own, as if its file had been put there.
PROGRAM = """
import json, sys
from colossumo_ros import monitors
from colossumo_ros.cli.main import main

monitors.__path__.append(sys.argv[1])
sys.exit(any(main(words) for words in json.loads(sys.argv[2])))
"""


def with_monitor(tmp_path, code, *commands):
    (tmp_path / "added").mkdir()
    write(tmp_path / "added/a_new_monitor.py", code)
    words = [sys.executable, "-P", "-c", PROGRAM, tmp_path / "added", json.dumps(commands)]
    return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=200)


def test_a_new_figure_takes_one_file(tmp_path):
    platoons = "{a: {size: 1, speed: 10, lane: 0}, b: {size: 2, speed: 20, lane: 1}}"
    write(tmp_path / "two.yaml", f"{{sumo: {{network: {FREEWAY}}}, time: 1, platoons: {platoons}}}")
    slow, fast = "out/runs/seed1_20", "out/runs/seed1_30"
    done = with_monitor(
        tmp_path,
        MONITOR,
        ["sweep", "two.yaml", "--vary", "platoons.b.speed=20,30", "--jobs", "1", "--out", "out"],
        ["report", fast],
        ["run", "two.yaml", "--set", "platoons.b.speed=30", "--no-ros", "--no-report"],
        ["compare", slow, fast, "--out", "both"],
    )
    assert done.returncode == 0, done.stderr
    assert "  top speed           30 m/s\n" in done.stdout and "over 25" not in done.stdout
    assert "  speeding tickets    2\n" in done.stdout
    run, sweep = Results(tmp_path / fast), Results(tmp_path / "out")
    new = {"speedings": 2, "surplus": pytest.approx((-15 + 5 + 5) / 3), "top_speed": 30}
    # Figures that are not in the fixed order come after it, by name.
    added = sorted({*new, *FIGURES} - {*SUMMARY_ORDER, *REPORT_ORDER})
    assert list(run.summary) == [*SUMMARY_ORDER, *added]
    assert {name: run.summary[name] for name in new} == new
    in_groups = [name for name in added if name in new or FIGURES[name].in_groups]
    assert list(run.rows("groups")[0]) == [*COLUMNS["groups"], *in_groups]
    groups = {row["group"]: [float(row[name]) for name in new] for row in run.rows("groups")}
    assert (groups["a"], groups["b"]) == ([0, -15, 10], [2, 5, 30])
    assert [row["top_speed"] for row in sweep.rows("sweep")] == ["20.0", "30.0"]
    assert [row["groups.b.speedings"] for row in sweep.rows("sweep")] == ["0", "2"]
    assert [row["mean"] for row in sweep.rows("means", quantity="top_speed")] == ["20.0", "30.0"]
    for folder in (fast, "out", "both"):
        page = (tmp_path / folder / "report.html").read_text(encoding="utf-8")
        assert "Top speed (m/s)" in page and "Speeding tickets" in page
    assert (tmp_path / "out/figures/top_speed.png").exists()
    # This process lacks the monitor, and still reads its figures.
    assert load_run(run.folder).groups["top_speed"].max() == 30
    assert load_sweep(sweep.folder).runs["top_speed"].tolist() == [20, 30]


def test_a_name_that_is_taken_is_refused(tmp_path):
    code = MONITOR.replace('"top_speed"', '"min_gap"')
    done = with_monitor(tmp_path, code, ["run", "freeway", "--no-ros", "--no-report"])
    assert "the figure 'min_gap' is declared twice" in done.stderr


def test_no_published_figure_has_lost_its_declaration():
    assert SUMMARY_KEYS[: len(SUMMARY_ORDER)] == SUMMARY_ORDER
    assert list(FIGURES)[: len(REPORT_ORDER)] == REPORT_ORDER
    assert all(FIGURES[name].in_groups for name in COLUMNS["groups"][2:])
