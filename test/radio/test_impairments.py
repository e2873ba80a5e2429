"""Each impairment, measured in a run's results against its setting."""

import itertools
import re
from statistics import mean, stdev

import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.radio.technologies.registry import technology_of
from colossumo_ros.scenario.loading import load_scenario
from radio.ring import delivery_ratios
from radio.stations import delays, fates, stations
from support import FREEWAY, third_party, write

LONG = {"sumo.step": 0.1, "time": 100}
BLOCK = """
v2x:
  communication_range: 35.0
  loc_noise: 0.1
  time_delay: 0.1
  message_loss_rate: 0.05
  bandwidth_limit: 10.0
  platoon:
    leader_range: 50.0
    update_frequency: 10
"""


@pytest.fixture
def three(tmp_path):
    return stations(tmp_path, a=0, b=30, c=70)


def bursts(links):
    runs = (run for link in links.values() for run in itertools.groupby(link))
    return [len(list(packets)) for fate, packets in runs if fate == "loss"]


def test_ideal_delivers_everything_in_one_step_at_any_distance(simulate, tmp_path):
    results = simulate(stations(tmp_path, a=0, b=40_000))
    assert results.summary["delivery_ratio"] == 1
    assert delays(results) == [0.01] * 100


def test_range_starts_from_35_m_and_a_tenth_of_a_second(simulate, tmp_path):
    results = simulate(stations(tmp_path, a=0, b=35, c=70.1), {"v2x.model": "range"})
    heard = {link for link, its in fates(results).items() if set(its) == {"delivered"}}
    assert heard == {("a", "b"), ("b", "a")}
    assert set(fates(results)["b", "c"]) == {"range"}
    assert set(delays(results)) == {0.1}


def test_a_leader_reaches_50_m_and_a_longer_platoon_is_warned_of(simulate):
    results = simulate("sine", {"v2x.model": "range", "time": 1})
    links = fates(results, type="beacon")
    assert set(links["p.0", "p.5"]) == {"delivered"}  # at 45 m
    assert set(links["p.0", "p.6"]) == {"range"}
    (warning,) = results.summary["warnings"]
    assert re.search(r"63 m long.* 50 m.* p\.6 .*leader_range", warning)

    longer = simulate("sine", {"v2x.model": "range", "v2x.platoon.leader_range": 70, "time": 1})
    assert set(fates(longer, type="beacon")["p.0", "p.7"]) == {"delivered"}
    assert not longer.summary["warnings"]


@pytest.mark.parametrize("model", ["80211p", "cv2x", "trace"])
def test_impairments_add_to_any_model(simulate, three, model):
    v2x = {"communication_range": 50, "message_loss_rate": 0.3, "time_delay": 0.5}
    results = simulate(three, LONG | {"v2x": {"model": model, **v2x}})
    links = fates(results)
    assert set(links["a", "c"]) == {"range"}
    assert links["a", "b"].count("loss") / len(links["a", "b"]) == pytest.approx(0.3, abs=0.05)
    if model == "trace":  # Colosseum's least delay is about 15 ms
        assert 0.51 < min(delays(results)) < 0.53
    else:
        assert min(delays(results)) == 0.5


@pytest.mark.parametrize(("length", "expected"), [(None, 1 / 0.8), (1, 1), (5, 5)])
@pytest.mark.thorough
def test_loss_has_its_rate_and_its_burst_length(simulate, three, length, expected):
    changes = {"v2x.message_loss_rate": 0.2, "v2x.burst_length": length, "time": 800}
    results = simulate(three, LONG | changes)
    assert results.summary["delivery_ratio"] == pytest.approx(0.8, abs=0.02)
    assert mean(bursts(fates(results))) == pytest.approx(expected, rel=0.1)
    links = fates(results)
    both = [
        one == other == "loss" for one, other in zip(links["a", "b"], links["a", "c"], strict=True)
    ]
    assert mean(both) == pytest.approx(0.2**2, abs=0.02)  # receivers lose independently


@pytest.mark.parametrize(
    ("delay", "expected"), [(None, 0.01), (0, 0.001), (0.004, 0.004), (0.07, 0.07), (0.0701, 0.071)]
)
@pytest.mark.parametrize("reach", [None, 100])
def test_delay_is_rounded_up_to_milliseconds(simulate, three, delay, expected, reach):
    results = simulate(
        three, {"v2x.time_delay": delay, "v2x.communication_range": reach, "time": 1}
    )
    assert set(delays(results)) == {expected}


def test_a_short_time_to_send_comes_on_top_of_the_usual_delay(simulate, three):
    results = simulate(three, {"v2x.bandwidth_limit": 190 * 8 / 0.004 / 1e6, "time": 1})
    assert set(delays(results)) == {0.014}


def test_bandwidth_limits_the_throughput_and_the_queue_is_bounded(simulate, three):
    packet_time = 190 * 8 / 7600  # twice the time between packets
    results = simulate(three, {"v2x.bandwidth_limit": 0.0076, "v2x.time_delay": 0, "time": 30})
    waits = delays(results, sender="a", receiver="b")
    assert len(waits) == pytest.approx(30 / packet_time, abs=1)
    assert waits[:3] == [0.2, 0.3, 0.4]
    assert max(waits) == pytest.approx(1 + packet_time, abs=0.101)
    assert set(fates(results)["a", "b"]) == {"delivered", "queue"}


@pytest.mark.parametrize(
    ("where", "cut_off"),
    [
        ({}, "abc"),
        ({"vehicles": ["b"]}, "b"),
        ({"position": {"x": 60, "y": 0}, "radius": 20}, "c"),
        ({"position": {"x": 60, "y": 0}, "radius": 40, "vehicles": ["a", "b"]}, "b"),
    ],
)
def test_an_outage_takes_exactly_its_time_vehicles_and_area(simulate, three, where, cut_off):
    rows = simulate(three, {"v2x.outages": [{"start": 1.01, "end": 2.01, **where}]}).rows("packets")
    assert len(rows) == 300
    for row in rows:
        out = 1.01 <= float(row["sent"]) < 2.01 and {row["sender"], row["receiver"]} & {*cut_off}
        assert row["fate"] == ("outage" if out else "delivered")


def test_a_car_drives_through_an_area_of_outage(simulate):
    outage = {"position": {"x": 150, "y": -8}, "radius": 20}
    results = simulate("freeway", {"v2x.outages": [outage], "time": 8, "platoons.p.size": 2})
    links = fates(results, type="beacon")
    assert [fate for fate, _ in itertools.groupby(links["p.0", "p.1"])] == [
        "delivered",
        "outage",
        "delivered",
    ]
    # Either car silences the link, and they are 9 m apart.
    assert links["p.0", "p.1"].count("outage") == pytest.approx((40 + 9) / 2.778, abs=1.5)


@pytest.mark.parametrize(("speed_noise", "expected"), [(None, 0.2), (0.7, 0.7), (0, 0)])
def test_noise_is_on_what_a_car_reports(simulate, tmp_path, speed_noise, expected):
    write(
        tmp_path / "noisy.py",
        """
        from colossumo_ros import Application

        class Noisy(Application):
            def on_start(self):
                self.v2x.listen("position")
                self.every(0.1, self.v2x.update_info)

            def on_message(self, message):
                self.record("heard", **message.content)
        """,
    )
    changes = {f"roadside.{name}.application": "noisy.py:Noisy" for name in "ab"}
    changes["v2x"] = {"loc_noise": 2, "yaw_noise": 0.05, "speed_noise": speed_noise}
    heard = simulate(stations(tmp_path, a=0, b=30), LONG | changes).events("heard", vehicle="a")
    x, y = ([event["position"][axis] for event in heard] for axis in "xy")
    assert (mean(x), mean(y)) == pytest.approx((30, 0), abs=0.25)
    assert (stdev(x), stdev(y)) == pytest.approx((2, 2), rel=0.1)
    assert stdev(event["heading"] for event in heard) == pytest.approx(0.05, rel=0.1)
    assert stdev(event["velocity"]["x"] for event in heard) == pytest.approx(expected, rel=0.1)


def test_nothing_bypasses_the_radio(simulate):
    clear = simulate("braking", {"time": 10}).summary
    lost = simulate("braking", {"time": 10, "v2x.message_loss_rate": 1})
    assert clear["collisions"] == 0
    assert lost.summary["delivery_ratio"] == 0
    assert set(delivery_ratios(lost).values()) == {0}
    assert lost.summary["collisions"] > 0
    assert lost.summary["max_gap_error"] > 3 * clear["max_gap_error"]


@pytest.mark.parametrize("form", ["indented", "flat", "original"])
def test_the_documents_block_works_as_pasted(simulate, tmp_path, form):
    block = re.sub(r"(?m)^ +", "", BLOCK) if form == "flat" else BLOCK
    if form == "original":
        text = third_party("../reference/v2x-manager-api.txt").read_text()
        block = text[text.index("\nv2x:") : text.index("def apply_communication_noise")]
    file = write(tmp_path / "pasted.yaml", f"sumo: {{network: {FREEWAY}}}\ntime: 2\n{block}")
    results = simulate(file)
    links = fates(results, type="beacon")
    assert set(links["p.0", "p.7"]) == {"range"}
    assert "delivered" in links["p.0", "p.5"]
    assert results.rows("packets", fate="loss")
    assert set(delays(results)) == {0.101}  # the time to send 190 bytes begins another millisecond


@pytest.mark.parametrize(
    ("v2x", "message"),
    [
        ({"model": "802.11p"}, "v2x.model: .* did you mean '80211p'"),
        ({"model": "C-V2X"}, "did you mean 'cv2x'"),
        ({"message_loss_rate": 5}, "v2x.message_loss_rate"),
        ({"message_loss_rate": 0.9, "burst_length": 2}, "burst_length of at least 9$"),
        ({"subchannels": 3}, "v2x.subchannels"),
        ({"outages": [{"start": 2, "end": 1}]}, "cannot end before"),
        ({"outages": [{"radius": 5}]}, "both a position and a radius"),
        ({"outages": [{"vehicles": ["p1"]}]}, r"outages\[0\].* did you mean 'p.1'"),
        ({"outages": [{"position": {"lon": 6, "lat": 49}, "radius": 5}]}, "no projection"),
    ],
)
def test_bad_settings_are_refused_before_the_run(simulate, tmp_path, v2x, message):
    with pytest.raises(InputError, match=message):
        simulate("freeway", {"v2x": v2x})
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"v2x.tx_power": 10}, "v2x.tx_power has no effect"),
        ({"v2x.trace": "logs"}, "v2x.trace has no effect"),
        ({"v2x.burst_length": 3}, "v2x.burst_length has no effect"),
        ({"v2x.platoon.leader_range": 20}, "leader_range has no effect"),
        (
            {"v2x": {"model": "cv2x", "propagation": "winner"}, "parameters.beacon_bytes": 500},
            "190 bytes, not 500",
        ),
        ({"v2x.model": "80211p", "platoons.p.size": 40}, "raise v2x.tx_power"),
        ({"traffic.f": {}, "v2x.outages": [{"vehicles": ["f.99"]}]}, "no such vehicle"),
    ],
)
def test_a_setting_that_would_mislead_is_warned_of(simulate, changes, warning):
    (given,) = simulate("freeway", {"time": 0.1} | changes).summary["warnings"]
    assert warning in given


def test_zero_overrides_a_models_default():
    changes = {"v2x.model": "range", "v2x.time_delay": 0, "v2x.communication_range": 0}
    v2x = technology_of(load_scenario("freeway", changes).v2x).settings
    assert (v2x.delay, v2x.reach, v2x.leader_reach) == (0, 0, 50)
