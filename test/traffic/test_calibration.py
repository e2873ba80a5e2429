"""The default drivers against a traffic engineer's planning figures, and drivers of one's own."""

import json

import numpy as np
import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.results.migration import current_drivers
from colossumo_ros.scenario.loading import build_scenario, load_scenario
from support import ROOT, thorough, write

LANE_DROP = ROOT / "test/faults/cases/baseline-capacity/s.yaml"
ROAD = ROOT / "scenarios/country_road.net.xml"
CYCLE, GREEN = 70, (35, 65)  # s, of the crossroads' signal for cars from the west


def scenario_file(tmp_path, network, traffic, **more):
    scenario = {"sumo": {"network": str(network), "step": 0.1}, "traffic": traffic, **more}
    return write(tmp_path / "s.yaml", json.dumps(scenario))


def at_a_lane_drop(simulate, driver, step, seconds, seed=1):
    changes = {"traffic.cars.driver": driver, "sumo.step": step, "time": 90 + seconds}
    return simulate(LANE_DROP, changes | {"sample_rate": 0.1, "seed": seed}).summary["throughput"]


def at_a_signal(simulate, tmp_path, driver, step):
    """The saturation flow, from the headways after the fifth car of each green."""
    flow = {"route": ["from_west", "to_east"], "per_hour": 1500, "driver": driver}
    network = ROOT / "scenarios/crossroads.net.xml"
    file = scenario_file(tmp_path, network, {"f": flow}, time=6 * CYCLE, sample_rate=2)
    tracks = {}
    for row in simulate(file, {"sumo.step": step}).rows("vehicles"):
        tracks.setdefault(row["vehicle"], []).append((float(row["x"]), float(row["time"])))
    times = np.sort([np.interp(-7, *zip(*t, strict=True)) for t in tracks.values() if t[-1][0] > 0])
    greens = [
        times[(times > start + GREEN[0]) & (times < start + GREEN[1])]
        for start in range(2 * CYCLE, 6 * CYCLE, CYCLE)
    ]
    return 3600 / np.concatenate([np.diff(green[4:]) for green in greens]).mean()


@pytest.mark.parametrize("driver", ["krauss", thorough("idm")])
def test_a_default_driver_passes_the_planning_figures(simulate, tmp_path, driver):
    assert 1800 < at_a_lane_drop(simulate, driver, 0.1, 200) < 2300
    assert 1700 < at_a_signal(simulate, tmp_path, driver, 0.1) < 2000


@pytest.mark.thorough
@pytest.mark.parametrize(("driver", "seeds"), [("krauss", [1]), ("idm", [1, 2, 3])])
def test_a_shorter_step_passes_as_many(simulate, tmp_path, driver, seeds):
    """How idm drivers take turns at the merge changes by 4% from seed to seed."""
    drop = [
        np.mean([at_a_lane_drop(simulate, driver, step, 200, seed) for seed in seeds])
        for step in (0.1, 0.02)
    ]
    signal = [at_a_signal(simulate, tmp_path, driver, step) for step in (0.1, 0.02)]
    assert drop[1] == pytest.approx(drop[0], rel=0.05)
    assert signal[1] == pytest.approx(signal[0], rel=0.05)


def behind_a_slow_car(simulate, tmp_path, traffic, platoons=None):
    slow = {"size": 1, "speed": 10, "position": 150, "leader": {"profile": "driver"}}
    platoons = {"slow": slow, **(platoons or {})}
    return simulate(scenario_file(tmp_path, ROAD, traffic, platoons=platoons, time=60))


def test_each_flow_has_its_own_driver(simulate, tmp_path):
    drivers = {"near": {"headway": 0.8, "min_gap": 1}, "far": {"headway": 2, "min_gap": 4}}
    flow = {"route": ["road"], "per_hour": 500}
    traffic = {name: flow | {"driver": own} for name, own in drivers.items()}
    results = behind_a_slow_car(simulate, tmp_path, traffic)
    assert results.column("near.0", "gap")[-1] == pytest.approx(1 + 0.8 * 10, abs=0.3)
    assert results.column("far.0", "gap")[-1] == pytest.approx(4 + 2 * 10, abs=0.3)


@pytest.mark.parametrize(
    ("driver", "gap"), [("krauss", 2.5 + 15), ("idm", 2 + 15), ({"headway": 2.5}, 2.5 + 25)]
)
def test_a_car_that_leads_keeps_its_drivers_calibration(simulate, tmp_path, driver, gap):
    flow = {"route": ["road"], "per_hour": 1200, "application": "cacc", "driver": driver}
    results = behind_a_slow_car(simulate, tmp_path, {"f": flow})
    assert results.rows("vehicles", vehicle="f.1")[-1]["controller"] == "ploeg"
    assert results.column("f.0", "gap")[-1] == pytest.approx(gap, abs=0.5)


def test_a_platoons_driver_is_calibrated_alike(simulate, tmp_path):
    platoon = {"size": 1, "speed": 20, "position": 10, "leader": {"profile": "driver"}}
    results = behind_a_slow_car(simulate, tmp_path, {}, {"p": platoon})
    assert results.column("p.0", "gap")[-1] == pytest.approx(2.5 + 1.5 * 10, abs=0.3)


def test_drivers_with_no_spread_all_keep_the_limit(simulate, tmp_path):
    flow = {"route": ["road"], "per_hour": 900, "driver": {"speed_spread": 0}}
    rows = simulate(scenario_file(tmp_path, ROAD, {"f": flow}, time=30)).rows("vehicles")
    fastest = {}
    for row in rows:
        fastest[row["vehicle"]] = max(fastest.get(row["vehicle"], 0), float(row["speed"]))
    assert len(fastest) > 3
    assert np.ptp(list(fastest.values())) < 0.1


def test_a_named_driver_takes_a_change_to_one_value():
    scenario = load_scenario("glosa", {"traffic.eastbound.driver.headway": 1.3})
    driver = scenario.traffic["eastbound"].driver
    assert (driver.model, driver.headway) == ("idm", 1.3)


@pytest.mark.parametrize(
    ("driver", "message"),
    [
        ({"model": "idm", "imperfection": 0.5}, "never dawdles"),
        ({"headwy": 1}, "headway"),
        ("kraus", "krauss"),
        ({"headway": 0}, "headway"),
    ],
)
def test_a_wrong_driver_is_refused(driver, message):
    with pytest.raises(InputError, match=message):
        load_scenario("glosa", {"traffic.eastbound.driver": driver})


def test_a_repeat_keeps_the_drivers_of_its_day(simulate, tmp_path):
    results = simulate("glosa", {"time": 1})
    recorded = json.loads((results.folder / "run.json").read_text())["scenario"]
    recorded["traffic"]["westbound"]["driver"] = "idm"  # as it was recorded before the calibration
    flows = build_scenario(current_drivers(recorded), tmp_path, {}).traffic
    assert (flows["eastbound"].driver.headway, flows["westbound"].driver.headway) == (None, 1.5)


@pytest.mark.parametrize(("own", "told"), [("", True), ('<step-length value="0.1"/>', False)])
def test_a_run_says_when_its_step_is_not_the_configs(simulate, tmp_path, own, told):
    trip = '<routes><trip id="car" depart="0" from="road" to="road"/></routes>'
    write(tmp_path / "r.rou.xml", trip)
    files = f'<net-file value="{ROAD}"/><route-files value="r.rou.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}{own}</configuration>")
    file = write(tmp_path / "s.yaml", "sumo: {config: c.sumocfg, step: 0.1}\ntime: 2")
    verdict = " ".join(simulate(file).verdict)
    assert ("made for steps of 1 s, and these are 0.1 s" in verdict) == told
