"""Buildings: where they come from, and what they hide on each transport."""

import json
import math
import random
from pathlib import Path

import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.settings import SensorSettings
from colossumo_ros.core.state import Fleet
from colossumo_ros.sensing.sensor import detect
from colossumo_ros.sensing.walls import Walls
from support import FREEWAY, Results, colossumo, crossed, needs_ros, write

SHED = '<poly id="shed" type="building.yes" shape="20,10 20,20 60,20 60,10 20,10"/>'
WATCHER = """
    from colossumo_ros import Application

    class Watcher(Application):
        def on_start(self):
            self.every(0.1, self.look)

        def look(self):
            for car in self.vehicle.detections:
                self.record("seen", x=car.x)
"""


def block(west, south, east, north):
    return [[(west, south), (east, south), (east, north), (west, north)]]


def footprints(results):
    return json.loads((results.folder / "road.json").read_text()).get("buildings", [])


def area(ring):
    return sum(ring[i - 1][0] * y - x * ring[i - 1][1] for i, (x, y) in enumerate(ring)) / 2


@pytest.fixture
def street(tmp_path):
    """A car drives at 20 m/s behind a shed, as seen from a station."""
    write(tmp_path / "watcher.py", WATCHER)
    write(tmp_path / "town.poly.xml", f"<additional>{SHED}</additional>")
    scenario = {
        "sumo": {"network": str(FREEWAY)},
        "time": 4,
        "buildings": "town.poly.xml",
        "sensor": {"range": 200},
        "platoons": {"p": {"size": 1, "speed": 20, "position": 50}},
        "roadside": {"eye": {"position": {"x": 40, "y": 40}, "application": "watcher.py:Watcher"}},
    }
    return write(tmp_path / "street.yaml", json.dumps(scenario))


def first_seen(results):
    return min(event["x"] for event in results.events("seen"))


def test_walls_between_two_points():
    walls = Walls.of([block(10, -5, 20, 5), block(300, -5, 1000, 5)])
    assert crossed(walls, (0, 0), (30, 0)) == [(10, 5, 10, -5), (20, -5, 20, 5)]
    assert len(crossed(walls, (15, 0), (2000, 0))) == 3
    assert len(crossed(walls, (5, -10), (25, 10))) == 2  # through two corners
    assert crossed(walls, (600, 20), (600, 0)) == [(1000, 5, 300, 5)]
    assert crossed(walls, (0, 6), (2000, 6)) == crossed(walls, (0, 0), (0, 0)) == []


def test_the_sensor_agrees_with_rays_to_a_cars_outline():
    draw, outcomes = random.Random(1).uniform, []
    for _ in range(200):
        corners = [(draw(-25, 20), draw(-25, 20)) for _ in range(6)]
        x, y, yaw = draw(-30, 30), draw(-30, 30), draw(-3.14, 3.14)
        clear = [c for c in corners if math.dist(c, (x, y)) > 13 and math.hypot(*c) > 9]
        walls = Walls.of(block(west, south, west + 6, south + 6) for west, south in clear)
        fleet = Fleet(0, ["eye", "car"], [0, x], [0, y], [0, yaw], [0, 0], [0, 4], [0, 2])
        outline = [
            complex(x, y) + complex(-back / 5, left / 5) * complex(math.cos(yaw), math.sin(yaw))
            for back in range(21)
            for left in ((-5, 5) if back % 20 else range(-5, 6))
        ]
        shows = any(not crossed(walls, (0, 0), (p.real, p.imag)) for p in outline)
        assert bool(detect(fleet, "eye", SensorSettings(), walls=walls)) == shows
        outcomes.append(shows)
    assert 15 < outcomes.count(False) < 185


def test_a_car_shows_once_its_corner_clears_the_building(simulate, street):
    results = simulate(street)
    # The line from the station over the shed's corner (60, 20) meets the car's near side here.
    edge = 40 + (40 - results.column("p.0", "y")[0] - 0.9)
    assert edge <= first_seen(results) < edge + 2.01
    assert first_seen(simulate(street, {"buildings": False})) < 51
    assert any(name.endswith("town.poly.xml") for name in results.run["inputs"])
    inside = simulate(street, {"roadside.eye.position.y": 15, "time": 0.1})
    assert "roadside.eye is inside a building" in inside.summary["warnings"][0]


@needs_ros
@pytest.mark.thorough
def test_hosts_on_a_graph_see_the_same(simulate, run, street):
    assert run(street, "--hosts", 2).rows("events") == simulate(street).rows("events")


@pytest.mark.thorough
def test_a_testbed_node_sees_the_same(simulate, street, tmp_path):
    done = colossumo("testbed", street, "--no-ros", "--no-report", "--out", tmp_path / "nodes")
    assert done.returncode == 0, done.stderr
    on_nodes = first_seen(Results(tmp_path / "nodes"))
    assert -2.01 < on_nodes - first_seen(simulate(street)) < 10


def test_a_configs_polygons_count_if_they_are_buildings(simulate, tmp_path):
    park = '<poly id="park" type="leisure" shape="0,30 9,30 9,39"/>'
    write(tmp_path / "a.xml", f"<additional>{SHED}{park}</additional>")
    files = f'<net-file value="{FREEWAY}"/><additional-files value="a.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    scenario = write(tmp_path / "s.yaml", "{sumo: {config: c.sumocfg}, time: 1}")
    ((ring,),) = footprints(simulate(scenario))
    assert (len(ring), area(ring)) == (4, 400)


def test_an_openstreetmap_files_buildings_and_courtyards(simulate, tmp_path):
    # At this latitude, a step is 10 m each way.
    def nodes(first, *points):
        return "".join(
            f'<node id="{first + n}" lon="{9 + x / 7169.6}" lat="{50 + y / 11122.9}"/>'
            for n, (x, y) in enumerate(points)
        )

    def way(name, corners, **tags):
        inner = [f'<nd ref="{corner}"/>' for corner in corners]
        inner += [f'<tag k="{key}" v="{value}"/>' for key, value in tags.items()]
        return f'<way id="{name}">{"".join(inner)}</way>'

    members = [(4, "outer"), (5, "outer"), (6, "inner")]
    parts = [
        way(1, [1, 2], highway="primary"),
        way(2, [10, 13, 12, 11, 10], building="house"),
        way(3, [10, 11, 12, 10], building="roof"),
        way(4, [20, 21, 22]),
        way(5, [20, 23, 22]),
        way(6, [30, 31, 32, 33, 30]),
        '<relation id="1"><tag k="building" v="yes"/><tag k="type" v="multipolygon"/>',
        *[f'<member type="way" ref="{ref}" role="{role}"/>' for ref, role in members],
        "</relation>",
        nodes(1, (0, 0), (30, 0)),
        nodes(10, *block(1, 1, 3, 2)[0]),
        nodes(20, *block(5, 1, 9, 5)[0]),
        nodes(30, *block(6, 2, 7, 3)[0]),
    ]
    write(tmp_path / "map.osm", f'<osm version="0.6">{"".join(parts)}</osm>')
    scenario = "{sumo: {network: map.osm}, time: 0.1, platoons: {p: {size: 1}}}"
    court, house = footprints(simulate(write(tmp_path / "s.yaml", scenario)))
    assert [*map(area, court + house)] == pytest.approx([1600, -100, 200], rel=0.005)
    assert min(house[0]) == pytest.approx((10, 10), abs=0.1)


@pytest.mark.parametrize("ids", [True, False])
def test_overpass_gives_the_corners_inside_ways_and_relations(simulate, street, tmp_path, ids):
    def line(*corners):
        """Takes corners in units of 10 m, on the equator."""
        places = [
            f'ref="{x}{y}" ' * ids + f'lon="{x * 10 / 111_320}" lat="{y * 10 / 110_574}"'
            for x, y in corners
        ]
        return "".join(f"<nd {place}/>" for place in places)

    text = f"""<osm version="0.6">
        <way id="1">{line((1, 1), (3, 1), (3, 2), (1, 2), (1, 1))}<tag k="building" v="yes"/></way>
        <relation id="1">
          <member type="way" ref="4" role="outer">{line((5, 1), (9, 1), (9, 5))}</member>
          <member type="way" ref="7" role="part">{line((0, 0), (9, 0), (9, 9))}</member>
          <member type="way" ref="5" role="outer">{line((5, 1), (5, 5), (9, 5))}</member>
          <member type="way" ref="6" role="inner">{line((6, 2), (7, 2), (7, 3), (6, 3))}</member>
          <tag k="building" v="yes"/>
        </relation></osm>"""
    changes = {"sumo.origin": {"lon": 0, "lat": 0}}
    changes["buildings"] = str(write(tmp_path / "geom.osm", text))
    court, house = footprints(simulate(street, changes))
    assert [*map(area, court + house)] == pytest.approx([1600, -100, 200], rel=0.005)


def test_the_smallest_overpass_file_has_its_building(simulate):
    case = Path(__file__).parents[1] / "faults/cases/overpass-geom/s.yaml"
    ((ring,),) = footprints(simulate(case))
    assert area(ring) == pytest.approx(0.0003 * 74_625 * 0.0002 * 111_190, rel=0.005)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('<a><poly id="x" type="water" shape="0,0 1,0 1,1"/></a>', "has none"),
        ('<a><poly id="x" shape="0,0 1;0 1,1"/></a>', "the shape of 'x' is not"),
        ('<a><poly id="x"/></a>', "has no 'shape'"),
        ('<a><poly id="x" shape="0,5e6 1,5e6 1,6e6"/></a>', "near the roads"),
        ('<a><poly id="x" shape="0,0 nan,1 1,0"/></a>', "near the roads"),
        ('<a><poly id="x" geo="1" shape="0,0 1,0 1,1"/></a>', "set sumo.origin"),
        ("<a><poly", "cannot read"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(simulate, street, tmp_path, text, complaint):
    write(tmp_path / "town.poly.xml", text)
    with pytest.raises(InputError, match=f"buildings: .*{complaint}"):
        simulate(street)
