"""The links' own random numbers: uniform, independent, and the same whatever else is sent."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.packets import Packet
from colossumo_ros.radio.batch import Batch
from colossumo_ros.radio.draws import PacketKeys
from colossumo_ros.radio.layout import Layout, Roster, radio_key

CLOCK = Clock(10)
NAMES = [f"p.{number:02}" for number in range(30)]
LAYOUT = Layout(Roster({name: radio_key(name) for name in NAMES}), lambda _: [(0, 0)] * len(NAMES))


def draw(step, packets, seed=1, keys=None):
    """By packet and receiver."""
    links = np.arange(len(packets) * len(NAMES))
    packets = [replace(packet, sent=step / 100) for packet in packets]
    batch = Batch(step * 10, packets, (keys or PacketKeys(CLOCK)).of(packets), LAYOUT, links, 0)
    return batch.draws(seed).reshape(len(packets), len(NAMES))


@pytest.fixture(scope="module")
def draws():
    """By seed, step, type, number, sender and receiver."""
    packets = [Packet(name, kind, b"0", 0) for kind in "xy" for _ in range(2) for name in NAMES]
    all_draws = [draw(step, packets, seed) for seed in (1, 2) for step in range(1, 101)]
    return np.reshape(all_draws, (2, 100, 2, 2, len(NAMES), len(NAMES)))


def assert_independent(first, second):
    cells = np.histogram2d(first.ravel(), second.ravel(), 16, [[0, 1], [0, 1]])[0]
    assert stats.chisquare(cells.ravel()).pvalue > 0.001


def test_they_are_uniform_overall_and_on_each_link(draws):
    assert 0 <= draws.min() <= draws.max() < 1
    assert len(np.unique(draws)) == draws.size
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001
    means = draws.mean(axis=(0, 1, 2, 3)).ravel()
    assert stats.kstest((means - 0.5) * np.sqrt(12 * 800), "norm").pvalue > 0.001


@pytest.mark.parametrize("axis", range(6))
def test_neighbours_along_each_axis_are_independent(draws, axis):
    along = np.moveaxis(draws, axis, 0)
    assert_independent(along[0::2], along[1::2])


def test_a_link_is_independent_of_its_reverse(draws):
    one, other = np.triu_indices(len(NAMES), 1)
    assert_independent(draws[..., one, other], draws[..., other, one])


def test_a_unicast_does_not_share_the_luck_of_a_broadcast():
    packets = [Packet(NAMES[0], "x", b"0", 0, recipient) for recipient in ("", NAMES[1])]
    broadcast, unicast = draw(1, packets)[:, 1]
    assert broadcast != unicast


def test_packets_are_numbered_through_a_step_that_is_sent_in_parts():
    packet, keys = Packet(NAMES[0], "x", b"0", 0), PacketKeys(CLOCK)
    parts = [draw(1, [packet], keys=keys) for _ in range(2)]
    assert (np.concatenate(parts) == draw(1, [packet, packet])).all()
