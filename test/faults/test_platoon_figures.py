"""Gap error, string stability and the age of data, each against theory or a sum by hand."""

import math

import numpy as np
import pytest

from colossumo_ros.monitors.swings import swings_of
from support import thorough, write

PAIR = {"platoons.p.size": 2, "platoons.p.speed": 25}


def test_a_fallback_is_a_change_of_target(case):
    results = case("gap-error-fallback")
    assert results.summary["fallbacks"] == 1
    assert results.summary["max_gap_error"] <= np.ptp(results.column("p.1", "gap")) < 0.13


@pytest.mark.thorough
def test_a_join_is_a_change_of_target(simulate):
    assert simulate("join").summary["max_gap_error"] < 0.2


def follower(tmp_path, law):
    """A follower whose target goes from 5 to 15 m after a second, and that drives by this law."""
    write(
        tmp_path / "law.py",
        f"""
        from colossumo_ros import Controller

        class Law(Controller):
            def acceleration(self, state, radar, leader, front):
                error, closing = radar.gap - self.spacing, radar.relative_speed
                return {law}
        """,
    )
    write(
        tmp_path / "wider.py",
        """
        from colossumo_ros import load_application

        class Wider(load_application("cacc")):
            def on_start(self):
                super().on_start()
                self.after(1, lambda: self.vehicle.set_spacing(15))
        """,
    )
    own = {"controller": "law.py", "application": "wider.py"}
    return PAIR | {"platoons.p.cars": {"1": own}, "sumo.step": 0.05, "time": 40}


def test_overshooting_a_new_target_is_an_error(simulate, tmp_path):
    results = simulate("freeway", follower(tmp_path, "0.2 * error + 0.4 * closing"))
    overshoot = max(results.column("p.1", "gap")) - 15
    assert overshoot > 2
    assert results.summary["max_gap_error"] == pytest.approx(overshoot, abs=0.01)


def test_stopping_short_of_a_new_target_is_an_error(simulate, tmp_path):
    results = simulate(
        "freeway", follower(tmp_path, "1 * (error + 4 * (self.spacing > 5)) + 2 * closing")
    )
    assert results.column("p.1", "gap")[-1] == pytest.approx(11, abs=0.01)
    assert results.summary["max_gap_error"] == pytest.approx(4, abs=0.01)


def test_lagging_a_target_that_keeps_moving_is_an_error(simulate, tmp_path):
    changes = follower(tmp_path, "1 * error + 2 * closing") | {"time": 15}
    code = (tmp_path / "wider.py").read_text()
    ramp = "every(0.1, lambda: self.vehicle.set_spacing(5 + self.now / 2))"
    write(tmp_path / "wider.py", code[: code.index("after(")] + ramp)
    # A target that moves at 0.5 m/s is lagged by that times the gains' ratio, and half a tick.
    assert simulate("freeway", changes).column("p.1", "gap_error")[-1] == pytest.approx(
        -1, abs=0.08
    )


def test_a_fallback_since_the_warm_up_is_told_of_and_gives_no_gain(simulate):
    changes = PAIR | {"parameters.fallback": True, "v2x.outages": [{"start": 1}], "warm_up": 10}
    summary = simulate("sine", changes | {"time": 25}).summary
    assert summary["amplitude_ratio"] is None
    assert "in fallback for 100% of their time" in summary["limits"]["fallback"]


def test_the_verdict_tells_of_a_square_waves_edges(simulate):
    leader = {"profile": "square", "frequency": 0.02, "amplitude": 1, "start": 0}
    platoon = {"size": 6, "speed": 25, "controller": "acc", "headway": 0.7, "leader": leader}
    results = simulate(
        "sine", {"platoons.p": platoon, "time": 150, "warm_up": 50, "sumo.step": 0.02}
    )
    first, last = (np.ptp(results.column(car, "speed")[500:]) for car in ("p.0", "p.5"))
    assert last / first > 1.3 > 1.05 > results.summary["amplitude_ratio"]
    assert any(f"from peak to peak {last / first:.2f} times" in text for text in results.verdict)


def test_a_part_of_a_period_gives_no_gain(case):
    results = case("amplitude-short-window")
    assert results.summary["amplitude_ratio"] is results.summary["string_gain"] is None
    assert "too short for a gain" in results.summary["limits"]["length"]
    assert not any("grow" in text for text in results.verdict)


@pytest.mark.thorough
def test_whole_periods_give_it(case):
    summary = case("amplitude-short-window", {"time": 300}).summary
    assert summary["amplitude_ratio"] == pytest.approx(0.99, abs=0.003)
    assert math.prod(summary["string_gains"].values()) == pytest.approx(0.99, abs=0.003)


@pytest.mark.parametrize("step", [0.1, thorough(0.05)])
def test_a_long_step_gives_no_verdict_that_it_could_have_decided(case, step):
    results = case("step-flips-stability", {"sumo.step": step})
    assert results.summary["amplitude_ratio"] is None
    assert any("too long to tell" in text for text in results.verdict)
    assert not any("grow" in text for text in results.verdict)


def test_a_short_step_gives_theorys(case):
    results = case("step-flips-stability", {"sumo.step": 0.01})
    assert results.summary["amplitude_ratio"] == pytest.approx(0.97, abs=0.01)
    assert any(text.startswith("Disturbances shrink") for text in results.verdict)


def test_a_swing_that_an_application_makes_has_accs_gain(simulate, tmp_path):
    write(
        tmp_path / "swing.py",
        """
        import math
        from colossumo_ros import Application

        class Swing(Application):
            def on_start(self):
                wanted = lambda: 25 + math.sin(2 * math.pi * 0.13 * self.now)
                self.every(0.1, lambda: self.vehicle.set_cruise_speed(wanted()))
        """,
    )
    changes = {"platoons.p.controller": "acc", "platoons.p.cars.0.application": "swing.py"}
    summary = simulate("freeway", PAIR | changes | {"time": 70}).summary
    s, headway, weight, lag = 2j * math.pi * 0.13, 1.2, 0.1, 0.5
    gain = (s + weight) / (headway * s * s * (lag * s + 1) + (1 + weight * headway) * s + weight)
    assert summary["string_gains"] == {"p.1": pytest.approx(abs(gain), rel=0.01)}


@pytest.mark.parametrize("frequency", [0.2, None])
def test_noise_and_drift_do_not_inflate_a_swing(frequency):
    random, time = np.random.default_rng(1), np.arange(600) / 10
    leader = 25 + np.sin(2 * np.pi * 0.2 * time)
    rear = 24 + 0.02 * time + 0.8 * np.sin(2 * np.pi * 0.2 * time - 1) + random.normal(0, 0.2, 600)
    swings = swings_of(np.column_stack([leader, rear]), 0.1, frequency)
    assert np.ptp(rear) > 1.5 * np.ptp(leader)
    assert swings.steady
    assert swings.gain(1) == pytest.approx(0.8, abs=0.03)


def test_what_is_no_steady_swing_has_no_gain():
    time = np.arange(600) / 10
    stop = np.clip(25 - 3 * (time - 20), 0, 25)
    assert swings_of(np.column_stack([stop, stop]), 0.1, None) is None
    swing = np.sin(2 * np.pi * 0.1 * time)
    assert not swings_of(np.column_stack([swing, swing * (time > 30)]), 0.1, 0.1).steady


@pytest.mark.parametrize("changes", [thorough({}), thorough({"seed": 2}), {"v2x": {}}])
def test_age_is_a_mean_over_time(case, changes):
    """Beacons are 0.1 s apart and come within a step, so ages at steps are 0.02 to 0.11 s."""
    results = case("age-aliased", changes)
    assert results.summary["mean_age"] == pytest.approx(0.065, abs=0.001)
    assert results.rows("ages")[-1]["front_age"] == "0.0650"
    (beacons,) = results.rows("messages", type="beacon")
    # A message's age is counted at every moment, and on 802.11p a beacon takes 1 to 3 ms.
    delay, error = (0.01, 0) if "v2x" in changes else (0.002, 0.001)
    found = [float(beacons[key]) for key in ("mean_age", "peak_age", "gap_p50")]
    assert found == pytest.approx([0.05 + delay, 0.1 + delay, 0.1], abs=error + 1e-9)


def test_a_leader_that_cannot_follow_its_trace_is_told_of(case):
    results = case("trace-not-followed")
    short = 24 - float(results.rows("vehicles", time="18.0")[0]["speed"])
    assert short == pytest.approx(5, abs=0.3)
    for texts in results.summary["warnings"], results.verdict:
        assert any(f"{short:.1f} m/s short of it" in text and "power" in text for text in texts)
    assert not case("trace-not-followed", {"platoons.p.type": "car"}).summary["limits"]


def test_the_gains_in_force_and_sumos_seed_are_recorded(simulate):
    options = ["--tripinfo-output", "t.xml"]
    changes = {"platoons.p.gains": {"xi": 3}, "platoons.p.cars.2.controller": "ploeg"}
    results = simulate("freeway", changes | {"time": 0.1, "sumo.options": options})
    assert results.run["gains"]["p.1"] == {"xi": 3, "omega_n": 0.2, "c1": 0.5}
    assert results.run["gains"]["p.2"] == {"kp": 0.2, "kd": 0.7}
    header = (results.folder / "sumo/t.xml").read_text()
    assert f'<seed value="{results.run["sumo_seed"]}"/>' in header
