"""The markers, held to the rules of rviz2's marker display, and to what is on the road."""

import math
from itertools import combinations

import pytest
import yaml
from visualization_msgs.msg import Marker

from colossumo_ros.ros.viz.camera import CAMERA_FRAME, Camera, Pose
from colossumo_ros.ros.viz.road_markers import SignalMarker, road_markers
from colossumo_ros.ros.viz.rviz import CONFIG
from colossumo_ros.ros.viz.subject import Subject, fleet_to_draw
from colossumo_ros.ros.viz.traffic_markers import TrafficMarkers
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.barrier import LocalHost, in_turn
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.simulation.options import Options
from support import FREEWAY, thorough, write

POINTS_IN = {
    Marker.LINE_LIST: 2,
    Marker.TRIANGLE_LIST: 3,
    Marker.SPHERE_LIST: 1,
    Marker.CUBE_LIST: 1,
}


def shown(markers):
    """The markers that a frame adds, by layer, once each has passed rviz2's checks."""
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    layers = {}
    for marker in [marker for marker in markers if marker.action == Marker.ADD]:
        turn, scale = marker.pose.orientation, marker.scale
        points = [marker.pose.position, scale, *marker.points]
        assert math.isfinite(sum(point.x + point.y + point.z for point in points))
        assert math.hypot(turn.x, turn.y, turn.z, turn.w) == pytest.approx(1)
        assert marker.header.frame_id == ("camera_target" if marker.ns == "legend" else "map")
        assert all(paint.a == 1 for paint in [marker.color, *marker.colors])
        assert len(marker.colors) in (0, len(marker.points))
        if marker.type in POINTS_IN:
            assert marker.points and len(marker.points) % POINTS_IN[marker.type] == 0
        if marker.type == Marker.TEXT_VIEW_FACING:
            assert scale.z > 0 and marker.text and marker.text.isascii() and 0 < scale.x < scale.z
        else:
            assert scale.x > 0 and (marker.type == Marker.LINE_LIST or scale.y * scale.z > 0)
        layers.setdefault(marker.ns, []).append(marker)
    return layers


class Scene:
    def __init__(self, name, changes, folder):
        options = Options(out=folder, on_warning=lambda _: None)
        self.simulation = Engine(load_scenario(name, changes), options, in_turn([LocalHost()]))
        self.simulation.__enter__()
        self.traffic = TrafficMarkers(self.simulation, tf=True)
        self.subject = Subject(self.simulation)

    def after(self, steps):
        for _ in range(steps):
            self.simulation.advance()
            self.traffic.note(self.simulation.links)
        self.fleet = fleet_to_draw(self.simulation)
        self.focus = self.subject.find(self.fleet, self.simulation.scenario.follow or "")
        self.frame = self.traffic.draw(self.fleet, self.focus, "the time")
        return shown(self.frame)

    def in_picture(self):
        """The vehicles in the bundled window, whose picture is 1.2 times as wide as high."""
        camera, fleet = Camera(self.focus), self.fleet
        spots = {
            car: camera.spot(x, y, 0) for car, x, y in zip(fleet.id, fleet.x, fleet.y, strict=True)
        }
        return {car for car, at in spots.items() if at and abs(at.right) < 1.2 and abs(at.up) < 1}


@pytest.fixture
def scene(request, tmp_path):
    def scene(name, changes=None):
        made = Scene(name, changes, tmp_path / "out")
        request.addfinalizer(made.simulation.__exit__)
        return made

    return scene


def test_a_jammer_shows_while_it_is_on(scene):
    jammer = {"position": {"x": 60, "y": 8}, "start": 0.1, "end": 0.2}
    freeway = scene("freeway", {"v2x.model": "nr", "jammers.j": jammer})
    assert "jammers" not in freeway.after(5)
    layers = freeway.after(10)
    (ball,) = layers["jammers"]
    assert (ball.pose.position.x, ball.pose.position.y) == (60, 8)
    assert "jammers" not in freeway.after(10)


def test_a_jammer_shows_from_its_very_start_in_a_run_that_begins_late(scene):
    jammer = {"position": {"x": 60, "y": 8}, "start": 0.3}
    late = {"v2x.model": "nr", "jammers.j": jammer, "sumo.options": ["--begin", 25200]}
    freeway = scene("freeway", late)
    assert "jammers" not in freeway.after(29) and "jammers" in freeway.after(1)


def test_the_freeway_shows_platoons_stations_and_links_and_forgets_departed_cars(scene):
    changes = {
        "platoons.zé": {"size": 2, "speed": 20, "position": 49_975, "controller": "ploeg"},
        "roadside.rsu": {"position": {"x": 50, "y": 5}},
        "v2x.message_loss_rate": 0.4,
    }
    freeway = scene("freeway", changes)
    layers = freeway.after(25)
    paints = [(car.color.r, car.color.g, car.color.b) for car in layers["cars"]]
    assert paints == [paints[0]] * 4 + [paints[4]] * 2 and paints[0] != paints[4]
    lamps = [(paint.r, paint.g, paint.b) for paint in layers["controllers"][0].colors]
    assert len({lamps[0], lamps[1], lamps[5]}) == 3 and lamps[1] == lamps[2]
    assert "p.1  27.8 m/s\ngap 5.0 m" in {label.text for label in layers["labels"]}
    legend = [entry.text for entry in layers["legend"]]
    assert {"the time", "platoon of p.0", "roof lamp: path", "roadside station"} <= set(legend)
    assert "brake_lights" not in layers
    assert (layers["stations"][0].pose.position.x, layers["stations"][0].pose.position.y) == (50, 5)
    assert {"delivered", "lost"} <= layers.keys()
    road = shown(road_markers(freeway.simulation.view.roads))
    assert road.keys() == {"lanes", "markings", "posts"}
    # A line that is sent once vanishes when the camera turns.
    assert {piece.type for piece in road["markings"]} == {Marker.TRIANGLE_LIST}

    assert len(freeway.after(250)["cars"]) == 4
    assert [m.id for m in freeway.frame if (m.ns, m.action) == ("cars", Marker.DELETE)] == [4, 5]


def test_the_city_shows_cars_as_they_are_and_signals_as_they_change(scene):
    city = scene("city", {"sumo.step": 0.1})
    world = city.simulation._world
    assert {"lanes", "paths", "markings"} <= shown(road_markers(world.roads)).keys()
    signals = SignalMarker(world.signals)
    before = list(shown([signals.draw()])["signals"][0].colors)

    cars, sumo = city.after(480)["cars"], world.session.library
    assert len(cars) == sumo.vehicle.getIDCount() > 4
    for car, name in zip(cars, sorted(sumo.vehicle.getIDList()), strict=True):
        assert (car.scale.x, car.scale.y) == (
            sumo.vehicle.getLength(name),
            sumo.vehicle.getWidth(name),
        )
        yaw, half = 2 * math.atan2(car.pose.orientation.z, car.pose.orientation.w), car.scale.x / 2
        nose = (
            car.pose.position.x + half * math.cos(yaw),
            car.pose.position.y + half * math.sin(yaw),
        )
        assert nose == pytest.approx(sumo.vehicle.getPosition(name))
        assert math.cos(yaw) == pytest.approx(math.sin(math.radians(sumo.vehicle.getAngle(name))))

    lights = signals.draw()
    assert lights.colors != before
    # The leader waits at a red light, and that is the nearest.
    assert sumo.vehicle.getNextTLS("p.0")[0][3] == "r"
    leader = sumo.vehicle.getPosition("p.0")
    distances = [math.dist((point.x, point.y), leader) for point in lights.points]
    nearest = lights.colors[distances.index(min(distances))]
    assert min(distances) < 10 and nearest.r > 0.9 > 0.3 > nearest.g


def test_the_camera_is_where_rviz2_puts_it():
    """In a window of rviz2 14.1.5, the middle of this car's roof was measured at this place."""
    spot = Camera(Pose(100, 50, 0)).spot(98, 50, 1.5)
    assert (spot.right, spot.up) == pytest.approx((0.23, -0.58), abs=0.03)
    turned = Camera(Pose(100, 50, math.pi / 2))
    assert turned.spot(100, 48, 1.5) == pytest.approx(spot)
    assert turned.point(spot) == pytest.approx((100, 48, 1.5))


@pytest.mark.parametrize(
    ("name", "steps", "cars"),
    [
        ("sine", 0, {f"p.{place}" for place in range(8)}),
        ("join", 10, {"p.0", "p.3", "joiner.0"}),
        ("merge", 10, {"p.0", "q.2"}),
        ("perception", 1000, {"standing.0", "p.0", "p.1"}),
        thorough("on_ramp", 560, {"ramp.6", "motorway.12"}),
    ],
)
def test_the_picture_holds_what_the_scenario_is_about(scene, name, steps, cars):
    looked_at = scene(name)
    looked_at.after(steps)
    assert cars <= looked_at.in_picture()


def test_a_scripts_platoon_is_shown_once_it_has_entered(scene, tmp_path):
    script = """
        class Late:
            def __init__(self, traci, *_):
                self.traci = traci
                traci.route.add("east", [traci.edge.getIDList()[-1]])

            def step(self, step):
                if step == 1:
                    self.traci.vehicle.add("p.0", "east", "platooning", departPos=100)
    """
    types = '<routes><vType id="platooning" carFollowModel="CC" lanesCount="4"/></routes>'
    write(tmp_path / "late.py", script)
    write(tmp_path / "types.rou.xml", types)
    options = f'<net-file value="{FREEWAY}"/><route-files value="types.rou.xml"/>'
    write(tmp_path / "road.sumocfg", f"<configuration>{options}</configuration>")
    keys = {"sumo": {"config": "road.sumocfg"}, "script": "late.py:Late", "time": 1}
    scripted = scene(keys | {"parameters": {"platoon_formation": ["p.0"]}})
    assert "cars" not in scripted.after(0) and "cars" not in scripted.after(1)
    assert len(scripted.after(5)["cars"]) == 1 and scripted.in_picture() == {"p.0"}


def test_labels_keep_apart_and_braking_cars_show_lights_at_their_rear(scene):
    braking = scene("braking", {"platoons.p.copies": 3, "platoons.p.leader.start": 0})
    layers, camera = braking.after(100), Camera(braking.focus)
    boxes = []
    for label in layers["labels"]:
        position, lines = label.pose.position, label.text.split("\n")
        spot = camera.spot(position.x, position.y, position.z)
        line = label.scale.z / spot.metres
        # In rviz2's font a letter is less than half as wide as a line is high.
        boxes.append((spot, max(map(len, lines)) * line / 4, len(lines) * line / 2))
    assert len(boxes) >= 8
    for (a, a_width, a_height), (b, b_width, b_height) in combinations(boxes, 2):
        assert abs(a.right - b.right) > a_width + b_width or abs(a.up - b.up) > a_height + b_height
    front = braking.fleet.x[braking.fleet.id.index("p.0")]
    assert max(point.x for point in layers["brake_lights"][0].points) == pytest.approx(front - 4)
    assert max(p.x for p in layers["headlights"][0].points) == pytest.approx(front, abs=0.1)


def test_the_config_shows_our_topics_and_follows_our_frame():
    config = yaml.safe_load(CONFIG.read_text())["Visualization Manager"]
    topics = {
        each["Topic"]["Value"]: each["Topic"]["Durability Policy"] for each in config["Displays"]
    }
    assert topics == {"road": "Transient Local", "markers": "Volatile"}
    assert config["Views"]["Current"]["Target Frame"] == CAMERA_FRAME
