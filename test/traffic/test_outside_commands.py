"""What becomes of commands that come from outside the lock-step."""

import contextlib
import json
import math
from itertools import pairwise

import pytest

from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import local_engine

QUIET = {"sumo.step": 0.1, "time": 600}


@contextlib.contextmanager
def engine(name, changes):
    options = Options(on_warning=lambda _: None, recorded=False)
    with local_engine(load_scenario(name, QUIET | changes), options) as made:
        made.advance_by(10)
        yield made


def speed(made, car):
    return made.snapshot(car).state.speed


@pytest.mark.parametrize(
    ("changes", "car"),
    [
        ({}, "p.0"),
        ({"platoons.p.leader.profile": "driver"}, "p.0"),
        ({"platoons.p.controller": "python_path", "sumo.step": 0.05}, "p.2"),
        ({"platoons.p.controller": "ploeg"}, "p.1"),
        ({"platoons": {}, "traffic.cars": {"per_hour": 3600}}, "cars.0"),
    ],
)
def test_a_speed_from_outside_holds_any_car_and_then_gives_it_back(changes, car):
    with engine("freeway", changes) as made:
        steps = made.clock.steps
        made.advance_by(steps(10))
        before = speed(made, car)
        made.outside.override_speed(car, 15)
        made.advance_by(steps(10))
        assert speed(made, car) == pytest.approx(15, abs=0.1)
        made.outside.override_speed(car, None)
        made.advance_by(steps(90))
        assert speed(made, car) == pytest.approx(before, abs=1.5)
        assert made.log.summary.figures["collisions"] == 0


@pytest.mark.parametrize(
    ("controller", "car", "command", "arguments"),
    [
        ("path", "p.0", "set_cruise_speed", [20]),
        ("path", "p.1", "set_cruise_speed", [20]),
        ("ploeg", "p.1", "set_cruise_speed", [20]),
        ("flatbed", "p.1", "set_cruise_speed", [20]),
        ("acc", "p.1", "set_cruise_speed", [20]),
        ("path", "p.1", "set_acceleration", [-1]),
        ("python_path", "p.1", "set_acceleration", [-1]),
        ("path", "p.1", "set_spacing", [9, None]),
        ("path", "p.1", "set_spacing", [None, 2]),
        ("ploeg", "p.1", "set_spacing", [9, None]),
        ("ploeg", "p.1", "set_spacing", [None, 2]),
        ("path", "p.0", "set_spacing", [9, None]),
        ("path", "p.3", "try_lane_change", [1, []]),
        ("path", "p.3", "try_lane_change", [2, []]),
    ],
)
def test_a_command_is_said_to_act_only_if_the_car_then_drives_otherwise(
    controller, car, command, arguments
):
    places = []
    for commanded in (False, True):
        with engine("freeway", {"platoons.p.controller": controller}) as made:
            if commanded:
                effect = made.outside.effect_of(car, command, json.dumps(arguments))
                made.outside.call(car, command, json.dumps(arguments))
            made.advance_by(1 if command == "try_lane_change" else 40)
            state = made.snapshot(car).state
            places.append((state.x, state.y))
    assert effect.acts == (math.dist(*places) > 0.3), effect.text


def test_path_ignores_a_cruise_speed_at_a_wide_gap_too():
    with engine("freeway", {"platoons.p.spacing": 40}) as made:
        assert not made.outside.effect_of("p.1", "set_cruise_speed", "[20]").acts
        made.outside.call("p.1", "set_cruise_speed", "[20]")
        made.advance_by(40)
        assert speed(made, "p.1") == pytest.approx(speed(made, "p.0"), abs=0.01)


@pytest.mark.thorough
def test_the_route_line_is_where_the_car_then_drives():
    with engine("city", {"traffic": {}, "platoons.p.size": 1}) as made:
        line, driven = made.view.route_line("p.0"), []
        start = made.snapshot("p.0").state.distance
        while made.snapshot("p.0").state.distance < start + 2000:
            state = made.snapshot("p.0").state
            driven.append((state.x, state.y))
            made.advance_by(5)
    assert max(math.dist(*piece) for piece in pairwise(line)) <= 10.01
    length = sum(math.dist(*piece) for piece in pairwise(line))
    assert length == pytest.approx(sum(math.dist(*piece) for piece in pairwise(driven)), rel=0.03)
    # The line keeps to one lane, while the driver may choose another.
    assert max(min(math.dist(place, point) for point in line) for place in driven) < 9
