"""What a sweep's report says of a table."""

import re

import numpy as np
import pytest

from colossumo_ros.studies.figures import against_varied
from colossumo_ros.studies.folder import make_folder, read_plan
from colossumo_ros.studies.plan import make_plan
from colossumo_ros.studies.points import Point, points_of
from colossumo_ros.studies.report import draw_sweep
from colossumo_ros.studies.statistics import mean_of
from colossumo_ros.studies.table import read_table, write_table
from studies.made_up import A, made_up

LOSS, CONTROLLER = "v2x.message_loss_rate", "platoons.p.controller"


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        (
            [0, 0.5, 0.9],
            [
                f"With {CONTROLLER}=path, there were collisions at {LOSS}=0.5 (1 of 2 runs) "
                "and 0.9 (2 of 2 runs).",
                f"With {CONTROLLER}=ploeg, there were no collisions.",
            ],
        ),
        (
            [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.9],
            [
                "Collisions came in 2 of the 14 combinations. The highest share of runs, 100%, "
                f"was at {CONTROLLER}=path, {LOSS}=0.9."
            ],
        ),
    ],
)
def test_the_verdict_says_where_runs_collided(rates, expected, tmp_path):
    plan = make_plan("braking", {}, {CONTROLLER: ["path", "ploeg"], LOSS: rates}, seeds=2)
    valid = {"status": "completed", "error": None, "metrics": {}, "collisions": 0}
    summaries = {job.name: valid | {"trajectory_sha256": job.name} for job in plan.jobs}
    for name in ("seed1_path_0.5", "seed1_path_0.9", "seed2_path_0.9"):
        summaries[name]["collisions"] = 3
    folder = make_folder(plan, tmp_path / "out")
    write_table(folder, plan, summaries)
    page = draw_sweep(folder).read_text(encoding="utf-8")
    verdict = page.partition('id="verdict"')[2].partition("</section>")[0]
    assert f"3 of {len(summaries)} runs had a collision." in verdict
    assert re.findall("<p>(.*)</p>", verdict) == expected


def test_a_point_whose_runs_collided_is_crossed_out():
    plan = make_plan("braking", {}, {LOSS: [0, 0.5]}, seeds=2)
    points = [
        Point({LOSS: rate}, 2, collided, {"min_gap": mean_of(np.array(gaps))}, {})
        for rate, collided, gaps in [(0, 0, [3.0, 4.0]), (0.5, 1, [0.0, 2.0])]
    ]
    (axes,) = against_varied(plan, points, "min_gap").axes
    crosses = [line.get_xydata().tolist() for line in axes.lines if line.get_marker() == "x"]
    assert crosses == [[[0.5, 1]]]


def test_a_mean_over_only_some_runs_is_marked(tmp_path):
    def figures(a, seed):
        return {"travel_time": None if a and seed > 1 else 30.0}

    folder = made_up(tmp_path / "out", {A: [0, 1]}, 3, figures)
    page = draw_sweep(folder).read_text(encoding="utf-8")
    assert "may bias them, and are marked: Travel time (s)." in page
    assert re.findall("<mark>(.*)</mark>", page) == ["in 1 of 3 runs"]
    plan = read_plan(folder)
    (axes,) = against_varied(plan, list(points_of(plan, read_table(folder))), "travel_time").axes
    assert [(text.get_text(), text.xy) for text in axes.texts] == [("1/3", (1, 30))]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (["path", "ploeg"], ["path", "ploeg"]),
        (
            ["bold/controller.py:MyController", "shy/controller.py:MyController"],
            ["bold/controller.py:MyCo…", "shy/controller.py:MyCon…"],
        ),
        (
            [f"{'a' * 30}{middle}{'z' * 30}" for middle in "mn"],
            [f"1: …{'z' * 23}", f"2: …{'z' * 23}"],
        ),
    ],
)
def test_long_values_that_end_alike_keep_a_line_each(values, labels):
    scenario = {"sumo": {"network": "bundled://freeway.net.xml"}, "parameters": {"x": ""}}
    plan = make_plan(scenario, {}, {LOSS: [0, 0.5], "parameters.x": values}, seeds=1)
    points = [
        Point(each.values, 1, 0, {"min_gap": mean_of(np.array([gap]))}, {})
        for gap, each in enumerate(plan.combinations)
    ]
    figure = against_varied(plan, points, "min_gap")
    means = [bars.lines[0].get_ydata().tolist() for bars in figure.axes[0].containers]
    assert means == [[0, 2], [1, 3]]
    assert [text.get_text() for text in figure.legends[0].texts] == labels
