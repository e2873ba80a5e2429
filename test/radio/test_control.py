"""Applications set a packet's power and data rate, and read the signal of what arrives."""

import json
import math
from statistics import mean, stdev

import pytest

from manual import blocks
from radio.bench import Bench, Send
from radio.ring import ring_scenario
from radio.stations import stations
from support import ROOT, needs_ros, write

MINE = """
    import numpy as np
    from colossumo_ros import Application

    class Mine(Application):
        def on_start(self):
            self.v2x.listen("x")
            if self.vehicle.id == "a":
                self.every(0.1, self.speak)

        def speak(self):
            given = self.parameters.get("controls", {})
            self.v2x.broadcast("x", 0, **{"size": 190} | given)
            if self.parameters.get("also"):
                self.v2x.send("b", "x", 1, tx_power=np.float32(30), data_rate=12, one_shot=1)

        def on_message(self, message):
            self.record("heard", rssi=message.rssi, sinr=message.sinr)
"""


def loss(distance):
    """The default law beyond its breakpoint."""
    return 40 * math.log10(distance) + 7.56 + 2.7 * math.log10(5.89)


@pytest.fixture
def scenario(tmp_path):
    def scenario(**places):
        file = stations(tmp_path, a=0, **places)
        write(tmp_path / "chat.py", MINE.replace("Mine", "Chat"))
        return file

    return scenario


def heard(results, vehicle, key):
    return [event[key] for event in results.events("heard", vehicle=vehicle)]


@pytest.mark.parametrize(("model", "noise"), [("80211p", -95), ("cv2x", -101.99)])
@pytest.mark.parametrize(("power", "reached"), [(None, "bc"), (10, "b"), (33, "bcd")])
def test_received_power_is_that_sent_less_the_path_loss(
    simulate, scenario, model, noise, power, reached
):
    places = {"b": 100, "c": 220, "d": 450}
    changes = {"v2x": {"model": model, "level": "packet", "shadowing": 0}, "time": 0.5}
    results = simulate(
        scenario(**places), changes | {"parameters": {"controls": {"tx_power": power}}}
    )
    assert "".join(name for name in places if heard(results, name, "rssi")) == reached
    for name in reached:
        rssi = (power or 23) - loss(places[name])
        assert mean(heard(results, name, "rssi")) == pytest.approx(rssi, abs=0.01)
        assert mean(heard(results, name, "sinr")) == pytest.approx(rssi - noise, abs=0.02)


def test_the_sinr_counts_a_hidden_sender_at_its_own_power():
    bench = Bench({"a": 0, "b": 100, "c": 400}, ["b"])
    bench.run(Send("a"), Send("c", 1200, controls={"tx_power": 15}))
    floor = 10 * math.log10(10 ** ((15 - loss(300)) / 10) + 10**-9.5)
    (link,) = [link for link in bench.links if link.received]
    assert link.sinr == pytest.approx(23 - loss(100) - floor, abs=0.02)


def test_a_packets_data_rate_sets_its_airtime_and_its_errors():
    bench = Bench({"a": 0, "b": 250}).run(Send("a", controls={"data_rate": 18}), steps=400)
    assert {frame.end - frame.start for frame in bench.frames} == {40 + 8 * 13}
    eb_n0 = 23 - loss(250) + 95 + 10 * math.log10(10 / 18)
    assert bench.share("a", "b") == pytest.approx(0.6 * (eb_n0 - 5) / 5, abs=0.07)


@pytest.mark.parametrize(
    ("model", "setting", "distance"),
    [
        ("80211p", {"tx_power": 10}, 130),
        ("80211p", {"data_rate": 27}, 220),
        ("cv2x", {"tx_power": 33}, 700),
    ],
)
def test_in_an_analytical_model_a_packets_setting_acts_as_the_scenarios_does(
    simulate, scenario, model, setting, distance
):
    file = scenario(b=distance, far=1050)
    changes = {"sumo.step": 0.1, "time": 30, "v2x": {"model": model}}
    usual = simulate(file, changes)
    own = simulate(file, changes | {"parameters": {"controls": setting}})
    everyones = simulate(file, changes | {"v2x": {"model": model} | setting})
    for name in ("b", "far"):
        expected = heard(everyones, name, "rssi")
        assert len(heard(own, name, "rssi")) == pytest.approx(len(expected), abs=4)
    assert len(own.rows("packets")) == len(everyones.rows("packets"))
    assert abs(len(heard(own, "b", "rssi")) - len(heard(usual, "b", "rssi"))) > 80


def test_an_analytical_signal_is_shadowed_and_never_below_the_threshold(simulate, scenario):
    changes = {"sumo.step": 0.1, "time": 50, "v2x.model": "80211p"}
    results = simulate(scenario(b=100, c=290), changes)
    near = heard(results, "b", "rssi")
    assert (mean(near), stdev(near)) == pytest.approx((23 - loss(100), 3), abs=0.4)
    assert -85.1 < min(heard(results, "c", "rssi")) < -84
    assert set(heard(results, "b", "sinr")) == {None}


def test_the_ideal_channel_has_no_signal(simulate, scenario):
    results = simulate(scenario(b=100), {"time": 0.2})
    assert {*heard(results, "b", "rssi"), *heard(results, "b", "sinr")} == {None}


@pytest.mark.parametrize(
    ("model", "controls", "reason"),
    [
        ("ideal", {"tx_power": 10}, "cannot set a packet's tx_power"),
        ("cv2x", {"data_rate": 6}, "cannot set a packet's data_rate"),
        ("80211p", {"tx_power": 200}, "from 0 to 33 dBm"),
        ("80211p", {"tx_power": "10"}, "a tx_power is a number"),
        ("80211p", {"data_rate": 6e6}, "one of 3, 4.5, 6"),
    ],
)
def test_what_a_radio_cannot_do_is_refused(simulate, scenario, model, controls, reason):
    changes = {"v2x.model": model, "parameters": {"controls": controls}}
    assert reason in simulate(scenario(), changes, "failed").summary["error"]


@needs_ros
@pytest.mark.thorough
def test_a_graph_gives_the_same_signals(simulate, run, scenario):
    file = scenario(b=150, c=250)
    changes = {
        "v2x": {"model": "80211p", "level": "packet"},
        "time": 1,
        "parameters": {"also": True},
    }
    local = simulate(file, changes)
    graph = run(file, "--hosts", 2, *(f"--set={k}={json.dumps(v)}" for k, v in changes.items()))
    assert len(set(heard(local, "b", "rssi"))) == 2
    assert graph.events("heard") == local.events("heard")


def test_the_manuals_power_control_lowers_the_load_in_a_dense_ring(simulate, tmp_path):
    page = (ROOT / "docs/packet-level.md").read_text()
    (example,) = [text for _, text in blocks(page) if text.startswith("# quiet.py")]
    write(tmp_path / "quiet.py", example)
    changes = {"v2x": {"model": "80211p", "level": "packet"}, "equipped.application": "quiet.py"}
    results = simulate(ring_scenario(tmp_path, 400, 0.2), changes | {"time": 3})
    loads = [float(row["busy_ratio"]) for row in results.rows("load")]
    assert (max(loads), loads[-1]) == pytest.approx((0.55, 0.3), abs=0.04)


@pytest.mark.parametrize("model", ["80211p", "cv2x"])
def test_in_an_analytical_model_quiet_radios_load_the_channel_less(simulate, tmp_path, model):
    write(
        tmp_path / "mine.py",
        MINE.replace('self.vehicle.id == "a"', "True").replace('listen("x"', 'listen("y"'),
    )
    file = ring_scenario(tmp_path, 300, 0.2)
    changes = {"v2x.model": model, "equipped.application": "mine.py", "time": 1.5, "warm_up": 0.5}

    def near(more):
        rows = simulate(file, changes | more).rows("delivery")[1:4]
        return [int(row["received"]) / int(row["attempted"]) for row in rows]

    own = near({"parameters": {"controls": {"tx_power": 10}}})
    assert own == pytest.approx(near({"v2x.tx_power": 10}), abs=0.02)
