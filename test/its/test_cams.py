"""When CAMs are sent, and what their receivers get."""

import itertools
import math
from collections import Counter

import pytest

from colossumo_ros.core.radio_settings import AdaptiveSettings, ReactiveSettings, V2XSettings
from colossumo_ros.core.state import State
from colossumo_ros.its.congestion import Limeric, Reactive
from colossumo_ros.radio.technologies.ieee80211p import Ieee80211p
from colossumo_ros.vehicle.its.cam_rules import CongestionLimit, Triggers
from radio.stations import stations
from support import FREEWAY, needs_ros, thorough, write

AIRTIME = Ieee80211p(V2XSettings()).airtime()

MINE = """
    from colossumo_ros import Application

    class Hearer(Application):
        def on_start(self):
            self.its.start_cams()
            self.its.listen("cam")
            self.after(2.5, self.its.stop_cams)

        def on_message(self, message):
            self.record("cam", sender=message.sender_id, cam=message.content)
            self.record("table", table=self.v2x.search())

    class OwnCam(Hearer):
        def on_start(self):
            self.v2x.broadcast("cam", {"etsi": "no"})

    class Chatty(Application):
        def on_start(self):
            self.every(0.7, lambda: self.v2x.broadcast("cam", None))
            self.its.start_cams()

    class Jammer(Application):
        def on_start(self):
            self.every(0.1, lambda: self.v2x.broadcast("noise", 0, size=self.parameters["noise"]))

    class Busy(Hearer):
        def on_start(self):
            self.its.start_cams()
            self.its.listen("cam")
            self.every(0.1, lambda: self.metric("busy", self.v2x.busy_ratio))
"""
HEARING = {"platoons.p.size": 2, "platoons.p.application": "mine.py:Hearer", "time": 3}


@pytest.fixture(autouse=True)
def _mine(tmp_path):
    write(tmp_path / "mine.py", MINE)


def intervals(motion, shortest=1, checks=60):
    """In checks, for a car whose x, y, yaw and speed at a time are `motion(time)`."""
    triggers = Triggers()
    sent = [n for n in range(checks) if triggers.fire(n, State(n / 10, *motion(n / 10)), shortest)]
    return [b - a for a, b in itertools.pairwise(sent)]


@pytest.mark.parametrize(
    ("speed", "interval"), [(0, 10), (3, 10), (10, 5), (50 / 3.6, 3), (100 / 3.6, 2), (41, 1)]
)
def test_at_a_steady_speed_it_takes_over_4_m(speed, interval):
    assert set(intervals(lambda t: (speed * t, 0, 0, speed))) == {interval}


def test_in_a_bend_it_takes_over_4_degrees_even_across_west():
    def circle(t):  # 5 m/s on a radius of 20 m is 14.3° a second
        yaw = 3 + t / 4
        return 20 * math.sin(yaw), -20 * math.cos(yaw), math.remainder(yaw, math.tau), 5

    assert set(intervals(circle)) == {3}


def test_in_braking_it_takes_over_half_a_metre_a_second_and_the_interval_holds_for_three_more():
    def stop(t):  # 0.3 m/s in each check, for 1.2 s
        t = min(t, 1.2)
        return 3.6 * t - 1.5 * t * t, 0, 0, 3.6 - 3 * t

    assert intervals(stop, checks=40) == [2] * 6 + [2] * 3 + [10, 10]


@pytest.mark.parametrize(
    ("busy", "interval"), [(0.29, 1), (0.3, 2), (0.45, 4), (0.55, 5), (0.7, 10)]
)
def test_under_load_the_reactive_state_sets_the_shortest_interval(busy, interval):
    limit = CongestionLimit(Reactive(ReactiveSettings()), AIRTIME)
    allowed = [limit.shortest(busy, 320) for _ in range(5)]
    assert allowed == [min(each, interval) for each in (2, 4, 5, 10, 10)]  # one state at a time
    assert set(intervals(lambda t: (50 * t, 0, 0, 50), allowed[-1])) == {interval}


@pytest.mark.parametrize(("busy", "interval"), [(0.2, 1), (0.65, 3), (0.9, 9)])
def test_the_adaptive_limit_settles_where_limeric_does(busy, interval):
    # The duty ends at 0.075 (0.68 - busy), from 0.0006 to 0.03, and 320 bytes take 517 µs.
    limit = CongestionLimit(Limeric(AdaptiveSettings()), AIRTIME)
    assert [limit.shortest(busy, 320) for _ in range(2000)][-1] == interval


def test_a_braking_car_goes_from_5_hz_to_10_and_then_to_1(simulate):
    results = simulate(
        "braking", {"platoons.p.size": 2, "platoons.p.application": "cam_platoon", "sumo.step": 0.1}
    )
    sent = [float(row["sent"]) for row in results.rows("packets", sender="p.0")]
    seconds = Counter(int(time) for time in sent)
    assert [seconds[n] for n in (1, 4, 6, 7, 12, 19)] == [5, 5, 10, 10, 1, 1]


@pytest.mark.parametrize("control", ["reactive", thorough("none")])
def test_on_a_loaded_channel_a_car_sends_fewer(simulate, tmp_path, control):
    scenario = stations(tmp_path, **{f"s{n}": 40 + n for n in range(60)})
    changes = {f"roadside.s{n}.application": "mine.py:Jammer" for n in range(60)}
    changes |= {"platoons.p": {"size": 2, "speed": 41, "position": 70, "controller": "acc"}}
    changes |= {"platoons.p.application": "mine.py:Busy", "time": 4, "parameters": {"noise": 1400}}
    changes |= {"v2x": {"model": "80211p", "level": "packet", "congestion_control": control}}
    results = simulate(scenario, changes)
    sent = [float(row["sent"]) for row in results.rows("packets", sender="p.0", type="cam")]
    gaps = {round(b - a, 2) for a, b in itertools.pairwise(sent) if a > 1}
    assert gaps == {0.1} if control == "none" else max(gaps) >= 0.2


def test_a_receiver_gets_the_state_in_the_standards_resolution(simulate):
    changes = {"platoons.p.cars.0.type": "truck", "platoons.p.speed": 22.2222, "sample_rate": 100}
    results = simulate("sine", HEARING | changes | {"packet_log": "content"})
    true = {float(row["time"]): row for row in results.rows("vehicles", vehicle="p.0")}
    cams = [event["cam"] for event in results.events("cam", vehicle="p.1")]
    assert [cam["time"] for cam in cams] == [round(0.01 + 0.2 * n, 2) for n in range(13)]
    for cam, event in zip(cams, results.events("table", vehicle="p.1"), strict=True):
        row, entry = true[cam["time"]], event["table"]["p.0"]
        assert (cam["x"], cam["y"]) == pytest.approx((float(row["x"]), float(row["y"])), abs=0.007)
        assert cam["speed"] == round(float(row["speed"]), 2) == entry["velocity"]["x"]
        assert entry["position"] == {"x": cam["x"], "y": cam["y"]}
    trip = results.rows("trips", vehicle="p.0")[0]
    sizes = cams[0]["length"], cams[0]["width"]
    assert sizes == pytest.approx((float(trip["length"]), float(trip["width"])), abs=0.051)
    assert (cams[0]["station_type"], cams[0]["station"]) == ("heavy_truck", 1001)
    assert [cam["path"] is not None for cam in cams] == [n % 3 == 0 for n in range(13)]
    assert cams[12]["path"] == [[cams[n]["x"], cams[n]["y"]] for n in (6, 0)]
    plain = [int(row["size"]) for row in results.rows("packets", sender="p.0")]
    assert plain[:4] == [87, 85, 85, 96]

    signing = changes | {"packet_log": "content", "v2x.signature_overhead": True}
    rows = simulate("sine", HEARING | signing).rows("packets", sender="p.0")
    added = [int(row["size"]) - size for row, size in zip(rows, plain, strict=True)]
    assert added == [93 if n % 5 else 235 for n in range(13)]


def test_an_applications_own_type_of_the_same_name_is_left_alone(simulate, tmp_path):
    write(tmp_path / "mine.py", MINE.replace("self.v2x.search()", "0"))
    results = simulate("sine", HEARING | {"platoons.p.application": "mine.py:OwnCam", "time": 0.1})
    assert [event["cam"] for event in results.events("cam")] == [{"etsi": "no"}] * 2


def test_a_projection_that_cannot_be_used_stops_only_those_that_need_it(simulate, tmp_path):
    scenario = stations(tmp_path, a=0)
    network = tmp_path / "odd.net.xml"
    network.write_text(FREEWAY.read_text().replace('"!"', '"+proj=utm +zone=32 +datum=WGS84"'))
    changes = {"sumo": {"network": str(network), "origin": {"lon": 1, "lat": 2}}, "time": 0.2}
    simulate(scenario, changes)
    failed = simulate(scenario, changes | {"roadside.a.application": "cam"}, "failed")
    assert "need places on Earth, but sumo.origin is for" in failed.summary["error"]


def test_a_platoon_holds_its_gaps_less_well_on_cams_than_on_beacons(simulate):
    changes = {"time": 15, "platoons.p.size": 3}
    on_cams = simulate("cam_platoon", changes)
    on_beacons = simulate("cam_platoon", changes | {"platoons.p.application": "cacc"})
    worst = max(abs(gap - 5) for car in ("p.1", "p.2") for gap in on_cams.column(car, "gap"))
    assert on_cams.summary["max_gap_error"] == pytest.approx(worst, abs=0.01)
    assert 3 * on_beacons.summary["max_gap_error"] < worst < 1.5


@needs_ros
@pytest.mark.parametrize(
    ("scenario", "time"), [("cam_platoon", 1), thorough("glosa", 25), thorough("hazard", 35)]
)
def test_results_are_the_same_on_the_graph_and_with_a_capture(simulate, run, scenario, time):
    pytest.importorskip("pycrate_core")
    local = simulate(scenario, {"time": time, "parameters.etsi": True, "packet_log": "content"})
    flags = ["--set=parameters.etsi=true", "--set=packet_log=content", "--hosts=2", "--pcap"]
    graph = run(scenario, "--time", time, *flags)
    assert len(local.rows("packets", fate="delivered")) > 10
    for table in ("vehicles", "packets", "events", "delivery"):
        file = f"{table}.csv"
        assert (graph.folder / file).read_bytes() == (local.folder / file).read_bytes(), file
    assert (graph.folder / "packets.pcap").stat().st_size > 85 * local.summary["packets_sent"]


@pytest.mark.parametrize("step", [0.1, 0.5, 1])
def test_the_rate_of_cams_does_not_depend_on_sumos_step(simulate, step):
    """At 25 m/s a car has moved over 4 m at every second check."""
    changes = {"platoons.p.size": 1, "platoons.p.speed": 25, "platoons.p.application": "cam"}
    changes |= {"sumo.step": step, "time": 12, "warm_up": 2}
    assert simulate("freeway", changes).summary["packets_sent"] == pytest.approx(5 * 10, abs=1)
