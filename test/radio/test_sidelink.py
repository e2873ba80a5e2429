"""C-V2X mode 4 at packet level."""

from itertools import groupby
from statistics import mean

import pytest

from radio.bench import Bench, Send


def resources(frames, period=100):
    return [(frame.start // 1000 % period, frame.subchannel) for frame in frames]


def runs(values):
    return [len(list(run)) for _, run in groupby(values)][:-1]


def test_a_packet_waits_for_a_resource_that_is_kept_for_5_to_15_packets():
    bench = Bench({"a": 0, "b": 50}, model="cv2x").run(Send("a", 500), steps=1000)
    waits = [(frame.start - frame.born) / 1000 for frame in bench.frames]
    assert 0.5 <= min(waits) < 6 and 94 < max(waits) <= 99.5
    assert mean(waits) == pytest.approx(50, abs=9)
    assert {frame.end - frame.start for frame in bench.frames} == {1000}
    assert set(runs(resources(bench.frames))) == set(range(5, 16))


def test_a_reservation_is_kept_again_with_the_keep_probability():
    bench = Bench({"a": 0}, model="cv2x", keep_probability=0.5).run(Send("a"), steps=1000)
    assert mean(runs(resources(bench.frames))) == pytest.approx(10 / (1 - 0.5), abs=5)


def test_at_20_hz_the_wait_is_50_ms_at_most_and_it_is_kept_for_10_to_30():
    bench = Bench({"a": 0}, model="cv2x", interval=0.05)
    bench.run(Send("a", 0), Send("a", 50_000), steps=200)
    assert max(frame.start - frame.born for frame in bench.frames) <= 50_000
    kept = runs(resources(bench.frames, 50))
    assert 10 <= min(kept) < 15 < 25 < max(kept) <= 30


@pytest.mark.parametrize(("size", "taken"), [(190, 1), (191, 2), (760, 4), (761, 8), (2000, 12)])
def test_large_packets_take_more_subchannels_and_then_more_subframes(size, taken):
    bench, busy = Bench({"a": 0, "b": 50}, model="cv2x").run(Send("a", 0, size)), 0
    for _ in range(3):
        busy += bench.medium.busy_ratio("b")
        bench.run()
    assert busy == pytest.approx(taken / 400)
    assert bench.fates["a", "b"] == ["delivered"]


@pytest.mark.parametrize(
    ("law", "x", "busy"), [("two_slope", 480, 1), ("two_slope", 487, 0), ("winner", 565, 0)]
)
def test_the_meter_counts_from_minus_94_dbm_but_the_published_one_does_not(law, x, busy):
    # 23 dBm fall to -94 dBm at 483 m, and with the published antennas to -90.5 dBm at 561 m.
    bench = Bench({"a": 0, "b": x}, model="cv2x", propagation=law).run(Send("a", 0), steps=4)
    assert bench.medium.busy_ratio("b") == busy / 400


def test_one_shot_packets_each_take_a_fresh_resource():
    bench = Bench({"a": 0}, model="cv2x").run(Send("a", controls={"one_shot": True}), steps=100)
    assert mean(runs(resources(bench.frames))) < 1.05


def test_sensing_keeps_neighbours_apart_but_hidden_senders_collide_again_and_again():
    west, east = ({f"{side}{n}": x + n for n in range(40)} for side, x in (("w", 0), ("e", 560)))
    bench = Bench(west | east | {"between": 300}, ["between"], model="cv2x")
    bench.run(*[Send(name, 0) for name in sorted(west | east)], steps=150)

    def clashes(senders, others):
        used = {(f.start, f.subchannel, f.sender) for f in bench.frames if f.sender in others}
        spots = [(start, subchannel) for start, subchannel, _ in used]
        ours = [(f.start, f.subchannel) for f in bench.frames[1600:] if f.sender in senders]
        counts = {spot: len(list(same)) for spot, same in groupby(sorted(spots))}
        return mean(counts.get(spot, 0) > (senders is others) for spot in ours)

    # At random, 39 others would take a tenth of the 400 resources. Only those that choose in the
    # same period, a tenth of them, cannot know of each other.
    assert clashes(west, west) < 0.04
    fates = [fate for name in west for fate in bench.fates[name, "between"]]
    bursts = [len(list(run)) for fate, run in groupby(fates) if fate == "interference"]
    assert mean(bursts) > 3


def test_radios_that_send_in_one_subframe_do_not_hear_each_other():
    places = {f"n{number:02}": number for number in range(20)}
    bench = Bench(places, ["n00"], model="cv2x").run(*map(Send, places), steps=60)
    own = {frame.start for frame in bench.of("n00")}
    deaf = [frame.start in own for name in list(places)[1:] for frame in bench.of(name)]
    fates = [fate for name in list(places)[1:] for fate in bench.fates[name, "n00"]]
    assert any(deaf) and [fate == "half_duplex" for fate in fates] == deaf
