"""Changes that must leave the figures of a study as they are."""

import json
import re

import pytest

from random_roads.opinion.trial import failing
from random_roads.studies import generate_study
from support import thorough, write

NOT_FIGURES = ("real_time_factor", "trajectory_sha256", "warnings", "limits")
SEEDS = [thorough(302), thorough(303)]
BY_ORDER = failing(304, "In a merge, the order of the cars' names moves a switch by one step")


def study(seed, folder, begin=None, **changes):
    folder.mkdir()
    file = generate_study(seed, folder, begin)
    scenario = json.loads(file.read_text()) | changes
    scenario["sumo"]["options"] = []
    file.write_text(json.dumps(scenario))
    return file


def figures(results):
    return {key: value for key, value in results.summary.items() if key not in NOT_FIGURES}


def assert_alike(one, other):
    """Sums may differ in their last digits, with the order of their terms or a later clock."""
    for key, value in one.items():
        wanted = pytest.approx(value, rel=1e-6, abs=2e-6) if isinstance(value, float) else value
        assert other[key] == wanted, key


@pytest.mark.parametrize("seed", SEEDS)
def test_the_sample_rate(simulate, tmp_path, seed):
    file = study(seed, tmp_path / "study")
    every_step, sparse = simulate(file), simulate(file, {"sample_rate": 0.3})
    assert figures(sparse) == figures(every_step)
    for table in "trips", "groups", "messages", "delivery", "ages", "events":
        assert sparse.rows(table) == every_step.rows(table)


@pytest.mark.parametrize("seed", [*SEEDS, thorough(305)])
def test_the_begin_time(simulate, tmp_path, seed):
    early, late = (simulate(study(seed, tmp_path / str(begin), begin)) for begin in (0, 61_237))
    assert_alike(figures(early), figures(late))
    for table in "groups", "messages":
        for row, other in zip(early.rows(table), late.rows(table), strict=True):
            assert_alike(*({key: _cell(text) for key, text in r.items()} for r in (row, other)))


def _cell(text):
    return float(text) if re.fullmatch(r"-?\d[\d.e-]*", text) else text


def without_chance(file):
    """Takes out what draws its luck by name: a lossy radio, and a share of radios."""
    scenario = json.loads(file.read_text()) | {"v2x": {}, "equipped": {"share": 0}, "roadside": {}}
    for flow in scenario.get("traffic", {}).values():
        flow |= {"application": None, "share": None}
    file.write_text(json.dumps(scenario))
    return file


@pytest.mark.parametrize("seed", [*SEEDS, BY_ORDER])
def test_names(simulate, tmp_path, seed):
    """The new ones are those of groups.csv's own rows, or look like numbers or a flow's cars."""
    plain = simulate(without_chance(study(seed, tmp_path / "plain")))
    file = without_chance(study(seed, tmp_path / "renamed"))
    names = {"c0": "radio", "c1": "007", "c2": "config", "line": "bus.1", "lone0": "=1+1"}
    names |= {"saloon": "no_radio", "lorry": "truck", "wreck": "p", "rider0": "lone1"}
    routes = (file.parent / "routes.xml").read_text()
    for old, new in names.items():
        routes = re.sub(f'(id|type)="{old}"', rf'\1="{new}"', routes)
    write(file.parent / "routes.xml", routes)
    text = re.sub(r'"p((\.\d)?)"', r'"zebra\1"', file.read_text())
    write(file, re.sub(r'"q((\.\d)?)"', r'"car\1"', text))
    renamed = json.dumps(figures(simulate(file)))
    renamed = renamed.replace('"zebra.', '"p.').replace('"car.', '"q.')
    assert_alike(figures(plain), json.loads(renamed))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_radio_that_nobody_uses(simulate, tmp_path, seed):
    file = without_chance(study(seed, tmp_path / "study"))
    text = "from colossumo_ros import Application\n\nclass Silent(Application):\n    pass\n"
    silent = {"application": str(write(tmp_path / "silent.py", text)), "share": 1}
    changes = {"equipped": silent | {"pedestrians": silent}}
    for name in json.loads(file.read_text()).get("traffic", {}):
        changes |= {f"traffic.{name}.{key}": value for key, value in silent.items()}
    without, equipped = simulate(file), simulate(file, changes)
    assert len(equipped.rows("equipment", radio="1")) > len(without.rows("equipment", radio="1"))
    assert figures(equipped) == figures(without)
    assert equipped.summary["trajectory_sha256"] == without.summary["trajectory_sha256"]
