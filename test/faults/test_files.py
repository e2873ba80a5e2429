"""Traces, maps, places and names that a scenario gives."""

import bz2
import gzip
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.traffic.sumo.installation import sumo_home
from support import FREEWAY, write

CASES = Path(__file__).parent / "cases"
WAYS_FIRST = (CASES / "osm-order/ways-first.osm").read_bytes()
OSM_ROAD = 548  # m: 0.005 degrees of longitude, at 10 degrees north


def read_json(results, name):
    return json.loads((results.folder / name).read_text())


def width_of_map(results):
    lanes = [lane for lane in read_json(results, "road.json")["lanes"] if lane["id"][0] != ":"]
    xs = [x for lane in lanes for x, _ in lane["shape"]]
    return max(xs) - min(xs)


def on_map(simulate, name, content=None):
    if content is not None:
        Path(name).write_bytes(content)
    return simulate(CASES / "osm-order/s.yaml", {"sumo.network": name})


def test_an_unknown_word_in_a_traces_heading_needs_a_unit(simulate, tmp_path):
    trace = write(tmp_path / "volvo.csv", "time,speed_volvo\n0,12\n")
    scenario, changes = CASES / "trace-unit/s.yaml", {"platoons.p.leader.file": str(trace)}
    with pytest.raises(InputError, match=r"'speed_volvo' names no known unit.*or set speed_unit"):
        simulate(scenario, changes)
    results = simulate(scenario, changes | {"platoons.p.leader.speed_unit": "m/s"})
    assert results.column("p.0", "speed")[-1] == pytest.approx(12)


def test_a_trace_in_feet_is_driven_in_metres(simulate):
    speeds = simulate(CASES / "trace-unit/s.yaml").column("p.0", "speed")
    assert speeds == pytest.approx([18.288] * 30, abs=0.01)


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("map.osm", bytes),
        ("export.xml", bytes),
        ("map.osm.gz", gzip.compress),
        ("map.osm.bz2", bz2.compress),
        ("Rome, 100%20.osm", lambda content: content + b"\n"),
    ],
)
def test_a_map_with_its_ways_first_runs_under_any_name(simulate, name, pack):
    results = on_map(simulate, name, pack(WAYS_FIRST))
    assert width_of_map(results) == pytest.approx(OSM_ROAD, abs=3)


def test_no_road_is_lost_when_nodes_and_ways_alternate(simulate):
    more = b"""<way id="8"><nd ref="2"/><nd ref="3"/><tag k="highway" v="primary"/></way>
        <node id="3" lat="10.0" lon="20.010"/></osm>"""
    results = on_map(simulate, "map.osm", WAYS_FIRST.replace(b"</osm>", more))
    assert width_of_map(results) == pytest.approx(2 * OSM_ROAD, abs=5)


def test_an_opendrive_file_and_a_packed_network_run(simulate):
    network = CASES / "origin/net.net.xml"
    command = [sumo_home() / "bin/netconvert", "-s", network, "--opendrive-output", "road.xodr"]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    assert width_of_map(on_map(simulate, "road.xodr")) == pytest.approx(1500, abs=1)
    assert width_of_map(on_map(simulate, "n.xml.bz2", bz2.compress(network.read_bytes()))) == 1500


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("map.osm.pbf", b"\0\0\0\r\n\tOSMHeader", "osmium cat 'map.osm.pbf' -o map.osm"),
        ("map.osm", WAYS_FIRST[:-20], "cannot read .*map.osm: .*line 5"),
        ("map.osm.bz2", b"<osm/>", "cannot read .*map.osm.bz2"),
        ("map.osm", b"rate limit exceeded", "cannot load .*map.osm"),
    ],
    ids=["binary", "cut short", "not packed", "not XML"],
)
def test_a_map_that_cannot_be_read_is_explained(simulate, name, content, message):
    with pytest.raises(InputError, match=message):
        on_map(simulate, name, content)


def test_an_origin_places_stations_routes_and_outages(simulate):
    scenario = CASES / "origin/s.yaml"
    start, end = {"lon": 10.005, "lat": 50}, {"lon": 10.015, "lat": 50}
    results = simulate(scenario, {"platoons.p.route": [start, end]})
    assert read_json(results, "run.json")["roadside"]["s"] == pytest.approx([71.7, 0], abs=0.05)
    assert results.column("p.0", "x")[0] == pytest.approx(5 * 71.7, abs=3)

    def heard(place):
        outage = {"start": 0, "end": 9, "position": place, "radius": 100}
        results = simulate(scenario, {"platoons.p.route": [start], "v2x.outages": [outage]})
        return [row for row in results.rows("packets", receiver="p.1") if row["received"]]

    assert heard(end)
    assert not heard(start)
    with pytest.raises(InputError, match=r"or set sumo\.origin"):
        simulate(scenario, {"sumo.origin": None})


@pytest.mark.parametrize("route", [["ab"], [{"x": 50, "y": 0}, {"x": 200, "y": 0}]])
def test_a_loop_from_one_edge_goes_round_the_ring(simulate, route):
    changes = {"platoons.p.route": route, "time": 130, "sumo.step": 0.1}
    results = simulate(CASES / "one-edge-loop/s.yaml", changes)
    edges = [row["edge"] for row in results.rows("vehicles", vehicle="p.1")]
    driven = [edge for edge, before in zip(edges, ["", *edges], strict=False) if edge != before]
    assert [edge for edge in driven if edge.isalpha()][:5] == ["ab", "bc", "ca", "ab", "bc"]


def test_a_road_with_no_way_back_has_no_loop(simulate):
    with pytest.raises(InputError, match="no loop for a car leads from road"):
        simulate(CASES / "origin/s.yaml", {"platoons.p.route": ["road"], "platoons.p.loop": True})


def with_station(name):
    changes = {"platoons.p.copies": 2, "traffic": {"cars": {}}}
    changes["roadside"] = {name: {"position": {"x": 100, "y": 20}}}
    return load_scenario(str(CASES / "same-name/s.yaml"), changes)


@pytest.mark.parametrize("name", ["p.1", "p2.0", "cars.3"])
def test_a_station_with_the_name_of_a_car_is_refused(name):
    with pytest.raises(InputError, match=f"the station '{name}' has the name of a car"):
        with_station(name)


@pytest.mark.parametrize("name", ["p.3", "p3.0", "cars.east", "cars.03", "7"])
def test_a_station_with_a_name_that_no_car_takes_is_kept(name):
    assert list(with_station(name).roadside) == [name]


@pytest.fixture
def study(tmp_path):
    """A scenario outside the working folder, whose application reads its speed from a file."""
    folder = tmp_path / "study"
    (folder / "data").mkdir(parents=True)
    for name in ("speed.txt", "data/table", "fast", "p.0"):
        write(folder / name, "12")
    application = """
        from pathlib import Path
        from colossumo_ros import Application

        class Reader(Application):
            def on_start(self):
                self.vehicle.set_cruise_speed(float(Path(self.parameters["file"]).read_text()))
    """
    write(folder / "reader.py", application)
    scenario = f"""
        sumo: {{network: "{FREEWAY}", step: 0.1}}
        time: 20
        platoons: {{p: {{size: 1, speed: 10, application: reader.py}}}}
        parameters:
          file: speed.txt
          more: [{{table: data/table}}, ./fast]
          texts: [fast, p.0, data, data/, ., "", absent.csv, {"long" * 99}.txt]
    """
    return write(folder / "s.yaml", scenario)


def test_a_parameters_file_is_found_beside_the_scenario(simulate, study):
    results = simulate(study)
    assert results.column("p.0", "speed")[-1] == pytest.approx(12, abs=0.05)
    files = {str(study.parent / name) for name in ("speed.txt", "data/table", "fast")}
    assert files <= read_json(results, "run.json")["inputs"].keys()


def test_a_parameter_that_is_not_meant_as_a_file_is_unchanged(study):
    texts = ["fast", "p.0", "data", "data/", ".", "", "absent.csv", "long" * 99 + ".txt"]
    assert load_scenario(str(study)).parameters["texts"] == texts


def test_a_parameters_file_in_a_change_starts_at_the_working_folder(study, tmp_path):
    shutil.copy(study.parent / "speed.txt", tmp_path)
    scenario = load_scenario(str(study), {"parameters.file": "speed.txt"})
    assert scenario.parameters["file"] == str(tmp_path / "speed.txt")
