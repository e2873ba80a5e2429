"""Differences from a baseline, seed by seed: in the tables, the terminal, Python and the report."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import colossumo_ros as cs
from browser import chromium
from colossumo_ros.cli.main import main
from colossumo_ros.studies.figures import against_varied
from colossumo_ros.studies.folder import read_plan
from colossumo_ros.studies.points import differences_of, points_of
from colossumo_ros.studies.table import read_table
from studies.made_up import FAILED, A, B, estimate, made_up, rows

LOSS = "v2x.message_loss_rate"


def differences(folder):
    plan = read_plan(folder)
    return plan, list(differences_of(plan, list(points_of(plan, read_table(folder)))))


@pytest.mark.parametrize(
    ("baseline", "expected"),
    [
        ({A: 1}, {(2, 10): 10, (2, 30): 30}),
        ({B: 30}, {(1, 10): -20, (2, 10): -40}),
        ({B: 10.0, A: 1}, {(1, 30): 20, (2, 10): 10, (2, 30): 50}),
    ],
)
def test_each_is_compared_with_the_one_that_has_its_other_values(tmp_path, baseline, expected):
    varied = {A: [1, 2], B: [10, 30]}
    folder = made_up(tmp_path / "o", varied, 2, lambda a, b, s: {"fuel": a * b + s}, baseline)
    found = rows(folder, "differences.csv", quantity="fuel")
    assert {(int(row[A]), int(row[B])): float(row["mean"]) for row in found} == expected
    assert list(found[0]) == list(rows(folder, "means.csv")[0])


def test_a_seed_counts_only_if_both_sides_have_a_value(tmp_path):
    values = {0: [1, "failed", 30, 4, None, 60], 1: ["failed", 200, 33, 5, 500, 62]}

    def figures(a, seed):
        value = values[a][seed - 1]
        if value == "failed":
            return FAILED
        return {"min_gap": value, "fuel": a or None, "collisions": [0, 5, 1, 0, 0, 2][seed - 1] * a}

    folder = made_up(tmp_path / "out", {A: [0, 1]}, 6, figures, {A: 0})
    interval = stats.ttest_rel([33, 5, 62], [30, 4, 60]).confidence_interval()
    assert estimate(folder, "differences.csv", "min_gap", {}) == pytest.approx([3, 2, *interval])
    assert estimate(folder, "differences.csv", "collision_probability", {})[:2] == [4, 0.5]
    assert not rows(folder, "differences.csv", quantity="fuel")


def test_a_baseline_whose_runs_all_failed_gives_no_difference(tmp_path):
    folder = made_up(tmp_path / "o", {A: [0, 1]}, 2, lambda a, _: {} if a else FAILED, {A: 0})
    assert rows(folder, "differences.csv") == []
    assert main(["report", str(folder)]) == 0
    assert "no difference can be judged" in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("baselines", "words"),
    [
        (["v2x.message_los_rate=0"], f"is not varied; did you mean '{LOSS}'"),
        ([f"{LOSS}=0.2"], "is not among that key's values: 0, 0.5"),
        ([f"{LOSS}=false"], "is not among"),
        ([f"{LOSS}=0", f"{LOSS}=0.5"], "two baselines"),
        (["0"], "is not KEY=VALUE"),
    ],
)
def test_a_bad_baseline_is_refused_before_any_run(baselines, words, capsys):
    flags = [f"--baseline={baseline}" for baseline in baselines]
    assert main(["sweep", "braking", "--vary", f"{LOSS}=0,0.5", *flags, "--out", "out"]) == 2
    assert words in capsys.readouterr().err
    assert not Path("out").exists()


def test_a_baseline_may_come_later_and_is_kept(capsys):
    def command(*flags):
        """In this process, since an installed command may have the bundled road elsewhere."""
        same = ["sweep", "braking", "--vary", f"{LOSS}=0,0.5", "--time=1", "--no-report"]
        assert main([*same, *flags]) == 0
        return capsys.readouterr()

    command("--seeds=2")
    (folder,) = Path("results").iterdir()
    assert len(cs.load_sweep(folder).differences["mean"]) == 0
    assert not (folder / "differences.csv").exists()
    done = command("--seeds=2", "--baseline", f"{LOSS}=0")
    assert f"0 runs to go in {folder}, 4 kept" in done.err
    assert f"Against {LOSS}=0, seed by seed" in done.out

    study = cs.sweep("braking", vary={LOSS: [0, 0.5]}, time=1, seeds=4, out=folder)
    lossless, lossy = study.runs["delivery_ratio"].reshape(2, 4)
    expected = [
        4,
        (lossy - lossless).mean(),
        *stats.ttest_rel(lossy, lossless).confidence_interval(),
    ]
    assert estimate(folder, "differences.csv", "delivery_ratio", {}) == pytest.approx(expected)
    row = study.differences["quantity"] == "delivery_ratio"
    assert study.differences["high"][row] == pytest.approx([expected[3]])
    printed = command("--seeds=4", f"--out={folder}").out
    assert "Delivery ratio {:.4g} ({:.4g} to {:.4g})".format(*expected[1:]) in printed

    other = {LOSS: np.float64(0.5)}
    assert cs.load_sweep(folder, other).differences["low"][row] == pytest.approx([-expected[3]])
    assert cs.load_sweep(folder).baseline == {LOSS: 0}
    cs.sweep("braking", vary={LOSS: [0, 0.5]}, time=1, seeds=4, out=folder, baseline=other)
    assert {row[LOSS] for row in rows(folder, "differences.csv")} == {"0"}


def test_a_difference_that_cannot_be_judged_is_named(tmp_path):
    folder = made_up(tmp_path / "o", {A: [0, 1]}, 2, lambda a, _: {"stalls": a}, {A: 0})
    assert main(["report", str(folder)]) == 0
    assert "fewer than six: Stalls." in (folder / "report.html").read_text(encoding="utf-8")


def small_effect(a, seed):
    noise = [0.0, 0.02, -0.02][seed - 1]
    return {"travel_time": 10 * seed + {0: 0, 1: noise, 2: 0.5 + noise}[a], "stops": 1 + a * noise}


def test_the_report_says_which_differences_the_intervals_support(tmp_path):
    folder = made_up(tmp_path / "out", {A: [0, 1, 2]}, 3, small_effect, {A: 1})
    (folder / "figures").mkdir()
    (folder / "figures/difference.fuel.pdf").write_text("against the earlier baseline")
    assert main(["report", str(folder), "--baseline", f"{A}=0"]) == 0
    assert not (folder / "figures/difference.fuel.pdf").exists()
    with chromium() as page:
        page.open(folder)
        assert page.texts("#supported li") == ["Travel time (s): +0.5 (0.4503 to 0.5497) at a=2."]
        assert page.texts("#supported p")[-1].endswith("Collision probability; Stops a vehicle.")
        assert page.texts("#differences strong") == ["+0.5"]
        assert page.figures[:2] == ["travel_time", "difference.travel_time"]
    (axes,) = against_varied(*differences(folder), "travel_time", differences=True).axes
    assert axes.containers[0].lines[0].get_ydata()[1:].tolist() == pytest.approx([0, 0.5])
    hollow = [line.get_xdata()[0] for line in axes.lines if line.get_mfc() == "white"]
    assert hollow == [1]
