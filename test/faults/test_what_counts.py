"""An incident counts whoever drives and whatever the radio does, and no vehicle drops out."""

import json
from itertools import pairwise
from statistics import median
from xml.etree import ElementTree

import pytest

from random_roads.networks import Plan
from support import FREEWAY, ROOT, thorough, write

CASES = ROOT / "test/faults/cases"
SUMOS_CHECK = ["--collision.check-junctions", "true", "--collision.action", "warn"]


def configured(tmp_path, network, routes, options="", **keys):
    write(tmp_path / "r.xml", f"<routes>{routes}</routes>")
    files = f'<net-file value="{network}"/><route-files value="r.xml"/>{options}'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    keys["sumo"] = {"config": "c.sumocfg", "step": 0.1} | keys.get("sumo", {})
    return write(tmp_path / "s.yaml", json.dumps(keys))


def sumos(results, name):
    return ElementTree.parse(results.folder / "sumo" / name).getroot()


def test_a_crash_counts_with_the_radio_off(case):
    results = case("radio-off-crash")
    assert results.incidents == {"collision": 1}
    groups = {row["group"]: row["collisions"] for row in results.rows("groups")}
    assert (groups["cars"], groups["cyclists"], groups["station"]) == ("1", "1", "0")


def test_a_flows_car_is_seen_to_cross_on_red(case):
    results = case("red-in-a-flow")
    seen, own = results.events("red_crossing"), results.events("ran_red")
    assert [event["vehicle"] for event in seen] == [event["vehicle"] for event in own]
    assert results.summary["red_crossings"] == 4


@pytest.mark.parametrize(
    "kind",
    [
        'vClass="tram"',
        thorough('vClass="tram" guiShape="truck/semitrailer" length="22"'),
        thorough('vClass="tram" guiShape="bus/flexible" length="22"'),
    ],
)
def test_a_long_vehicle_bends_clear_of_the_lane_beside_it(simulate, tmp_path, kind):
    folder = CASES / "tram-tail"
    routes = (folder / "r.rou.xml").read_text().replace('vClass="tram"', kind)
    platoon = {"size": 4, "speed": 8, "position": 110, "lane": 1, "route": ["in", "road"]}
    sumo = {"options": [*SUMOS_CHECK, "--collision-output", "hits.xml"]}
    inner = routes.replace("<routes>", "").replace("</routes>", "")
    keys = {"time": 25, "platoons": {"p": platoon}, "sumo": sumo}
    results = simulate(configured(tmp_path, folder / "net.net.xml", inner, **keys))
    assert results.summary["collisions"] == len(sumos(results, "hits.xml")) == 0


def test_a_car_runs_into_the_tail_of_a_tram_that_is_round_the_corner(simulate, tmp_path):
    """The tram stands with 12 of its 22 m past a right angle, so a straight body would be clear."""
    plan = Plan(10, flags=["--junctions.limit-turn-speed", "-1"])
    for name, x, y in ("w", -200, 0), ("m", 0, 0), ("s", 0, -200):
        plan.node(name, x, y)
    plan.edge("w", "m")
    plan.edge("m", "s")
    routes = """
        <vType id="tram" vClass="tram" sigma="0"/>
        <vehicle id="tram" type="tram" depart="0" departPos="170"><route edges="wm ms"/>
            <stop lane="ms_0" endPos="12" duration="100"/></vehicle>
    """
    write(
        tmp_path / "blind.py",
        """
        from colossumo_ros import Application

        class Blind(Application):
            def on_start(self):
                self.vehicle.set_safety_checks(False)
                self.vehicle.set_acceleration(0)
        """,
    )
    car = {"size": 1, "speed": 8, "position": 10, "route": ["wm", "ms"], "application": "blind.py"}
    car["leader"] = {"profile": "constant"}
    keys = {"time": 26, "platoons": {"p": car}}
    results = simulate(configured(tmp_path, plan.build(tmp_path), routes, **keys))
    (hit,) = results.events("collision")
    closed = next(r for r in results.rows("vehicles", vehicle="p.0") if float(r["gap"] or 1) <= 0)
    assert (hit["vehicle"], hit["with"]) == ("p.0", "tram")
    assert hit["time"] == pytest.approx(float(closed["time"]), abs=0.11)


def test_a_pedestrian_under_jupedsim_can_be_hit(case):
    results = case("jupedsim-no-collision")
    cars = {}
    for row in results.rows("vehicles"):
        cars.setdefault(row["time"], []).append(row)
    inside = {
        (car["vehicle"], walker["pedestrian"])
        for walker in results.rows("pedestrians")
        for car in cars.get(walker["time"], ())
        if 0 < float(car["x"]) - float(walker["x"]) < 4
        and abs(float(car["y"]) - float(walker["y"])) < 0.9
        and float(car["speed"])
    }
    assert len(inside) >= 4
    assert inside <= {(hit["vehicle"], hit["with"]) for hit in results.events("collision")}


@pytest.mark.parametrize(("aside", "hits"), [(1.7, 1), (1.9, 0)])
def test_cars_side_by_side_touch_at_their_full_width(simulate, tmp_path, aside, hits):
    plan = Plan(30)
    plan.node("a", 0, 0)
    plan.node("b", 500, 0)
    plan.edge("a", "b", 2, width=aside)
    car = {"size": 1, "route": ["ab"]}
    platoons = {"p": car | {"speed": 20, "position": 20, "lane": 0}}
    platoons["q"] = car | {"speed": 10, "position": 50, "lane": 1}
    results = simulate(configured(tmp_path, plan.build(tmp_path), "", time=5, platoons=platoons))
    assert results.summary["collisions"] == hits


@pytest.mark.parametrize("share", [0, 1])
def test_a_hard_braking_and_a_stall_count_at_any_share(simulate, tmp_path, share):
    """A driver who stops at 6 m/s^2 waits behind a bus that stands at its stop for good."""
    plan = Plan(20)
    plan.node("a", 0, 0)
    plan.node("b", 500, 0)
    plan.edge("a", "b")
    routes = """
        <vType id="late" decel="6" sigma="0" tau="0.2" timeToTeleport="-1"/>
        <vehicle id="bus" depart="0" departPos="300"><route edges="ab"/>
            <stop lane="ab_0" endPos="300" duration="999"/></vehicle>
        <trip id="first" type="late" depart="0" departSpeed="max" from="ab" to="ab"/>
        <trip id="second" depart="20" from="ab" to="ab"/>
    """
    keys = {"time": 360, "equipped": {"share": share}, "sample_rate": 1, "packet_log": "none"}
    results = simulate(configured(tmp_path, plan.build(tmp_path), routes, **keys))
    assert results.summary["hard_brakings"] == 1
    assert [(e["vehicle"], e["duration"]) for e in results.events("stall")] == [("first", 300)]


@pytest.mark.parametrize(("share", "demand"), [(0, 4500), thorough(1, 6300)])
def test_the_entry_is_named_as_the_limit(case, share, demand):
    changes = {"traffic.cars.share": share, "traffic.cars.per_hour": demand, "warm_up": 0}
    results = case("entry-limits-throughput", changes)
    summary, trips = results.summary, results.rows("trips")
    assert summary["unserved"] > 25
    assert summary["vehicles"] + summary["unserved"] == pytest.approx(demand * 80 / 3600, abs=20)
    waits = [float(trip["entry_delay"]) for trip in trips]
    assert summary["entry_delay"] == pytest.approx(sum(waits) / len(waits), abs=1e-3)
    assert sum("throughput measures the entry" in text for text in results.verdict) == 1
    assert any("throughput measures the entry" in text for text in summary["warnings"])


def test_a_flows_demand_does_not_depend_on_how_many_get_in(case):
    """The arrivals of a seed are the same whoever drives, so entered and unserved add up alike."""
    runs = [
        case("entry-limits-throughput", {"traffic.cars.share": 0, "warm_up": 0, key: value})
        for key, value in (("traffic.cars.driver", "krauss"), ("traffic.cars.type", "truck"))
    ]
    cars, trucks = (run.summary for run in runs)
    assert cars["vehicles"] > trucks["vehicles"] + 10
    assert cars["vehicles"] + cars["unserved"] == trucks["vehicles"] + trucks["unserved"]
    due = [
        {t["vehicle"]: float(t["depart"]) - float(t["entry_delay"]) for t in run.rows("trips")}
        for run in runs
    ]
    assert due[1] == pytest.approx({name: due[0][name] for name in due[1]}, abs=2e-3)


def test_flows_that_share_an_entry_wait_alike(case):
    flow = {"route": ["up", "down"], "per_hour": 3600}
    traffic = {"many": flow, "few": flow | {"per_hour": 600}}
    options = ["--tripinfo-output", "t.xml", "--tripinfo-output.write-undeparted"]
    changes = {"traffic": traffic, "warm_up": 0, "sumo.options": options}
    results = case("entry-limits-throughput", changes)
    trips = sorted(results.rows("trips"), key=lambda trip: float(trip["depart"]))
    due = [float(trip["depart"]) - float(trip["entry_delay"]) for trip in trips]
    assert due == pytest.approx(sorted(due), abs=0.1)
    theirs = {trip.get("id"): float(trip.get("departDelay")) for trip in sumos(results, "t.xml")}
    assert len(theirs) - len(trips) == results.summary["unserved"] > 20
    for trip in trips:
        assert float(trip["entry_delay"]) == pytest.approx(theirs[trip["vehicle"]], abs=0.101)


def test_sumos_limit_on_waiting_holds_for_a_flow(case):
    changes = {"traffic.cars.share": 0, "warm_up": 0}
    patient = case("entry-limits-throughput", changes).summary
    results = case("entry-limits-throughput", changes | {"sumo.options": ["--max-depart-delay", 5]})
    assert 4 < max(float(trip["entry_delay"]) for trip in results.rows("trips")) < 5.3
    due = [each["vehicles"] + each["unserved"] for each in (patient, results.summary)]
    assert due[0] == due[1]


def test_demand_beyond_what_sumo_is_given_is_counted_too(case):
    changes = {"traffic.cars.share": 0, "traffic.cars.per_hour": 100_000, "warm_up": 0, "time": 25}
    summary = case("entry-limits-throughput", changes).summary
    assert summary["vehicles"] + summary["unserved"] == pytest.approx(25e5 / 3600, rel=0.1)


def test_a_queue_on_the_road_is_not_taken_for_the_entry(simulate):
    results = simulate("mixed_traffic", {"traffic.cars.share": 0})
    assert results.summary["limits"]["entry"].startswith("Congestion on the road limited the flow")
    assert not results.summary["warnings"]


@pytest.mark.parametrize("patience", [-1, 5])
def test_a_configs_waiting_and_dropped_vehicles_are_sumos(simulate, tmp_path, patience):
    routes = '<flow id="f" from="freeway" to="freeway" period="0.5" end="40" departLane="0"/>'
    options = f'<max-depart-delay value="{patience}"/>'
    sumo = {"options": ["--tripinfo-output", "t.xml", "--tripinfo-output.write-unfinished"]}
    keys = {"time": 50, "sumo": sumo, "equipped": {"share": 0}}
    results = simulate(configured(tmp_path, FREEWAY, routes, options, **keys))
    waits = [float(trip.get("departDelay")) for trip in sumos(results, "t.xml")]
    assert results.summary["unserved"] == 80 - len(waits) > 30
    assert results.summary["entry_delay"] == pytest.approx(sum(waits) / len(waits), abs=0.01)
    assert results.rows("groups", group="f")[0]["unserved"] == str(80 - len(waits))


@pytest.mark.parametrize("position", [0, 3, 10])
def test_a_detector_at_the_entry_counts_those_that_enter_on_it(case, position):
    assert case("detector-at-entry", {"detector.position": position}).summary["throughput"] == 720


def test_a_short_run_says_what_its_throughput_and_travel_time_are(simulate):
    results = simulate("glosa", {"time": 130})
    (sentence,) = [text for text in results.verdict if "how the road fills" in text]
    trips = results.rows("trips")
    unfinished = sum(trip["arrived"] == "0" for trip in trips)
    assert f"cut {unfinished} of {len(trips)} trips short" in sentence
    assert "length" not in simulate("freeway", {"time": 1}).summary["limits"]


def test_one_who_takes_a_bus_is_one_pedestrian(run):
    scenario = CASES / "rider-counted-twice/s.yaml"
    outputs = "sumo.options=[--tripinfo-output, t.xml]"
    results = run(
        scenario, "--no-ros", "--set", outputs, "--set", "sumo.origin={lon: 9, lat: 48}", "--pcap"
    )
    (trip,) = results.rows("trips", type="pedestrian")
    person = sumos(results, "t.xml").find("personinfo")
    losses = [float(walk.get("timeLoss")) for walk in person.iter("walk")]
    assert losses[0] == pytest.approx(1.5, abs=0.05)
    assert float(trip["time_loss"]) == pytest.approx(sum(losses), abs=0.25)
    assert float(trip["travel_time"]) == float(person.get("duration"))
    assert results.summary["pedestrians"] == 1
    for table in "stations", "equipment":
        assert [row["vehicle"] for row in results.rows(table)] == ["person rider", "bus"]


def test_each_class_burns_what_is_plausible(case):
    results = case("fuel-classes")
    trips = {trip["vehicle"]: trip for trip in results.rows("trips")}
    burns = {
        name: 1e5 * float(trip["fuel"]) / float(trip["distance"])
        for name, trip in trips.items()
        if name not in ("hydrogen", "parked")
    }
    # By hand at 14.1 m/s: 225 N of road load at 30% is 2.3 l/100 km, and idling 1.6.
    assert burns["car"] == pytest.approx(3.9, abs=0.05)
    assert burns["custom"] == pytest.approx(burns["car"], rel=0.05)
    assert 1.5 < burns["moped"] < 2.5 < burns["motorcycle"] < 4.5
    assert trips["hydrogen"]["co2"] == ""
    assert float(trips["parked"]["fuel"]) == 0


def test_a_car_that_is_made_electric_stops_burning(case):
    results = case("type-change")
    rows = results.rows("vehicles")
    # By hand: 1,500 kg, 0.65 m^2 and 0.01 at 30% of 32 MJ/l, and 0.8 l/h, in rows of 0.1 s.
    speeds = [float(row["speed"]) for row in rows]
    litres = [0.1 * (0.8 / 3600 + (0.39 * v * v + 147.15) * v / 9.6e6) for v in speeds]
    before = sum(each for each, row in zip(litres, rows, strict=True) if row["edge"] != "two")
    launch = 1500 / 2 * (median(speeds) ** 2 - speeds[0] ** 2) / 9.6e6
    assert results.summary["fuel"] == pytest.approx(before + launch, rel=0.01)
    assert before / sum(litres) == pytest.approx(0.5, abs=0.05)


def test_a_car_that_is_made_to_dawdle_is_smoothed_from_then_on(case, tmp_path):
    types = """<additional>
      <vType id="DEFAULT_VEHTYPE" sigma="0"/><vType id="dreamy" sigma="0.5"/>
      <calibrator id="zone" edge="two" pos="1"><flow begin="0" end="99" type="dreamy"/></calibrator>
    </additional>"""
    files = ["--additional-files", str(write(tmp_path / "dreamy.add.xml", types))]
    rows = case("type-change", {"sumo.options": files}).rows("vehicles")
    late = [row for row in rows if row["edge"] == "two"][20:]
    speeds = [float(row["speed"]) for row in late]
    # A step's own dawdling reaches 1.3 m/s^2. Its mean over a second is the change of speed.
    assert max(abs(b - a) for a, b in pairwise(speeds)) > 0.1
    means = [b - a for a, b in zip(speeds, speeds[10:], strict=False)]
    assert [float(row["acceleration"]) for row in late[10:]] == pytest.approx(means, abs=2e-4)
