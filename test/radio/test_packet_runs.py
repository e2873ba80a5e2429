"""Whole runs at packet level."""

import subprocess
import sys
from collections import Counter
from itertools import pairwise
from statistics import mean

import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.report.run_report import draw_run
from radio.ring import CIRCLE, errors_at_packet_level, reference_curves, ring_scenario
from radio.stations import delays, fates, stations
from support import third_party, thorough, write

PACKET = {"v2x.model": "80211p", "v2x.level": "packet"}
MINE = """
    import numpy as np
    from colossumo_ros import Application, Channel

    class Timed(Application):
        def on_start(self):
            self.every(0.1, lambda: self.record("periodic"))
            self.after(0.5, lambda: self.every(0.1, lambda: self.v2x.broadcast("x", 0)))

    class Meter(Application):
        def on_start(self):
            self.every(0.1, self.tick)

        def tick(self):
            self.v2x.broadcast("beacon", 0, priority=self.parameters.get("priority", "video"))
            self.record("sensed", ratio=self.v2x.busy_ratio)

    class Shield(Channel):
        def attenuation(self, links):
            return np.where((links.sender == "a") & (links.receiver == "c"), 60, 0)

        def transmit(self, links):
            return np.where(links.sender == "c", np.inf, 0.03)

    class Wrong(Channel):
        def attenuation(self, links):
            return np.nan
"""


@pytest.fixture(autouse=True)
def _mine(tmp_path):
    write(tmp_path / "mine.py", MINE)


def running(name, *vehicles):
    return {f"roadside.{vehicle}.application": f"mine.py:{name}" for vehicle in vehicles}


@pytest.mark.parametrize(
    ("curve", "most"),
    [
        ("p_0.12_10Hz_23dBm_500B_6M", 1.5),
        thorough("p_0.06_25Hz_23dBm_500B_18M", 1.5),
        thorough("c_0.2_10Hz_20dBm_190B_S4", 2.5),
    ],
)
def test_a_ring_road_matches_a_published_curve(simulate, tmp_path, curve, most):
    rows = reference_curves(third_party("pdr-reference.csv"))[curve]
    error, load = errors_at_packet_level(rows, simulate, tmp_path, 4000, seconds=2)
    assert error < most
    assert load is None or 0.85 < load < 1.15


@pytest.mark.parametrize(("cars", "in_ns3"), [(60, 0.052), (240, 0.218)])
def test_the_busy_ratio_on_a_circle_is_that_of_ns3(simulate, tmp_path, cars, in_ns3):
    changes = {"v2x": CIRCLE, "time": 2, "warm_up": 0.2}
    summary = simulate(ring_scenario(tmp_path, cars, cars / 2000), changes).summary
    assert summary["busy_ratio"] == pytest.approx(in_ns3, rel=0.05)


def test_timers_get_phases_and_a_run_warns_of_radios_that_send_together(simulate, tmp_path):
    places = {f"n{number}": 5 * number for number in range(40)}
    scenario, changes = stations(tmp_path, **places), PACKET | {"time": 1}
    spread = simulate(scenario, changes)
    assert spread.summary["warnings"] == []
    steps = Counter(row["sent"] for row in spread.rows("packets", receiver="n0"))
    assert max(steps.values()) < 11
    together = simulate(scenario, changes | running("Timed", *places))
    assert "most radios send at the same moments" in together.summary["warnings"][0]
    assert together.summary["access_delay_p99"] > 2 * spread.summary["access_delay_p99"]
    times = [event["time"] for event in together.events("periodic", vehicle="n7")]
    assert {round(later - sooner, 6) for sooner, later in pairwise(times)} == {0.1}
    analytical = simulate(scenario, {"v2x.model": "80211p", "time": 0.1})
    assert {row["sent"] for row in analytical.rows("packets")} == {"0.01"}


def test_an_application_reads_the_busy_ratio_where_it_is_measured(simulate, tmp_path):
    scenario = stations(tmp_path, a=0, b=50, far=900)
    changes = running("Meter", "a", "b", "far") | {"sumo.step": 0.1, "time": 2, "warm_up": 0.2}
    results = simulate(scenario, PACKET | changes)
    read = {event["vehicle"]: event["ratio"] for event in results.events("sensed")}
    assert read == pytest.approx({"a": 0.00704, "b": 0.00704, "far": 0.00352})
    assert results.summary["busy_ratio"] == pytest.approx(mean(read.values()))
    assert "measures the busy ratio" in simulate(scenario, changes, "failed").summary["error"]
    wrong = PACKET | changes | {"parameters": {"priority": "urgent"}}
    assert "a priority is one of voice," in simulate(scenario, wrong, "failed").summary["error"]


def test_the_channels_figures_agree_with_packets_csv(simulate, tmp_path):
    changes = PACKET | {"v2x.model": "cv2x", "sumo.step": 0.001, "v2x.message_loss_rate": 0.3}
    results = simulate(stations(tmp_path, a=0, b=100, c=900), changes | {"time": 4})
    rows = results.rows("packets")
    counted = Counter()
    for row in results.rows("fates"):
        counted[row["fate"]] += int(row["links"])
    assert counted == Counter(row["fate"] for row in rows)
    assert counted.keys() >= {"delivered", "weak_signal", "loss"}
    gaps = Counter()
    for sender, receiver in ("ab", "ba"):
        heard = results.rows("packets", sender=sender, receiver=receiver, fate="delivered")
        times = [float(row["received"]) for row in heard]
        gaps.update(round(later - sooner, 3) for sooner, later in pairwise(times))
    waits = results.rows("waits", kind="reception_gap")
    assert {float(row["seconds"]): int(row["count"]) for row in waits} == gaps
    assert results.summary["reception_gap_p99"] == max(gaps)
    # A packet is handed over within its step, and is on the air for a millisecond.
    waits = results.rows("waits", kind="access_delay")
    waited = {int(float(row["seconds"]) * 1000) + 2 for row in waits}
    assert {round(delay * 1000) for delay in delays(results)} <= waited | {w - 1 for w in waited}
    assert 0.002 <= min(delays(results)) < max(delays(results)) <= 0.101


@pytest.mark.thorough
def test_the_report_shows_the_channel(simulate, tmp_path):
    results = simulate(stations(tmp_path, a=0, b=100, c=900), PACKET | {"time": 1})
    page = draw_run(results.folder).read_text()
    for name in ("load", "losses", "access_delay", "reception_gaps"):
        assert f"figures/{name}.pdf" in page
    assert "Channel busy ratio" in page


def test_a_users_channel_adds_to_a_bundled_model(simulate, tmp_path):
    scenario = stations(tmp_path, a=0, b=20, c=40)
    results = simulate(scenario, PACKET | {"v2x.channel": "mine.py:Shield", "time": 1})
    usual = {ends: Counter(each).most_common(1)[0][0] for ends, each in fates(results).items()}
    assert [usual[tuple(ends)] for ends in ("ab", "bc", "ac", "ca")] == [
        *("delivered", "delivered", "weak_signal", "channel")
    ]
    assert set(delays(results)) <= {0.031, 0.032}
    failed = simulate(scenario, PACKET | {"v2x.channel": "mine.py:Wrong"}, "failed")
    assert "attenuation must return" in failed.summary["error"]


def test_it_adds_to_an_analytical_model_too(simulate, tmp_path):
    late = "from colossumo_ros import Channel\nclass Late(Channel):\n  transmit = lambda *_: 0.05"
    write(tmp_path / "late.py", late)
    changes = {"v2x.model": "80211p", "v2x.channel": "late.py:Late", "time": 1}
    results = simulate(stations(tmp_path, a=0, b=20, c=900), changes)
    assert (set(delays(results)), set(fates(results)["a", "c"])) == ({0.06}, {"weak_signal"})


def test_impairments_come_on_top(simulate, tmp_path):
    outages = [{"vehicles": ["c"], "start": 0.5}]
    changes = {"v2x.outages": outages, "v2x.communication_range": 100, "v2x.bandwidth_limit": 0.076}
    changes |= {"v2x.time_delay": 0.01, "time": 1.5, "warm_up": 0.7}
    results = simulate(stations(tmp_path, a=0, b=20, c=40, d=150), PACKET | changes)
    assert (fates(results)["a", "d"][-1], fates(results)["c", "a"][-1]) == ("range", "outage")
    assert set(delays(results)) <= {0.031, 0.032}  # 20 ms at the limit, 10 added, and its frame
    assert float(results.rows("load")[-1]["highest"]) == pytest.approx(3 * 0.00352, abs=0.001)


def test_settings_that_cannot_act_are_named(simulate, tmp_path):
    scenario = stations(tmp_path, a=0)
    changes = {"v2x.level": "packet", "v2x.propagation": "urban", "time": 0.1}
    assert [text.split()[0] for text in simulate(scenario, changes).summary["warnings"]] == [
        *("v2x.level", "v2x.propagation")
    ]
    with pytest.raises(InputError, match=r"attenuation of Shield needs `v2x.level: packet`"):
        simulate(scenario, {"v2x.channel": "mine.py:Shield"})
    with pytest.raises(InputError, match=r"v2x.propagation cannot be 'urbane'"):
        simulate(scenario, {"v2x.propagation": "urbane"})


def test_another_run_does_not_load_the_compiler():
    code = """
import sys, colossumo_ros
colossumo_ros.run("freeway", set={"v2x.model": "80211p"}, time=0.1)
sys.exit("numba" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], timeout=100).returncode == 0
