"""Each packet has one fate at each listener, in whatever order the nodes report."""

import pytest

from colossumo_ros.colosseum.protocol.agent_wire import Transmission
from colossumo_ros.colosseum.relay.packet_fates import PacketFates

HELLO = Transmission("a", "hello", "0", sent=1.0, clock=0, serial=0)


@pytest.fixture
def fates():
    fates = PacketFates()
    for vehicle in "bc":
        fates.listening(vehicle, 0, {"hello": None})
    return fates


def lost_at(fates, sent_before):
    return [link.receiver for link in fates.losses(sent_before)]


def test_a_senders_late_report_does_not_lose_a_packet_that_arrived(fates):
    """An application that blocks for seconds holds back the report of what it has just sent."""
    assert fates.heard(HELLO, "b")
    assert lost_at(fates, 2) == ["c"]
    fates.sent(HELLO)
    assert not fates.heard(HELLO, "c")
    assert lost_at(fates, 3) == []


def test_a_packet_that_nobody_heard_is_lost_however_late_its_sender_reports(fates):
    assert lost_at(fates, 2) == []
    fates.sent(HELLO)
    assert lost_at(fates, 3) == ["b", "c"]


def test_a_reception_may_be_reported_before_its_transmission(fates):
    assert fates.heard(HELLO, "b")
    fates.sent(HELLO)
    assert not fates.heard(HELLO, "b")
    assert lost_at(fates, 2) == ["c"]
