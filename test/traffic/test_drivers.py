"""Human drivers at short steps, and a commercial ACC behind a real leader."""

import json

import numpy as np
import pytest

from support import ROOT, third_party, write

ROAD = ROOT / "scenarios/country_road.net.xml"


def flow_on(simulate, tmp_path, flow, step=0.01, **more):
    scenario = {"sumo": {"network": str(ROAD), "step": step}, "time": 20, **more}
    scenario["traffic"] = {"f": {"per_hour": 1200, "route": ["road"], **flow}}
    return simulate(write(tmp_path / "s.yaml", json.dumps(scenario)))


@pytest.mark.parametrize("driver", ["krauss", "idm"])
def test_a_steady_driver_reports_next_to_no_acceleration(simulate, tmp_path, driver):
    results = flow_on(simulate, tmp_path, {"driver": driver})
    assert np.ptp(results.column("f.0", "speed")[30:]) < 1
    assert np.abs(results.column("f.0", "acceleration")[30:]).max() < 0.2


def test_ordinary_stops_at_lights_are_not_hard_brakings(simulate):
    results = simulate(
        "city", {"time": 60, "sumo.step": 0.05, "traffic.local.driver.deceleration": 4.5}
    )
    assert results.summary["stops"] > 0.2
    beyond_4 = {r["vehicle"] for r in results.rows("vehicles") if float(r["acceleration"]) < -4.01}
    hard = {r["vehicle"] for r in results.rows("vehicles") if float(r["acceleration"]) < -4.51}
    assert len(beyond_4 - hard) > 3
    assert results.summary["hard_brakings"] == len(hard)


@pytest.mark.parametrize("driver", ["krauss", "idm"])
def test_a_lower_cruise_speed_is_reached_gently(simulate, tmp_path, driver):
    code = """
        from colossumo_ros import Application

        class Slow(Application):
            def on_start(self):
                self.after(1, lambda: self.vehicle.set_cruise_speed(10))
    """
    write(tmp_path / "slow.py", code)
    flow = {"driver": driver, "application": "slow.py"}
    results = flow_on(simulate, tmp_path, flow, 0.05, time=30)
    assert min(results.column("f.0", "acceleration")) == pytest.approx(-1.5, abs=0.1)
    assert results.column("f.0", "speed")[-1] == pytest.approx(10, abs=0.1)


def test_an_idm_driver_settles_at_the_models_gap(simulate, tmp_path):
    leader = {"size": 1, "speed": 10, "position": 80}
    flow = {"driver": "idm", "type": "slow"}
    more = {"platoons": {"p": leader}, "vehicle_types": {"slow": {"max_speed": 15}}, "time": 90}
    results = flow_on(simulate, tmp_path, flow, 0.1, **more)
    assert results.column("f.0", "gap")[-1] == pytest.approx(
        (2 + 1.0 * 10) / (1 - (10 / 15) ** 4) ** 0.5, abs=0.3
    )


def swing(speeds):
    """The standard deviation of a 10 Hz record, for periods under a minute."""
    spectrum = np.fft.rfft(speeds)
    spectrum[np.fft.rfftfreq(len(speeds), 0.1) < 1 / 60] = 0
    return np.fft.irfft(spectrum).std()


@pytest.mark.thorough
@pytest.mark.parametrize(("controller", "low", "high"), [("ovrv", 1.5, 2.5), ("ploeg", 0, 1)])
def test_the_swings_of_a_real_leader_grow_behind_a_commercial_acc(simulate, controller, low, high):
    trace = {"file": str(third_party("openacc-astazero-7.csv")), "speed_unit": "m/s"}
    trace |= {"profile": "trace", "time_column": "Time", "speed_column": "SpeedDoppler1"}
    platoon = {"size": 5, "speed": 19.14, "controller": controller, "leader": trace}
    quick = {"sumo.step": 0.1, "packet_log": "none", "v2x.platoon.update_frequency": 0}
    results = simulate("freeway", {"platoons.p": platoon, "time": 848} | quick)
    assert (
        low < swing(results.column("p.4", "speed")) / swing(results.column("p.0", "speed")) < high
    )
    assert (results.incidents, results.summary["warnings"]) == ({}, [])


def test_ovrv_amplifies_a_swing_as_linear_theory_says(simulate):
    """With the engine's lag of 0.5 s, at a period of 20 s, and with no radio."""
    sine = {"profile": "sine", "frequency": 0.05, "amplitude": 0.5, "start": 0}
    platoon = {"size": 2, "speed": 20, "controller": "ovrv", "leader": sine}
    changes = {"platoons.p": platoon, "sumo.step": 0.05, "time": 90, "v2x.message_loss_rate": 1}
    results = simulate("freeway", changes)
    s, k1, k2 = 2j * np.pi * 0.05, 0.12, 0.24
    gain = abs((k2 * s + k1) / (s * s * (0.5 * s + 1) + (k2 + k1 * 1.0) * s + k1))
    assert results.summary["amplitude_ratio"] == pytest.approx(gain, rel=0.03)
    assert results.summary["fallbacks"] == 0


@pytest.mark.parametrize("deceleration", [3, 7])
def test_ovrv_brakes_in_an_emergency(simulate, deceleration):
    stop = {"profile": "brake", "start": 1, "deceleration": deceleration}
    platoon = {"size": 4, "speed": 25, "controller": "ovrv", "leader": stop}
    results = simulate("freeway", {"platoons.p": platoon, "sumo.step": 0.05, "time": 20})
    assert results.incidents == {}
    assert results.column("p.3", "speed")[-1] < 1
