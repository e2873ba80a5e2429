"""Who is offered a packet, what delivery.csv counts, and what a long run keeps in memory."""

import gc
import itertools
import math
import sys
from collections import Counter
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import ANY_TYPE, Listen, Packet
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.layout import Layout, Roster
from colossumo_ros.radio.levels import build_medium
from colossumo_ros.radio.surroundings import Surroundings
from radio.ring import delivery_ratios, ring_scenario
from radio.stations import stations

NAMES = st.sampled_from("abcd")
WISHES = st.tuples(NAMES, st.sampled_from([ANY_TYPE, "x", "y"]), st.none() | st.sets(NAMES))


def medium_with(place=lambda name: (0.0, 0.0), **v2x):
    setup = Setup(Clock(100), v2x=V2XSettings(**v2x))
    return build_medium(setup, {"beacon_interval": 0.1}, partial(map, place), Surroundings())


@pytest.mark.parametrize("reach", [None, 10])
@settings(max_examples=60, deadline=None, database=None, derandomize=True)
@given(changes=st.lists(WISHES | NAMES, max_size=10))
def test_packets_go_to_those_that_listen_now(reach, changes):
    medium, wishes = medium_with(communication_range=reach), {name: {} for name in "abcd"}
    for name in wishes:
        medium.add(name)
    for step, change in enumerate(changes):
        if isinstance(change, str):  # it leaves, and one with the same id comes
            medium.remove(change)
            medium.add(change)
            wishes[change] = {}
        else:
            name, kind, senders = change
            medium.listen(Listen(name, kind, None if senders is None else tuple(senders)))
            wishes[name][kind] = senders
        ends = itertools.product("abcd", "xy", ["", "a", "absent"])
        packets = [Packet(sender, kind, b"0", step / 10, to) for sender, kind, to in ends]
        medium.send(step * 100, packets)
        assert [(link.packet, link.receiver) for link in medium.settle(step * 100 + 10)] == [
            (packet, name)
            for packet in packets
            for name, own in wishes.items()
            for wish in [own.get(packet.type, own.get(ANY_TYPE, ()))]
            if name != packet.sender and packet.recipient in ("", name)
            if wish is None or packet.sender in wish
        ]


def test_a_receiver_that_leaves_loses_what_is_on_its_way():
    medium = medium_with(time_delay=0.3)
    medium.add("a")
    medium.add("b")
    medium.listen(Listen("b", "x"))
    medium.send(100, [Packet("a", "x", b"0", 0.1)])
    medium.remove("b")
    assert [(link.received, link.fate) for link in medium.settle(400)] == [(None, "left")]


def test_the_grid_finds_every_near_pair():
    points = np.random.default_rng(1).uniform(-900, 900, (300, 2))
    roster = Roster({f"{number:03}": number for number in range(300)})
    sources, targets = np.array([*range(0, 300, 2), 4]), np.arange(50, 300)
    place, target, _ = Layout(roster, lambda _: points.tolist()).near(sources, targets, 200)
    assert sorted(zip(place.tolist(), target.tolist(), strict=True)) == [
        (index, other)
        for index, one in enumerate(sources)
        for other in targets
        if one != other and math.dist(points[one], points[other]) <= 200
    ]


@pytest.mark.parametrize("reach", [None, 20])
def test_delivery_counts_pairs_within_a_kilometre_whether_they_listen_or_not(
    simulate, tmp_path, reach
):
    changes = {f"roadside.{name}.application": "awareness" for name in "bcd"}
    scenario = stations(tmp_path, a=0, b=12, c=25, d=1020)
    rows = simulate(scenario, changes | {"v2x.communication_range": reach}).rows("delivery")
    assert [[int(cell) for cell in row.values()] for row in rows] == [
        [0, 100, 100],
        [25, 200, 100 if reach else 200],
        [1000, 100, 0 if reach else 100],
    ]


@pytest.mark.parametrize("reach", [None, 500])
def test_delivery_counts_a_unicast_at_its_recipient_alone(reach):
    places = {"a": (0, 0), "b": (50, 0), "c": (100, 0)}
    medium = medium_with(places.get, communication_range=reach)
    for name in places:
        medium.add(name)
    medium.send(100, [Packet("a", "x", b"0", 0.1, "c"), Packet("a", "x", b"0", 0.1, "absent")])
    assert medium.results()[1]["delivery"] == [(100, 1, 1)]


def test_delivery_agrees_with_the_packets_file(simulate, tmp_path):
    changes = {"v2x.message_loss_rate": 0.4, "v2x.burst_length": 6}
    results = simulate(stations(tmp_path, a=0, b=50), changes)
    assert delivery_ratios(results) == {50: results.summary["delivery_ratio"]}


@pytest.mark.parametrize("loss", [0, 0.25])
def test_a_large_fleets_sample_estimates_the_whole(simulate, tmp_path, loss):
    cars, radius = 450, 4500 / 2 / math.pi
    changes = {"time": 2, "v2x.message_loss_rate": loss}
    results = simulate(ring_scenario(tmp_path, cars, 0.1), changes)
    chords = [2 * radius * math.sin(math.pi * other / cars) for other in range(1, cars)]
    pairs = Counter(round(chord / 25) * 25 for chord in chords if chord <= 1000)
    attempted = {int(row["distance"]): int(row["attempted"]) for row in results.rows("delivery")}
    sent = results.summary["packets_sent"]
    assert attempted == pytest.approx({at: count * sent for at, count in pairs.items()}, rel=0.05)
    assert delivery_ratios(results) == pytest.approx(dict.fromkeys(pairs, 1 - loss), abs=0.03)


@pytest.mark.parametrize(
    "v2x",
    [{}, {"model": "80211p", "message_loss_rate": 0.1, "burst_length": 3, "bandwidth_limit": 1}],
)
@pytest.mark.thorough
def test_memory_stays_flat_while_vehicles_come_and_go(v2x):
    medium, blocks = medium_with(**v2x), []
    medium.add("station")
    medium.listen(Listen("station", ANY_TYPE))
    for second in range(3601):  # each second, a car comes and the oldest of three goes
        medium.add(f"v{second}")
        medium.listen(Listen(f"v{second}", "x", (f"v{second - 1}", "station")))
        if second >= 3:
            medium.remove(f"v{second - 3}")
        packets = [Packet("station", f"news {second}", b"0", second, size=190)]
        medium.send(second * 1000, [*packets, Packet(f"v{second}", "x", b"0", second, size=190)])
        assert medium.settle(second * 1000 + 100)
        if second in (600, 3600):
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    assert blocks[1] - blocks[0] < 1000  # one object kept for each car would make 3,000
