"""Congestion control settles where its equations say."""

from itertools import pairwise
from statistics import mean

import pytest

from colossumo_ros.its.congestion import Reactive
from colossumo_ros.radio.packet.gate import Gate, Waiting
from radio.bench import Bench, Send


@pytest.mark.parametrize("radios", [15, 40])
def test_adaptive_control_settles_where_its_equation_says(radios):
    places = {f"n{number:02}": number for number in range(radios)}
    bench = Bench(places, [], congestion_control="adaptive")
    # 1,500 bytes take 2,088 µs, so 20 a second would be a duty cycle of 0.042.
    sends = [
        Send(name, half * 50_000 + 997 * number, 1500, type=f"t{half}")
        for number, name in enumerate(places)
        for half in (0, 1)
    ]
    for count in range(radios):  # one after another, so that their pauses are not aligned
        bench.run(*sends[: 2 * count])
    bench.run(*sends, steps=250).medium.restart()
    before = len(bench.frames)
    busy = bench.run(*sends, steps=50).medium.results()[0]["busy_ratio"]
    # At rest 0.016 duty = 0.0012 (0.68 - busy), where busy is about the sum of the duty cycles.
    assert busy == pytest.approx(0.68 * radios * 0.0012 / (0.016 + radios * 0.0012), rel=0.03)
    sent = [frame for frame in bench.frames[before:] if not frame.dropped]
    duty = 0.0012 * (0.68 - busy) / 0.016
    assert len(sent) / 5 / radios == pytest.approx(1 / (2088e-6 * (1 + 1 / duty)), rel=0.03)
    assert mean(frame.start - frame.born for frame in sent) < 100_000  # what is sent is fresh


def test_reactive_control_moves_one_state_at_a_time():
    gate, intervals, passed, now = Gate(Reactive()), [], {}, 0
    for ratio in [0.29, 0.3, 0.9, 0.9, 0.9, 0.9, 0.59, 0, 0.4, 0, 0]:
        gate.control.measure(ratio)
        for frame in (0, 1):
            gate.add(Waiting(now, frame, frame, 2, 344, ("x", ""), now))
        gate.release(now := now + 3_000_000, passed, [])
        intervals.append((passed[1] - passed[0]) / 1000)
    assert intervals == [100, 200, 400, 500, 1000, 1000, 500, 400, 400, 200, 100]


def test_the_gate_lets_the_more_urgent_packet_through_first():
    bench = Bench({"a": 0}, congestion_control="reactive")
    bench.run(Send("a", 0), Send("a", 1, type="y"), Send("a", 2, 190, "voice", "z")).run(steps=3)
    assert [frame.born for frame in bench.frames] == [0, 2, 1]
    assert [b.start - a.start for a, b in pairwise(bench.frames)] == [100_000] * 2
