"""What the first release wrote reads in today's form, with nothing made up."""

import json
import shutil

import numpy as np
import pytest

from colossumo_ros import load_run, load_sweep
from colossumo_ros.report.run_report import draw_run
from colossumo_ros.results.layout import COLUMNS
from support import ROOT, Results

OLD = ROOT / "test/releases/1"


@pytest.fixture
def today(simulate):
    return simulate("freeway", {"time": 0.3, "platoons.p.size": 2})


def test_an_old_run_has_every_key_and_column_of_a_new_one(today):
    old, new = load_run(OLD / "results"), load_run(today.folder)
    assert old.summary.keys() == new.summary.keys()
    assert old.road.keys() == new.road.keys()
    assert old.road["lanes"] == new.road["lanes"]
    for table in COLUMNS:
        then, now = getattr(old, table), getattr(new, table)
        assert {name: then[name].dtype for name in then} == {name: now[name].dtype for name in now}
    assert old.measured_from == 0
    assert set(old.events["source"]) == {"colossumo"}
    sampled = Results(OLD / "results").column("p.1", "leader_age")
    assert old.ages["leader_peak"].tolist() == sampled != []


def test_what_was_not_measured_is_not_zero():
    run, sweep = load_run(OLD / "results"), load_sweep(OLD / "sweep")
    assert (run.summary["collisions"], run.summary["stalls"]) == (0, None)
    assert len(run.packets["on_air"]) and np.isnan(run.packets["on_air"]).all()
    assert np.isnan(sweep.runs["stalls"]).all()
    assert "stalls" not in sweep.means["quantity"]


def test_radios_are_worked_out_from_the_trips(simulate):
    folder = simulate("on_ramp", {"time": 50, "warm_up": 0}).folder

    def radios():
        table = load_run(folder).radios
        return sorted(zip(table["time"].round(3), table["vehicle"], table["on"], strict=True))

    recorded = radios()
    (folder / "radios.csv").unlink()
    assert radios() == recorded != []


def test_an_old_outage_is_drawn(tmp_path):
    folder = shutil.copytree(OLD / "results", tmp_path / "old")
    run = Results(folder).run
    run["scenario"]["v2x"]["outages"] = [{"start": 0.1, "end": 0.2}]
    (folder / "run.json").write_text(json.dumps(run))
    assert "No collision." in draw_run(folder).read_text(encoding="utf-8")
