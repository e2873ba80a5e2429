import os
from xml.etree import ElementTree

import psutil
import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import run_locally
from support import Results, wait_until


def test_the_window_gives_the_same_bytes(screen, run, simulate):
    shown = run("braking", "--gui", "--no-ros", "--pace", 0, "--time", 2)
    unseen = simulate("braking", {"time": 2})
    assert shown.summary["trajectory_sha256"] == unseen.summary["trajectory_sha256"]


def test_the_window_finishes_its_outputs(screen, run):
    outputs = "sumo.options=[--summary-output, steps.xml]"
    shown = run("braking", "--gui", "--no-ros", "--pace", 0, "--time", 0.5, "--set", outputs)
    assert len(ElementTree.parse(shown.folder / "sumo/steps.xml").findall("step")) == 50


def test_a_killed_sumo_fails_the_run_and_keeps_its_rows(screen, start, tmp_path):
    results = Results(tmp_path / "out")
    process = start("run", "freeway", "--gui", "--no-ros", "--no-report", "--out", results.folder)
    table = results.folder / "vehicles.csv"
    wait_until(lambda: table.exists() and table.stat().st_size > 500)
    (window,) = [c for c in psutil.Process(process.pid).children() if c.name() == "sumo-gui"]
    window.kill()
    assert process.wait(60) == 1
    assert "SUMO" in results.summary["error"]
    assert results.summary["status"] == "failed"
    assert results.rows("vehicles")


def test_with_no_screen_the_window_is_refused(monkeypatch):
    monkeypatch.setitem(os.environ, "DISPLAY", "")
    with pytest.raises(InputError, match="needs a screen"):
        run_locally(load_scenario("freeway"), Options(gui=True))
