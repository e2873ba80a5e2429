"""The bundled cities, and users' own maps and configs."""

import functools
import hashlib
import http.server
import subprocess
import threading

import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.traffic.sumo.installation import sumo_home
from support import FREEWAY, third_party, write

OSM = """\
    <osm version="0.6">
      <node id="1" lat="48.000" lon="11.000"/>
      <node id="2" lat="48.000" lon="11.010"/>
      <node id="3" lat="48.004" lon="11.014"/>
      <way id="10"><nd ref="1"/><nd ref="2"/><tag k="highway" v="secondary"/></way>
      <way id="11"><nd ref="2"/><nd ref="3"/><tag k="highway" v="tertiary"/></way>
    </osm>
"""


@pytest.mark.thorough
def test_city_has_no_collision_and_crosses_no_red_light(simulate):
    results = simulate("city")
    summary = results.summary
    assert (results.incidents, summary["warnings"]) == ({}, [])
    assert summary["vehicles"] > 30
    speeds = results.column("p.0", "speed")
    assert min(speeds[100:]) == 0  # it waited at a signal
    assert 10 < max(speeds) <= 13.9  # and kept to 50 km/h


@pytest.mark.thorough
def test_luxembourg_holds_its_gaps_and_slow_beacons_show(simulate):
    network = {"sumo.network": str(third_party("lust.legacy.scenario.osm"))}
    error = simulate("luxembourg", network).summary["max_gap_error"]
    slow = simulate("luxembourg", network | {"parameters.beacon_interval": 1})
    assert error < 1
    assert slow.summary["max_gap_error"] >= 3 * error


def test_a_map_alone_gets_a_platoon(simulate, tmp_path):
    write(tmp_path / "my town.osm", OSM)
    results = simulate(write(tmp_path / "s.yaml", "sumo: {network: my town.osm}\ntime: 20"))
    assert (results.summary["vehicles"], results.summary["collisions"]) == (8, 0)
    assert max(results.column("p.7", "speed")) > 10


def test_places_give_a_route_for_platoons_and_traffic(simulate, tmp_path):
    write(tmp_path / "town.osm", OSM)
    scenario = """
        sumo: {network: town.osm}
        time: 90
        platoons:
          p: {size: 3, route: [{lon: 11.005, lat: 48}, {lon: 11.013, lat: 48.003}]}
        traffic:
          back: {route: [-11, -10], per_hour: 600, application: awareness}
    """
    results = simulate(write(tmp_path / "s.yaml", scenario))
    edges = {row["edge"] for row in results.rows("vehicles", vehicle="p.2")}
    assert {"10", "11"} <= edges
    assert results.summary["vehicles"] > 10
    assert results.summary["travel_time"] > 20


def test_a_map_is_downloaded_once_and_checked_by_its_hash(simulate, tmp_path):
    digest = hashlib.sha256(write(tmp_path / "far.osm", OSM).read_bytes()).hexdigest()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/far.osm"
        scenario = write(tmp_path / "s.yaml", f"sumo: {{network: '{url}'}}\ntime: 1")
        with pytest.raises(InputError, match="does not match"):
            simulate(scenario, {"sumo.sha256": "a" * 64})
        simulate(scenario, {"sumo.sha256": digest})
        server.shutdown()
    assert simulate(scenario, {"sumo.sha256": digest}).summary["vehicles"] == 8


@pytest.fixture
def config(tmp_path):
    """Half-second steps from 100 s, with a bus, a car that parks, a walker and awkward ids."""
    (tmp_path / "own").mkdir()
    grid = ["--grid", "--grid.number=3", "--grid.length=200", "--sidewalks.guess"]
    command = [sumo_home() / "bin/netgenerate", *grid, "-o", "own/grid.net.xml.gz"]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    cars = """
        <routes>
          <vType id="bus" vClass="bus"/>
          <flow id="é#1/+" begin="100" end="130" period="4" from="A0B0" to="C1C2"/>
          <trip id="=1+1" depart="101" type="bus" from="A1B1" to="B1C1"/>
          <trip id="007" depart="102" from="A2B2" to="B2C2">
            <stop edge="A2B2" endPos="60" duration="10" parking="true"/>
          </trip>
        </routes>
    """
    write(tmp_path / "own/cars.rou.xml", cars)
    walk = '<routes><person id="w" depart="100"><walk from="A0B0" to="B0C0"/></person></routes>'
    write(tmp_path / "own/walk.rou.xml", walk)
    text = """\
        <configuration>
          <net-file value="grid.net.xml.gz"/>
          <route-files value="cars.rou.xml, walk.rou.xml"/>
          <begin value="100"/> <end value="200"/> <step-length value="0.5"/>
          <remote-port value="8813"/>
        </configuration>
    """
    write(tmp_path / "own/town.sumocfg", text)
    return write(tmp_path / "s.yaml", "sumo: {config: own/town.sumocfg}")


def test_a_config_keeps_its_own_clock_and_traffic(simulate, config):
    results = simulate(config)
    times = results.column("é#1/+.0", "time")
    assert times[:2] == [100.5, 101.0]
    assert (results.summary["simulated_time"], results.summary["vehicles"]) == (100, 10)
    assert "-1" in {row["lane"] for row in results.rows("vehicles", vehicle="'007")}


def test_equipping_traffic_does_not_change_how_it_drives(simulate, config):
    none, some, every = (simulate(config, {"equipped.share": s}).summary for s in (0, 0.5, 1))
    assert none["trajectory_sha256"] == some["trajectory_sha256"] == every["trajectory_sha256"]
    assert 0 == none["packets_sent"] < some["packets_sent"] < every["packets_sent"]


def test_a_platoon_joins_a_config_by_two_places(simulate, config):
    route = [{"x": 150, "y": 398}, {"x": 402, "y": 300}]
    changes = {"platoons.p": {"size": 3, "route": route, "depart": 30}, "sumo.step": 0.05}
    results = simulate(config, changes)
    assert (results.summary["vehicles"], results.summary["collisions"]) == (13, 0)
    assert results.column("p.0", "time")[0] == pytest.approx(130, abs=0.11)


def test_a_teleported_vehicle_keeps_its_application(simulate, tmp_path):
    routes = """
        <routes>
          <trip id="block" depart="0" departPos="40" from="A0B0" to="B0C0">
            <stop edge="A0B0" endPos="50" duration="500"/>
          </trip>
          <trip id="stuck" depart="1" from="A0B0" to="B0C0"/>
        </routes>
    """
    write(tmp_path / "r.rou.xml", routes)
    command = [sumo_home() / "bin/netgenerate", "--grid", "--grid.number=3", "-o", "n.net.xml"]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    options = '<net-file value="n.net.xml"/><route-files value="r.rou.xml"/>'
    write(tmp_path / "c.sumocfg", f'<c>{options}<time-to-teleport value="10"/></c>')
    results = simulate(write(tmp_path / "s.yaml", "sumo: {config: c.sumocfg}\ntime: 60"))
    assert (results.summary["teleports"], results.summary["vehicles"]) == (1, 2)
    assert results.rows("vehicles", vehicle="stuck")[-1]["edge"] == "B0C0"


def test_a_platoon_waits_for_room_and_enters_whole(simulate, tmp_path):
    scenario = f"""
        sumo: {{network: "{FREEWAY}"}}
        time: 20
        platoons:
          p: {{size: 4, speed: 10, position: 100, lane: 0}}
          q: {{size: 4, speed: 10, position: 90, lane: 0}}
    """
    results = simulate(write(tmp_path / "s.yaml", scenario))
    entries = {results.column(f"q.{place}", "time")[0] for place in range(4)}
    assert len(entries) == 1
    assert entries.pop() > 1
    assert results.summary["collisions"] == 0


def test_a_config_that_asks_for_the_3d_view_runs_without_it(simulate, config, tmp_path):
    flat = simulate(config).summary["trajectory_sha256"]
    file = tmp_path / "own/town.sumocfg"
    write(file, file.read_text().replace("<begin", '<osg-view value="true"/> <begin'))
    assert simulate(config).summary["trajectory_sha256"] == flat
