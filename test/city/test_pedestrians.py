"""People on foot and on bicycles: in the tables, before the sensor, and with radios."""

import math

import pytest

import colossumo_ros as cs
from colossumo_ros import Application, InputError, RunError
from colossumo_ros.scenario.loading import load_scenario
from support import ROOT, write

CROSSROADS = ROOT / "scenarios/crossroads.net.xml"
SOUTH_PAVEMENT = -4.2  # y, along the street from the west


def config(folder, routes, **scenario):
    write(folder / "r.xml", f"<routes>{routes}</routes>")
    files = f'<net-file value="{CROSSROADS}"/><route-files value="r.xml"/>'
    write(folder / "c.sumocfg", f"<configuration>{files}</configuration>")
    return {"sumo": {"config": str(folder / "c.sumocfg"), "step": 0.1}, "traffic": {}, **scenario}


def walk(name, start, end, depart=0):
    stage = f'<walk edges="from_west" arrivalPos="{end}"/>'
    return f'<person id="{name}" depart="{depart}" departPos="{start}">{stage}</person>'


def parked(name, position, length=5):
    kind = f'<vType id="{name}" length="{length}" width="2.5"/>'
    way = f'<route edges="from_west"/><stop lane="from_west_1" endPos="{position}" duration="99"/>'
    return f'{kind}<vehicle id="{name}" type="{name}" depart="0" departPos="stop">{way}</vehicle>'


class Watcher(Application):
    def on_start(self):
        self.every(0.1, self.look)

    def look(self):
        for seen in self.vehicle.detections:
            self.record(seen.kind, id=seen.id, x=seen.x)


def sightings(run, kind):
    return run.events["details"][run.events["event"] == kind].tolist()


def test_the_scenarios_pedestrians_walk_their_route_and_are_in_the_tables():
    route = [{"x": -30, "y": SOUTH_PAVEMENT}, {"x": -10, "y": SOUTH_PAVEMENT}]
    scenario = {"sumo": {"network": str(CROSSROADS), "step": 0.1}, "time": 100, "traffic": {}}
    run = cs.run(scenario | {"pedestrians": {"walkers": {"per_hour": 1800, "route": route}}})
    table, trips = run.pedestrians, run.trips
    assert (
        30 < run.summary["pedestrians"] == len(set(table["pedestrian"])) == len(trips["type"]) < 70
    )
    assert (run.summary["vehicles"], run.summary["travel_time"]) == (0, None)
    assert (table["x"].min(), table["x"].max()) == pytest.approx((-30, -10), abs=0.4)
    assert abs(table["y"] - SOUTH_PAVEMENT).max() < 1
    first, row = table["pedestrian"] == "walkers.0", list(trips["vehicle"]).index("walkers.0")
    assert (trips["type"][row], trips["arrived"][row]) == ("pedestrian", 1)
    assert trips["travel_time"][row] == pytest.approx(first.sum() / 10)
    assert trips["distance"][row] == pytest.approx(20, abs=1.5)
    assert math.isnan(trips["fuel"][row])


def test_a_truck_hides_a_pedestrian_who_has_its_id(tmp_path):
    """The truck stands from x = -60 to -48, and the station looks across it from (-54, 10)."""
    station = {"position": {"x": -54, "y": 10}, "application": Watcher}
    routes = parked("7", 452, length=12) + walk("7", 425, 470)
    run = cs.run(config(tmp_path, routes, time=45, roadside={"eye": station}))
    assert {seen["id"] for seen in sightings(run, "vehicle")} == {"7"}
    assert {seen["id"] for seen in sightings(run, "pedestrian")} == {"person 7"}
    off_centre = [abs(seen["x"] + 54) for seen in sightings(run, "pedestrian")]
    # The near corners are 6 m aside at 10.35 m, and the pavement is from 13.2 to 15.2 m away.
    assert 6 * 13.2 / 10.35 - 0.3 < min(off_centre) < 6 * 15.2 / 10.35


def test_a_building_hides_a_cyclist():
    """From (-6, 0), the house's corner at (-2.5, -3.5) hides the path from y = -6 southwards."""
    changes = {"roadside.station": {"position": {"x": -6, "y": 0}, "application": Watcher}}
    changes |= {"traffic.cars.per_hour": 0, "traffic.cyclists.per_hour": 2000, "time": 25}
    run = cs.run("blind_corner", set=changes)
    first = run.events["time"][run.events["event"] == "cyclist"][0]
    rows = (run.vehicles["vehicle"] == "cyclists.0") & (run.vehicles["time"] == first)
    assert -6.1 < run.vehicles["y"][rows][0] < -5  # Its front corner shows before its middle.
    assert run.summary["fuel"] is None


def test_a_pedestrian_carries_a_radio_and_can_be_told_to_wait(tmp_path):
    class Phone(Application):
        def on_start(self):
            self.v2x.listen("wait")

        def on_message(self, message):
            self.vehicle.set_cruise_speed(0)
            self.after(5, self.vehicle.release)

        def on_stop(self):
            self.metric("walked", self.vehicle.state.distance)

    class Warner(Application):
        def on_start(self):
            self.after(3, lambda: self.v2x.broadcast("wait", {}))

    station = {"position": {"x": -100, "y": 10}, "application": Warner}
    scenario = config(tmp_path, walk("near", 400, 410) + walk("far", 100, 110), time=30)
    scenario |= {"roadside": {"rsu": station}, "v2x": {"model": "range"}}
    run = cs.run(scenario | {"equipped": {"pedestrians": {"application": Phone}}})
    stops = dict(zip(run.trips["vehicle"], run.trips["stops"], strict=True))
    assert stops == {"person near": 1, "person far": 0}
    assert run.trips["arrived"].all()
    assert run.summary["metrics"]["walked"] == pytest.approx(10, abs=1)
    assert len(cs.run(scenario | {"equipped": {}}).packets["sent"]) == 0

    class Driver(Application):
        def on_start(self):
            self.vehicle.change_lane(1)

    with pytest.raises(RunError, match="is a pedestrian, who can only change speed"):
        cs.run(scenario | {"equipped": {"pedestrians": {"application": Driver}}})


def test_a_passenger_is_no_pedestrian_during_the_ride(tmp_path):
    stops = "".join(f'<stop lane="from_west_1" endPos="{end}" duration="8"/>' for end in (20, 120))
    routes = f"""
        <vehicle id="bus" depart="0" departPos="stop"><route edges="from_west"/>{stops}</vehicle>
        <person id="a" depart="1" departPos="19.9">
          <ride from="from_west" to="from_west" arrivalPos="120" lines="bus"/>
          <walk edges="from_west" arrivalPos="125"/>
        </person>"""
    run = cs.run(config(tmp_path, routes, time=40, equipped={"pedestrians": {}}))
    assert all(x > -385 or x < -475 for x in run.pedestrians["x"])
    assert run.pedestrians["x"].max() == pytest.approx(-375, abs=0.5)
    assert run.summary["background_collisions"] == 0


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"pedestrians.w": {}}, "no road that a pedestrian may use"),
        ({"traffic.cyclists.route": ["from_west"]}, "that a cyclist may use"),
        ({"traffic.cars.type": {"car": 0.5, "bicycle": 0.5}}, "give them a flow"),
        ({"traffic.cyclists.application": "cacc"}, "cyclists cannot form platoons"),
        ({"platoons.p": {"type": "bicycle"}}, "cannot have a bicycle"),
    ],
)
def test_what_cannot_be_is_refused(changes, words):
    with pytest.raises(InputError, match=words):
        cs.run("blind_corner", set=changes)


def test_a_flow_of_pedestrians_may_be_an_empty_heading(tmp_path):
    file = write(
        tmp_path / "s.yaml", f"sumo: {{network: {CROSSROADS}}}\npedestrians:\n  walkers:\n"
    )
    assert load_scenario(str(file)).pedestrians["walkers"].per_hour == 200
    assert cs.run(file, time=60, set={"sumo.step": 0.1, "platoons": {}}).summary["pedestrians"] > 0


def test_a_pedestrian_who_leaves_between_two_surveys_has_a_state_of_that_step(simulate, tmp_path):
    code = """
        from colossumo_ros import Application

        class Leaver(Application):
            def on_stop(self):
                self.record("left", lag=round(self.now - self.vehicle.state.time, 3))
    """
    walkers = {"per_hour": 1800, "route": [{"x": -20, "y": -4}, {"x": -10, "y": -4}]}
    walkers["application"] = str(write(tmp_path / "leaver.py", code))
    road = {"network": "bundled://crossroads.net.xml", "step": 0.05}
    changes = {"sumo": road, "platoons": {}, "pedestrians.walkers": walkers, "time": 30}
    left = simulate("freeway", changes).events("left")
    assert {row["lag"] for row in left} == {0} and any(row["time"] < 30 for row in left)
