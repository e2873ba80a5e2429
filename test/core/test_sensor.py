import math

import pytest

from colossumo_ros.core.settings import SensorSettings
from colossumo_ros.core.state import Fleet, State
from colossumo_ros.sensing.sensor import Detection, detect, fuse

ALL_ROUND = SensorSettings()


def seen(others, sensor=ALL_ROUND, turn=0.0, observer_length=4):
    """What a car at the origin sees of cars at these (x, y), with the whole scene turned."""
    places = {"own": (0, 0), **others}
    cos, sin, count = math.cos(turn), math.sin(turn), len(places)
    fleet = Fleet(
        1.0,
        list(places),
        [x * cos - y * sin for x, y in places.values()],
        [x * sin + y * cos for x, y in places.values()],
        [turn] * count,
        [10.0] * count,
        [observer_length] + [4] * len(others),
        [1.8] * count,
    )
    return [car.id for car in detect(fleet, "own", sensor)]


@pytest.mark.parametrize("turn", [0, 1, math.pi, -2.5])
def test_a_car_hides_those_straight_beyond_it_but_not_the_next_lane(turn):
    others = {"ahead": (15, 0), "hidden": (40, 0), "aside": (25, 3.2)}
    others |= {"behind": (-12, 0), "hidden_behind": (-40, 0)}
    assert seen(others, turn=turn) == ["behind", "ahead", "aside"]


def test_a_car_that_is_partly_hidden_is_seen():
    assert seen({"near": (15, 0), "peeping": (30, 1.5)}) == ["near", "peeping"]


def test_range_and_field_of_view():
    others = {"near": (55, 3), "far": (70, -3), "behind": (-20, 0), "beside": (0, 3.2)}
    assert set(seen(others)) == {"near", "behind", "beside"}
    assert seen(others, SensorSettings(range=80, field_of_view=1.0)) == ["near", "far"]


def test_a_station_looks_all_round():
    assert seen({"west": (-20, 5)}, SensorSettings(field_of_view=1.0), observer_length=0) == [
        "west"
    ]


def test_fusion_keeps_the_newest_of_each_and_moves_it_on():
    old, new = (Detection("a", time, 10 * time, 0, 0, 10, 4, 2) for time in (1.0, 1.5))
    other = Detection("b", 2.0, 0, 7, 0, 0, 4, 2)
    fused = fuse([old, other, new, old], 2.0)
    assert [(car.id, car.x, car.y, car.time) for car in fused] == [("a", 20, 0, 2), ("b", 0, 7, 2)]


def test_a_car_ahead_in_a_bend_is_in_the_same_lane():
    radius, angle = 200, 0.25
    car = Detection(
        "a", 0, radius * math.sin(angle), radius * (1 - math.cos(angle)), angle, 0, 4, 2
    )
    assert car.seen_from(State(0, 0, 0)) == pytest.approx((radius * angle, 0), abs=0.2)
