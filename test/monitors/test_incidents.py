"""Each incident becomes an event, a count, a warning and a line of the verdict."""

import json
from itertools import pairwise

import pytest

from random_roads.networks import Plan
from support import FREEWAY, ROOT, colossumo, write

CASES = ROOT / "test/faults/cases"


@pytest.fixture
def doing(tmp_path):
    """Makes an application in which one car runs a statement after a second."""

    def doing(car, statement, base='load_application("cacc")'):
        text = f"""
            from colossumo_ros import Application, load_application

            class Doing({base}):
                def on_start(self):
                    super().on_start()
                    if self.vehicle.id == "{car}":
                        self.after(1, self.act)

                def act(self):
                    {statement}
            """
        return write(tmp_path / "doing.py", text).name

    return doing


def only(results, name, words):
    """The one event of that name, which the warnings and the verdict must also tell of."""
    (event,) = results.events(name)
    assert results.incidents[name] == 1
    assert [words in text for text in results.summary["warnings"]].count(True) == 1
    assert [words in text for text in results.verdict].count(True) == 1
    assert results.verdict[0] == "No collision, but not a clean run."
    return event


def scenario(tmp_path, network, **keys):
    keys["sumo"] = {"network": str(network), "step": 0.1} | keys.get("sumo", {})
    return write(tmp_path / "s.yaml", json.dumps(keys))


def test_a_forced_stop(simulate, tmp_path, doing):
    """A flow's car that keeps its speed and its lane, to that lane's end."""
    act = "v = self.vehicle; v.set_safety_checks(False); v.change_lane(0); v.set_cruise_speed(25)"
    flow = {"per_hour": 100, "route": ["wide", "narrow"], "lane": 0}
    flow["application"] = doing("t.0", act, "Application")
    file = scenario(tmp_path, CASES / "lane-end/net.net.xml", time=120, traffic={"t": flow})
    results = simulate(file)
    event = only(results, "forced_stop", "SUMO stopped t.0 dead from 25.0 m/s")
    row = results.rows("vehicles", vehicle="t.0", speed="0.0000")[0]
    assert (event["time"], event["edge"]) == (float(row["time"]), "wide")


def test_braking_beyond_the_limit(simulate, tmp_path, doing):
    act = "self.vehicle.set_safety_checks(False); self.vehicle.set_cruise_speed(10)"
    flow = {"per_hour": 100, "application": doing("t.0", act, "Application")}
    results = simulate(scenario(tmp_path, FREEWAY, time=120, traffic={"t": flow}))
    event = only(results, "excess_braking", "past its 9 m/s²")
    speeds = results.column("t.0", "speed")
    assert event["deceleration"] == pytest.approx((speeds[10] - 10) / 0.1, abs=0.01)


def test_a_teleport(simulate, tmp_path):
    """A flow's car waits at a red light for longer than the user allows."""
    plan = Plan(13.9, flags=["--tls.cycle.time", "600"])
    for name, x, y in ("w", -100, 0), ("e", 100, 0), ("s", 0, -100), ("n", 0, 100):
        plan.node(name, x, y)
    plan.node("m", 0, 0, type="traffic_light")
    for start, end in "wm", "me", "sm", "mn":
        plan.edge(start, end)
    flows = {"t": {"per_hour": 100, "route": ["wm", "me"]}}
    sumo = {"options": ["--time-to-teleport", "20"]}
    results = simulate(scenario(tmp_path, plan.build(tmp_path), time=120, traffic=flows, sumo=sumo))
    logged = (results.folder / "sumo.log").read_text().count("Teleporting vehicle")
    assert results.incidents == {"teleport": logged}
    assert "SUMO teleported t.0" in results.summary["warnings"][0]
    assert "SUMO teleported t.0" in results.verdict[1]


def test_a_red_crossing(simulate, tmp_path):
    """The first half of the cycle is red for one of two roads, and both platoons cross in it."""
    plan = Plan(13.9, flags=["--tls.cycle.time", "90"])
    for name, x, y in ("w", -300, 0), ("e", 100, 0), ("s", 0, -100), ("n", 0, 100):
        plan.node(name, x, y)
    plan.node("m", 0, 0, type="traffic_light")
    for start, end in "wm", "me", "sm", "mn":
        plan.edge(start, end)
    car = {"size": 3, "speed": 10, "position": 50, "leader": {"profile": "constant"}}
    platoons = {"p": car | {"route": ["wm", "me"]}, "q": car | {"route": ["sm", "mn"]}}
    file = scenario(tmp_path, plan.build(tmp_path), time=35, platoons=platoons)
    assert '<phase duration="42" state="GGrr"/>' in (tmp_path / "net.xml").read_text()
    results = simulate(file)
    assert results.incidents == {"red_crossing": 3}
    for event in results.events("red_crossing"):
        last_before = results.rows("vehicles", vehicle=event["vehicle"], edge="wm")[-1]
        assert event["time"] == pytest.approx(float(last_before["time"]) + 0.1)
    assert "p.0 drove through a red light" in results.verdict[1]
    assert "p.0 drove through a red light" in results.summary["warnings"][0]


@pytest.mark.thorough
def test_a_sweeps_verdict_tells_of_them_too(tmp_path):
    flags = ["--vary", "platoons.p.leader.profile=constant,driver", "--time", 120, "--out", "sweep"]
    assert colossumo("sweep", CASES / "red-crossings/s.yaml", *flags).returncode == 0
    assert (
        "1 run had at least one red-light crossing." in (tmp_path / "sweep/report.html").read_text()
    )


def test_a_route_departure(simulate, tmp_path):
    """A rerouter is a part of the road, so it sends our cars another way too."""
    write(
        tmp_path / "closed.add.xml",
        """
        <additional><rerouter id="r" edges="start"><interval begin="0" end="99">
            <closingReroute id="up"/>
        </interval></rerouter></additional>
        """,
    )
    changes = {"sumo.options": ["-a", "closed.add.xml"], "platoons.p.size": 1}
    event = only(simulate(CASES / "rerouting/s.yaml", changes), "route_departure", "left its route")
    assert event["edge"] != "up"


def test_a_route_that_an_application_sets_is_no_departure(simulate, doing):
    application = doing("p.0", "self.vehicle.set_route(['direct', 'finish'])")
    changes = {"platoons.p.application": application, "platoons.p.size": 1}
    results = simulate(CASES / "rerouting/s.yaml", changes)
    assert results.rows("vehicles", edge="direct")
    assert not results.incidents


def test_a_stall_with_nothing_to_wait_for(simulate, tmp_path):
    write(
        tmp_path / "timid.py",
        """
        from colossumo_ros import Controller

        class Timid(Controller):
            def acceleration(self, state, radar, leader, front):
                return -3.0
        """,
    )
    changes = {"platoons.p.controller": "timid.py", "platoons.p.size": 2, "time": 50}
    changes |= {"platoons.p.speed": 2, "sumo.step": 0.1}
    (stall,) = simulate("freeway", changes).events("stall")
    assert (stall["vehicle"], stall["duration"]) == ("p.1", 30)


def test_a_stall_at_the_end_of_a_lane(simulate, tmp_path, doing):
    """It is told to keep a lane that ends."""
    car = {"size": 1, "speed": 20, "lane": 0, "route": ["wide", "narrow"]}
    car["application"] = doing("p.0", "self.vehicle.change_lane(0)")
    car["leader"] = {"profile": "constant"}
    file = scenario(tmp_path, CASES / "lane-end/net.net.xml", time=340, platoons={"p": car})
    results = simulate(file)
    event = only(results, "stall", "p.0 had stood on edge wide for 300 s")
    stopped = next(row for row in results.rows("vehicles") if float(row["speed"]) < 0.1)
    assert event["time"] == pytest.approx(float(stopped["time"]) + 300)


def with_routes(tmp_path, routes, **keys):
    write(tmp_path / "r.xml", f"<routes>{routes}</routes>")
    files = f'<net-file value="{FREEWAY}"/><route-files value="r.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    return write(tmp_path / "s.yaml", json.dumps({"sumo": {"config": "c.sumocfg"}, **keys}))


def test_a_stop_that_ends_as_thirty_seconds_are_up_is_no_stall(simulate, tmp_path):
    """Each bus has stood for 30 s as it moves off, at a moment from 29.5 s to 30.4 s."""
    buses = [
        f"""<trip id="{n}" type="bus" depart="0" from="freeway" to="freeway" departPos="{200 * n}">
          <stop lane="freeway_0" endPos="{200 * n + 20}" duration="{29.4 + n / 10}"/></trip>"""
        for n in range(1, 11)
    ]
    routes = '<vType id="bus" vClass="bus" accel="0.3"/>' + "".join(buses)
    results = simulate(
        with_routes(tmp_path, routes, time=60), {"sumo.step": 0.1, "equipped.share": 0}
    )
    assert results.summary["stops"] == 1
    assert not results.incidents


def test_a_dawdling_drivers_short_hard_braking_counts(simulate, tmp_path):
    """Its reported acceleration is a mean over ten steps, and stays above -4.5 m/s^2."""
    routes = """<vType id="car" decel="5.2" maxSpeed="3"/>
      <trip id="car" type="car" depart="0" from="freeway" to="freeway" departSpeed="3">
        <stop lane="freeway_0" endPos="20" duration="20"/></trip>"""
    results = simulate(with_routes(tmp_path, routes, time=10), {"sumo.step": 0.1})
    assert max(a - b for a, b in pairwise(results.column("car", "speed"))) > 0.5
    assert min(results.column("car", "acceleration")) > -4.5
    assert results.summary["hard_brakings"] == 1


def test_a_separation(simulate, doing):
    application = doing("p.2", "self.vehicle.set_acceleration(-1)")
    changes = {"platoons.p.application": application, "platoons.p.speed": 25, "time": 30}
    results = simulate("freeway", changes)
    event = only(results, "separation", "come apart between p.1 and p.2")
    far = next(
        row
        for row in results.rows("vehicles", vehicle="p.2")
        if float(row["gap"]) > 2 + 1.2 * float(row["speed"]) + 50
    )
    assert event["time"] == pytest.approx(float(far["time"]) + 4, abs=0.15)


@pytest.mark.parametrize("name", ["split", "leave", "join", "outage"])
@pytest.mark.thorough
def test_a_manoeuvre_or_a_fallback_is_no_separation(simulate, name):
    assert not simulate(name).incidents


def test_any_other_warning_of_sumos_is_passed_on(simulate, tmp_path):
    write(
        tmp_path / "late.rou.xml",
        """
        <routes><trip id="lost" depart="2" from="narrow" to="wide"/></routes>
        """,
    )
    options = ["-r", "late.rou.xml", "--ignore-route-errors"]
    results = simulate(CASES / "lane-end/s.yaml", {"sumo.options": options, "time": 4})
    assert "lost" in (results.folder / "sumo.log").read_text()
    assert any("SUMO warned" in text and "lost" in text for text in results.summary["warnings"])
