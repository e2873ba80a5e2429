"""Speed, braking and fuel on hills, against a sum that shares no code with the product."""

import math
from itertools import pairwise

import numpy as np
import pytest

from colossumo_ros.core.errors import InputError
from support import thorough, write

# Metres along the road, and the height there: a climb of 5%, a crest and a descent of 5%.
HILL = [(0, 0), (400, 0), (1900, 75), (2300, 75), (3300, 25), (9000, 25)]
DESCENT = [(0, 400), (5000, 0)]  # 8%
G = 9.81


def eastings(profile):
    runs = (math.sqrt((b - a) ** 2 - (z - y) ** 2) for (a, y), (b, z) in pairwise(profile))
    return np.cumsum([0, *runs])


def road(folder, profile, lanes=("",)):
    """Writes a straight road with a limit of 25 m/s. Each lane has these further attributes."""
    xs = eastings(profile)
    rows = [
        f'<lane id="road_{i}" index="{i}" speed="25" length="{profile[-1][0]}" {more} shape="'
        + " ".join(f"{x:.3f},{3.2 * i:.1f},{z}" for x, (_, z) in zip(xs, profile, strict=True))
        + '"/>'
        for i, more in enumerate(lanes)
    ]
    ends = [
        f'<junction id="{name}" type="dead_end" x="{x}" y="0" incLanes="" intLanes=""/>'
        for name, x in (("a", 0), ("b", xs[-1]))
    ]
    net = f"""<net version="1.20"><location netOffset="0,0" convBoundary="0,0,{xs[-1]},9"
      origBoundary="0,0,1,1" projParameter="!"/><edge id="road" from="a" to="b">{"".join(rows)}
      </edge>{"".join(ends)}</net>"""
    write(folder / "road.net.xml", net)
    return write(folder / "s.yaml", "sumo: {network: road.net.xml, step: 0.1}\npacket_log: none")


def by_hand(profile, start, end, top, mass=40_000, power=340_000):
    """Drives a truck at full power or at `top`. Returns places, speeds, the seconds and litres."""
    places, speeds, seconds, litres, step = [start], [top], 0.0, 0.0, 0.05
    along, heights = zip(*profile, strict=True)
    while (place := places[-1]) < end:
        rear, front = np.interp([place - 16.5, place], along, heights)
        speed = speeds[-1]
        load = 0.6 * 5.5 * speed**2 + mass * G * (0.0055 + (front - rear) / 16.5)
        gain = min((0.9 * power / speed - load) / mass, 1, (top - speed) / step)
        litres += max(2.5 / 3600 + (load + mass * gain) * speed / (0.4 * 35.8e6), 0) * step
        seconds += step
        places.append(place + (speed + gain * step / 2) * step)
        speeds.append(speed + gain * step)
    return places, speeds, seconds, litres


def assert_as_by_hand(results, truck, top, speed_within=0.03):
    places = np.interp(results.column(truck, "x"), eastings(HILL), [a for a, _ in HILL])
    speeds = results.column(truck, "speed")
    (trip,) = results.rows("trips", vehicle=truck)
    *expected, seconds, litres = by_hand(HILL, places[0], places[-1], top)
    times = results.column(truck, "time")
    assert speeds == pytest.approx(np.interp(places, *expected), rel=speed_within)
    assert times[-1] - times[0] == pytest.approx(seconds, rel=0.005)
    assert float(trip["fuel"]) == pytest.approx(litres, rel=0.01)
    assert results.incidents == {}


STEPS = [thorough(0.01), thorough(0.1), 1]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("profile", ["constant", "driver"])
def test_a_leader_climbs_and_descends_as_by_hand(simulate, tmp_path, profile, step):
    truck = {"type": "truck", "size": 1, "speed": 22, "position": 100}
    changes = {"platoons.p": truck | {"leader": {"profile": profile}}, "sumo.step": step}
    results = simulate(road(tmp_path, HILL), changes | {"time": 170})
    assert_as_by_hand(results, "p.0", 22)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("driver", ["krauss", "idm"])
def test_a_flows_truck_climbs_and_descends_as_by_hand(simulate, tmp_path, driver, step):
    flow = {"type": "truck", "per_hour": 30, "route": ["road"], "driver": driver}
    changes = {"traffic": {"f": flow}, "sumo.step": step, "vehicle_types.truck.max_speed": 20}
    results = simulate(road(tmp_path, HILL), changes | {"time": 260, "platoons": {}})
    assert_as_by_hand(results, "f.0", 20, 0.04 if driver == "idm" else 0.02)  # IDM eases off early.


@pytest.mark.parametrize("command", ["set_cruise_speed(22)", "set_acceleration(0.8)"])
def test_a_commanded_driver_has_no_more_power_and_keeps_its_command(simulate, tmp_path, command):
    code = f"""
        from colossumo_ros import Application

        class Told(Application):
            def on_start(self):
                self.vehicle.{command}
    """
    write(tmp_path / "told.py", code)
    flow = {"type": "truck", "per_hour": 30, "route": ["road"], "application": "told.py"}
    top = 22 if "cruise" in command else 20
    changes = {"traffic": {"f": flow}, "platoons": {}, "vehicle_types.truck.max_speed": top}
    results = simulate(road(tmp_path, HILL), changes | {"time": 260, "sumo.step": 0.5})
    assert_as_by_hand(results, "f.0", top, 0.02)


CONTROLLERS = ["path", *map(thorough, ("ploeg", "acc", "flatbed", "consensus", "python_path"))]


@pytest.mark.parametrize("controller", CONTROLLERS)
def test_equal_trucks_stay_together_and_each_burns_what_its_motion_needs(
    simulate, tmp_path, controller
):
    trucks = {"type": "truck", "size": 3, "speed": 22, "spacing": 13, "position": 200}
    # With no drag there is no slipstream, so each truck's fuel can be summed on its own.
    changes = {"platoons.p": trucks | {"controller": controller}, "time": 170}
    changes |= {"vehicle_types.truck.drag_area": 0, "sumo.step": 0.05}
    results = simulate(road(tmp_path, HILL), changes)
    assert results.incidents == {}
    assert results.summary["min_gap"] > 8
    for trip in results.rows("trips"):
        x, speed = (np.array(results.column(trip["vehicle"], name)) for name in ("x", "speed"))
        heights = np.interp(x - 16.5 / 2, eastings(HILL), [z for _, z in HILL])
        joules = 40_000 * np.diff(speed**2 / 2 + G * heights + G * 0.0055 * x)
        litres = np.maximum(joules / (0.4 * 35.8e6) + 2.5 * 0.1 / 3600, 0).sum()
        assert float(trip["fuel"]) == pytest.approx(litres, rel=0.005)
        watts = np.convolve(joules, np.ones(100) / 10, "valid")  # over ten seconds
        assert watts.max() == pytest.approx(0.9 * 340_000, rel=0.09)


@pytest.mark.parametrize("controller", [thorough("path"), thorough("ploeg")])
def test_a_truck_that_a_climb_leaves_behind_catches_up_at_its_top_speed(
    simulate, tmp_path, controller
):
    cars = {"0": {"type": "empty"}, "2": {"type": "empty"}}
    trucks = {"type": "truck", "size": 3, "speed": 22, "spacing": 13, "position": 200}
    changes = {"platoons.p": trucks | {"controller": controller, "cars": cars}, "time": 380}
    changes |= {"vehicle_types.empty": {"base": "truck", "mass": 15_000}, "sample_rate": 1}
    results = simulate(road(tmp_path, HILL), changes)
    gaps = np.array(results.column("p.0", "x")) - results.column("p.1", "x") - 16.5
    assert gaps.max() > 500
    assert gaps[-1] == pytest.approx(13, abs=0.5)
    assert max(results.column("p.1", "speed")) == pytest.approx(25, abs=0.2)
    assert results.incidents == {"separation": 1}
    assert results.summary["min_gap"] > 8


@pytest.mark.parametrize("step", [0.01, 0.1])
@pytest.mark.parametrize(("profile", "lag"), [("constant", 0.5), ("driver", 0)])
def test_a_descent_lengthens_a_stop_and_costs_no_fuel(simulate, tmp_path, profile, lag, step):
    code = """
        from colossumo_ros import Application

        class Stop(Application):
            def on_start(self):
                self.after(2, lambda: self.vehicle.set_acceleration(-8))
    """
    write(tmp_path / "stop.py", code)
    truck = {"type": "truck", "size": 1, "speed": 20, "position": 100, "application": "stop.py"}
    changes = {"platoons.p": truck | {"leader": {"profile": profile}}, "sumo.step": step}
    results = simulate(road(tmp_path, DESCENT), changes | {"time": 10})
    x, speed = (np.array(results.column("p.0", name)) for name in ("x", "speed"))
    braking = 6 - 0.08 * G
    metres = 20**2 / (2 * braking) + 20 * lag - braking * lag**2 / 2  # 5 m less on the level
    assert x[-1] - x[speed > 19.999][-1] == pytest.approx(metres, abs=1.5)
    assert -min(results.column("p.0", "acceleration")) == pytest.approx(braking, abs=0.02)
    idling = 2.5 / 3600 * 0.1 * (speed < 0.1).sum()
    assert results.summary["fuel"] == pytest.approx(idling, abs=4e-4)
    assert results.incidents == {}


def test_a_leader_keeps_within_its_followers_brakes_on_a_descent(simulate, tmp_path):
    road(tmp_path, DESCENT)
    stop = {"platoons.p.leader": {"profile": "brake", "start": 3}, "platoons.p.spacing": 10}
    changes = {"sumo.network": "road.net.xml", "sumo.step": 0.05, "time": 14}
    results = simulate("trucks", stop | changes)
    hardest = -min(results.column("p.0", "acceleration"))
    assert hardest == pytest.approx(0.9 * 4 - 0.08 * G, abs=0.02)
    assert results.summary["min_gap"] > 8


def test_a_configs_truck_drives_as_it_says_and_pays_for_the_climb(simulate, tmp_path):
    road(tmp_path, [(0, 0), (5000, 100)])
    routes = """<routes><vType id="t" vClass="trailer" mass="40000" width="2.55" height="4"
      sigma="0" speedDev="0" maxSpeed="20"/><trip id="t" type="t" depart="0" departSpeed="20"
      from="road" to="road"/></routes>"""
    write(tmp_path / "r.xml", routes)
    files = '<net-file value="road.net.xml"/><route-files value="r.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    results = simulate(write(tmp_path / "s.yaml", "{sumo: {config: c.sumocfg}, time: 100}"))
    assert set(results.column("t", "speed")) == {20}
    newtons = 0.6 * 5.5 * 20**2 + 40_000 * G * (0.0055 + 0.02)
    litres = newtons * 100_000 / (0.4 * 35.8e6) + 2.5 * 100 / 72
    assert results.summary["fuel_per_100km"] == pytest.approx(litres, rel=0.002)


def test_trucks_keep_off_a_lane_that_bans_them(simulate, tmp_path):
    scenario = road(tmp_path, [(0, 0), (3000, 0)], ['disallow="truck"', ""])
    flow = {"type": {"car": 0.5, "truck": 0.5}, "per_hour": 1500, "route": ["road"], "lane": "any"}
    trucks = {"type": "truck", "size": 2, "speed": 20, "position": 500}
    changes = {"traffic": {"f": flow}, "platoons.p": trucks, "time": 30}
    results = simulate(scenario, changes)
    types = {row["vehicle"]: row["type"] for row in results.rows("trips")}
    used = {(types[row["vehicle"]], row["lane"]) for row in results.rows("vehicles")}
    assert used - {("car", "1")} == {("car", "0"), ("truck", "1")}
    with pytest.raises(InputError, match=r"no lane 0 for a truck, only \[1\]"):
        simulate(scenario, changes | {"platoons.p.lane": 0})


def test_a_truck_is_told_which_lanes_it_may_use(simulate, tmp_path):
    code = """
        from colossumo_ros import Application

        class Overtake(Application):
            def on_start(self):
                assert self.vehicle.road.left_lane is None
                self.vehicle.change_lane(1)
    """
    write(tmp_path / "overtake.py", code)
    scenario = road(tmp_path, [(0, 0), (3000, 0)], ["", 'disallow="truck"'])
    truck = {"type": "truck", "size": 1, "speed": 20, "application": "overtake.py"}
    results = simulate(scenario, {"platoons.p": truck, "time": 1})
    assert "p.0 may not use lane 1" in str(results.events("command_rejected"))
