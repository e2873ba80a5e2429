"""Fuel and trips, against sums by hand and against what was measured on real trucks."""

import pytest

from support import FREEWAY, write

FAST = {"sumo.step": 0.05, "time": 20}


def per_100km(results):
    rows = results.rows("trips")
    return {row["vehicle"]: float(row["fuel"]) / float(row["distance"]) * 1e5 for row in rows}


def savings(results):
    """In per cent of the lone truck's fuel, from the leader back."""
    fuel = per_100km(results)
    return [100 * (1 - fuel[f"p.{place}"] / fuel["lone.0"]) for place in range(3)]


def alone(simulate, tmp_path, platoon, **more):
    scenario = write(tmp_path / "alone.yaml", f"sumo: {{network: {FREEWAY}, step: 0.05}}")
    return simulate(scenario, {"platoons": {"p": {"size": 1, **platoon}}, "time": 20, **more})


def test_a_lone_truck_burns_what_its_road_load_asks(simulate):
    results = simulate("trucks", FAST)
    newtons = 0.5 * 1.2 * 5.5 * 22.22**2 + 0.0055 * 40_000 * 9.81
    litres = newtons * 100_000 / (0.4 * 35.8e6) + 2.5 * 100 / (22.22 * 3.6)
    assert per_100km(results)["lone.0"] == pytest.approx(litres, rel=0.002)
    assert 22 < litres < 40
    trips, summary = results.rows("trips"), results.summary
    fuel, metres = (sum(float(row[name]) for row in trips) for name in ("fuel", "distance"))
    assert [row["type"] for row in trips] == ["truck", "truck", "worn", "weak"]
    assert metres == pytest.approx(4 * 20 * 22.22, rel=0.01)
    assert summary["fuel"] == pytest.approx(fuel, rel=1e-4)
    assert summary["co2"] == pytest.approx(2650 * fuel, rel=1e-4)
    assert summary["fuel_per_100km"] == pytest.approx(fuel / metres * 1e5, rel=1e-4)


def test_trucks_save_what_real_ones_did_and_less_as_gaps_grow(simulate):
    saved = [
        savings(simulate("trucks", FAST | {"time": 5, "platoons.p.spacing": gap}))
        for gap in (6, 12, 15, 30)
    ]
    for leader, *followers in saved[1:3]:
        assert 0 < leader < 6
        assert all(6 < follower < 16 for follower in followers)
    for truck in zip(*saved, strict=True):
        assert sorted(truck, reverse=True) == list(truck)
    assert saved[0][1] > saved[0][2] > saved[0][0]  # close up, the middle one saves most
    assert saved[3][2] > saved[3][1] > saved[3][0]


def test_speeding_up_costs_the_kinetic_energy_and_standing_the_idling(simulate, tmp_path):
    write(tmp_path / "ramp.csv", "time,speed\n0,0\n5,0\n15,10\n")
    types = {"sled": {"drag_area": 0, "rolling_resistance": 0}}
    platoon = {"type": "sled", "leader": {"profile": "trace", "file": "ramp.csv"}}
    results = alone(simulate, tmp_path, platoon, vehicle_types=types)
    litres = 0.5 * 1500 * 10**2 / (0.3 * 32e6) + 0.8 * 20 / 3600
    assert results.summary["fuel"] == pytest.approx(litres, rel=0.03)
    assert results.summary["stops"] == 0  # it began at rest


def test_a_long_step_buys_no_more_kinetic_energy_than_a_short_one(simulate, tmp_path):
    routes = """<routes><vType id="car" sigma="0" speedDev="0" accel="2" maxSpeed="20"/>
      <trip id="car" type="car" depart="0" departSpeed="0" from="freeway" to="freeway"/></routes>"""
    write(tmp_path / "r.xml", routes)
    files = f'<net-file value="{FREEWAY}"/><route-files value="r.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    scenario = write(tmp_path / "s.yaml", "{sumo: {config: c.sumocfg, step: 1}, time: 11}")
    # It goes from rest to 20 m/s in 10 s and 100 m.
    joules = 1500 * 20**2 / 2 + 0.01 * 1500 * 9.81 * 100 + 0.6 * 0.65 * 2**3 * 10**4 / 4
    litres = joules / (0.3 * 32e6) + 0.8 * 10 / 3600
    assert simulate(scenario).summary["fuel"] == pytest.approx(litres, rel=0.005)


@pytest.mark.parametrize("step", [1, 0.5, 0.1])
def test_a_configs_driver_pays_nothing_for_dawdling(simulate, tmp_path, step):
    """Otherwise, at SUMO's usual step, any command of a speed would seem to save a third."""
    kind = '<vType id="t" maxSpeed="13.9" speedDev="0" sigma="%s"/>'
    car = '<vehicle id="v" type="t" depart="0" departSpeed="max"><route edges="freeway"/></vehicle>'
    inputs = f'<net-file value="{FREEWAY}"/><route-files value="r.rou.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{inputs}</configuration>")
    scenario = write(tmp_path / "s.yaml", f"sumo: {{config: c.sumocfg, step: {step}}}\ntime: 200")
    fuel = []
    for sigma in (0, 0.5):
        write(tmp_path / "r.rou.xml", f"<routes>{kind % sigma}{car}</routes>")
        fuel.append(simulate(scenario, {"equipped.share": 0}).summary["fuel_per_100km"])
    assert fuel[1] == pytest.approx(fuel[0], rel=0.02)


@pytest.mark.parametrize(
    ("step", "trucks"),
    [
        (0.1, "traffic: {f: {route: [road], type: truck, per_hour: 3000}}"),
        (0.05, "traffic: {f: {route: [road], type: truck, per_hour: 3000}}"),
        (0.1, "platoons: {f: {route: [road], type: truck, size: 1, position: 20}}"),
        (0.1, "platoons: {f: {route: [road], type: truck, size: 1, position: 20, speed: 15}}"),
    ],
)
def test_a_truck_pays_nothing_for_the_dawdling_of_the_car_ahead(simulate, tmp_path, step, trucks):
    kind = '<vType id="t" maxSpeed="13.9" speedDev="0" sigma="%s"/>'
    car = '<vehicle id="v" type="t" depart="0" departPos="200"><route edges="road"/></vehicle>'
    road = FREEWAY.with_name("country_road.net.xml")
    inputs = f'<net-file value="{road}"/><route-files value="r.rou.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{inputs}</configuration>")
    keys = f"sumo: {{config: c.sumocfg, step: {step}}}, {trucks}"
    scenario = write(tmp_path / "s.yaml", f"{{{keys}, time: 120, warm_up: 90}}")
    fuel = []
    for sigma in (0, 0.5):
        write(tmp_path / "r.rou.xml", f"<routes>{kind % sigma}{car}</routes>")
        (trip,) = simulate(scenario, {"equipped.share": 0}).rows("trips", vehicle="f.0")
        fuel.append(1e5 * float(trip["fuel"]) / float(trip["distance"]))
    # In free air, 2,158 N of rolling and 638 N of drag, with idling, take 24.5 l/100 km.
    assert fuel[0] == pytest.approx(24.5, rel=0.02)
    assert fuel[1] == pytest.approx(fuel[0], rel=0.02)


def test_a_stop_counts_once_and_an_electric_car_burns_nothing(simulate, tmp_path):
    platoon = {"speed": 10, "leader": {"profile": "brake", "start": 2, "deceleration": 2}}
    results = alone(simulate, tmp_path, platoon, vehicle_types={"car": {"fuel": "none"}})
    (trip,) = results.rows("trips")
    assert (trip["stops"], trip["fuel"], trip["co2"]) == ("1", "", "")
    # 2 s at 10 m/s, half a second's lag, and 25 m of braking.
    assert float(trip["distance"]) == pytest.approx(20 + 5 + 25, abs=1.5)
    assert (results.summary["stops"], results.summary["fuel"]) == (1, None)
