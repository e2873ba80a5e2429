"""cacc on a bad link. benchmarks/outage_study.py tries every start and finds the limit."""

from collections import Counter

import pytest

from benchmarks.maneuver_study import last_rows
from support import thorough, write

COARSE = {"sumo.step": 0.05}
FOLLOWERS = [f"p.{place}" for place in range(1, 8)]


def cacc_with(tmp_path, body):
    header = 'from colossumo_ros import load_application\nclass Own(load_application("cacc")):\n'
    return str(write(tmp_path / "own.py", header + body))


def test_the_platoon_survives_the_outage_and_closes_up(simulate):
    results = simulate("outage")
    assert results.summary["collisions"] == 0
    assert [event["vehicle"] for event in results.events("fallback")] == FOLLOWERS
    assert all(28.3 < event["time"] < 28.5 for event in results.events("fallback"))
    assert [event["vehicle"] for event in results.events("recovered")] == FOLLOWERS
    late = [row for row in results.rows("vehicles") if float(row["time"]) >= 98]
    assert max(abs(float(row["gap"]) - 5) for row in late if row["gap"]) < 1


def test_without_the_fallback_it_crashes(simulate):
    summary = simulate("outage", {"parameters.fallback": False, "time": 40}).summary
    assert summary["collisions"] > 0 == summary["fallbacks"]


@pytest.mark.parametrize("start", [0, 9.9, 10.5, 15, 19.9])
@pytest.mark.thorough
def test_wherever_the_silence_starts(simulate, start):
    changes = {"v2x.outages": [{"start": start, "end": start + 10}], "time": start + 25}
    assert simulate("outage", changes | COARSE).summary["min_gap"] > 2


@pytest.mark.parametrize("radio", [{}, {"burst_length": 100}])
def test_at_a_lasting_97_percent_loss_it_neither_crashes_nor_flaps(simulate, radio):
    results = simulate("outage", COARSE | {"v2x": {"message_loss_rate": 0.97, **radio}, "time": 60})
    assert results.summary["collisions"] == 0
    switches = Counter(event["vehicle"] for event in results.events("controller"))
    assert sorted(switches) == FOLLOWERS
    assert max(switches.values()) <= 5


def test_a_link_that_keeps_failing_must_prove_itself_for_longer(simulate):
    outages = [{"start": start, "end": start + 1} for start in range(1, 40, 6)]
    results = simulate("freeway", COARSE | {"v2x.outages": outages, "time": 50})
    assert [round(event["time"]) for event in results.events("recovered", vehicle="p.1")] == [5, 47]


def test_the_leader_may_brake_hard_as_the_silence_starts(simulate):
    changes = {"parameters.fallback": True, "platoons.p.leader.deceleration": 6, "time": 15}
    results = simulate("braking", changes | {"v2x.outages": [{"start": 5}]})
    assert results.summary["collisions"] == 0
    assert results.column("p.7", "speed")[-1] < 1


def test_the_limit_follows_the_beacon_interval(simulate):
    changes = {"parameters.beacon_interval": 1, "v2x.outages": [{"start": 5.5}], "time": 10}
    (event,) = simulate("freeway", changes).events("fallback", vehicle="p.1")
    assert event["time"] == pytest.approx(5 + 3.15, abs=0.11)


def test_late_beacons_are_not_fed_and_count_as_silence(simulate):
    results = simulate("freeway", {"v2x.time_delay": 0.6, "time": 5})
    assert results.summary["delivery_ratio"] == 1
    assert results.summary["fallbacks"] == 3
    assert results.column("p.1", "front_age") == []


def test_a_beacon_that_is_overtaken_is_not_fed(simulate, tmp_path):
    application = cacc_with(
        tmp_path,
        """
    def on_message(self, message):
        super().on_message(message)
        if message.message_type == "beacon":
            message.content["speed"] = 0
            self.after(0.15, lambda: super(Own, self).on_message(message))
    """,
    )
    results = simulate("freeway", {"platoons.p.application": application, "time": 3})
    assert max(results.column("p.1", "front_age")) < 0.1
    assert results.summary["max_gap_error"] < 0.01


def test_cars_behind_one_that_falls_back_alone_keep_their_distance(simulate, tmp_path):
    application = cacc_with(
        tmp_path,
        """
    def on_message(self, message):
        if self.vehicle.id != "p.1" or self.now < 2:
            super().on_message(message)
    """,
    )
    results = simulate("freeway", COARSE | {"platoons.p.application": application, "time": 30})
    assert [event["vehicle"] for event in results.events("fallback")] == ["p.1"]
    assert results.summary["min_gap"] > 4


def vanishing(tmp_path, gone):
    """Returns the changes with which these cars are taken off the road after 2 s."""
    script = write(
        tmp_path / "stage.py",
        f"""
        class Stage:
            def __init__(self, traci, *_):
                self.traci = traci

            def step(self, number):
                for car in {gone} if number == 40 else []:
                    self.traci.vehicle.remove(car)
        """,
    )
    return COARSE | {"script": f"{script}:Stage"}


@pytest.mark.parametrize(
    "gone", [["p.3"], thorough(["p.2", "p.3"]), thorough(["p.1", "p.2", "p.3"])], ids="+".join
)
def test_last_cars_that_vanish_are_dropped(simulate, tmp_path, gone):
    results = simulate("freeway", vanishing(tmp_path, gone) | {"time": 13})
    rest = [car for car in ("p.0", "p.1", "p.2") if car not in gone]
    assert [results.summary["formations"][car] for car in rest] == [rest] * len(rest)


@pytest.mark.parametrize("sensor", [{}, {"field_of_view": 2}], ids=str)
def test_a_car_joins_although_the_last_one_vanishes_as_it_asks(simulate, tmp_path, sensor):
    results = simulate("join", vanishing(tmp_path, ["p.3"]) | {"traffic": {}, "sensor": sensor})
    assert len(results.events("maneuver_completed")) == 1
    assert results.summary["formations"]["joiner.0"] == ["p.0", "p.1", "p.2", "joiner.0"]
    assert results.column("joiner.0", "gap")[-1] == pytest.approx(5, abs=0.5)


@pytest.mark.parametrize(
    "sensor", [{}, {"field_of_view": 2}, thorough({"miss_rate": 0.2})], ids=str
)
def test_a_last_car_that_is_only_silent_stays_listed(simulate, sensor):
    outages = [{"start": 1, "end": 21, "vehicles": ["p.3"]}]
    results = simulate("freeway", COARSE | {"v2x.outages": outages, "sensor": sensor, "time": 25})
    assert {len(event["members"]) for event in results.events("formation")} == {4}


@pytest.mark.parametrize("leader", [{}, thorough({"profile": "sine"})], ids=str)
def test_a_fallback_does_not_strand_a_car_out_of_range(simulate, leader):
    """The range is 35 m, and 50 m for the leader. The usual ACC would keep 39 m between radios."""
    changes = {"v2x.model": "range", "v2x.outages": [{"start": 1, "end": 41}], "time": 110}
    changes |= {"platoons.p.size": 5, "platoons.p.leader": leader, "packet_log": "none"}
    results = simulate("freeway", changes | {"sumo.step": 0.1})
    for car in FOLLOWERS[:4]:
        assert max(results.column(car, "gap")) > 20
        assert last_rows(results)[car]["controller"] == "path"
        assert results.column(car, "gap")[-1] == pytest.approx(5, abs=1)


def test_the_shortest_headway_of_a_fallback_survives_an_emergency_stop(simulate):
    changes = {"v2x.model": "range", "v2x.outages": [{"start": 1}], "platoons.p.speed": 31.5}
    changes |= {"platoons.p.leader": {"profile": "brake", "start": 45}, "time": 55}
    results = simulate("freeway", changes | {"sumo.step": 0.1, "packet_log": "none"})
    assert max(results.column("p.1", "gap")) == pytest.approx(2 + 0.8 * 31.5, abs=0.5)
    assert results.column("p.3", "speed")[-1] < 1
    assert results.summary["min_gap"] > 0.9


@pytest.mark.parametrize("gone", [["p.0"], ["p.1"], ["p.0", "p.1"]], ids="+".join)
def test_the_rest_go_on_when_cars_vanish(simulate, tmp_path, gone):
    results = simulate("freeway", vanishing(tmp_path, gone))
    rest = [car for car in ("p.0", "p.1", "p.2", "p.3") if car not in gone]
    assert results.summary["collisions"] == 0
    assert [results.summary["formations"][car] for car in rest] == [rest] * len(rest)
    assert max(results.column("p.3", "speed")) < 32
    assert results.column("p.3", "speed")[-1] == pytest.approx(27.78, abs=0.3)
    assert all(float(last_rows(results)[car]["gap"]) < 6 for car in rest[1:])


def test_a_stranger_cuts_in_brakes_and_leaves(simulate, tmp_path):
    stranger = write(
        tmp_path / "stranger.py",
        """
        from colossumo_ros import Application

        class Stranger(Application):
            def on_start(self):
                self.vehicle.set_safety_checks(False)
                self.vehicle.set_acceleration(0)
                self.after(2, lambda: self.vehicle.change_lane(0))
                self.after(3, lambda: self.vehicle.set_acceleration(-3))
                self.after(6, lambda: self.vehicle.change_lane(1))
        """,
    )
    platoons = {
        "p": {"size": 4, "speed": 25, "spacing": 12, "position": 100},
        "s": {"size": 1, "speed": 25, "lane": 1, "position": 76, "application": str(stranger)},
    }
    results = simulate("freeway", COARSE | {"platoons": platoons})
    assert results.summary["collisions"] == 0
    assert [(e["vehicle"], e["reason"]) for e in results.events("fallback")] == [
        ("p.2", "stranger")
    ]
    assert len(results.events("recovered")) == 1
    assert results.column("p.2", "gap")[-1] == pytest.approx(12, abs=1)


def test_with_no_fallback_and_no_platoon_messages_only_the_needed_beacons_flow(simulate):
    rows = simulate("sine", {"time": 0.05, "platoons.p.size": 4}).rows("packets")
    assert {row["type"] for row in rows} == {"beacon"}
    links = sorted(row["sender"][-1] + row["receiver"][-1] for row in rows)
    assert links == ["01", "02", "03", "12", "23"]
