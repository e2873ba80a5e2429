"""Each link's loss at packet level, against the formulas."""

import math
import random

import msgspec
import numpy as np
import pytest

from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.core.state import Fleet
from colossumo_ros.radio.layout import Layout, Roster, radio_key
from colossumo_ros.radio.packet.path_loss import PathLoss
from colossumo_ros.radio.surroundings import Surroundings
from colossumo_ros.radio.technologies.registry import technology_of
from colossumo_ros.sensing.walls import Walls, along
from support import crossed


def model(around=None, seed=1, **v2x):
    v2x = {"model": "80211p", "level": "packet", "shadowing": 0} | v2x
    budget = technology_of(msgspec.convert(v2x, V2XSettings)).budget()
    budget.horizon = budget.most_loss = 1e4
    return PathLoss(budget, around or Surroundings(), seed)


def layout_of(points):
    roster = Roster({f"{n:04}": radio_key(f"{n:04}") for n in range(len(points))})
    return Layout(roster, lambda _: points)


def losses(path_loss, points, source=0):
    """To each of the other points, in order."""
    _, rows, found = path_loss.of(layout_of(points), np.array([source]))
    return found[np.argsort(rows)]


def block(west, south, east, north):
    return [[(west, south), (east, south), (east, north), (west, north)]]


@pytest.mark.parametrize(
    ("v2x", "expected"),
    [
        ({}, [81.80, 89.64, 117.60]),
        ({"model": "cv2x"}, [81.80, 89.64, 117.60]),
        ({"propagation": "winner"}, [81.80, 89.64, 117.60]),
        ({"model": "cv2x", "propagation": "winner"}, [81.83, 87.85, 111.51]),
        ({"propagation": "highway"}, [81.80, 87.82, 101.80]),
        ({"propagation": "highway", "model": "cv2x"}, [81.80, 87.82, 101.80]),
        ({"propagation": "urban"}, [81.17, 86.20, 97.87]),
        ({"propagation": {"exponent": 2.5, "reference_loss": 40}}, [82.47, 90.00, 107.47]),
    ],
)
def test_in_the_open(v2x, expected):
    points = [(0, 0), (30, 40), (-100, 0), (0, 500)]
    assert losses(model(**v2x), points) == pytest.approx(expected, abs=0.01)


def test_behind_a_building():
    around, points = Surroundings(Walls.of([block(40, -5, 60, 5)])), [(0, 0), (100, 0), (0, 100)]
    assert losses(model(around), points) == pytest.approx([89.64 + 18 + 8, 89.64], abs=0.01)
    urban = model(around, propagation="urban")
    assert losses(urban, points) == pytest.approx([111.42, 86.20], abs=0.01)


def test_walls_and_metres_inside_agree_with_a_plain_count():
    draw = random.Random(1).uniform
    corners = [
        (6e5 + 60 * i + draw(0, 20), 60 * j + draw(0, 20)) for i in range(8) for j in range(8)
    ]
    walls = Walls.of(
        [[(x, y), (x + 35, y + 5), (x + 15, y + 15), (x + 5, y + 35)]] for x, y in corners
    )
    points = [(6e5 + draw(-100, 600), draw(-100, 600)) for _ in range(60)]
    points[:2] = [(x + 5, y + 5) for x, y in (corners[9], corners[30])]  # indoors
    for source in range(6):
        start, expected = points[source], []
        for end in points[:source] + points[source + 1 :]:
            shares = [along(start, end, wall) for wall in crossed(walls, start, end)]
            starts_inside = len(crossed(walls, (0, start[1]), start)) % 2
            cuts = [0] * starts_inside + shares + [1]
            inside = sum(b - a for a, b in zip(cuts[::2], cuts[1::2], strict=False))
            expected.append(9 * len(shares) + 0.4 * inside * math.dist(start, end))
        added = losses(model(Surroundings(walls)), points, source) - losses(model(), points, source)
        assert added == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("ends", "between", "aside", "distance", "mean", "deviation"),
    [
        ((1.5, 1.5), 3.0, 0, 100, 9, 4.5),
        ((1.5, 3.0), 2.0, 0, 100, 5, 4),
        ((1.5, 1.5), 1.5, 0, 1000, 5 + 15 * 3 - 41, 4),
        ((3.0, 3.0), 1.5, 0, 100, 0, 0),
        ((1.5, 1.5), 3.0, 1.1, 100, 0, 0),
    ],
)
def test_a_vehicle_in_the_way(ends, between, aside, distance, mean, deviation):
    count = 600  # receivers in one place, each with its own luck
    names = [f"{n:04}" for n in range(count + 1)] + ["no radio"]
    xs, ys = [0.0] + [distance] * count + [50.0], [0.0] * (count + 1) + [aside]
    fleet = Fleet(
        0,
        names,
        xs,
        ys,
        [0.0] * len(xs),
        [],
        [4.0] + [0.0] * count + [4.0],
        [2.0] + [0.0] * count + [2.0],
    )
    heights = [ends[0]] + [ends[1]] * count + [between]
    path_loss = model(Surroundings(bodies=lambda: (fleet, heights)), propagation="highway")
    added = (
        losses(path_loss, list(zip(xs, ys, strict=True))[:-1]) - 47.817 - 20 * math.log10(distance)
    )
    floored = np.maximum(np.random.default_rng(1).normal(mean, deviation, 100_000), 0)
    assert (added.mean(), added.std()) == pytest.approx((floored.mean(), floored.std()), abs=0.45)


@pytest.mark.parametrize(("walled", "deviation", "way"), [(False, 3, 10), (True, 4, 13)])
def test_shadowing_is_correlated_along_the_way_and_the_same_both_ways(walled, deviation, way):
    around = Surroundings(Walls.of([block(-50, 40, 100, 60)] * walled))
    path_loss, plain = (model(around, propagation="urban", shadowing=s) for s in (3, 0))
    seen = []
    for moved in range(28):  # only the first radio drives
        points = [(moved, 0)] + [(0, 100)] * 1000
        path_loss.read_odometers(layout_of(points))
        seen.append(losses(path_loss, points) - losses(plain, points))
    assert (np.mean(seen), np.std(seen)) == pytest.approx((0, deviation), abs=0.2)
    alike = np.corrcoef(seen)[0]
    assert alike[1] > 0.95 and abs(alike[27]) < 0.1
    assert alike[way] == pytest.approx(1 / math.e, abs=0.08)
    assert losses(path_loss, points, 7)[0] == pytest.approx(losses(path_loss, points)[6])
    other_seed = model(around, 2, propagation="urban", shadowing=3)
    assert abs(np.corrcoef(losses(other_seed, points), seen[0])[0, 1]) < 0.1


@pytest.mark.parametrize(("stations", "mean"), [((), 9), (("0000",), 5)])
def test_a_truck_is_taller_than_a_pedestrians_antenna_but_not_a_stations(stations, mean):
    count = 600  # cars in one place, each with its own luck
    names = [f"{n:04}" for n in range(count + 1)] + ["truck"]
    xs, zeros = [0.0] + [100.0] * count + [50.0], [0.0] * (count + 1)
    fleet = Fleet(0, names, xs, [*zeros, 0.0], [*zeros, 0.0], [], [*zeros, 12.0], [*zeros, 2.5])
    around = Surroundings(bodies=lambda: (fleet, [0.0] + [1.5] * count + [4.0]), stations=stations)
    added = losses(model(around, propagation="highway"), [(x, 0.0) for x in xs[:-1]]) - 87.817
    assert np.median(added) == pytest.approx(mean, abs=0.7)
