"""Changes that must leave a run's results as they are. faults/test_isolation.py has the radio's."""

import cmath
import json
import math
from random import Random
from xml.etree import ElementTree

import pytest

from random_roads import networks
from random_roads.generator import generate
from support import thorough

NOT_RESULTS = ("real_time_factor", "trajectory_sha256", "warnings")


def figures(results):
    return {key: value for key, value in results.summary.items() if key not in NOT_RESULTS}


@pytest.mark.parametrize("seed", [1, *map(thorough, range(2, 4))])
@pytest.mark.thorough
def test_the_sample_rate_changes_only_the_rows(simulate, tmp_path, seed):
    file = generate(seed, tmp_path, harsh=True)
    every_step, sparse = simulate(file), simulate(file, {"sample_rate": 0.3})
    assert figures(sparse) == figures(every_step)
    for table in "events", "packets", "delivery", "trips":
        assert sparse.rows(table) == every_step.rows(table)
    rows = {tuple(row.values()) for row in every_step.rows("vehicles")}
    assert {tuple(row.values()) for row in sparse.rows("vehicles")} < rows


def turned(network, angle):
    """Turns the built map, since netconvert would round a turned one to other lengths."""
    tree, turn = ElementTree.parse(network), cmath.rect(1, angle)
    for element in tree.iter():
        if shape := element.get("shape"):
            points = [complex(*map(float, point.split(","))) * turn for point in shape.split()]
            element.set("shape", " ".join(f"{p.real:.9f},{p.imag:.9f}" for p in points))
        if element.get("x"):
            point = complex(float(element.get("x")), float(element.get("y"))) * turn
            element.attrib |= {"x": f"{point.real:.9f}", "y": f"{point.imag:.9f}"}
    tree.write(network)
    return network


def drive(simulate, folder, kind, left_hand=False, turn=0.0):
    """Two platoons that meet, on a lossy link, one with a manoeuvre to its inner side."""
    folder.mkdir()
    plan = kind(Random(4))
    first, second = plan.routes[0], plan.routes[len(plan.routes) // 2]
    speed = 0.9 * plan.speed
    side = "right" if left_hand else "left"
    scenario = {
        "sumo": {"network": str(turned(plan.build(folder, left_hand), turn)), "step": 0.05},
        "time": 60,
        "platoons": {
            "p": {"size": 4, "route": first, "speed": speed},
            "q": {"size": 3, "route": second, "speed": speed, "depart": 3, "controller": "ploeg"},
        },
        "maneuvers": [{"time": 1, "kind": "lane_change", "vehicle": "p.0", "direction": side}],
        "v2x": {"message_loss_rate": 0.2},
    }
    (folder / "s.yaml").write_text(json.dumps(scenario))
    return simulate(folder / "s.yaml")


@pytest.mark.parametrize(
    ("kind", "left_hand", "turn"),
    [
        (networks.junction, True, 4),
        thorough(networks.lane_drop, False, math.pi),
        thorough(networks.ramp, True, 0),
        thorough(networks.roundabout, True, 2),
    ],
)
@pytest.mark.thorough
def test_a_map_may_be_mirrored_or_turned(simulate, tmp_path, kind, left_hand, turn):
    plain = drive(simulate, tmp_path / "plain", kind)
    other = drive(simulate, tmp_path / "other", kind, left_hand, turn)
    for key, value in figures(plain).items():
        wanted = pytest.approx(value, abs=1e-4) if isinstance(value, float) else value
        assert other.summary[key] == wanted, key
    for car in "p.0", "p.3", "q.2":
        assert other.column(car, "lane") == plain.column(car, "lane")
        assert other.column(car, "speed") == pytest.approx(plain.column(car, "speed"), abs=1e-3)
