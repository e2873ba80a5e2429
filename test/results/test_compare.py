"""`colossumo compare`, in a real browser."""

import csv
import json
import shutil

import pytest

from browser import chromium
from colossumo_ros.cli.main import main
from colossumo_ros.report import comparison_figures
from colossumo_ros.report.comparison import Comparison
from colossumo_ros.report.digest import Digest
from support import FREEWAY, ROOT

pytestmark = pytest.mark.xdist_group("report")

SMALL = {"time": 3, "platoons.p.size": 3, "platoons.p.leader.start": 0}


def test_settings_figures_and_curves_stand_side_by_side(simulate, tmp_path):
    clean = simulate("sine", SMALL)
    # The same network in another folder is no difference.
    moved = {"sumo.network": shutil.copy(FREEWAY, tmp_path), "v2x.message_loss_rate": 0.4}
    lossy = simulate("sine", SMALL | moved)
    folders = [clean.folder, shutil.copytree(lossy.folder, tmp_path / "=<b>$x_$")]
    assert main(["compare", *map(str, folders), "--out", "both"]) == 0

    with (tmp_path / "both/comparison.csv").open(newline="") as file:
        table = {row[0]: row[1:] for row in csv.reader(file)}
    fates = [row["fate"] for row in lossy.rows("packets")]
    ratio = fates.count("delivered") / len(fates)
    assert table["figure"] == ["out0", "'=<b>$x_$"]
    assert [float(cell) for cell in table["delivery_ratio"]] == pytest.approx([1, ratio])
    with chromium() as page:
        page.open(tmp_path / "both")
        assert page.texts("#settings td") == ["v2x.message_loss_rate", "0", "0.4"]
        assert page.texts("#figures th")[2] == "■ =<b>$x_$"
        assert f"{ratio:.4g}" in page.texts("#figures td")
        assert page.each("figure", "item.dataset.name") == ["motion", "delivery", "delay", "age"]

    digests = dict(zip("ab", map(Digest, Comparison(folders).runs), strict=True))
    speed, gap, last_speed, _ = comparison_figures.motion(digests)[0].axes
    for place, run in enumerate([clean, lossy]):
        speeds = [run.column(f"p.{car}", "speed") for car in range(3)]
        gaps = map(min, run.column("p.1", "gap"), run.column("p.2", "gap"))
        means = [sum(each) / 3 for each in zip(*speeds, strict=True)]
        assert list(speed.lines[place].get_ydata()) == pytest.approx(means)
        assert list(gap.lines[place].get_ydata()) == list(gaps)
        assert list(last_speed.lines[place].get_ydata()) == speeds[2]


def test_an_old_folder_and_an_unfinished_run_are_compared_with_notice(simulate, tmp_path, capsys):
    old = shutil.copytree(ROOT / "test/releases/1/results", tmp_path / "a/results")
    killed = shutil.copytree(simulate("sine", SMALL).folder, tmp_path / "b/results")
    (killed / "summary.json").write_text(json.dumps({"status": "running", "collisions": 0}))
    assert main(["compare", str(old), str(killed), "--out", "both"]) == 0
    assert "b/results: This run has not finished" in capsys.readouterr().err
    assert Comparison([old, killed]).figures()["collisions"] == [0, None]


@pytest.mark.parametrize(
    ("folders", "message"),
    [(["old"], "2 to 7 runs"), (["old", "./old"], "named twice"), (["old", "."], "no run.json")],
)
def test_bad_folders_are_refused(tmp_path, capsys, folders, message):
    shutil.copytree(ROOT / "test/releases/1/results", tmp_path / "old")
    assert main(["compare", *folders]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "results").exists()
