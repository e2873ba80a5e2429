"""Congestion control settles where its equations say."""

from itertools import pairwise
from statistics import mean

import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.radio_settings import AdaptiveSettings, ReactiveSettings
from colossumo_ros.its.congestion import Limeric, Reactive
from colossumo_ros.radio.packet.gate import Gate, Waiting
from radio.bench import Bench, Send
from radio.stations import stations

PACKET = {"v2x.model": "80211p", "v2x.level": "packet"}
WATCHER = """
from colossumo_ros import Application

class Chat(Application):
    def on_start(self):
        self.timer = self.every(0.005, self.look)
        if self.vehicle.id == "n0":
            self.after(0.501 - self.now, lambda: self.v2x.broadcast("x", 0))

    def look(self):
        if self.v2x.busy_ratio:
            self.record("seen")
            self.timer.cancel()
"""


@pytest.mark.parametrize(("radios", "target"), [(15, 0.68), (40, 0.68), (15, 0.4)])
def test_adaptive_control_settles_where_its_equation_says(radios, target):
    places = {f"n{number:02}": number for number in range(radios)}
    bench = Bench(places, [], congestion_control="adaptive", adaptive={"target": target})
    # 1,500 bytes take 2,096 µs, so 20 a second would be a duty cycle of 0.042.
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
    # At rest 0.016 duty = 0.0012 (target - busy), where busy is about the sum of the duty cycles.
    assert busy == pytest.approx(target * radios * 0.0012 / (0.016 + radios * 0.0012), rel=0.03)
    sent = [frame for frame in bench.frames[before:] if not frame.dropped]
    duty = 0.0012 * (target - busy) / 0.016
    assert len(sent) / 5 / radios == pytest.approx(duty / 2096e-6, rel=0.03)
    assert mean(frame.start - frame.born for frame in sent) < 100_000  # what is sent is fresh


def test_adaptive_control_averages_each_busy_ratio_with_the_one_before():
    control = Limeric(AdaptiveSettings())
    for ratio in (0.5, 0.7, 0.3, 0.5):
        control.measure(ratio)
    first = 0.984 * 0.0153 + 0.0012 * (0.68 - 0.6)
    assert control.interval(1000) == pytest.approx(1000 / (0.984 * first + 0.0012 * (0.68 - 0.5)))


@pytest.mark.parametrize(
    ("airtime", "settings", "expected"),
    [
        (501, {}, [100, 200, 400, 500, 1000, 1000, 500, 400, 400, 200, 100]),
        (500, {}, [50, 100, 200, 250, 1000, 1000, 250, 200, 200, 100, 50]),
        (
            500,
            {"loads": [0.5], "intervals": [0.03, 0.7], "short_airtime": 0},
            [30] * 2 + [700] * 5 + [30] * 4,
        ),
    ],
)
def test_reactive_control_moves_one_state_at_a_time(airtime, settings, expected):
    gate, intervals, passed, now = Gate(Reactive(ReactiveSettings(**settings))), [], {}, 0
    for ratio in [0.29, 0.3, 0.9, 0.9, 0.9, 0.9, 0.59, 0, 0.4, 0, 0]:
        gate.control.measure(ratio)
        for frame in (0, 1):
            gate.add(Waiting(now, frame, frame, 2, airtime, ("x", ""), now))
        gate.release(now := now + 3_000_000, passed, [])
        intervals.append((passed[1] - passed[0]) / 1000)
    assert intervals == expected


def test_the_gate_lets_the_more_urgent_packet_through_first():
    bench = Bench({"a": 0}, congestion_control="reactive")
    bench.run(Send("a", 0), Send("a", 1, type="y"), Send("a", 2, 190, "voice", "z")).run(steps=3)
    assert [frame.born for frame in bench.frames] == [0, 2, 1]
    assert [b.start - a.start for a, b in pairwise(bench.frames)] == [50_000] * 2


def test_radios_do_not_measure_in_step(simulate, tmp_path):
    places = {f"n{number}": number for number in range(40)}
    scenario = stations(tmp_path, **places)
    (tmp_path / "chat.py").write_text(WATCHER)
    results = simulate(scenario, PACKET | {"time": 0.7, "sumo.step": 0.1})
    seen = [event["time"] for event in results.events("seen")]
    # The frame ends just after 0.5 s, and each radio's window within the 100 ms after that.
    assert len(seen) == 40 and 0.5 < min(seen) < 0.53 and 0.58 < max(seen) < 0.61


def test_parameters_that_cannot_act_or_make_no_sense_are_named(simulate, tmp_path):
    scenario, changes = stations(tmp_path, a=0), PACKET | {"time": 0.1}
    assert simulate(scenario, changes | {"v2x.adaptive.target": 0.5}).summary["warnings"] == [
        "v2x.adaptive has no effect unless v2x.congestion_control is adaptive"
    ]
    with pytest.raises(InputError, match="one more of `intervals`"):
        simulate(scenario, changes | {"v2x.reactive.loads": [0.5]})
    with pytest.raises(InputError, match="minimum above its maximum"):
        simulate(scenario, changes | {"v2x.adaptive.min_duty": 0.5})
