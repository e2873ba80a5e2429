"""Radar noise reaches the bundled controllers, and changes nothing else about a run."""

import numpy as np
import pytest

import colossumo_ros as cs
from support import thorough

COARSE = {"sumo.step": 0.05}
SWINGS = {"platoons.p.leader": {"profile": "square", "amplitude": 5, "frequency": 0.05}}


class Fickle(cs.load_application("cacc")):
    def on_start(self):
        super().on_start()
        car = self.vehicle
        if car.id == "p.2":
            self.after(1, lambda: car.set_spacing(30))
            self.after(6, lambda: car.set_controller("ploeg"))
            self.after(9, lambda: car.set_acceleration(-1))
            self.after(10, car.release)
            self.after(12, lambda: car.set_controller("driver"))
            self.after(15, lambda: car.set_controller("flatbed"))


@pytest.mark.parametrize(
    ("scenario", "changes"),
    [
        ("freeway", COARSE | SWINGS | {"time": 20, "platoons.p.application": Fickle}),
        ("outage", COARSE | {"time": 50, "platoons.p.size": 3}),
        thorough("join", COARSE | {"maneuvers.0.position": 2, "traffic": {}}),
        thorough("mixed_traffic", {"time": 70}),
        thorough("trucks", COARSE),
        # At 18.2 s the radar loses the front car at a bend, and only SUMO's law then speeds up.
        thorough("city", COARSE | {"time": 18, "traffic": {}}),
    ],
)
def test_a_tiny_noise_gives_the_run_without_any(scenario, changes, folders):
    clean, noisy = (
        cs.run(scenario, set=changes | {"radar.gap_noise": noise}, out=next(folders))
        for noise in (0, 1e-9)
    )
    for column in "vehicle", "controller":
        assert list(noisy.vehicles[column]) == list(clean.vehicles[column])
    for column in "speed", "gap_error":
        assert noisy.vehicles[column] == pytest.approx(
            clean.vehicles[column], abs=0.01, nan_ok=True
        )
    for column in "time", "vehicle", "event":
        assert list(noisy.events[column]) == list(clean.events[column])
    assert noisy.summary["warnings"] == clean.summary["warnings"]


NOISE = {"sumo.step": 0.05, "time": 30, "sample_rate": 20, "radar.gap_noise": 0.5}


def noise_in_commands(acceleration, step):
    """Undoes the engine's lag of 0.5 s, and estimates the white noise in what is left."""
    commands = acceleration[:-1] + np.diff(acceleration) * (0.5 + step) / step
    # The median ignores real manoeuvres. It is 0.6745 deviations, and two differences give root 6.
    return np.median(np.abs(np.diff(commands, 2))) / 0.6745 / 6**0.5


@pytest.mark.parametrize(
    ("changes", "controller", "gain"),
    [
        ({"platoons.p.size": 2}, "path", 0.2**2),
        ({"platoons.p.size": 2, "v2x.message_loss_rate": 1}, "acc", 0.1 / 1.2),
    ],
)
def test_the_command_is_as_noisy_as_the_gain_on_the_gap_says(simulate, changes, controller, gain):
    results = simulate("freeway", NOISE | changes)
    assert results.rows("vehicles", vehicle="p.1")[-1]["controller"] == controller
    acceleration = results.column("p.1", "acceleration")[200:]
    assert noise_in_commands(acceleration, 0.05) == pytest.approx(0.5 * gain, rel=0.15)


def test_it_reaches_a_leader_that_has_caught_up_with_another_car(simulate):
    platoons = {
        "slow": {"size": 1, "speed": 20, "position": 200},
        "p": {"size": 1, "speed": 22, "position": 160},
    }
    clean, noisy = (
        simulate("freeway", NOISE | {"platoons": platoons, "radar.gap_noise": noise})
        for noise in (0, 0.5)
    )
    difference = np.subtract(noisy.column("p.0", "speed"), clean.column("p.0", "speed"))
    assert 0.002 < np.abs(difference).max() < 0.1
    assert noisy.column("slow.0", "speed") == clean.column("slow.0", "speed")


@pytest.mark.thorough
def test_it_reaches_the_cars_that_form_platoons(simulate):
    changes = {"time": 70, "warm_up": 0, "sample_rate": 10, "radar.gap_noise": 0.1}
    changes["traffic.cars.platooning"] = {"controller": "path", "gains": {"omega_n": 0.5}}
    rows = simulate("mixed_traffic", changes).rows("vehicles", controller="path")
    # While a car closes up, its target follows the radar, which cancels some of the noise.
    rows = [row for row in rows if row["gap"] and float(row["gap"]) < 6]
    own = [float(row["acceleration"]) for row in rows if row["vehicle"] == rows[0]["vehicle"]]
    assert noise_in_commands(own, 0.1) == pytest.approx(0.1 * 0.5**2, rel=0.25)
