"""A collision is two bodies that touch."""

import cmath
import json
import math
from random import Random

import pytest

from colossumo_ros.monitors.bodies import Body, may_touch, near_pairs
from random_roads import checker
from random_roads.networks import Plan
from support import FREEWAY, ROOT, write

CASES = ROOT / "test/faults/cases"
CARELESS = {f"platoons.{name}.leader.profile": "constant" for name in "pq"}


def among(simulate, tmp_path, network, routes, platoon, **more):
    """One of our cars among a config's own road users."""
    write(tmp_path / "r.rou.xml", f"<routes>{routes}</routes>")
    files = f'<net-file value="{network}"/><route-files value="r.rou.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    scenario = {"sumo": {"config": "c.sumocfg", "step": 0.1}, "time": 20, **more}
    if platoon:
        scenario["platoons"] = {"p": {"size": 1, "leader": {"profile": "constant"}, **platoon}}
    return simulate(write(tmp_path / "s.yaml", json.dumps(scenario)))


@pytest.fixture
def blind(tmp_path):
    """An application that keeps its speed, whatever is in the way."""
    return write(
        tmp_path / "blind.py",
        """
        from colossumo_ros import Application

        class Blind(Application):
            def on_start(self):
                self.vehicle.set_safety_checks(False)
                self.vehicle.set_acceleration(0)
        """,
    ).name


def crossroads(folder, bridge=False, **more):
    plan = Plan(13.9)
    for name, x, y in ("w", -100, 0), ("e", 100, 0), ("s", 0, -100), ("n", 0, 100), ("m", 0, 0):
        plan.node(name, x, y, **more if name == "m" else {})
    for start, end in ("we", "sn") if bridge else ("wm", "me", "sm", "mn"):
        plan.edge(start, end)
    return plan


@pytest.mark.parametrize("step", [0.01, 0.1])
def test_a_side_impact_closes_at_the_difference_of_the_velocities(simulate, step):
    results = simulate(CASES / "side-impact/s.yaml", CARELESS | {"sumo.step": step})
    first = results.events("collision")[0]
    assert {first["vehicle"], first["with"]} == {"p.0", "q.0"}
    assert first["closing_speed"] == pytest.approx(math.hypot(13, 13), abs=0.05)
    assert results.summary["min_time_to_collision"] == 0
    assert "ran into" in results.verdict[0]
    assert "ran into" in results.summary["warnings"][-1]


def test_default_leaders_give_way_at_that_junction(simulate):
    results = simulate(CASES / "side-impact/s.yaml", {"time": 30})
    assert not results.incidents
    assert results.rows("vehicles", vehicle="p.2")[-1]["edge"] == "minor_out"


def test_a_near_miss_is_no_collision(simulate):
    results = simulate(CASES / "near-miss/s.yaml")
    assert 1.9 < min(float(row["gap"]) for row in results.rows("vehicles") if row["gap"]) < 2.5
    assert results.summary["collisions"] == results.summary["background_collisions"] == 0


@pytest.mark.parametrize("bridge", [False, True])
def test_cars_that_cross_touch_unless_one_is_on_a_bridge(simulate, tmp_path, blind, bridge):
    network = crossroads(tmp_path, bridge).build(tmp_path)
    car = {"size": 1, "speed": 10, "position": 50, "application": blind}
    car["leader"] = {"profile": "constant"}
    routes = (["we"], ["sn"]) if bridge else (["wm", "me"], ["sm", "mn"])
    platoons = {name: car | {"route": route} for name, route in zip("pq", routes, strict=True)}
    results = among(simulate, tmp_path, network, "", None, platoons=platoons)
    seen_from_above = checker.check(results.folder / "vehicles.csv", dict.fromkeys("pq", (4, 1.8)))
    assert len(seen_from_above.contacts) == 1
    assert results.summary["collisions"] == (not bridge)


def test_a_car_runs_into_a_cyclist(simulate, tmp_path, blind):
    routes = """
        <vType id="bike" vClass="bicycle" maxSpeed="4" speedDev="0" sigma="0"/>
        <trip id="rider" type="bike" depart="0" departPos="80" departSpeed="4" from="we" to="we"/>
    """
    network = crossroads(tmp_path, bridge=True).build(tmp_path)
    car = {"route": ["we"], "speed": 12, "position": 10, "application": blind}
    (hit,) = among(simulate, tmp_path, network, routes, car).events("collision")
    assert (hit["vehicle"], hit["with"], hit["closing_speed"]) == ("p.0", "rider", 8)
    assert hit["time"] == pytest.approx((70 - 1.6) / 8, abs=0.25)  # a bicycle is 1.6 m long


@pytest.mark.parametrize("pavement", [False, True])
def test_a_car_runs_into_a_pedestrian_who_is_on_its_lane(simulate, tmp_path, blind, pavement):
    plan = crossroads(tmp_path, bridge=True)
    plan.edges["we"] |= {"sidewalkWidth": 2} if pavement else {"width": 2}
    routes = """
        <vType id="slow" vClass="pedestrian" maxSpeed="1" speedDev="0"/>
        <person id="walker" type="slow" depart="0" departPos="80">
            <walk edges="we" arrivalPos="190"/>
        </person>
    """
    car = {"route": ["we"], "speed": 12, "position": 10, "application": blind}
    hits = among(simulate, tmp_path, plan.build(tmp_path), routes, car).events("collision")
    assert [(hit["vehicle"], hit["with"]) for hit in hits] == [("p.0", "walker")] * (not pavement)
    assert all(11 <= hit["closing_speed"] <= 12 for hit in hits)  # the walker may freeze


def rash_drivers(simulate, tmp_path, start, **more):
    """Two of a config's drivers ignore each other. The second has a `start`, and a red light."""
    routes = f"""
        <vType id="rash" jmIgnoreFoeProb="1" jmIgnoreFoeSpeed="50" jmIgnoreJunctionFoeProb="1"
            jmDriveAfterRedTime="300" sigma="0" speedDev="0"/>
        <trip id="a" type="rash" depart="0" departSpeed="max" from="wm" to="me"/>
        <trip id="b" type="rash" depart="0" departSpeed="max" departPos="{start}" from="sm"
            to="mn"/>
    """
    network = crossroads(tmp_path, type="traffic_light").build(tmp_path)
    return among(simulate, tmp_path, network, routes, None, **more)


@pytest.mark.parametrize(("start", "hits"), [(7, 1), (8, 0)])
def test_cars_corners_touch_where_they_do_for_sumo(simulate, tmp_path, start, hits):
    options = ["--collision.check-junctions", "--collision-output", "hits.xml"]
    sumo = {"config": "c.sumocfg", "step": 0.1, "options": options}
    results = rash_drivers(simulate, tmp_path, start, sumo=sumo)
    found = (results.folder / "sumo/hits.xml").read_text().count("<collision ")
    assert results.summary["collisions"] == found == hits


@pytest.mark.parametrize("share", [0, 1])
def test_a_configs_own_contact_is_counted_and_told_apart(simulate, tmp_path, share):
    results = rash_drivers(simulate, tmp_path, 5, equipped={"share": share})
    assert results.incidents == {"collision": 1, "background_collision": 1, "red_crossing": 1}
    assert results.verdict[0].startswith("1 collision")
    assert "with the config's own drivers in both" in results.verdict[1]


def test_a_car_that_moves_into_another_touches_it(simulate, tmp_path):
    write(
        tmp_path / "swerve.py",
        """
        from colossumo_ros import Application

        class Swerve(Application):
            def on_start(self):
                self.vehicle.set_safety_checks(False)
                self.after(1, lambda: self.vehicle.change_lane(1))
        """,
    )
    car = {"size": 1, "speed": 20, "position": 100}
    platoons = {"p": car | {"lane": 0, "application": "swerve.py"}, "q": car | {"lane": 1}}
    results = among(simulate, tmp_path, FREEWAY, "", None, platoons=platoons, time=3)
    assert results.summary["collisions"] == 1


def test_the_quick_search_and_the_exact_test_agree_with_clipping():
    random = Random(1)
    spread = random.uniform
    bodies = [
        Body(spread(0, 80), spread(0, 60), spread(-4, 4), 0, spread(0.3, 18), spread(0.5, 2.5))
        for _ in range(150)
    ]
    rows = [
        checker.Row(0, complex(b.x, b.y), cmath.rect(1, b.yaw), 0, 0, (), False) for b in bodies
    ]
    shapes = [(row, body.length, body.width) for row, body in zip(rows, bodies, strict=True)]
    pairs = [(i, j) for j in range(len(bodies)) for i in range(j)]
    clipped = {(i, j) for i, j in pairs if checker._overlap(shapes[i], shapes[j], grow=0)}
    near = [tuple(sorted(pair)) for pair in near_pairs(list(zip(*bodies, strict=True)), 0)]
    assert len(clipped) > 100
    assert {(i, j) for i, j in near if may_touch(bodies[i], bodies[j])} == clipped
