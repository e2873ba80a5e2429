"""Trucks on the flat and on a climb, and what an OpenStreetMap file brings."""

import json
import math
import subprocess
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.system.cache import cached
from colossumo_ros.system.hashing import sha256_of
from colossumo_ros.traffic.sumo.installation import sumo_home
from colossumo_ros.traffic.sumo.networks import has_heights, loadable_network
from support import thorough, write

TOWN = Path(__file__).parent / "cases/osm-no-pavements/town.osm"


def street(folder, tags, more="", way='<tag k="oneway" v="yes"/>'):
    """Writes a map of one street that runs east, with a node for each of `tags` every 746 m."""
    nodes = [
        f'<node id="{n}" lat="48" lon="{11 + n / 100}">{own}</node>'
        for n, own in enumerate(tags, 1)
    ]
    refs = "".join(f'<nd ref="{n + 1}"/>' for n in range(len(tags)))
    way = f'<way id="10">{refs}<tag k="highway" v="secondary"/>{way}</way>'
    return write(folder / "map.osm", f'<osm version="0.6">{"".join(nodes)}{more}{way}</osm>')


def ele(*heights):
    return [f'<tag k="ele" v="{height}"/>' if height else "" for height in heights]


@pytest.mark.parametrize("step", [thorough(0.02), thorough(0.1), 1])
def test_a_truck_holds_its_speed_on_the_flat(case, step):
    results = case("truck-cannot-hold-speed", {"sumo.step": step, "sample_rate": 1})
    assert min(results.column("t.0", "speed")) > 24.85
    assert results.summary["fuel_per_100km"] == pytest.approx(33.8, abs=0.2)


def test_a_truck_slows_on_a_climb_and_burns_at_full_power(case):
    results = case("hill-ignored", {"time": 200, "sumo.step": 0.1})
    # At this speed the road load takes all of the 306 kW that reach the wheels.
    crawl = max(np.roots([3.3, 0, 40_000 * 9.81 * 0.0555, -306_000]).real)
    assert results.column("p.0", "speed")[-1] == pytest.approx(crawl, abs=0.05)
    litres = 200 * (306_000 / (0.4 * 35.8e6) + 2.5 / 3600)
    assert results.summary["fuel"] == pytest.approx(litres, rel=0.01)
    assert "The engine of p.0 was at its limit for 200 s" in str(results.summary)


def test_a_map_brings_its_pavements_and_crossings(case):
    results = case("osm-no-pavements", {"time": 80})
    cars = [row for row in results.rows("vehicles") if row["edge"].endswith("10#0")]
    people = results.rows("pedestrians")
    walking = [float(row["y"]) for row in people if row["edge"].endswith("10#0")]
    assert {row["lane"] for row in cars} == {"1"}
    assert min(abs(np.array(walking) - float(cars[0]["y"]))) > 1.6
    assert any("_c" in row["edge"] for row in people)
    assert results.incidents == {}


def test_a_crossing_between_junctions_is_built_and_one_on_no_road_does_no_harm(tmp_path):
    crossing = '<tag k="highway" v="crossing"/>'
    stray = f'<node id="9" lat="48.1" lon="11">{crossing}</node>'
    file = street(tmp_path, ["", crossing, ""], stray, '<tag k="sidewalk" v="both"/>')
    assert 'id=":2_c0" function="crossing"' in loadable_network(file).read_text()


def test_the_cache_serves_no_network_from_before_pavements(tmp_path):
    town = write(tmp_path / "town.osm", TOWN.read_text() + "<!-- not converted yet -->")
    cached(f"{sha256_of(town)[:32]}-sumo1.28.0.net.xml").write_text("<net/>")
    assert 'allow="pedestrian"' in loadable_network(town).read_text()


def test_a_map_brings_its_heights_if_its_roads_have_them_all(simulate, tmp_path):
    street(tmp_path, ele(500, "520 m", 540.0))
    scenario = (
        "{sumo: {network: map.osm, step: 0.1}, time: 60, platoons: {p: {size: 1, speed: 20}}}"
    )
    newtons = 0.39 * 20**2 + 1500 * 9.81 * (0.01 + 20 / 746)
    litres = newtons * 100_000 / (0.3 * 32e6) + 0.8 * 100 / 72
    results = simulate(write(tmp_path / "s.yaml", scenario))
    assert results.summary["fuel_per_100km"] == pytest.approx(litres, rel=0.005)
    assert not has_heights(loadable_network(street(tmp_path, ele(None, 520, None))))
    with pytest.raises(InputError, match=r"but not node 2 \(1 in all\)"):
        loadable_network(street(tmp_path, ele(500, "520,5", 540)))


def test_a_maps_ban_on_trucks_sends_them_round_in_both_directions(simulate, tmp_path):
    places = [(48, 11), (48, 11.002), (48, 11.006), (48, 11.008), (48.002, 11.004)]
    nodes = [f'<node id="{n}" lat="{lat}" lon="{lon}"/>' for n, (lat, lon) in enumerate(places, 1)]
    ways = [
        f'<way id="{refs}">{"".join(f"<nd ref={ref!r}/>" for ref in refs)}'
        f'<tag k="highway" v="tertiary"/><tag k="hgv" v="{hgv}"/></way>'
        for refs, hgv in [("12", "yes"), ("23", "no"), ("34", "yes"), ("253", "yes")]
    ]
    write(tmp_path / "map.osm", f'<osm version="0.6">{"".join(nodes + ways)}</osm>')
    flows = {
        f"{kind}{route[0]}": {"type": kind, "route": route, "per_hour": 300}
        for kind in ("car", "truck")
        for route in (["12", "34"], ["-34", "-12"])
    }
    scenario = {"sumo": {"network": "map.osm", "step": 0.5}, "time": 120, "traffic": flows}
    rows = simulate(write(tmp_path / "s.yaml", json.dumps(scenario))).rows("vehicles")
    used = {(row["vehicle"][:3], row["edge"].lstrip("'")) for row in rows}
    assert {pair for pair in used if pair[1].lstrip("-") in ("23", "253")} == {
        *(("car", "23"), ("car", "-23"), ("tru", "253"), ("tru", "-253"))
    }


def test_a_truck_takes_the_way_round_a_road_that_bans_it(simulate, tmp_path):
    places = {"a": (0, 0), "b": (200, 0), "c": (400, 0), "d": (600, 0), "e": (300, 150)}
    nodes = "".join(f'<node id="{n}" x="{x}" y="{y}"/>' for n, (x, y) in places.items())
    edges = "".join(f'<edge id="{a}{b}" from="{a}" to="{b}"/>' for a, b in ("ab", "cd", "be", "ec"))
    write(tmp_path / "n.xml", f"<nodes>{nodes}</nodes>")
    write(
        tmp_path / "e.xml",
        f'<edges>{edges}<edge id="bc" from="b" to="c" disallow="truck"/></edges>',
    )
    command = [sumo_home() / "bin/netconvert", "-n", "n.xml", "-e", "e.xml", "-o", "net.xml"]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    scenario = """
        sumo: {network: net.xml, step: 0.1}
        time: 45
        platoons:
          car: {size: 1, route: [ab, cd], position: 190}
          truck: {size: 1, route: [ab, cd], position: 170, type: truck}
        traffic:
          mixed: {route: [ab, cd], type: {car: 0.5, truck: 0.5}, per_hour: 1000}
    """
    results = simulate(write(tmp_path / "s.yaml", scenario))
    assert {row["vehicle"] for row in results.rows("vehicles", edge="bc")} == {"car.0"}
    assert {"truck.0", "mixed.0"} <= {row["vehicle"] for row in results.rows("vehicles", edge="be")}


@pytest.mark.parametrize(
    ("key", "more", "count", "message"),
    [
        ("traffic", {}, 4, r"a car leads from {lon: 11.025, .* to {lon: 11.005, .* stops 2 and 3"),
        ("platoons", {"loop": True}, 2, "no loop for a car .* stops 2 and 1"),
        ("pedestrians", {}, 3, "no way on foot .* stops 2 and 3"),
    ],
)
def test_a_route_that_fails_names_its_leg(simulate, tmp_path, key, more, count, message):
    # One street leads on from the first, and another lies apart from both.
    nodes = '<node id="7" lat="48.01" lon="11"/><node id="8" lat="48.01" lon="11.01"/>'
    ways = [(2, 3), (7, 8)]
    tags = '<tag k="highway" v="secondary"/><tag k="oneway" v="yes"/>'
    others = "".join(f'<way id="{a}"><nd ref="{a}"/><nd ref="{b}"/>{tags}</way>' for a, b in ways)
    street(tmp_path, ["", ""], f'<node id="3" lat="48" lon="11.03"/>{nodes}{others}')
    stops = [(11.012, 48), (11.025, 48), (11.005, 48.01), (11.008, 48.01)]
    route = [{"lon": lon, "lat": lat} for lon, lat in stops[:count]]
    scenario = write(tmp_path / "s.yaml", "sumo: {network: map.osm}")
    with pytest.raises(InputError, match=message):
        simulate(scenario, {key: {"x": {"route": route, **more}}})


def test_a_walker_who_is_told_to_stand_stays_where_they_are(case, tmp_path):
    code = """
        from colossumo_ros import Application

        class Dither(Application):
            def on_start(self):
                self.every(0.3, self.vehicle.release)
                self.every(0.5, lambda: self.vehicle.set_cruise_speed(0))
    """
    walkers = {"application": str(write(tmp_path / "dither.py", code)), "per_hour": 3000}
    walkers["route"] = [{"lon": 10.99988, "lat": 47.99995}, {"lon": 11.001, "lat": 48.00005}]
    results = case("osm-no-pavements", {"pedestrians.walkers": walkers, "traffic": {}, "time": 80})
    paths = {}
    for row in results.rows("pedestrians"):
        paths.setdefault(row["pedestrian"], []).append((float(row["x"]), float(row["y"])))
    assert max(math.dist(*piece) for path in paths.values() for piece in pairwise(path)) < 5
    assert max(math.dist(path[0], path[-1]) for path in paths.values()) > 20
