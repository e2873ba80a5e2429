"""Platoons at lane ends, junctions and route ends, and in lane changes that could go wrong."""

import math
from itertools import pairwise

import pytest

from support import thorough, write

EVERY_STEP = {"sample_rate": 100}


def hardest_braking(results, car):
    times, speeds = results.column(car, "time"), results.column(car, "speed")
    pairs = pairwise(zip(times, speeds, strict=True))
    return max((v0 - v1) / (t1 - t0) for (t0, v0), (t1, v1) in pairs)


def last(results, car):
    return results.rows("vehicles", vehicle=car)[-1]


def lanes(results, *cars):
    return [int(last(results, car)["lane"]) for car in cars]


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("profile", [None, "constant"])
def test_a_platoon_brakes_and_merges_where_its_lane_ends(case, size, profile):
    changes = {"platoons.p.size": size, "platoons.p.leader.profile": profile, "time": 40}
    results = case("lane-end", changes | EVERY_STEP)
    assert results.incidents.keys() <= {"separation"}
    for place in range(size):
        assert last(results, f"p.{place}")["edge"] == "narrow"
        assert hardest_braking(results, f"p.{place}") < 8


@pytest.mark.thorough
def test_a_follower_whose_way_is_blocked_brakes_and_merges(case, tmp_path):
    """The leader alone moves over, just ahead of a platoon that then runs beside the others."""
    write(
        tmp_path / "selfish.py",
        """
        from colossumo_ros import load_application

        class Selfish(load_application("cacc")):
            def on_start(self):
                super().on_start()
                if self.vehicle.id == "p.0":
                    self.vehicle.change_lane(1)
        """,
    )
    changes = {"platoons.p.application": "selfish.py", "platoons.p.position": 150, "time": 45}
    changes |= {"platoons.q.size": 6, "platoons.q.position": 141}
    changes |= {f"platoons.{name}.leader.profile": "constant" for name in "pq"}
    results = case("lane-end", changes | EVERY_STEP)
    assert results.incidents.keys() <= {"separation"}
    for car in "p.1", "p.2":
        assert last(results, car)["edge"] == "narrow"
        assert min(results.column(car, "speed")) < 22
        assert hardest_braking(results, car) < 8


@pytest.mark.parametrize("seed", [1, thorough(2)])
def test_the_default_leader_gives_way(case, seed):
    # From rest, a driver needs a gap of over 12 s in traffic at 100 km/h.
    results = case("give-way", {"seed": seed, "time": 120, "traffic.t.per_hour": 600})
    assert results.incidents.keys() <= {"separation"}
    at_the_line = results.rows("vehicles", vehicle="p.0", edge="ramp")[-1]
    assert float(at_the_line["speed"]) < 15
    assert last(results, "p.0")["edge"] == "after"


def test_the_default_leader_is_constant_where_the_route_asks_nothing(case):
    results = case("route-end")
    assert {row["controller"] for row in results.rows("vehicles", vehicle="p.0")} == {"acc"}
    assert set(results.column("p.0", "speed")) == {10}


@pytest.mark.parametrize("options", [[], ["--lateral-resolution", "0.8"]])
def test_left_is_the_drivers_left_in_left_hand_traffic(case, options):
    results = case("left-hand", {"sumo.options": options, "time": 14})
    assert not results.incidents
    assert results.events("maneuver_completed")
    for car in "p.0", "p.1", "p.2":
        ys = results.column(car, "y")  # it drives east
        assert (lanes(results, car), ys[-1] - ys[0]) == ([0], pytest.approx(3.2, abs=0.01))


def test_a_lane_change_does_not_weaken_braking(case):
    changing, plain = case("change-while-braking"), case("change-while-braking", {"maneuvers": []})
    assert not changing.incidents
    assert changing.summary["min_gap"] >= plain.summary["min_gap"] - 0.01


def test_a_platoon_waits_until_it_has_passed_a_standing_car(case):
    results = case("change-behind-standing-car")
    assert not results.incidents
    standing = results.column("q.0", "x")[0]
    for car in "p.0", "p.1", "p.2", "p.3":
        assert float(results.rows("vehicles", vehicle=car, lane="1")[0]["x"]) > standing + 4


def test_one_of_two_platoons_yields_the_middle_lane(case):
    results = case("change-at-once", {"time": 35})
    assert not results.incidents
    assert lanes(results, "p.0", "p.1", "q.0", "q.1") in ([1, 1, 2, 2], [0, 0, 1, 1])
    assert len(results.events("maneuver_completed")) == len(results.events("maneuver_aborted")) == 1


def test_a_lane_change_completes_only_when_it_is_true(case):
    results, cars = case("change-not-completed"), ["p.0", "p.1", "p.2", "p.3"]
    assert not results.incidents
    completed = results.events("maneuver_completed")
    assert len(completed + results.events("maneuver_aborted")) == 1
    assert lanes(results, *cars) == [len(completed)] * 4
    xs = [float(last(results, car)["x"]) for car in cars]
    assert xs == sorted(xs, reverse=True)


@pytest.mark.parametrize(
    "option", [["--lateral-resolution", "0.8"], ["--lanechange.duration", "2"]]
)
def test_a_lane_change_may_take_several_steps(case, option):
    changes = {"sumo.options": option, "platoons.q.position": 100, "time": 20}
    results = case("change-behind-standing-car", changes)
    assert not results.incidents
    assert results.events("maneuver_completed")
    for car in "p.0", "p.1", "p.2", "p.3":
        assert float(last(results, car)["y"]) == pytest.approx(
            float(last(results, "q.0")["y"]), abs=0.01
        )


@pytest.mark.thorough
def test_a_new_leader_keeps_a_drivers_gap_and_its_route(case):
    results = case("new-leader", {"time": 400})
    assert results.incidents.keys() <= {"separation"}
    assert min(results.column("p.2", "gap")) > 2
    assert last(results, "p.2")["edge"] == last(results, "p.3")["edge"] == "190083610"


def test_cars_that_reach_the_end_of_the_route_cause_no_fallback(case):
    results = case("route-end")
    assert results.summary["throughput"] * 25 / 3600 == pytest.approx(4)
    assert (results.summary["fallbacks"], results.incidents) == (0, {})


@pytest.mark.thorough
def test_a_platoon_that_was_told_to_stop_stays(case):
    results = case("long-stop")
    assert not results.incidents
    assert max(results.column("p.0", "speed")[-3800:]) < 0.01


@pytest.mark.thorough
def test_a_flows_car_that_was_told_to_stop_stays(case, tmp_path):
    write(
        tmp_path / "halt.py",
        """
        from colossumo_ros import Application

        class Halt(Application):
            def on_start(self):
                self.vehicle.set_cruise_speed(0)
        """,
    )
    flow = {"per_hour": 200, "application": "halt.py"}
    results = case("long-stop", {"platoons": {}, "traffic": {"t": flow}})
    assert not results.incidents
    assert len(set(results.column("t.0", "x")[-3200:])) == 1


def test_a_car_that_is_handed_back_to_its_driver_drives_on(case):
    results = case("back-to-driver", {"time": 90})
    assert min(results.column("p.0", "speed")) == 0
    assert results.column("p.0", "speed")[-1] == pytest.approx(36.11, abs=0.05)


def test_a_configs_rerouting_leaves_our_cars_alone(case):
    results = case("rerouting")
    assert {last(results, f"p.{place}")["edge"] for place in range(5)} == {"up"}
    assert not results.incidents


def test_a_configs_reaction_time_leaves_our_controllers_alone(case):
    results = case("action-step")
    assert not results.incidents
    # It brakes at 8 m/s^2 from 5 s, behind a lag of 0.5 s.
    stopped = next(
        row for row in results.rows("vehicles", vehicle="p.0") if float(row["speed"]) < 0.01
    )
    assert math.isclose(float(stopped["time"]), 5 + 25 / 8 + 0.5, abs_tol=0.15)
