"""A few of the campaign's seeds. `campaign.py` runs any number."""

import math
from itertools import pairwise

import pytest

from random_roads.campaign import trial
from random_roads.checker import check
from support import Results, thorough, write

SEEDS = [1, 2, *map(thorough, range(3, 9))]
ONCE_FAULTY = [186, 665, *map(thorough, (205, 461, 561, 728, 731, 961))]
ONCE_FAULTY += map(thorough, (20059, 20145, 20179, 30083, 30093))


@pytest.mark.parametrize("seed", [*SEEDS, *ONCE_FAULTY])
@pytest.mark.thorough
def test_default_platoons_are_safe_on_a_perfect_link(seed, tmp_path):
    assert trial(seed, tmp_path, mixed=seed not in (186, 205, 461, 728, 731))[0] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_the_summary_agrees_with_the_checker_on_any_link(seed, tmp_path):
    assert trial(seed, tmp_path, harsh=True)[0] == []


@pytest.mark.thorough
def test_pedestrians_wait_for_a_van_that_cuts_the_corner_and_then_walk_on(tmp_path):
    assert trial(786, tmp_path)[0] == []
    rows = Results(tmp_path / "out").rows("pedestrians", pedestrian="w2.3")
    places = [(float(row["x"]), float(row["y"])) for row in rows]
    assert max(math.dist(*pair) for pair in pairwise(places)) < 0.5
    assert 42.3 < next(float(row["time"]) for row in rows if "_c2" in row["edge"]) < 44


def test_the_checker_finds_what_it_is_there_for(tmp_path):
    """p.0 stops dead, and f.0 then drives into its back. c.0 passes 10 cm to the side."""
    file = write(
        tmp_path / "vehicles.csv",
        """\
        time,vehicle,x,y,yaw,speed,acceleration,edge,lane
        0.1,p.0,10,0,0,10,0,e,0
        0.1,f.0,5.5,0,0,10,0,e,0
        0.1,c.0,10,1.9,0,10,0,e,1
        0.2,p.0,10,0,0,0,0,e,0
        0.2,f.0,6.5,0,0,10,0,e,0
        0.2,c.0,11,1.9,0,10,0,e,1
        """,
    )
    found = check(file, {"p": (4, 1.8), "f": (5, 1.8), "c": (5, 1.8)})
    assert found.contacts == {frozenset({"p.0", "f.0"}): (0.2, {"f.0"})}
    assert found.impossible_brakings == [("p.0", 0.2)]
