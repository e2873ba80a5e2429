"""What worked in a release works today. Each numbered folder holds one release's files."""

import json
import re
import shutil
from pathlib import Path

import pytest

import manual
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.scenario.schema import Scenario
from releases.surface import surface
from support import ROOT

HERE = Path(__file__).parent
RECORDED = ("Fleet", "Packets")
EXAMPLES = {
    f"{file.parent.name}/{page.partition(chr(10))[0]}": page
    for file in sorted(HERE.glob("*/examples.md"))
    for page in re.split(r"(?m)^## ", file.read_text(encoding="utf-8"))[1:]
}


@pytest.mark.parametrize("file", sorted(HERE.glob("*/surface.json")), ids=lambda f: f.parent.name)
def test_no_name_has_gone_or_moved(file):
    old, new = json.loads(file.read_text(encoding="utf-8")), surface(ROOT, Scenario)
    for kind in "flags", "keys":
        assert set(old[kind]) - set(new[kind]) == set()
    for name, fields in old["messages"].items():
        assert new["messages"][name][: None if name in RECORDED else len(fields)] == fields, name
    for name, parameters in old["python"].items():
        today = new["python"][name]
        assert len(today) >= len(parameters), name
        assert all(now.startswith(then) for then, now in zip(parameters, today, strict=False)), name
        if "." in name:
            assert all(added.endswith("?") for added in today[len(parameters) :]), name


@pytest.mark.parametrize("file", sorted(HERE.glob("*/scenarios/*.yaml")), ids=lambda f: f.stem)
def test_a_scenario_file_runs(simulate, tmp_path, file):
    for road in ROOT.glob("scenarios/*.net.xml"):
        shutil.copy(road, tmp_path)
    copy = shutil.copy(file, tmp_path)
    if load_scenario(copy).sumo.sha256:
        pytest.skip("it loads, but its map would be downloaded")
    summary = simulate(copy, {"time": 2}).summary
    assert summary["simulated_time"] == 2


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_manuals_examples_work(page):
    today = "".join(file.read_text(encoding="utf-8") for file in manual.PAGES)
    if all(text in today for _, text in manual.blocks(EXAMPLES[page])):
        pytest.skip("today's manual has the same, and is tested")
    manual.follow(EXAMPLES[page])
