"""What worked in a release works today. Each numbered folder holds what one release added."""

import json
import re
import shutil
from pathlib import Path

import pytest

import manual
from colossumo_ros import load_sweep
from colossumo_ros.scenario.loading import load_scenario
from releases.surface import surface
from support import ROOT, Results, colossumo

HERE = Path(__file__).parent
# A recording is read with today's types, so these may not even grow.
RECORDED = ("Fleet", "Packets", "Signals")
EXAMPLES = {
    f"{file.parent.name}/{page.partition(chr(10))[0]}": page
    for file in sorted(HERE.glob("*/examples.md"))
    for page in re.split(r"(?m)^## ", file.read_text(encoding="utf-8"))[1:]
}


def each(pattern, ids=lambda path: path.parent.name):
    return pytest.mark.parametrize("path", sorted(HERE.glob(f"*/{pattern}")), ids=ids)


@each("surface.json")
def test_no_name_has_gone_or_moved(path):
    old, new = json.loads(path.read_text(encoding="utf-8")), surface()
    for kind in old.keys() - {"messages", "python"}:
        assert set(old[kind]) - set(new[kind]) == set()
    for name, fields in old["messages"].items():
        assert new["messages"][name][: None if name in RECORDED else len(fields)] == fields, name
    for name, parameters in old["python"].items():
        kept, added = new["python"][name][: len(parameters)], new["python"][name][len(parameters) :]
        assert len(kept) == len(parameters), name
        assert all(now in (was, f"{was}?") for was, now in zip(parameters, kept, strict=True)), name
        if "." in name or name.islower():  # a function, where a class has fields
            assert all(parameter.endswith("?") for parameter in added), name


@each("scenarios/*.yaml", ids=lambda path: f"{path.parents[1].name}/{path.stem}")
def test_a_scenario_file_runs(simulate, tmp_path, path):
    for road in ROOT.glob("scenarios/*.xml"):
        shutil.copy(road, tmp_path)
    copy = shutil.copy(path, tmp_path)
    if load_scenario(copy).sumo.sha256:
        pytest.skip("it loads, but its map would be downloaded")
    summary = simulate(copy, {"time": 2, "warm_up": 0}).summary
    assert summary["simulated_time"] == 2


@each("results")
def test_a_run_repeats_and_keeps_every_column_and_key(run, path):
    old, new = Results(path), run(path / "run.json", "--no-ros")
    assert "the trajectories are the same" in new.stderr
    for table in path.glob("*.csv"):
        for then, now in zip(old.rows(table.stem), new.rows(table.stem), strict=True):
            if (
                "time_loss" in then
            ):  # The second release also counted the step before a car entered.
                assert float(now["time_loss"]) == pytest.approx(
                    float(then.pop("time_loss")), abs=0.01
                )
            assert then.items() <= now.items(), table.name
    assert old.summary.keys() <= new.summary.keys()
    assert old.run.keys() <= new.run.keys()


@each("recording")
def test_a_runs_packets_serve_as_a_trace(simulate, path):
    results = simulate("freeway", {"time": 1, "v2x.model": "trace", "v2x.trace": str(path)})
    assert 0 < results.summary["delivery_ratio"] < 1


@each("sweep")
def test_a_sweep_opens_and_is_drawn(tmp_path, path):
    folder = shutil.copytree(path, tmp_path / "old")
    ratios = [float(row["delivery_ratio"]) for row in Results(folder).rows("sweep")]
    assert load_sweep(folder).runs["delivery_ratio"].tolist() == ratios
    assert colossumo("report", folder).returncode == 0
    assert (folder / "figures/delivery_ratio.png").exists()


@pytest.mark.thorough
@pytest.mark.parametrize("page", EXAMPLES)
def test_the_manuals_examples_work(page):
    today = "".join(file.read_text(encoding="utf-8") for file in manual.PAGES)
    if all(text in today for _, text in manual.blocks(EXAMPLES[page])):
        pytest.skip("today's manual has the same, and is tested")
    manual.follow(EXAMPLES[page])
