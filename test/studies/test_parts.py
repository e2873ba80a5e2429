"""Groups, types of message and limits in a sweep."""

import re

import pytest
from scipy import stats

import colossumo_ros as cs
from colossumo_ros.studies.folder import read_plan
from colossumo_ros.studies.parts import families
from colossumo_ros.studies.points import points_of
from colossumo_ros.studies.report import draw_sweep
from colossumo_ros.studies.table import read_table
from studies.made_up import FAILED, A, estimate, made_up, rows

SHARE = "traffic.cars.share"
TRAFFIC = {
    "sumo": {"network": "bundled://freeway.net.xml", "step": 0.1},
    "time": 12,
    "traffic": {"cars": {"per_hour": 3000, "application": "awareness"}},
}


def test_each_runs_groups_and_messages_are_quantities(tmp_path):
    out, vary = tmp_path / "out", {SHARE: [0, 0.5]}
    cs.sweep(TRAFFIC, vary=vary, seeds=2, out=out)
    study = cs.sweep(TRAFFIC, vary=vary, seeds=3, out=out, baseline={SHARE: 0})  # keeps four runs
    for place, row in enumerate(rows(out)):
        for table, key in ("groups", "group"), ("messages", "type"):
            for part in rows(out / "runs" / row["run"], f"{table}.csv"):
                prefix = f"{table}.{part.pop(key)}."
                for figure, cell in part.items():
                    assert row.get(prefix + figure, "") == cell, prefix + figure
        assert study.runs["groups.cars.vehicles"][place] == int(row["vehicles"])
    assert set(study.runs["groups.cars.kind"]) == {"flow"}

    # With no radio anywhere, that group has no vehicles and no mean, and nothing is sent.
    (sent,) = [name for name in study.runs if re.fullmatch(r"messages\..*\.sent", name)]
    for quantity in ("groups.radio.vehicles", sent):
        assert estimate(out, "means.csv", quantity, {SHARE: "0"}) == [3, 0, 0, 0]
    assert not rows(out, "means.csv", quantity="groups.radio.time_loss", **{SHARE: "0"})
    none, half = study.runs["groups.no_radio.time_loss"].reshape(2, 3)
    expected = [3, (half - none).mean(), *stats.ttest_rel(half, none).confidence_interval()]
    found = estimate(out, "differences.csv", "groups.no_radio.time_loss", {})
    assert found == pytest.approx(expected)


def groups(kinds, **figures):
    """The cells of some groups. Each figure has a value for each of them."""
    columns = {"kind": kinds.values(), **figures}
    return {
        f"groups.{name}.{figure}": value
        for figure, values in columns.items()
        for name, value in zip(kinds, values, strict=True)
    }


def test_the_report_compares_groups_only_where_they_differ(tmp_path):
    def figures(a, seed):
        own = {"time_loss": [a + seed, 9], "stops": [1, 1], "fuel": [1, 2], "min_gap": [3, None]}
        return {
            "parts": groups({"<b>v1.2": "flow", "ramp": "flow"}, **own)
            | groups({"car": "type", "truck": "type"}, **own)  # the same vehicles again
            | groups({"radio": "radio"}, time_loss=[5])
        }

    folder = made_up(tmp_path / "out", {A: [0, 1]}, 2, figures)
    table = read_table(folder)
    (family,) = families(table, list(points_of(read_plan(folder), table)))
    assert family.quantities == ["groups.<b>v1.2.time_loss", "groups.ramp.time_loss"]
    page = draw_sweep(folder).read_text(encoding="utf-8")
    assert re.findall('data-name="(.*)"', page) == ["collision_probability", "by_groups"]
    assert "<td>&lt;b&gt;v1.2</td>" in page


def test_of_many_groups_the_largest_are_shown(tmp_path):
    def figures(*_):
        kinds = {f"f{size}": "flow" for size in range(40)}
        return {"parts": groups(kinds, vehicles=range(40), time_loss=range(40))}

    folder = made_up(tmp_path / "out", {A: [0, 1]}, 1, figures)
    table = read_table(folder)
    (family,) = families(table, list(points_of(read_plan(folder), table)))
    assert (list(family.parts), family.left_out) == ([f"f{size}" for size in range(33, 40)], 33)


def test_the_report_counts_the_runs_that_met_each_limit(tmp_path):
    def figures(a, seed):
        limits = {"entry": f"Only {seed}: few entered."} if a else {}
        return FAILED if (a, seed) == (1, 1) else {"limits": limits | {"step": "Too long."}}

    page = draw_sweep(made_up(tmp_path / "out", {A: [0, 1]}, 3, figures)).read_text("utf-8")
    assert re.findall('class="note limit">(.*)</p>', page) == [
        "5 of 5 runs met the limit “step”. In runs/seed1_0: Too long.",
        "2 of 5 runs met the limit “entry”. In runs/seed2_1: Only 2: few entered.",
    ]
