"""What a user asks for happens, or they are told."""

import math
from pathlib import Path

import pytest

from benchmarks.maneuver_study import last_rows
from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.loading import load_scenario
from support import FREEWAY, thorough, write

CASES = Path(__file__).parent / "cases"
QUICK = {"sumo.step": 0.05, "packet_log": "none"}
BEACONS_ALONE = {"parameters.fallback": False, "v2x.platoon.update_frequency": 0}


def application(tmp_path, on_start, base="Application"):
    code = f"""
        from colossumo_ros import Application, load_application

        class Mine({base}):
            def on_start(self):
                super().on_start()
                {on_start}
    """
    return str(write(tmp_path / "mine.py", code))


def test_a_leader_changes_lane_with_its_checks_off_as_the_manual_says(case):
    results = case("change-lane-ignored", {"time": 3})
    assert results.summary["metrics"] == {"lane": 0}
    assert not results.events("command_rejected")


@pytest.mark.parametrize(("time", "reported"), [(8, 5.05), (3.5, 3.5)])
def test_a_lane_change_that_finds_no_room_is_reported_once(case, tmp_path, time, reported):
    ask = "self.every(0.5, lambda: self.vehicle.change_lane(0), offset=2)"
    mine = application(tmp_path, f"self.vehicle.set_safety_checks(True); {ask}")
    changes = {"platoons.car.application": mine, "platoons.car.position": 495, "time": time}
    results = case("change-lane-ignored", QUICK | changes)
    assert last_rows(results)["car.0"]["lane"] == "1"
    (event,) = results.events("command_rejected")
    assert event["time"] == pytest.approx(reported, abs=0.06)
    assert "car.0 has not reached lane 0" in results.summary["warnings"][0]


def test_cacc_leaves_a_follower_in_the_lane_it_was_given_until_release(simulate, tmp_path):
    ask = "self.after(1, lambda: self.vehicle.change_lane(1)); self.after(3, self.vehicle.release)"
    mine = application(tmp_path, ask, 'load_application("cacc")')
    results = simulate("freeway", QUICK | {"platoons.p.cars.3.application": mine, "time": 5})
    lanes = results.column("p.3", "lane")
    assert (set(lanes[11:29]), lanes[-1]) == ({1}, 0)


def test_a_subclass_of_cacc_that_never_listens_hears_its_own_type(case):
    results = case("deaf-subclass")
    assert results.summary["metrics"] == {"hellos": 12}  # six from each of two others
    plain = case("deaf-subclass", {"platoons.p.application": "cacc"}).rows("packets")
    assert [row for row in results.rows("packets") if row["type"] != "hello"] == plain


def test_an_attribute_that_does_not_exist_is_an_error(simulate):
    error = simulate(CASES / "tx-power-ignored/s.yaml", status="failed").summary["error"]
    assert "V2XManager has no attribute 'tx_power'" in error


def test_so_is_one_on_anything_else_that_an_application_is_handed(simulate, tmp_path):
    code = """
        from colossumo_ros import Application

        class Careless(Application):
            def on_start(self):
                vehicle = self.vehicle
                given = [vehicle, vehicle.state, vehicle.road, self.v2x, self.its]
                given += [self.after(1, print), self.its.send_denm("accident")]
                if vehicle.id == "station":
                    given += [self.signal, self.signal.phases[0], self.signal.approaches[0]]
                else:
                    given += [*vehicle.detections, vehicle.signal]
                for each in given:
                    for name in ("colour", "speed", "controller", "listen", "cancel", "phase"):
                        try:
                            setattr(each, name, 1)
                            self.record("accepted", name=name, of=type(each).__name__)
                        except AttributeError as error:
                            self.record("refused", why=str(error))
    """
    mine = str(write(tmp_path / "careless.py", code))
    cars = {"size": 2, "route": ["from_west", "to_east"], "controller": "python_path"}
    changes = {"platoons": {"p": cars | {"application": mine}}, "traffic": {}, "time": 0.2}
    results = simulate("glosa", changes | {"roadside.station.application": mine})
    assert results.events("accepted") == []
    reasons = {event["why"] for event in results.events("refused")}
    assert "ControlledVehicle.controller cannot be set; call set_controller()" in reasons
    assert "Signal.phase cannot be set" in reasons


def test_two_stations_alone_get_no_platoon(case):
    summary = case("ghost-platoon").summary
    # Each sends at 10 Hz for the 1.9 s after the first step.
    assert (summary["vehicles"], summary["packets_sent"]) == (0, 2 * 19)


TWO = {"roadside": {name: {"position": {"x": 0, "y": 9}} for name in "ab"}}


@pytest.mark.parametrize(
    ("data", "changes", "platoons"),
    [
        ({}, {}, ["p"]),
        ({"roadside": {"a": TWO["roadside"]["a"]}}, {}, ["p"]),
        (TWO | {"follow": "p.0"}, {}, ["p"]),
        (TWO | {"maneuvers": [{"time": 1, "kind": "leave", "vehicle": "p.2"}]}, {}, ["p"]),
        (TWO, {"platoons.p.size": 3}, ["p"]),
        (TWO, {"v2x.outages": [{"vehicles": ["a", "p.1"]}]}, ["p"]),
        (TWO | {"follow": "p.0"}, {"follow": "a"}, []),
        ({"pedestrians": {"p": {}}, "follow": "p.0"}, {}, []),
        ({"roadside": TWO["roadside"] | {"p.1": TWO["roadside"]["a"]}, "follow": "p.1"}, {}, []),
        (TWO, {"seed": 2}, []),
        ({"pedestrians": {"walkers": {}}}, {}, []),
    ],
)
def test_a_scenario_that_needs_the_default_platoon_keeps_it(data, changes, platoons):
    scenario = load_scenario({"sumo": {"network": str(FREEWAY)}} | data, changes)
    assert list(scenario.platoons) == platoons


def test_a_place_far_off_the_map_draws_a_warning(case):
    with pytest.raises(InputError, match=r"roadside\.nan\.position\.x: expected a finite number"):
        case("station-far-away")
    outage = {"position": {"x": -9000, "y": 0}, "radius": 100}
    changes = {"roadside.nan.position.x": 900, "v2x.outages": [outage], "time": 1}
    station, area = case("station-far-away", changes).summary["warnings"]
    assert station.startswith("roadside.utm is 5,821.")  # the hypotenuse of 500 and 5,800 km
    assert area.startswith("v2x.outages[0] is 8.")


@pytest.mark.parametrize("number", [math.nan, math.inf])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("platoons.p.route", lambda n: [{"x": n, "y": 0}]),
        ("platoons.p.cars", lambda n: {"1": {"parameters": {"deep": [n]}}}),
        ("parameters", lambda n: {"mine": n}),
        ("sumo.options", lambda n: ["--lateral-resolution", n]),
        ("v2x.outages", lambda n: [{"position": {"x": 0, "y": n}, "radius": 5}]),
    ],
)
def test_no_number_in_a_scenario_may_be_nan_or_infinite(key, value, number):
    with pytest.raises(InputError, match=f"{key}.*: expected a finite number"):
        load_scenario("freeway", {key: value(number)})


def test_a_car_on_acc_stands_in_for_the_leader_with_beacons_alone(case):
    assert case("stand-in-off").summary["min_gap"] == pytest.approx(4.69, abs=0.01)


def test_a_leader_spares_weak_brakes_with_beacons_alone(simulate):
    stop = {"platoons.p.leader": {"profile": "brake", "start": 2}, "time": 12}
    results = simulate("trucks", QUICK | BEACONS_ALONE | stop)
    assert results.summary["collisions"] == 0
    assert min(results.column("p.0", "acceleration")) == pytest.approx(-0.9 * 4, abs=0.05)


@pytest.mark.parametrize("frequency", [0, thorough(10)])
def test_a_follower_brakes_for_a_stranger_with_no_fallback(simulate, tmp_path, frequency):
    cut_in = "v = self.vehicle; v.set_acceleration(0); self.after(1, lambda: v.change_lane(0))"
    mine = application(tmp_path, f"{cut_in}; self.after(2, lambda: v.set_acceleration(-3))")
    platoons = {
        "p": {"size": 2, "speed": 25, "spacing": 20, "position": 100},
        "s": {"size": 1, "speed": 25, "lane": 1, "position": 92, "application": mine},
    }
    changes = {"platoons": platoons, "v2x.platoon.update_frequency": frequency, "time": 12}
    results = simulate("freeway", QUICK | BEACONS_ALONE | changes)
    assert results.summary["collisions"] == 0
    assert results.column("p.1", "speed")[-1] < 2


@pytest.mark.thorough
def test_followers_obey_the_lights_with_beacons_alone(simulate):
    cars = {"size": 8, "speed": 13, "route": ["from_west", "to_east"]}
    changes = QUICK | BEACONS_ALONE | {"traffic": {}, "roadside": {}, "follow": None, "time": 75}
    for depart in range(0, 60, 6):
        results = simulate("glosa", changes | {"platoons": {"p": cars | {"depart": depart}}})
        assert results.incidents.keys() <= {"separation"}, depart


@pytest.mark.parametrize(
    ("controller", "told"),
    [("path", True), ("python_path", True), ("ploeg", True), ("acc", False), ("ovrv", False)],
)
def test_followers_that_are_never_fed_are_noticed(simulate, controller, told):
    changes = {"platoons.p.application": "awareness", "platoons.p.controller": controller}
    warnings = simulate("freeway", QUICK | changes | {"time": 1.5}).summary["warnings"]
    expected = "the controller of p.1, like that of 2 more, needs beacons and was never fed any"
    assert [text[: len(expected)] for text in warnings] == ([expected] if told else [])
