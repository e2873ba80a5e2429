"""Noise and missed detections, as an application meets them."""

import numpy as np
import pytest

from support import write

READER = """
    from colossumo_ros import load_application

    class Reader(load_application("cacc")):
        def on_start(self):
            super().on_start()
            self.every(0.05, self.read)

        def read(self):
            car = self.vehicle
            assert (car.radar, car.detections) == (car.radar, car.detections)
            for seen in car.detections:
                self.record("seen", y=seen.y - car.state.y, speed=seen.speed - 20)
            self.record("radar", gap=car.radar.gap, speed=car.radar.relative_speed)
"""
ERRING = {
    "sumo.step": 0.05,
    "time": 50,
    "platoons.p": {"size": 2, "speed": 20, "cars": {"1": {"application": "reader.py"}}},
    "sensor": {"position_noise": 0.2, "speed_noise": 0.1, "miss_rate": 0.25},
    "radar": {"gap_noise": 0.1, "speed_noise": 0.05},
}


def test_errors_have_the_size_that_was_asked_for(simulate, tmp_path):
    write(tmp_path / "reader.py", READER)
    results = simulate("freeway", ERRING)
    seen, radar = results.events("seen"), results.events("radar")
    assert len(seen) / len(radar) == pytest.approx(0.75, abs=0.04)
    for rows, key, mean, deviation in [
        (seen, "y", 0, 0.2),
        (seen, "speed", 0, 0.1),
        (radar, "gap", 5, 0.1),
        (radar, "speed", 0, 0.05),
    ]:
        values = [row[key] for row in rows]
        assert np.mean(values) == pytest.approx(mean, abs=deviation / 8), key
        assert np.std(values) == pytest.approx(deviation, rel=0.1), key
    fronts = np.subtract(results.column("p.0", "x"), results.column("p.1", "x"))
    assert results.column("p.1", "gap") == pytest.approx(fronts - 4, abs=0.002)  # the true one
    assert results.summary["fallbacks"] == 0
    assert results.summary["warnings"] == []


def test_errors_follow_the_seed(simulate, tmp_path):
    write(tmp_path / "reader.py", READER)
    runs = [simulate("freeway", ERRING | {"time": 1, "seed": seed}) for seed in (1, 1, 2)]
    for event in "seen", "radar":
        first, again, other = (run.events(event) for run in runs)
        assert first == again != other


def test_radar_noise_reaches_a_controller_in_python(simulate):
    changes = {"platoons.p.controller": "python_path", "sumo.step": 0.05, "time": 10}
    results = simulate("freeway", changes | {"radar": ERRING["radar"]})
    assert 0.001 < results.summary["max_gap_error"] < 0.3
    assert results.summary["warnings"] == []
