"""Contention-based forwarding reaches whom flooding would, with fewer relays."""

import json
import math
import random
import statistics
from collections import Counter

import pytest

from colossumo_ros.colosseum.protocol import its_codec, udp_codec
from colossumo_ros.colosseum.protocol.agent_wire import Transmission
from colossumo_ros.its.records import Area, DenmRecord, Frame, Relay, Source, to_payload
from colossumo_ros.radio.medium import Medium
from colossumo_ros.vehicle.its.denm_service import DenmService
from its.capture import needs_pycrate
from support import FREEWAY, Results, colossumo, needs_ros, thorough, write

WARN = """
    from colossumo_ros import Application

    class Warn(Application):
        def on_start(self):
            self.its.listen("denm")
            if self.vehicle.id in self.parameters["senders"]:
                for time in self.parameters.get("times", [0.1]):
                    self.after(time, self.warn)

        def warn(self):
            self.its.send_denm("accident", validity=600, repetition=None, radius=5000)

        def on_message(self, message):
            self.record("had", delay=self.now - message.content.time, via=message.sender_id)

        def on_stop(self):
            self.record("valid", count=len(self.its.denms))
"""


def scenario(folder, places, reach=None, **more):
    """Stations s0, s1 and so on at these places, of which the first warns."""
    write(folder / "warn.py", WARN)
    roadside = {
        f"s{n}": {"position": {"x": x, "y": y}, "application": "warn.py"}
        for n, (x, y) in enumerate(places)
    }
    v2x = {"communication_range": reach} if reach else {}
    keys = {"sumo": {"network": str(FREEWAY), "step": 0.1}, "time": 3, "platoons": {}, "v2x": v2x}
    keys |= {"roadside": roadside, "parameters": {"senders": ["s0"]}}
    return write(folder / "s.yaml", str(keys | more))


def warned(results):
    return {event["vehicle"] for event in results.events("had")}


def flooded(places, reach):
    """The stations that a flood from the first would reach, in the standard's ten hops."""
    reached = {0}
    for _ in range(10):
        near = lambda n: any(math.dist(places[n], places[m]) <= reach for m in reached)  # noqa: E731, B023
        reached = reached | set(filter(near, range(len(places))))
    return {f"s{n}" for n in reached - {0}}


ROW = [(x, 0) for x in (0, 250, 280, 500, 560)]


def check_row(results):
    had = {event["vehicle"]: event for event in results.events("had")}
    assert {name: event["via"] for name, event in had.items()} == {
        "s1": "s0",
        "s2": "s0",
        "s3": "s2",
        "s4": "s2",
    }
    # Two hops of 10 ms, and between them 100 - 0.099 * 280 = 72.3 ms of contention.
    assert had["s4"]["delay"] == pytest.approx(0.093, abs=1e-6)


def test_the_farthest_relays_first_at_low_priority_and_silences_its_neighbour(
    simulate, tmp_path, monkeypatch
):
    sent, send = [], Medium.send

    def spy(medium, moment, packets):
        sent.extend((packet.sender, packet.priority) for packet in packets)
        send(medium, moment, packets)

    monkeypatch.setattr(Medium, "send", spy)
    check_row(simulate(scenario(tmp_path, ROW, 300)))
    assert sent[:2] == [("s0", "video"), ("s2", "background")]
    sent.clear()
    v2x = {"model": "80211p", "level": "packet", "shadowing": 0, "communication_range": 300}
    simulate(scenario(tmp_path, [(0, 0), (160, 0), (200, 0)], v2x=v2x))
    assert sent == [("s0", "video"), ("s2", "background")]


@needs_ros
@pytest.mark.thorough
def test_the_graph_gives_the_same_bytes(run, tmp_path):
    file = scenario(tmp_path, ROW, 300)
    graph, plain = run(file), run(file, "--no-ros")
    check_row(graph)
    for table in ("packets", "events"):
        assert graph.rows(table) == plain.rows(table)


@pytest.mark.thorough
def test_on_nodes_the_far_station_relays_first(tmp_path):
    file = scenario(tmp_path, [(0, 0), (20, 0), (900, 0)], packet_log="content")
    done = colossumo("testbed", file, "--no-ros", "--no-report", "--out=out")
    assert done.returncode == 0, done.stderr
    results = Results(tmp_path / "out")
    assert {event["vehicle"] for event in results.events("warning_heard")} == {"s1", "s2"}
    (relayed,) = results.rows("packets", sender="s2", receiver="s1", fate="delivered")
    east = json.loads(relayed["content"])["relay"]["lon"] / 1e7 * 111_319.5
    assert east == pytest.approx(900, abs=0.1)


@needs_pycrate
def test_a_datagram_carries_the_relays_position():
    denm = DenmRecord(7, 7, 1, 5, 1000, 1000, 10, 20, 30, cause=3)
    frame = Frame(denm, Source(5, 1000, 10, 20, 0, 0), Area(10, 20, 500, 0, 9), Relay(-30, 40))
    sent = Transmission("é", "denm", to_payload(frame).decode(), 1.0, 2.0, 3, size=114)
    assert udp_codec.read(its_codec.as_datagram(sent), "other") == sent


@pytest.mark.parametrize(
    "places",
    [
        [(0, 0), (290, 0), (-5, 0), (-302, 0)],  # Only s2 reaches the west, and it hears s1 first.
        [(0, 0), (280, 0), (140, 0), (140, 290)],  # Both senders leap over the junction at s2.
        [(0, 0), (200, 0), (190, 30), (190, 329)],  # s2 is near s1, but in a side street.
    ],
)
def test_a_relay_does_not_silence_the_only_way_on(simulate, tmp_path, places):
    assert warned(simulate(scenario(tmp_path, places, 300))) == {"s1", "s2", "s3"}


@pytest.mark.parametrize("seed", [1, 2, *map(thorough, range(3, 20))])
@pytest.mark.parametrize("shape", ["road", "cross", "field"])
def test_it_reaches_all_that_flooding_would(simulate, tmp_path, shape, seed):
    draw = random.Random(seed).uniform
    ways = {
        "road": lambda n: (draw(-900, 900), draw(-8, 8)),
        "cross": lambda n: (draw(-800, 800), draw(-4, 4))[:: 1 if n % 2 else -1],
        "field": lambda n: (draw(-650, 650), draw(-650, 650)),
    }
    places = [(-130, 0), *map(ways[shape], range(30))]
    assert warned(simulate(scenario(tmp_path, places, 300))) == flooded(places, 300)


@pytest.mark.parametrize("count", [50, thorough(150)])
def test_a_storm_is_suppressed(simulate, tmp_path, count):
    names = [f"s{n}" for n in range(count)]
    places = [(750 * n / count, 9) for n in range(count)]
    more = {"parameters": {"senders": names}, "packet_log": "none", "time": 1}
    results = simulate(scenario(tmp_path, places, **more))
    assert [event["count"] for event in results.events("valid")] == [count - 1] * count
    assert results.summary["packets_sent"] < count * count / 2  # Flooding sends count * count.


def test_the_work_for_each_event_does_not_grow(simulate, tmp_path, monkeypatch):
    looked, forget = [], DenmService._forget

    def counting(service):
        looked.append(len(service._known))
        forget(service)

    monkeypatch.setattr(DenmService, "_forget", counting)
    for events in (200, 1600):
        looked.clear()
        parameters = {"senders": ["s0"], "times": [n / 1000 for n in range(events)]}
        results = simulate(scenario(tmp_path, [(0, 0), (10, 0)], parameters=parameters))
        assert results.events("valid", vehicle="s1")[0]["count"] == events
        assert 0 < sum(looked) < 4 * events


@pytest.mark.thorough
def test_a_warning_among_moving_cars_is_the_same_at_any_step(simulate, tmp_path):
    platoon = {"size": 40, "speed": 25, "controller": "acc", "application": "warn.py"}
    keys = {
        "platoons": {"p": platoon | {"headway": 1.4}},
        "parameters": {"senders": ["p.0"], "times": [1.337]},
        "v2x": {"model": "80211p", "level": "packet", "tx_power": 15},
        "time": 5,
    }
    file, figures = scenario(tmp_path, [], **keys), {}
    for step in (0.01, 0.1, 1):
        for seed in range(1, 7):
            results = simulate(file, {"sumo.step": step, "seed": seed})
            had = results.events("had")
            assert len(Counter(event["via"] for event in had)) >= 3
            own = {"delay": statistics.mean(event["delay"] for event in had), "coverage": len(had)}
            for name, value in (own | {"sent": results.summary["packets_sent"]}).items():
                figures.setdefault(name, {}).setdefault(step, []).append(value)
    assert statistics.mean(figures["coverage"][1]) > 38  # The far end is near the limit of hops.
    assert max(figures["sent"][0.01]) < 30
    for by_step in figures.values():
        finest = by_step[0.01]
        for values in by_step.values():
            error = math.sqrt((statistics.variance(finest) + statistics.variance(values)) / 6)
            difference = statistics.mean(values) - statistics.mean(finest)
            assert abs(difference) <= 2.228 * error  # Student's interval, at 95%
