"""The default radio is fair to both technologies, and does not upset a platoon on an empty road."""

import json
from collections import Counter
from statistics import mean

import pytest

from radio.ring import delivery_ratios, ring_scenario
from radio.stations import delays, stations
from support import colossumo, thorough, write

EIGHT = {"platoons.p.size": 8, "v2x.model": "80211p", "v2x.level": "packet"}
METER = """
    from colossumo_ros import Application

    class Meter(Application):
        def on_start(self):
            self.v2x.listen("x")
            self.every(0.1, lambda: self.v2x.broadcast("x", 0, size=190))

        def on_message(self, message):
            self.record("heard", sender=message.sender_id, rssi=message.rssi)
"""


@pytest.mark.parametrize("level", ["packet", "analytical"])
def test_both_technologies_have_the_same_path_loss(case, tmp_path, level):
    meter = str(write(tmp_path / "meter.py", METER))
    changes = {f"{who}.application": meter for who in ("roadside.a", "platoons.p")}
    changes |= {"v2x.level": level, "platoons.p.position": 150, "platoons.p.speed": 1}

    def signal(**v2x):
        results = case("unfair-default", changes | {f"v2x.{key}": v2x[key] for key in v2x})
        return mean(event["rssi"] for event in results.events("heard"))

    same = signal(model="80211p")
    assert signal(model="cv2x") == pytest.approx(same, abs=0.3)
    assert signal(model="cv2x", propagation="winner") > same + 4


def test_at_450_m_neither_delivers_most_packets(case):
    for model in ("80211p", "cv2x"):
        rows = case("unfair-default", {"v2x.model": model, "v2x.shadowing": 0}).rows("delivery")
        far = [row for row in rows if 425 <= int(row["distance"]) <= 500]
        assert far and {row["received"] for row in far} == {"0"}


@pytest.mark.parametrize("model", ["80211p", "cv2x"])
def test_a_packets_size_counts_at_both_levels_alike(simulate, tmp_path, model):
    file = ring_scenario(tmp_path, 200, 0.06)

    def at_150_m(size, **v2x):
        changes = {"v2x": {"model": model} | v2x, "parameters.beacon_bytes": size}
        return delivery_ratios(simulate(file, changes | {"time": 2.5, "warm_up": 1.5}))[150]

    large = at_150_m(700)
    assert large < at_150_m(190) - 0.05
    assert large == pytest.approx(at_150_m(700, level="packet"), abs=0.06)


@pytest.mark.thorough
@pytest.mark.parametrize(("model", "recorded"), [("cv2x", None), ("ideal", "winner")])
def test_a_run_from_when_winner_was_the_default_repeats(simulate, tmp_path, model, recorded):
    changes = {"v2x.model": model, "v2x.propagation": "winner", "time": 1}
    folder = simulate(stations(tmp_path, a=0, b=500), changes).folder
    record = json.loads((folder / "run.json").read_text())
    if not recorded:  # The first release had no such key.
        del record["scenario"]["v2x"]["propagation"]
    (folder / "run.json").write_text(json.dumps(record))
    again = tmp_path / "again"
    done = colossumo("run", folder / "run.json", "--no-ros", "--no-report", "--out", again)
    assert done.returncode == 0 and "no effect" not in done.stderr
    assert (again / "packets.csv").read_bytes() == (folder / "packets.csv").read_bytes()


def test_reactive_control_settles_since_radios_do_not_measure_in_step(case):
    summary = case("reactive-oscillates", {"sumo.step": 0.1}).summary
    # The states on either side of 0.4 offer 0.42 and 0.21. In step, it swung from 0.12 to 0.66.
    assert 0.35 < summary["busy_ratio"] < 0.42 and summary["busy_ratio_swing"] < 0.15


def test_a_swing_of_the_load_shows_in_the_summary(case):
    states = {"loads": [0.3], "intervals": [0.1, 1]}
    results = case("reactive-oscillates", {"sumo.step": 0.1, "time": 6.1, "v2x.reactive": states})
    loads = sorted(float(row["busy_ratio"]) for row in results.rows("load")[-31:])
    swing = (loads[28] + loads[29] - loads[1] - loads[2]) / 2
    assert results.summary["busy_ratio_swing"] == pytest.approx(swing, abs=1e-4)
    assert swing > 0.6


def test_cacc_keeps_ten_beacons_a_second_under_reactive_control(simulate):
    results = simulate("freeway", EIGHT | {"v2x.congestion_control": "reactive", "time": 4.3})
    rows = [row for row in results.rows("packets", type="beacon") if 1 <= float(row["sent"]) < 4]
    aired = Counter((row["sender"], row["receiver"]) for row in rows if row["fate"] != "queue")
    assert len(aired) == 13 and set(aired.values()) == {30}
    assert max(delays(results, type="beacon")) < 0.005
    assert results.summary["packets_on_air"] > 0.99 * 8 * 20 * 4.2
    assert results.summary["fallbacks"] == 0


@pytest.mark.parametrize(("seed", "time"), [(1, 15), thorough(2, 60), thorough(3, 60)])
def test_cacc_does_not_fall_back_on_an_empty_cv2x_channel(simulate, seed, time):
    changes = EIGHT | {"v2x.model": "cv2x", "seed": seed, "time": time}
    assert simulate("freeway", changes).summary["fallbacks"] == 0


@pytest.mark.thorough
def test_on_reserved_resources_it_does(simulate):
    changes = EIGHT | {"v2x.model": "cv2x", "parameters.one_shot_beacons": False, "time": 15}
    assert simulate("freeway", changes).summary["fallbacks"] > 0
