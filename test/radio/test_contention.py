"""The `80211p` and `cv2x` models."""

from statistics import mean

import numpy as np
import pytest

from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.technologies.cv2x import Cv2x
from colossumo_ros.radio.technologies.ieee80211p import Ieee80211p
from radio.ring import HARDEST_CURVE, delivery_ratios, error_in_points, reference_curves
from radio.stations import fates, stations
from support import third_party


@pytest.mark.thorough
def test_ring_roads_match_the_published_curves(simulate, tmp_path):
    errors = {
        name: error_in_points(rows, simulate, tmp_path, circumference=4000, rounds=6)
        for name, rows in reference_curves(third_party("pdr-reference.csv")).items()
    }
    assert len(errors) == 29
    assert mean(errors.values()) < 2
    assert errors.pop(HARDEST_CURVE) < 8
    assert max(errors.values()) < 4, errors


@pytest.mark.parametrize(
    ("technology", "losses"),
    [
        (Ieee80211p(V2XSettings()), [81.80, 89.64, 101.68, 108.72, 117.60]),
        (Cv2x(V2XSettings()), [81.80, 89.64, 101.68, 108.72, 117.60]),
        (Cv2x(V2XSettings(propagation="winner")), [81.83, 87.85, 95.59, 102.64, 111.51]),
    ],
)
def test_path_loss_is_winner_b1(technology, losses):
    distances = np.array([50.0, 100, 200, 300, 500])
    assert technology.budget().path_loss(distances) == pytest.approx(losses, abs=0.01)


@pytest.mark.parametrize("power", [0, 23, 33])
@pytest.mark.parametrize(
    ("model", "option"),
    [(Ieee80211p, {"data_rate": 3}), (Ieee80211p, {"data_rate": 27}), (Cv2x, {"subchannels": 2})],
)
def test_overload_stays_a_probability_and_never_helps(model, option, power):
    technology = model(V2XSettings(tx_power=power, **option)).model_for()
    airtime = technology.airtime(190)
    for rate in (0.1, 10, 100_000):
        densities = [1e-6, *np.geomspace(0.1, 50, 12)]
        curves = np.array([technology.undisturbed(b, rate, airtime, 1) for b in densities])
        assert ((curves >= 0) & (curves <= 1)).all()
        assert (np.diff(curves, axis=0) <= 1e-9).all()


@pytest.mark.parametrize(("model", "half_way"), [("80211p", 288), ("cv2x", 395)])
def test_half_of_the_packets_arrive_where_the_signal_meets_the_threshold(
    simulate, tmp_path, model, half_way
):
    scenario = stations(tmp_path, a=0, b=20, c=half_way, far=5000)
    links = fates(simulate(scenario, {"v2x.model": model, "sumo.step": 0.1, "time": 100}))
    assert links["a", "b"].count("delivered") > 970
    assert 400 < links["a", "c"].count("delivered") < 540
    assert set(links["a", "c"]) <= {"delivered", "weak_signal", "interference"}
    assert ("a", "far") not in links


@pytest.mark.parametrize("model", ["80211p", "cv2x"])
def test_load_is_local_and_comes_from_what_is_really_sent(simulate, tmp_path, model):
    crowd = {f"n{number}": 3 * number for number in range(150)}
    scenario = stations(tmp_path, a=100, b=300, quiet_a=9100, quiet_b=9300, **crowd)
    changes = {f"roadside.{name}.application": "awareness" for name in crowd}
    changes |= {
        "v2x.model": model,
        "parameters.beacon_interval": 0.01,
        "time": 0.8,
    }

    def lost(results, sender, receiver):
        links = fates(results)
        return mean(
            fate != "delivered" for fate in links[sender, receiver] + links[receiver, sender]
        )

    busy = simulate(scenario, changes)
    assert lost(busy, "quiet_a", "quiet_b") < 0.15
    assert lost(busy, "a", "b") > 0.3
    assert "busier than its model" in busy.summary["warnings"][0]
    silenced = simulate(scenario, changes | {"v2x.outages": [{"vehicles": list(crowd)}]})
    assert lost(silenced, "a", "b") < 0.15
    assert not silenced.summary["warnings"]


def test_cars_that_come_and_go_are_heard_less_with_distance(simulate):
    flow = {"per_hour": 3000, "application": "awareness"}
    changes = {"traffic.f": flow, "platoons": {}, "v2x.model": "80211p", "sumo.step": 0.1}
    ratios = delivery_ratios(simulate("freeway", changes | {"time": 30}))
    assert ratios[50] > 0.95 > ratios[250] > 0.5 > ratios[350] > ratios[600] == 0
