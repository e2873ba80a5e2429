"""NR's sidelink, mode 2."""

import csv
import math
from itertools import groupby, pairwise
from statistics import mean

import pytest

from colossumo_ros.core.radio_settings import Jammer
from colossumo_ros.core.settings import Place
from colossumo_ros.radio.models.numerology import SCHEMES, SPACINGS
from colossumo_ros.radio.surroundings import Surroundings
from colossumo_ros.results.migration import current_radio
from radio.bench import Bench, Send
from radio.nr_curves import nr_curves, nr_errors
from radio.stations import delays, stations
from support import third_party, thorough

ONE_SHOT = {"one_shot": True}
ONE_SUBCHANNEL = {"model": "nr", "subcarrier_spacing": 60}  # whose slots last 250 µs


def milliwatts(dbm):
    return 10 ** (dbm / 10)


def test_sizes_are_the_peers():
    rows = list(csv.DictReader(third_party("nr-v2x-sizes.csv").read_text().splitlines()))
    assert len(rows) == 30
    for row in rows:
        spacing, index, size = (int(row[key]) for key in ("scs_khz", "mcs", "bytes"))
        mcs, pilots = SCHEMES[index], SPACINGS[spacing].pilots
        blocks = next(count for count in range(1, 200) if mcs.holds(count, pilots) >= size)
        assert blocks == int(row["resource_blocks"]), row
        # The peer's threshold follows from the transport block's exact size.
        elements = blocks * (144 - pilots) - 360 - math.ceil(81 / mcs.efficiency)
        bits = 8 * mcs.holds(blocks, pilots) / elements * 14 / 15
        threshold = 10 * math.log10(2 ** (bits / 0.4) - 1)
        assert threshold == pytest.approx(float(row["sinr_threshold_db"]), abs=0.006), row
        if blocks <= 100 or spacing == 15:  # The others fit in no channel that there is.
            bench = Bench({"a": 0}, model="nr", bandwidth=40, subcarrier_spacing=spacing, mcs=index)
            widths = bench.run(Send("a", size=size)).channel.frames["width"]
            assert widths[0] == int(row["subchannels"]), row


@pytest.mark.thorough
@pytest.mark.parametrize("name", "ABC")
def test_the_peers_curves_are_met(name):
    curve = nr_curves(third_party("nr-v2x-prr.csv").parent)[name]
    assert mean(map(abs, nr_errors(*curve, placements=2, seconds=1.5))) < 3


# 10 blocks at 30 kHz carry 1.914 (1260 - 360 - 43) = 1,640 bits, which the table makes 209 bytes.
# 20 blocks carry 4,052, which are rounded to 504 bytes. 100 ms have 400 subchannels.
@pytest.mark.parametrize(("size", "taken"), [(1, 1), (209, 1), (210, 2), (504, 2), (505, 4)])
def test_a_packet_takes_the_subchannels_that_it_needs_and_then_more_slots(size, taken):
    bench, busy = Bench({"a": 0, "b": 300}, model="nr").run(Send("a", 0, size)), 0
    for _ in range(3):
        busy += bench.medium.busy_ratio("b")
        bench.run()
    assert busy == pytest.approx(taken / 400)


@pytest.mark.parametrize(("spacing", "slot"), [(15, 1000), (30, 500), (60, 250)])
def test_a_frame_fills_a_slot_and_arrives_at_the_next_millisecond(spacing, slot):
    bench = Bench({"a": 0, "b": 50}, model="nr", subcarrier_spacing=spacing, sinr_threshold=5)
    bench.run(Send("a", 100, controls=ONE_SHOT), steps=300).run(steps=2)
    assert {frame.end - frame.start for frame in bench.frames} == {slot}
    assert {frame.start % 1000 for frame in bench.frames} == set(range(0, 1000, slot))
    waits = [frame.start - frame.born for frame in bench.frames]
    assert 0 < min(waits) < 3000 and 97_000 < max(waits) < 100_000
    arrivals = [round(link.received * 1000) for link in bench.links]
    assert arrivals == [math.ceil(frame.end / 1000) for frame in bench.frames]


def test_radios_are_deaf_only_in_their_own_slot_and_not_for_its_millisecond():
    bench = Bench({"a": 0, "b": 50}, interval=0.002, sinr_threshold=5, **ONE_SUBCHANNEL)
    bench.run(*(Send(name, controls=ONE_SHOT) for name in "ab"), steps=200)
    apart = [a.start - b.start for a, b in zip(bench.of("a"), bench.of("b"), strict=True)]
    assert {0, 250} <= set(apart)
    assert bench.fates["a", "b"] == ["delivered" if each else "half_duplex" for each in apart]


@pytest.mark.parametrize(("interval", "kept"), [(0.1, 5), (0.025, 20), (0.2, 5)])
def test_a_periodic_stream_keeps_its_resource(interval, kept):
    period = round(interval * 1e6)
    bench = Bench({"a": 0}, model="nr", interval=interval)
    for _ in range(200):
        bench.run(*[Send("a", at) for at in range(0, 100_000, period)])
        bench.run(steps=period // 200_000)
    resources = [(frame.start % period, frame.subchannel) for frame in bench.frames[1:]]
    runs = [len(list(run)) for _, run in groupby(resources)][:-1]
    assert kept <= min(runs) < 1.5 * kept and 2.5 * kept < max(runs) <= 3 * kept
    assert max(frame.start - frame.born for frame in bench.frames) <= min(period, 100_000)


def test_packets_that_are_not_periodic_are_scheduled_one_by_one_and_leave_the_others_alone():
    bench = Bench({"a": 0}, model="nr")
    for step in range(100):
        bench.run(Send("a", 0), Send("a", 30_000 + step % 7 * 1000))
    beacons, others = (
        [frame.start % 100_000 for frame in bench.frames if (frame.born % 100_000 == 0) is periodic]
        for periodic in (True, False)
    )
    assert mean(a == b for a, b in pairwise(beacons)) > 0.85
    assert mean(a == b for a, b in pairwise(others)) < 0.05


# -110 dBm in 15 kHz are -83.2 dBm in a subchannel at 60 kHz, to which 23 dBm fall at 259.5 m.
@pytest.mark.parametrize(
    ("x", "jammed", "heeded"), [(257, False, True), (262, False, False), (257, True, False)]
)
def test_a_reservation_is_heeded_if_it_is_decoded_and_loud_enough(x, jammed, heeded):
    around = Surroundings(jammers={"j": Jammer(Place(x=x, y=50))} if jammed else {})
    bench = Bench({"a": 0, "b": x}, [], around, interval=0.002, **ONE_SUBCHANNEL)
    beacons = [Send("a", at) for at in range(0, 100_000, 2000)]
    bench.run(*beacons, *[Send("b", at, controls=ONE_SHOT) for at in (20_000, 60_000)], steps=40)
    used = {frame.start for frame in bench.of("a")}
    reserved = {start for start in used if {start - 2000, start + 2000} <= used}
    clashes = mean(frame.start in reserved for frame in bench.of("b"))
    assert clashes == (0 if heeded else pytest.approx(1 / 8, abs=0.08))


@pytest.mark.parametrize("reevaluation", [True, False])
def test_a_resource_is_given_up_if_another_announces_it_9_slots_before_its_use(reevaluation):
    settings = ONE_SUBCHANNEL | {"transmissions": 2, "reevaluation": reevaluation}
    bench = Bench({"a": 0, "b": 50}, [], interval=0.005, **settings)
    sends = [Send(n, at, controls=ONE_SHOT) for n in "ab" for at in range(0, 100_000, 10_000)]
    bench.run(*sends, steps=150)
    pairs = zip(bench.of("a"), bench.of("b"), strict=True)
    # The slots from a's first copy, which announces its second, to b's first.
    notices = {b.slots[0] - a.slots[0] for a, b in pairs if a.slots[1] in b.slots}
    assert max(notices) == 8 if reevaluation else max(notices) > 12
    assert all(frame.end - frame.born <= 5250 for frame in bench.frames)


@pytest.mark.parametrize(("copies", "reach"), [(1, 371.2), (2, 441.4), (3, 488.5)])
def test_copies_add_their_sinrs_and_the_first_that_is_enough_delivers(copies, reach):
    # The noise is -99.44 dBm, so 10 dB are left where 9.64 + 40 log d is 112.44 + 10 log copies.
    places = {"a": 0, "near": 100, "edge": reach - 2, "beyond": reach + 2}
    bench = Bench(places, model="nr", transmissions=copies, sinr_threshold=10)
    bench.run(Send("a"), steps=100).run(steps=2)
    gaps = {frame.slots[-1] - frame.slots[0] for frame in bench.frames}
    assert copies - 1 <= min(gaps) and max(gaps) <= 31
    assert {len(set(frame.slots)) for frame in bench.frames} == {copies}
    assert set(bench.fates["a", "beyond"]) == {"weak_signal"}
    for name, copy, sinr in (("near", 0, 32.8), ("edge", -1, 10.09)):
        links = [link for link in bench.links if link.receiver == name]
        ends = [math.ceil((frame.slots[copy] + 1) / 2) for frame in bench.frames]
        assert [round(link.received * 1000) for link in links] == ends
        assert [link.sinr for link in links] == pytest.approx([sinr] * 100, abs=0.03)


def test_a_repeat_reaches_a_radio_that_was_sending_during_the_other_copy():
    settings = ONE_SUBCHANNEL | {"transmissions": 2, "sinr_threshold": 5}
    bench = Bench({"a": 0, "b": 50}, interval=0.001, **settings)
    bench.run(*(Send(name, controls=ONE_SHOT) for name in "ab"), steps=100)
    pairs = zip(bench.of("a"), bench.of("b"), strict=True)
    shared = [len({*a.slots} & {*b.slots}) for a, b in pairs]
    assert set(shared) == {0, 1, 2}
    assert bench.fates["a", "b"] == ["half_duplex" if n == 2 else "delivered" for n in shared]


def test_a_near_sender_leaks_into_the_next_subchannel():
    bench = Bench({"far": 200, "b": 0, "near": -20}, ["b"], model="nr", interval=0.001)
    bench.run(*(Send(name, controls=ONE_SHOT) for name in ("far", "near")), steps=60)
    # From the lower 10 of 24 blocks into the next 10: a skirt that falls from -21.06 dB by 0.5 dB
    # a block, and -25 dB in the 6 blocks of its mirror image and in the 2 of the carrier.
    share = (sum(milliwatts(-21.06 - block / 2) for block in range(10)) + 8 * milliwatts(-25)) / 10
    assert SCHEMES[13].leakage(24)[1, 0].tolist() == pytest.approx([1, share], rel=0.001)
    # That is 21.3 dB below near's -50.8 dBm, and so 6.6 dB above far's -78.7 dBm.
    pairs = zip(bench.of("far"), bench.of("near"), bench.fates["far", "b"], strict=True)
    beside = [f for a, b, f in pairs if a.start == b.start and a.subchannel > b.subchannel]
    assert set(beside) == {"interference"}


def test_by_default_half_arrive_3_db_above_shannons_limit():
    # MCS 13 carries 1.914 bits, which need 4.42 dB. 23 dBm fall to -99.44 + 7.42 dBm at 431 m.
    bench = Bench({"a": 0, "b": 431}, model="nr")
    bench.run(*[Send("a", at) for at in range(0, 80_000, 10_000)], steps=150)
    assert bench.share("a", "b") == pytest.approx(0.5, abs=0.04)


def test_a_listener_gets_each_packet_when_it_ends_though_resources_change(simulate, tmp_path):
    v2x = ONE_SUBCHANNEL | {"transmissions": 3}
    changes = {"v2x": v2x, "parameters.beacon_interval": 0.01, "time": 1}
    results = simulate(stations(tmp_path, **{f"s{n}": 10 * n for n in range(6)}), changes)
    assert results.summary["warnings"] == []
    assert 0.001 <= min(delays(results)) <= max(delays(results)) <= 0.011 + 31 * 0.00025
    assert len(delays(results)) > 0.9 * len(results.rows("packets"))


def test_a_recorded_run_is_repeated_with_its_own_law():
    recorded = {"v2x": {"model": "nr", "propagation": "winner"}}
    assert current_radio(recorded)["v2x"]["propagation"] == "winner"


@pytest.mark.parametrize(("power", "fate"), [(None, "delivered"), (19, "weak_signal")])
def test_a_packet_may_set_its_power(power, fate):
    bench = Bench({"a": 0, "b": 300}, model="nr", sinr_threshold=10)  # which leaves 3.7 dB
    assert bench.run(Send("a", controls={"tx_power": power})).run().fates["a", "b"] == [fate]


def test_congestion_control_counts_each_copys_airtime():
    # Two copies in one of two subchannels take 500 µs of the channel, which is 0.5% of 100 ms.
    adaptive = {"min_duty": 0.005, "max_duty": 0.005}
    settings = {"transmissions": 2, "congestion_control": "adaptive", "adaptive": adaptive}
    bench = Bench({"a": 0}, model="nr", **settings)
    bench.run(*[Send("a", at) for at in range(0, 100_000, 20_000)], steps=50)
    assert sum(not frame.dropped for frame in bench.frames) == pytest.approx(50, abs=1)


@pytest.mark.parametrize(
    ("scenario", "kind", "time"),
    [("freeway", "beacon", 3), thorough("cam_platoon", "cam", 5), thorough("hazard", "denm", 60)],
)
def test_bundled_applications_get_their_messages(simulate, scenario, kind, time):
    changes = {"v2x": {"model": "nr"}, "parameters.etsi": kind == "denm", "time": time}
    results = simulate(scenario, changes)
    assert len(results.rows("packets", type=kind, fate="delivered")) > 20
    assert (results.summary["fallbacks"], results.summary["warnings"]) == (0, [])
