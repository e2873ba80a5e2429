"""802.11p at packet level, against values worked out by hand.

At 23 dBm a signal is -78.7 dBm at 200 m, and falls below the -85 dBm of sensing at 288 m.
Even a strong frame is lost once or twice in a thousand.
"""

from collections import Counter

import pytest

from colossumo_ros.radio.surroundings import Surroundings
from colossumo_ros.sensing.walls import Walls
from radio.bench import Bench, Send

AIRTIME, BEST_EFFORT_AIFS, SLOT = 352, 110, 13


@pytest.mark.parametrize(
    ("size", "rate", "airtime"),
    [(190, 6, 40 + 8 * 39), (500, 18, 40 + 8 * 31), (1, 4.5, 40 + 8 * 10), (2304, 3, 40 + 8 * 782)],
)
def test_a_frame_on_an_idle_channel_goes_at_once_and_lasts_its_airtime(size, rate, airtime):
    bench = Bench({"a": 0, "b": 50, "far": 300}, data_rate=rate).run(Send("a", 1000, size))
    assert [(frame.start, frame.end) for frame in bench.frames] == [(1000, 1000 + airtime)]
    assert bench.fates == {("a", "b"): ["delivered"], ("a", "far"): ["weak_signal"]}
    ratios = [bench.medium.busy_ratio(name) for name in bench.places]
    assert ratios == [airtime / 100_000, airtime / 100_000, 0]


def test_a_frame_that_crosses_the_end_of_a_step_arrives_in_the_next():
    bench = Bench({"a": 0, "b": 50}).run(Send("a", 99_900))
    assert (bench.fates, bench.medium.busy_ratio("b")) == ({}, 0.001)
    bench.run(Send("b", 0))
    assert bench.fates["a", "b"] == ["delivered"]
    assert bench.of("b")[0].start >= 99_900 + AIRTIME + BEST_EFFORT_AIFS


@pytest.mark.parametrize(
    ("priority", "aifs", "window"),
    [("voice", 58, 3), ("video", 71, 7), ("best_effort", 110, 15), ("background", 149, 15)],
)
def test_a_radio_defers_for_its_classs_aifs_and_back_off(priority, aifs, window):
    bench = Bench({"a": 0, "b": 50}).run(Send("a"), Send("b", 1100, 190, priority), steps=120)
    waits = {b.start - a.end for a, b in zip(bench.of("a"), bench.of("b"), strict=True)}
    assert waits == {aifs + SLOT * slots for slots in range(window + 1)}
    assert min(bench.share("a", "b"), bench.share("b", "a")) > 0.97


def test_a_back_off_is_frozen_while_another_sends_and_equal_ones_collide():
    bench = Bench({"a": 0, "b": 20, "c": -20})
    bench.run(Send("a"), Send("b", 1100), Send("c", 1200), steps=400)
    together, idles = 0, Counter()
    for a, *others in zip(*map(bench.of, "abc"), strict=True):
        first, second = sorted(others, key=lambda frame: frame.start)
        together += first.start == second.start
        if first.start != second.start:
            idle = first.start - a.end + second.start - first.end - 2 * BEST_EFFORT_AIFS
            # The second counts a slot at the end of the AIFS too, so it may have none left.
            idles[idle] += 1
    usual = [idles.pop(idle) for idle in range(0, 15 * SLOT, SLOT)]
    assert idles.total() < 0.01 * sum(usual)  # after a rare error, there is an EIFS
    assert together == pytest.approx(400 / 16, abs=12)
    assert bench.fates["b", "c"].count("half_duplex") == together
    assert bench.fates["b", "a"].count("interference") == together


def test_voice_always_goes_before_best_effort():
    bench = Bench({"a": 0, "b": 20, "c": 40})
    sends = Send("a"), Send("b", 1050), Send("c", 1100), Send("c", 1200, 190, "voice", "y")
    bench.run(*sends, steps=50)
    for step in range(50):
        *_, last_handed_over = frames = bench.frames[4 * step : 4 * step + 4]
        assert sorted(frames, key=lambda frame: frame.start)[1] == last_handed_over


@pytest.mark.parametrize(("later", "fate"), [(8, "half_duplex"), (9, "delivered")])
def test_a_frame_takes_eight_microseconds_to_notice(later, fate):
    bench = Bench({"a": 0, "b": 50}).run(Send("a"), Send("b", 1000 + later))
    assert bench.fates == {("a", "b"): [fate], ("b", "a"): [fate]}


@pytest.mark.parametrize(("later", "fate"), [(351, "interference"), (352, "delivered")])
def test_hidden_senders_do_not_defer_and_collide_if_they_overlap(later, fate):
    bench = Bench({"a": 0, "between": 200, "c": 400}).run(Send("a"), Send("c", 1000 + later))
    assert bench.of("c")[0].start == 1000 + later
    assert bench.fates["a", "between"] == bench.fates["c", "between"] == [fate]


@pytest.mark.parametrize(
    ("lead", "fate"), [(100, "delivered"), (-8, "delivered"), (-9, "interference")]
)
def test_a_strong_frame_is_captured_unless_the_receiver_has_locked_on_a_weak_one(lead, fate):
    bench = Bench({"strong": 0, "b": 30, "weak": 310}).run(
        Send("strong"), Send("weak", 1000 + lead)
    )
    assert bench.fates["strong", "b"] == [fate]
    assert bench.share("weak", "b") == 0


@pytest.mark.parametrize(
    ("law", "x", "busy"),
    [("winner", 50, 5 + 432), ("winner", 65, 344), ("two_slope", 65, 5 + 440)],
)
def test_the_meter_counts_a_frame_whose_start_was_missed_but_the_published_one_may_not(
    law, x, busy
):
    # The second frame is -63.8 dBm at 50 m and -66.1 dBm at 65 m. Carrier sensing needs -65.
    bench = Bench({"a": 0, "b": x}, tx_power=18, propagation=law)
    bench.run(Send("a"), Send("b", 1005, 190 + 66))
    assert bench.medium.busy_ratio("a") * 100_000 == pytest.approx(busy)


def test_the_meter_adds_up_signals_that_are_each_too_weak_to_defer_to():
    # Each is -86.8 dBm at 320 m, and the two are -83.8 dBm while they overlap.
    bench = Bench({"a": -320, "b": 0, "c": 320})
    bench.run(Send("a"), Send("c", 1100), Send("b", 1400))
    assert bench.of("b")[0].start == 1400
    assert bench.medium.busy_ratio("b") * 100_000 == pytest.approx(AIRTIME - 100 + AIRTIME)


def test_after_a_frame_that_it_could_not_decode_a_radio_waits_an_eifs():
    bench = Bench({"a": -200, "b": 0, "c": 200})
    bench.run(Send("a"), Send("c"), Send("b", 1100), steps=120)
    waits = {b.start - a.end for a, b in zip(bench.of("a"), bench.of("b"), strict=True)}
    # That is a SIFS and an ACK at 3 Mbit/s more than usual.
    assert waits == {32 + 88 + BEST_EFFORT_AIFS + SLOT * slots for slots in range(16)}


def test_frames_are_lost_as_the_error_table_says_at_their_sinr():
    # -73.68 dBm against -82.55 dBm and the noise is 8.63 dB, or an Eb/N0 of 10.85 dB.
    bench = Bench({"a": 0, "b": 150, "c": 400}, ["b"]).run(Send("a"), Send("c", 1200), steps=1000)
    assert 1 - bench.share("a", "b") == pytest.approx(0.4 - 0.385 * 0.85 / 5, abs=0.04)


@pytest.mark.parametrize(("depth", "fate"), [(22, "delivered"), (24, "weak_signal")])
def test_one_wall(depth, fate):
    # At 100 m there are 18.36 dB to spare. The wall takes 9 of them, and 23.4 m inside the rest.
    ring = [(100 - depth, -9), (200, -9), (200, 9), (100 - depth, 9)]
    around = Surroundings(Walls.of([[ring]]))
    bench = Bench({"a": 0, "b": 100}, around=around, data_rate=3)
    bench.run(Send("a"), Send("b", 5000), steps=30)
    assert min(bench.share("a", "b", fate), bench.share("b", "a", fate)) > 0.85


def test_a_queue_holds_64_packets_for_a_second():
    bench = Bench({"a": 0, "b": 50}).run(*[Send("a")] * 100)
    assert [frame.dropped for frame in bench.frames] == [False] * 64 + [True] * 36
    assert bench.fates["a", "b"].count("queue") == 36
    # Each of these is 26 full frames and a short one, which take 88 ms with their back-offs.
    slow = Bench({"a": 0, "b": 50}).run(*[Send("a", 0, 60_000)] * 20).run(steps=11)
    assert [frame.dropped for frame in slow.frames] == [False] * 11 + [True] * 9
    assert "sent in parts" in next(slow.medium.warnings())


@pytest.mark.parametrize("model", ["80211p", "cv2x", "nr"])
@pytest.mark.parametrize("control", ["none", "reactive"])
def test_radios_come_and_go_with_packets_waiting_and_leave_nothing_behind(model, control):
    bench = Bench({"a": 0}, model=model, congestion_control=control)
    for number in range(60):
        bench.places[name := f"n{number}"] = 50
        bench.medium.add(name)
        bench.run(Send("a", 50_000), Send(name, 1000), *[Send(name, 99_990, type="y")] * 3)
        bench.medium.remove(name)
        if model == "80211p":
            assert bench.fates[name, "a"][0] != "interference"
    bench.run(steps=12)
    assert [len(bench.fates[f"n{number}", "a"]) for number in range(60)] == [4] * 60
    assert all("queue" in bench.fates[f"n{number}", "a"] for number in range(60))
    assert (bench.channel.frames["live"].sum(), bench.medium.busy_ratio("a")) == (0, 0)
    assert bench.channel._slot_count < 6
