"""With `seek`, a lone car changes lane and speed to find a platoon."""

import pytest

from benchmarks.seek_study import count, motorway
from random_roads import networks
from support import FREEWAY, thorough, write

LIMIT = 36.11  # of FREEWAY
SEEK = {"equipped.platooning": {"seek": True}}


def drive(simulate, tmp_path, cars, network=FREEWAY, changes=SEEK):
    """Each car is its id, lane, place, its driver's share of the limit, and perhaps its route.

    The car `z` enters 5 s after the others.
    """
    lines = [
        f'<vehicle id="{name}" type="own" departLane="{lane}" departPos="{place}" '
        f'depart="{5 if name == "z" else 0}" '
        f'departSpeed="desired" speedFactor="{pace}"><route edges="{route[0]}"/></vehicle>'
        for name, lane, place, pace, *route in ((*car, "freeway") for car in cars)
    ]
    own = '<vType id="own" sigma="0" lcKeepRight="0" lcSpeedGain="0"/>'
    write(tmp_path / "r.xml", f"<routes>{own}{''.join(lines)}</routes>")
    files = f'<net-file value="{network}"/><route-files value="r.xml"/><step-length value="0.1"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    file = write(tmp_path / "s.yaml", "sumo: {config: c.sumocfg}\nequipped: {application: cacc}")
    return simulate(file, {"time": 60, **changes})


def platoons(results):
    return sorted({"".join(cars) for cars in results.summary["formations"].values()})


APART = [("a", 2, 200, 0.95), ("b", 0, 50, 0.85)]


@pytest.mark.parametrize("loss", [0, thorough(0.1), thorough(0.3)])
def test_a_car_catches_up_across_two_lanes(simulate, tmp_path, loss):
    results = drive(simulate, tmp_path, APART, changes=SEEK | {"v2x.message_loss_rate": loss})
    assert (platoons(results), results.incidents) == (["ab"], {})
    assert results.column("b", "lane")[-1] == 2
    assert LIMIT < max(results.column("b", "speed")) < LIMIT + 3.5  # Cruise control overshoots.
    assert min(results.column("b", "acceleration")) > -3
    assert results.column("a", "speed") == pytest.approx([0.95 * LIMIT] * 600, abs=0.01)


def test_without_the_key_it_stays_alone(simulate, tmp_path):
    results = drive(simulate, tmp_path, APART, changes={"time": 10})
    assert {(row["lane"], row["controller"]) for row in results.rows("vehicles", vehicle="b")} == {
        ("0", "driver")
    }


def test_a_car_drops_back_behind_a_platoon_beside_it(simulate, tmp_path):
    results = drive(simulate, tmp_path, [("a", 1, 90, 0.9), ("b", 1, 45, 0.9), ("z", 0, 205, 0.9)])
    assert (platoons(results), results.incidents) == (["abz"], {})
    assert 0.9 * LIMIT - 4.5 < min(results.column("z", "speed")) < 0.9 * LIMIT - 1


def test_after_a_silence_it_slows_gently_to_its_drivers_speed(simulate, tmp_path):
    silence = {"v2x.outages": [{"start": 12, "end": 99}], "time": 30}
    results = drive(simulate, tmp_path, APART, changes=SEEK | silence)
    speeds = results.column("b", "speed")
    assert max(speeds) > LIMIT
    assert speeds[-1] == pytest.approx(0.85 * LIMIT, abs=0.01)
    assert min(results.column("b", "acceleration")) > -2
    assert results.rows("vehicles", vehicle="b")[-1]["controller"] == "driver"


@pytest.mark.parametrize(
    ("method", "body"),
    [
        ("accept_beacon(self, sender, beacon)", "return False"),
        thorough("on_start(self)", "super().on_start(); self.vehicle.change_lane(0)"),
        thorough("on_start(self)", "super().on_start(); self.vehicle.set_cruise_speed(30)"),
    ],
)
def test_a_subclass_has_the_last_word(simulate, tmp_path, method, body):
    source = f"from colossumo_ros.platooning import Cacc\nclass Own(Cacc):\n def {method}: {body}"
    own = {"equipped.application": str(write(tmp_path / "own.py", source)), "time": 10}
    results = drive(simulate, tmp_path, APART, changes=SEEK | own)
    assert {row["controller"] for row in results.rows("vehicles")} == {"driver"}


def test_it_passes_a_far_slower_car_with_its_driver(simulate, tmp_path):
    cars = [("a", 2, 250, 0.95), ("b", 1, 50, 0.95), ("c", 0, 400, 0.3)]
    results = drive(simulate, tmp_path, cars, changes=SEEK | {"time": 20})
    own, slow = (results.rows("vehicles", vehicle=car) for car in "bc")
    gaps = [float(c["x"]) - float(b["x"]) for b, c in zip(own, slow, strict=True)]
    assert {b["controller"] for b, gap in zip(own, gaps, strict=True) if 70 < gap < 150} == {"acc"}
    assert {b["controller"] for b, gap in zip(own, gaps, strict=True) if 5 < gap < 50} == {"driver"}


@pytest.mark.parametrize("exit_at", [thorough(400), thorough(700), 1000, thorough(1600)])
def test_it_takes_its_exit(simulate, tmp_path, exit_at):
    plan = networks.Plan(33)
    for name, x, y in ("a", 0, 0), ("b", exit_at, 0), ("c", 4000, 0), ("x", exit_at + 2000, -200):
        plan.node(name, x, y)
    plan.edge("a", "b", 3), plan.edge("b", "c", 3), plan.edge("b", "x", speed=25)
    cars = [("a", 2, 100, 0.95, "ab bc"), ("b", 0, 10, 0.95, "ab bx")]
    results = drive(simulate, tmp_path, cars, plan.build(tmp_path))
    assert (results.incidents, results.summary["hard_brakings"]) == ({}, 0)
    assert results.rows("vehicles", vehicle="b")[-1]["edge"] == "bx"
    assert min(results.column("b", "speed")) > 20


@pytest.mark.thorough
def test_on_a_free_motorway_two_thirds_are_in_a_platoon_after_3_km(simulate, tmp_path):
    scenario = write(tmp_path / "s.yaml", str(motorway(tmp_path, 2, 600, True)))
    results = simulate(scenario)
    found = count(results)
    assert found["equipped"] >= 10
    assert found["in a platoon"] >= found["equipped"] * 2 / 3
    assert results.incidents == {}
