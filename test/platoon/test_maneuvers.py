"""Manoeuvres in SUMO, among traffic. benchmarks/maneuver_study.py runs many more seeds."""

import pytest

from benchmarks.maneuver_study import BAD_LINK, CASES, faults, last_rows
from colossumo_ros.core.errors import InputError
from support import thorough, write

COARSE = {"sumo.step": 0.05}
FORMATIONS = {
    "join_back": ["p.0 p.1 p.2 p.3 joiner.0"],
    "join_middle": ["p.0 p.1 joiner.0 p.2 p.3"],
    "leave_lead": ["p.0", "p.1 p.2 p.3 p.4"],
    "leave_middle": ["p.0 p.1 p.3 p.4", "p.2"],
    "leave_last": ["p.0 p.1 p.2 p.3", "p.4"],
    "split": ["p.0 p.1 p.2", "p.3 p.4 p.5"],
    "merge": ["p.0 p.1 p.2 q.0 q.1 q.2"],
    "lane_change": ["p.0 p.1 p.2 p.3 p.4"],
}


def platoons(results):
    return sorted({" ".join(members) for members in results.summary["formations"].values()})


def reasons(results):
    return [event["reason"] for event in results.events("maneuver_aborted")]


@pytest.mark.parametrize("case", CASES)
def test_on_a_good_link_it_completes_and_the_gaps_close(simulate, case):
    scenario, changes = CASES[case]
    results = simulate(scenario, changes | COARSE)
    assert faults(results) == []
    assert platoons(results) == FORMATIONS[case]
    assert len(results.events("maneuver_completed")) == results.summary["maneuvers_completed"] == 1
    assert results.summary["fallbacks"] == results.summary["maneuvers_aborted"] == 0
    assert results.summary["vehicles"] > len(results.summary["formations"]) + 5
    last = last_rows(results)
    for car, members in results.summary["formations"].items():
        if car == members[0]:
            assert last[car]["gap_error"] == ""
        else:
            assert float(last[car]["gap"]) == pytest.approx(5, abs=0.5)
    if case == "lane_change":
        assert last["p.0"]["lane"] == "1"


@pytest.mark.parametrize("case", CASES)
@pytest.mark.thorough
def test_on_a_bad_link(simulate, case):
    scenario, changes = CASES[case]
    for seed in 1, 2:
        results = simulate(scenario, changes | BAD_LINK | COARSE | {"time": 50, "seed": seed})
        assert faults(results) == []
        # Once in some dozens of runs, a burst outlasts the 4 s for which a permission holds.
        if reasons(results) != ["the leader fell silent"]:
            break
    assert platoons(results) == FORMATIONS[case]


@pytest.mark.parametrize("controller", ["acc", "ploeg", "flatbed", "python_path"])
@pytest.mark.thorough
def test_joining_in_the_middle_with_other_controllers(simulate, controller):
    changes = {f"platoons.{name}.controller": controller for name in ("p", "joiner")}
    changes |= {"maneuvers.0.position": 2, "platoons.joiner.position": 130, "time": 35}
    results = simulate("join", changes | COARSE)
    assert faults(results) == []
    assert platoons(results) == FORMATIONS["join_middle"]


def test_a_joiner_in_the_platoons_own_lane_finds_it_and_goes_round(simulate):
    maneuver = {"time": 1, "kind": "join", "vehicle": "joiner.0", "position": 1}
    results = simulate("join", COARSE | {"maneuvers": [maneuver], "platoons.joiner.lane": 0})
    assert faults(results) == []
    assert platoons(results) == ["p.0 joiner.0 p.1 p.2 p.3"]


def test_silence_aborts_a_join_and_the_gap_closes_again(simulate):
    changes = {"maneuvers.0.position": 2, "v2x.outages": [{"start": 8, "vehicles": ["joiner.0"]}]}
    results = simulate("join", changes | COARSE)
    assert reasons(results) == ["the leader fell silent"]
    assert faults(results) == []
    assert platoons(results) == ["joiner.0", "p.0 p.1 p.2 p.3"]
    assert max(results.column("p.2", "gap")) > 15
    assert results.column("p.2", "gap")[-1] < 6


def test_a_joiner_that_is_in_the_gap_but_unconfirmed_pulls_out_again(simulate):
    changes = COARSE | {"maneuvers.0.position": 2, "traffic": {}, "time": 25}
    first = simulate("join", changes)
    entered = float(first.rows("vehicles", vehicle="joiner.0", lane="0")[0]["time"])
    outage = {"start": entered, "end": entered + 12, "vehicles": ["p.0"]}
    results = simulate("join", changes | {"v2x.outages": [outage], "time": 60})
    assert reasons(results) == ["the leader did not confirm"]
    assert faults(results) == []
    assert last_rows(results)["joiner.0"]["lane"] == "1"


def test_a_lane_change_that_is_blocked_is_undone(simulate):
    beside = {"size": 1, "speed": 25, "lane": 1, "position": 150}
    results = simulate("lane_change", COARSE | {"platoons.beside": beside, "traffic": {}})
    assert reasons(results) == ["not every car reported the new lane in time"]
    assert 1 in results.column("p.4", "lane")
    assert faults(results) == []


@pytest.mark.parametrize("seed", [5, thorough(2), thorough(8)])
def test_a_lane_change_waits_for_traffic_to_pass_a_platoon_on_acc(simulate, seed):
    results = simulate("lane_change", BAD_LINK | {"seed": seed, "packet_log": "none"})
    (completed,) = results.events("maneuver_completed")
    assert completed["time"] > 15 + 20  # It was asked for at 15 s.
    assert faults(results) == []


def test_an_application_starts_a_manoeuvre_and_commands_a_speed(simulate, tmp_path):
    file = write(
        tmp_path / "own.py",
        """
        from colossumo_ros import load_application

        class Own(load_application("cacc")):
            def on_start(self):
                super().on_start()
                if self.vehicle.id == "p.0":
                    self.vehicle.set_cruise_speed(20)
                    self.after(8, lambda: self.start_maneuver("leave"))
        """,
    )
    changes = {"platoons.p.application": str(file), "maneuvers": [], "traffic": {}, "time": 20}
    results = simulate("leave", changes | COARSE)
    assert platoons(results) == FORMATIONS["leave_lead"]
    assert results.column("p.1", "speed")[-1] == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("order", ["p.0 p.2 p.1 p.3", "p.0 p.3 p.2 p.1"])
def test_followers_take_up_the_order_that_the_leader_commands(simulate, tmp_path, order):
    file = write(
        tmp_path / "own.py",
        f"""
        from colossumo_ros import load_application

        class Own(load_application("cacc")):
            def on_start(self):
                super().on_start()
                if self.vehicle.id == "p.0":
                    self.after(2, lambda: self.v2x.set_formation({order.split()}))
        """,
    )
    results = simulate("freeway", COARSE | {"platoons.p.application": str(file), "time": 60})
    assert faults(results) == []
    assert platoons(results) == [order]
    assert results.summary["min_gap"] > 4
    assert min(results.column("p.1", "speed")) > 15


@pytest.mark.parametrize(
    ("maneuver", "reason"),
    [
        ({"kind": "split", "vehicle": "p.0"}, "this car leads already"),
        ({"kind": "merge", "vehicle": "p.1"}, "this car is a follower"),
        ({"kind": "lane_change", "vehicle": "p.0", "direction": "right"}, "no lane on that side"),
        ({"kind": "leave", "vehicle": "p.1", "direction": "right"}, "no lane on that side"),
        ({"kind": "leave", "vehicle": "p.1"}, "the car's run ended"),
    ],
)
def test_every_manoeuvre_has_an_ending(simulate, maneuver, reason):
    results = simulate("leave", {"time": 1, "maneuvers": [{"time": 0, **maneuver}]})
    (given,) = reasons(results)
    assert reason in given
    assert len(results.events("maneuver_started")) == 1


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"maneuvers.0.vehicle": "joiner"}, "did you mean 'joiner.0'"),
        ({"maneuvers.0.platoon": "z"}, "there is no platoon 'z'"),
        ({"maneuvers.0.kind": "jion"}, "did you mean 'join'"),
        ({"maneuvers.0.direction": "left"}, "direction is for leave and lane_change"),
        ({"v2x.platoon.update_frequency": 0}, "maneuvers need platoon messages"),
        ({"platoons.joiner.application": "awareness"}, "must run cacc or a subclass"),
        ({"platoons.joiner.controller": "consensus"}, "platoons.joiner.controller consensus"),
        ({"platoons.p.controller": "consensus"}, "platoons.p.controller consensus"),
    ],
)
def test_a_schedule_that_cannot_work_is_refused(simulate, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        simulate("join", changes)
