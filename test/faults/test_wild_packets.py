"""Seeded properties: whatever a packet holds, all is as it should be once honest ones return.

COLOSSUMO_TEST_SEEDS asks for more seeds.
"""

import os
from random import Random
from statistics import fmean

import pytest

from benchmarks.maneuver_study import last_rows
from faults.wild import crafted, meddle, wild_copies, wild_copy
from support import thorough, write

SEEDS = [0, *map(thorough, range(1, int(os.environ.get("COLOSSUMO_TEST_SEEDS", 2))))]
QUICK = {"sumo.step": 0.1, "packet_log": "none", "sample_rate": 1}
PLATOON = ["p.0", "p.1", "p.2", "p.3"]


def assert_one_platoon(results, cars):
    last = last_rows(results)
    assert results.summary["collisions"] == 0
    assert {car: results.summary["formations"][car] for car in cars} == dict.fromkeys(cars, cars)
    assert len({last[car]["lane"] for car in cars}) == 1
    for car in cars[1:]:
        assert last[car]["controller"] == "path"
        assert float(last[car]["gap"]) == pytest.approx(5, abs=1)
        assert 0 <= float(last[car]["front_age"]) < 0.25


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("frequency", [10, 0])
def test_a_platoon_recovers(simulate, monkeypatch, seed, frequency):
    counts = meddle(monkeypatch, wild_copies(seed, 1, 5))
    changes = {"v2x.platoon.update_frequency": frequency, "parameters.fallback": frequency > 0}
    results = simulate("freeway", QUICK | changes | {"time": 50})
    assert counts["beacon"] > 150
    assert_one_platoon(results, PLATOON)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_car_can_join_after_wild_platoon_messages_of_every_type(simulate, monkeypatch, seed):
    random = Random(seed)
    join = {"id": "x/1", "kind": "join", "platoon": "p", "position": None, "behind": "p.3"}
    plan = {"maneuver_type": "lane_change", "direction": "left", "execution_time": 1e6, "lane": 1}
    honest = {
        "platoon_formation": {"platoon_id": "p", "formation": PLATOON, "version": 0},
        "platoon_join": {"platoon_id": "p", "role": "follower", "capabilities": {}}
        | {"position": {"x": 9.0, "y": 0.0}},
        "coordinated_maneuver": plan | {"sequence": PLATOON},
        "platoon_missing": {"vehicle": "p.2"},
        "maneuver_request": join | {"cars": ["x"], "expires": 9.0},
        "maneuver_reply": {"id": "joiner.0/1", "platoon": "p", "answer": "granted", "behind": "x"},
    }

    def extras(given):
        if given.time == 1:  # a car that asks to be listed, and is never heard again
            yield crafted("x", "platoon_join", honest["platoon_join"], 1), "p.0"
        for name, content in honest.items() if 1 <= given.time < 4 else ():
            for car in [*PLATOON, "joiner.0"]:
                packet = crafted(random.choice(["x", "p.0"]), name, content, given.time)
                yield wild_copy(packet, random), car

    meddle(monkeypatch, extras)
    results = simulate("join", QUICK | {"maneuvers.0.time": 25, "traffic": {}, "time": 100})
    assert ["x"] in [event["members"][-1:] for event in results.events("formation")]
    assert_one_platoon(results, [*PLATOON, "joiner.0"])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["join", *map(thorough, ["leave", "split", "lane_change"])])
def test_a_maneuver_ends_and_all_agree(simulate, monkeypatch, kind, seed):
    counts = meddle(monkeypatch, wild_copies(seed, 1, 4))
    results = simulate(kind, QUICK | {"maneuvers.0.time": 1, "traffic": {}, "time": 45})
    assert counts["maneuver_request"] or counts["coordinated_maneuver"]
    assert results.summary["collisions"] == 0
    # A false answer or plan may abort it, which the run then says.
    assert len(results.events("maneuver_completed") + results.events("maneuver_aborted")) == 1
    formations, last = results.summary["formations"], last_rows(results)
    for cars in formations.values():
        assert [formations.get(mate) for mate in cars] == [cars] * len(cars)
        assert len({last[mate]["lane"] for mate in cars}) == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_etsis_services_and_the_neighbour_table_recover(simulate, monkeypatch, tmp_path, seed):
    code = """
        from colossumo_ros import Application

        class Station(Application):
            def on_start(self):
                for name in ("cam", "denm", "spatem", "mapem"):
                    self.its.listen(name)
                self.v2x.listen("position")
                self.its.start_cams()
                self.every(0.5, self.v2x.broadcast_detections)
                self.every(0.1, self.look)
                if self.vehicle.id == "station":
                    self.its.start_spatems(0.5)
                    self.its.send_denm("roadworks", validity=20, repetition=0.5)
                    self.after(4.6, self.its.send_denm("accident", repetition=0.3).cancel)
                    self.its.send_denm("animal", validity=6, repetition=0.5)

            def on_message(self, message):
                if message.message_type != "position":
                    assert message.content.station is not None

            def look(self):
                own = [d for d in self.its.denms if (d.station, d.sequence) in EVENTS]
                greens = self.its.greens() if self.vehicle.signal else []
                known = {"denms": sorted(own, key=str), "greens": greens}
                fused = sorted(self.v2x.fuse_detections(), key=str)
                self.record("known", **known, neighbours=self.v2x.search(), fused=fused)

        EVENTS = [(1004, 0), (1004, 1), (1004, 2)]
    """
    application = str(write(tmp_path / "station.py", code))
    cars = {"size": 3, "speed": 5, "route": ["from_west", "to_east"], "controller": "acc"}
    changes = QUICK | {"traffic": {}, "platoons": {"p": cars | {"application": application}}}
    changes |= {"roadside.station.application": application, "time": 9, "follow": None}

    def known():
        # A CAM of a made-up station is a neighbour for 3.5 s, as any other is.
        return [e for e in simulate("glosa", changes).events("known") if e["time"] > 8.1]

    honest = known()
    counts = meddle(monkeypatch, wild_copies(seed, 0, 4.5, copies=4))
    assert known() == honest
    assert min(counts[name] for name in ("cam", "denm", "spatem", "mapem", "detections")) > 30
    of_a_car = [each for each in honest if each["vehicle"] == "p.1"][-1]
    assert [denm["cause"] for denm in of_a_car["denms"]] == ["roadworks"]
    assert of_a_car["greens"] and of_a_car["fused"] and len(of_a_car["neighbours"]) == 3


@pytest.mark.parametrize("seed", SEEDS)
def test_a_platoon_on_cams_recovers(simulate, monkeypatch, seed):
    counts = meddle(monkeypatch, wild_copies(seed, 1, 4, copies=2))
    changes = {"platoons.p.leader": {}, "platoons.p.size": 3, "time": 30}
    last = last_rows(simulate("cam_platoon", QUICK | changes))["p.2"]
    assert counts["cam"] > 50
    assert float(last["front_age"]) < 0.35
    assert float(last["gap"]) == pytest.approx(5, abs=1)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("scenario", "changes", "until"),
    [
        ("hazard", {"time": 60, "platoons.p.position": 500}, 25),
        ("perception", {}, 3),
        ("glosa", {"time": 90}, 30),
        thorough("blind_corner", {"time": 130, "traffic.cyclists.per_hour": 900}, 50),
        ("priority", {"time": 150, "traffic.ambulance.per_hour": 90, "pedestrians": {}}, 60),
        thorough("hazard", {"time": 60, "platoons.p.position": 500, "parameters.etsi": True}, 25),
        thorough("mixed_traffic", {"time": 90, "warm_up": 0, "traffic.cars.share": 1}, 30),
    ],
)
def test_under_other_applications_the_traffic_gets_as_far(
    simulate, monkeypatch, scenario, changes, until, seed
):
    def driven():
        rows = simulate(scenario, QUICK | changes).rows("trips")
        return sum(float(row["distance"]) for row in rows)

    honest = driven()
    counts = meddle(monkeypatch, wild_copies(seed, 0, until, copies=5))
    assert driven() == pytest.approx(honest, rel=0.15)
    assert counts.total() > 20


@pytest.mark.thorough
@pytest.mark.parametrize("seed", SEEDS)
def test_a_merge_flows_again(simulate, monkeypatch, seed):
    """A false time that could be true holds up its approach, so the queue must first drain."""

    def late_time_loss():
        trips = simulate("on_ramp", QUICK | {"time": 500}).rows("trips", arrived="1")
        return fmean(float(trip["time_loss"]) for trip in trips if float(trip["depart"]) > 400)

    honest = late_time_loss()
    counts = meddle(monkeypatch, wild_copies(seed, 0, 20, copies=5))
    assert late_time_loss() == pytest.approx(honest, abs=2)
    assert min(counts["merge_request"], counts["merge_slot"]) > 20
