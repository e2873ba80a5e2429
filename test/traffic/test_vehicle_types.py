"""Vehicles of other sizes, engines and brakes, in platoons and in flows."""

import numpy as np
import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.loading import load_scenario
from support import FREEWAY, thorough, write

MIXED = {
    "sumo.step": 0.05,
    "time": 12,
    "vehicle_types": {"van": {"length": 7, "width": 2.1}},
    "platoons.p.size": 4,
    "platoons.p.speed": 22,
    "platoons.p.cars": {"1": {"type": "truck"}, "3": {"type": "van"}},
}
LENGTHS = [4, 16.5, 4, 7]


@pytest.mark.parametrize(
    ("controller", "gap"),
    [
        ("path", 5),
        ("ploeg", 2 + 0.5 * 22),
        ("consensus", 15 + 0.8 * 22),
        *[thorough(name, 5) for name in ("flatbed", "python_path")],
        thorough("acc", 2 + 1.2 * 22),
    ],
)
def test_gaps_are_from_bumper_to_bumper_whatever_the_lengths(simulate, controller, gap):
    results = simulate("freeway", MIXED | {"platoons.p.controller": controller})
    fronts = np.array([results.column(f"p.{place}", "x") for place in range(4)])
    gaps = fronts[:-1] - fronts[1:] - np.array(LENGTHS[:-1])[:, None]
    assert gaps == pytest.approx(gap, abs=0.05)
    assert results.summary["max_gap_error"] < 0.05
    assert (results.summary["fallbacks"], results.incidents) == (0, {})
    assert [float(row["length"]) for row in results.rows("trips")] == LENGTHS


def test_a_truck_gathers_speed_as_its_power_allows(simulate, tmp_path):
    code = """
        from colossumo_ros import Application

        class FlatOut(Application):
            def on_start(self):
                self.vehicle.set_acceleration(2)
    """
    platoon = {"size": 1, "type": "truck", "speed": 15, "application": "flat_out.py"}
    write(tmp_path / "flat_out.py", code)
    results = simulate("freeway", {"platoons.p": platoon, "sumo.step": 0.05, "time": 15})
    speed, acceleration = (results.column("p.0", name)[-1] for name in ("speed", "acceleration"))
    load = 0.5 * 1.2 * 5.5 * speed**2 + 0.0055 * 40_000 * 9.81
    assert acceleration == pytest.approx((0.9 * 340_000 / speed - load) / 40_000, rel=0.03)


@pytest.mark.parametrize(
    ("changes", "crashes"),
    [
        ({}, False),
        ({"parameters.braking_agreement": False}, True),
        ({"v2x.message_loss_rate": 1, "parameters.fallback": False}, True),
        thorough({"v2x.message_loss_rate": 0.2}, False),
    ],
)
def test_a_leader_keeps_within_the_weakest_brakes_that_it_hears_of(simulate, changes, crashes):
    stop = {"platoons.p.leader": {"profile": "brake", "start": 3}, "platoons.p.spacing": 10}
    results = simulate("trucks", stop | {"time": 12} | changes)
    hardest = -min(results.column("p.0", "acceleration"))
    assert bool(results.summary["collisions"]) == crashes
    assert hardest == pytest.approx(6 if crashes else 0.9 * 4, abs=0.05)
    assert results.column("p.0", "speed")[-1] == 0


def test_a_flow_draws_its_types_by_their_shares(simulate, tmp_path):
    scenario = write(
        tmp_path / "s.yaml", f"sumo: {{network: {FREEWAY}, step: 0.5}}\ntraffic: {{f: {{}}}}"
    )
    flow = {"per_hour": 4000, "route": ["freeway"], "type": {"car": 0.7, "truck": 0.3}}
    results = simulate(scenario, {"traffic": {"f": flow}, "time": 100, "sample_rate": 0.1})
    trips = results.rows("trips")
    trucks = {row["vehicle"] for row in trips if row["type"] == "truck"}
    assert len(trucks) / len(trips) == pytest.approx(0.3, abs=0.1)
    assert {(row["type"], float(row["length"])) for row in trips} == {("car", 4), ("truck", 16.5)}
    speeds = [float(row["speed"]) for row in results.rows("vehicles") if row["vehicle"] in trucks]
    assert max(speeds) == pytest.approx(25, abs=0.1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"platoons.p.type": "truk"}, "truk.*truck"),
        ({"vehicle_types": {"a": {"base": "b"}, "b": {"base": "a"}}}, "its own base"),
        ({"vehicle_types": {"a": {"base": "lorry"}}}, "no base is named 'lorry'"),
        ({"vehicle_types": {"a": {"mass": 40}}}, "mass"),
        ({"traffic": {"f": {"type": {"car": 70, "truck": 30}}}}, "add up to 1"),
    ],
)
def test_a_slip_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        load_scenario("freeway", changes)
