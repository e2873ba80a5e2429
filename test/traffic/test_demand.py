"""Demand that can be met: cars that enter in platoons, and routes that are full from the start."""

from itertools import pairwise

import pytest

from support import ROOT, thorough, write

ONE_LANE = ROOT / "test/faults/cases/entry-limits-throughput/s.yaml"
RAMP = ROOT / "test/benchmarks/on_ramp.yaml"
LIMIT = 30  # m/s


def one_lane(simulate, changes=None, **flow):
    flow = {f"traffic.cars.{key}": value for key, value in flow.items()}
    return simulate(ONE_LANE, {"traffic.cars.driver.speed_spread": 0} | flow | (changes or {}))


def by_hand(size, gap):
    """Vehicles an hour in platoons of 4 m cars, whose leaders keep 2.5 m and 1.5 s."""
    return 3600 * LIMIT * size / ((size - 1) * (4 + gap) + 4 + 2.5 + 1.5 * LIMIT)


@pytest.mark.parametrize(
    ("platooning", "size", "gap"),
    [
        ({}, 8, 2 + 0.5 * LIMIT),
        thorough({"max_size": 3}, 3, 2 + 0.5 * LIMIT),
        thorough({"controller": "python_path", "spacing": 10}, 8, 10),
    ],
)
def test_one_lane_of_platoons_passes_the_sum_by_hand(simulate, platooning, size, gap):
    changes = {"time": 65, "warm_up": 20, "detector.position": 50}  # where platoons enter
    results = one_lane(simulate, changes, per_hour=12_000, platooning=platooning)
    assert results.summary["throughput"] == pytest.approx(by_hand(size, gap), rel=0.1)
    assert results.incidents == {}
    assert {trip["length"] for trip in results.rows("trips")} == {"4"}


def test_a_busy_entry_keeps_its_speed(simulate):
    results = one_lane(simulate, share=0, per_hour=12_000)
    # A driver's 1.72 s from front to front comes to 18 whole steps.
    assert results.summary["throughput"] == pytest.approx(3600 / 1.8, rel=0.03)
    assert min(float(row["speed"]) for row in results.rows("vehicles")) > 0.8 * LIMIT


def test_only_equipped_neighbours_of_one_type_enter_together(simulate):
    mixed = {"share": 0.7, "type": {"car": 0.7, "truck": 0.3}, "per_hour": 9000}
    results = one_lane(simulate, {"time": 40, "warm_up": 0}, **mixed)
    trips = sorted(results.rows("trips"), key=lambda trip: int(trip["vehicle"].split(".")[1]))
    radios = {row["vehicle"] for row in results.rows("radios")}
    assert [trip["vehicle"] for trip in trips] == [f"cars.{n}" for n in range(len(trips))]
    together = [(a, b) for a, b in pairwise(trips) if a["depart"] == b["depart"]]
    assert together
    assert all(
        {a["vehicle"], b["vehicle"]} <= radios and a["type"] == b["type"] for a, b in together
    )
    assert results.incidents == {}


@pytest.mark.parametrize("options", [[], ["--max-depart-delay", 3]])
def test_cars_that_wait_behind_a_leader_count_as_demand(simulate, options):
    changes = {"time": 15, "warm_up": 0, "sumo.options": options}
    none, every = (one_lane(simulate, changes, share=s, per_hour=9000).summary for s in (0, 1))
    assert none["unserved"] > 10
    assert every["vehicles"] + every["unserved"] == none["vehicles"] + none["unserved"]


def test_a_follower_that_entered_in_a_platoon_has_its_full_brakes(simulate, tmp_path):
    code = """
        from colossumo_ros.platooning import Cacc

        class Stops(Cacc):
            def on_start(self):
                super().on_start()
                if self.v2x.platoon_role == "leader":
                    self.after(3, lambda: self.vehicle.set_acceleration(-7))
    """
    application = str(write(tmp_path / "stops.py", code))
    changes = {"time": 10, "warm_up": 0, "sumo.step": 0.05, "sample_rate": 10}
    flow = {"application": application, "per_hour": 100_000, "fill": True}
    results = one_lane(simulate, changes | {"traffic.cars.route": ["down"]}, **flow)
    followers = results.rows("vehicles", controller="ploeg")
    assert min(float(row["acceleration"]) for row in followers) < -6
    assert results.summary["collisions"] == 0


def test_a_filled_route_flows_from_the_start(simulate):
    changes = {"time": 1, "warm_up": 0, "traffic.cars.share": 0, "traffic.cars.fill": True}
    runs = [
        one_lane(simulate, changes | {"seed": seed}, per_hour=1200).rows("vehicles")
        for seed in range(8)
    ]
    runs = [[row for row in rows if row["time"] == rows[-1]["time"]] for rows in runs]
    # Each of 1,200 cars an hour is on 1.3 km of road for 43 s.
    assert sum(map(len, runs)) / len(runs) == pytest.approx(1200 / 3600 * 1300 / LIMIT, rel=0.2)
    assert sum(float(row["speed"]) for row in runs[0]) / len(runs[0]) > 0.9 * LIMIT


@pytest.mark.parametrize(
    ("scenario", "per_hour"), [("motorway", {"cars": 1400}), (RAMP, {"cars": 1000, "ramp": 300})]
)
def test_light_traffic_that_fills_a_merge_does_not_queue(simulate, scenario, per_hour):
    changes = {"time": 15, "warm_up": 0}
    for flow, cars in per_hour.items():
        changes |= {f"traffic.{flow}.per_hour": cars, f"traffic.{flow}.share": 0}
    for seed in range(1, 7):
        rows = simulate(scenario, changes | {"seed": seed}).rows("vehicles")
        assert min(float(row["speed"]) for row in rows if row["vehicle"].startswith("cars")) > 10


def test_a_trip_that_began_in_mid_route_has_no_travel_time(simulate):
    results = one_lane(simulate, {"warm_up": 0}, share=0, fill=True, per_hour=900)
    assert results.summary["travel_time"] == pytest.approx(1300 / LIMIT, rel=0.03)
    assert not results.summary["warnings"]


@pytest.mark.parametrize(
    ("scenario", "changes"),
    [
        (RAMP, {}),
        ("glosa", {"traffic.eastbound.fill": True, "traffic.eastbound.per_hour": 3000}),
        thorough("city", {"traffic.local.fill": True, "traffic.local.per_hour": 9000}),
    ],
)
def test_cars_fill_any_road_safely(simulate, scenario, changes):
    results = simulate(scenario, changes | {"time": 6, "warm_up": 0, "sumo.step": 0.1})
    assert sum(float(trip["depart"]) < 0.15 for trip in results.rows("trips")) > 20
    assert (results.incidents, results.summary["warnings"]) == ({}, [])


@pytest.mark.thorough
@pytest.mark.parametrize(("scenario", "flows"), [("motorway", ["cars"]), (RAMP, ["cars", "ramp"])])
def test_platoons_get_more_cars_through_a_merge(simulate, scenario, flows):
    length = {"time": 300, "warm_up": 150}  # Only a merge with a queue shows what it can sustain.
    none, every = (
        simulate(scenario, length | {f"traffic.{flow}.share": share for flow in flows}).summary
        for share in (0, 1)
    )
    assert 1800 < none["throughput"] < 2400  # A ramp passes about 2,300, and a lane drop less.
    # One seed's gain varies by a tenth. benchmarks/capacity_study.py gives the mean.
    assert every["throughput"] > 1.25 * none["throughput"]
    assert every["collisions"] == 0
