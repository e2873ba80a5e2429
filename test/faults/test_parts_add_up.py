"""Every table leaves out the warm-up alike, and tells packets off the air from those lost on it."""

import pytest

import colossumo_ros as cs
from colossumo_ros.report.corridor import busiest_corridor
from colossumo_ros.report.digest import Digest
from radio.stations import stations
from random_roads.networks import Plan
from support import thorough

LISTENERS = {"platoons.p.size": 2, "sumo.step": 0.05, "time": 10}


def total(rows, column):
    return sum(float(row[column]) for row in rows)


@pytest.mark.parametrize("changes", [{}, {"v2x": {"message_loss_rate": 1, "loss_until": 4}}])
def test_delivery_leaves_out_the_warm_up(case, changes):
    results = case("delivery-warm-up", changes)
    (row,) = results.rows("delivery")
    # Two cars send 50 each after the warm-up.
    assert (row["attempted"], row["received"]) == ("100", "100")
    if not changes:
        assert results.rows("fates") == [{"distance": "25", "fate": "delivered", "links": "100"}]


@pytest.mark.parametrize(
    "radio", [{"model": "range"}, {"model": "80211p", "level": "packet", "shadowing": 0}]
)
def test_a_senders_outage_is_no_loss_on_the_air(simulate, radio):
    outage = {"start": 2, "end": 6, "vehicles": ["p.0"]}
    results = simulate("freeway", LISTENERS | {"v2x": radio | {"outages": [outage]}})
    (beacons,) = results.rows("messages", type="beacon")
    # At packet level a car's own phase may put its last beacon after the run's end.
    assert int(beacons["sent"]) in ((198, 199, 200) if "level" in radio else (200,))
    assert int(beacons["on_air"]) == int(beacons["sent"]) - 40
    assert float(beacons["delivery_ratio"]) == pytest.approx(0.6, abs=0.005)
    assert float(beacons["air_delivery_ratio"]) == 1
    # Of 9.9 s, 4.1 have an age that rises from the delay to 4.1 s more, and the rest to 0.1 more.
    delay = float(beacons["delay_p50"])
    assert float(beacons["mean_age"]) == pytest.approx(delay + (4.1**2 + 0.58) / 2 / 9.9, abs=0.02)
    assert float(beacons["max_age"]) == pytest.approx(4.1 + delay, abs=0.051)
    unsent = results.rows("packets", on_air="0")
    assert {(row["sender"], row["fate"]) for row in unsent} == {("p.0", "outage")}
    assert total(results.rows("delivery"), "attempted") == pytest.approx(
        results.summary["packets_on_air"], abs=4
    )


def test_what_congestion_control_drops_is_no_loss_on_the_air(simulate):
    radio = {"model": "80211p", "level": "packet", "congestion_control": "reactive"}
    changes = {"v2x": radio | {"shadowing": 0}, "parameters.beacon_interval": 0.02, "time": 4}
    results = simulate("freeway", LISTENERS | changes | {"sumo.step": 0.01})
    summary, dropped = results.summary, results.rows("fates", fate="queue")
    assert summary["packets_sent"] - summary["packets_on_air"] == total(dropped, "links") > 100
    assert summary["delivery_ratio"] < 0.7 < 0.99 < summary["air_delivery_ratio"]
    curve = results.rows("delivery")
    assert total(curve, "received") / total(curve, "attempted") > 0.99


def test_a_listener_that_leaves_loses_no_packet(case):
    results = case("route-end", {"v2x.time_delay": 0.3})
    assert results.rows("packets", fate="left")
    assert results.summary["delivery_ratio"] == 1


@pytest.mark.parametrize("warm_up", [thorough(0), 60])
def test_trips_and_groups_add_up_to_the_summary(simulate, warm_up):
    results = simulate("priority", {"time": 150, "warm_up": warm_up})
    summary = results.summary
    trips = [row for row in results.rows("trips") if row["type"] != "pedestrian"]
    assert len(trips) == summary["vehicles"]
    assert total(trips, "fuel") == pytest.approx(summary["fuel"], abs=1e-4)
    for key in "time_loss", "stops":
        assert total(trips, key) / len(trips) == pytest.approx(summary[key], abs=1e-3)
    for kind in "flow", "radio", "type":
        rows = results.rows("groups", kind=kind)
        for key in "vehicles", "fuel", "throughput", "hard_brakings":
            assert total(rows, key) == pytest.approx(summary[key], abs=1e-4), (kind, key)
    for row in results.rows("groups", kind="flow") + results.rows("groups", kind="pedestrians"):
        own = results.rows("trips", group=row["group"])
        assert float(row["time_loss"]) == pytest.approx(
            total(own, "time_loss") / len(own), abs=1e-3
        )
    names = [row["group"] for row in results.rows("groups")]
    assert {"ambulance", "type:ambulance", "radio", "no_radio", "station", "walkers"} <= set(names)
    assert total(results.rows("messages"), "sent") == summary["packets_sent"]


def test_the_plot_of_delay_leaves_out_the_warm_up():
    changes = LISTENERS | {"warm_up": 5, "v2x.message_loss_rate": 1, "v2x.loss_until": 4}
    results = cs.run("freeway", set=changes, out="out")
    assert Digest(results).fates["direct"] == {"delivered": results.messages["links"].sum()}


def test_the_space_time_figure_has_the_platoons_carriageway(tmp_path):
    plan = Plan(25)
    plan.node("a", 0, 0)
    plan.node("b", 1000, 0)
    plan.edge("a", "b")
    plan.edge("b", "a")
    scenario = {
        "sumo": {"network": plan.build(tmp_path), "step": 0.1},
        "time": 30,
        "platoons": {"p": {"size": 2, "speed": 20, "route": ["ab"]}},
        "traffic": {"oncoming": {"route": ["ba"], "per_hour": 1900}},
    }
    digest = Digest(cs.run(scenario, out="out"))
    assert len(digest.names) > 11
    assert busiest_corridor(digest).edges == ["ab"]


def test_a_stepped_run_has_its_rows_on_disk(tmp_path):
    with cs.Simulation("freeway", out="out") as simulation:
        for seconds in 20, 0.1, 0.1:
            simulation.step(seconds)
        assert (tmp_path / "out/vehicles.csv").read_text().count("\n") - 1 == 808


@pytest.mark.parametrize("v2x", [{}, {"model": "80211p"}, {"model": "80211p", "level": "packet"}])
def test_a_warm_up_that_ends_within_a_step_counts_the_packets_after_it(simulate, tmp_path, v2x):
    changes = {"sumo.step": 1, "warm_up": 1.35, "time": 4, "v2x": v2x}
    results = simulate(stations(tmp_path, a=0, b=50), changes)
    rows = [row for row in results.rows("packets") if float(row["sent"]) > 1.35]
    # Each station sends at 10 Hz for 2.65 s, and the last packets are still on their way.
    assert 52 <= len(rows) <= results.summary["packets_sent"] <= 54
    assert int(results.rows("messages")[0]["links"]) == len(rows)
    assert len(rows) <= int(results.rows("delivery")[0]["attempted"]) <= 54
