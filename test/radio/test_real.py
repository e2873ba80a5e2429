"""What a testbed node adds to its real radio."""

import itertools
import subprocess
import sys
from statistics import mean

import pytest

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import Packet
from colossumo_ros.radio.impairments.real import NodeImpairments, check_for_real_radios
from colossumo_ros.scenario.loading import load_scenario


def settings(**v2x):
    return load_scenario("freeway", {"v2x": v2x}).v2x


def node(**v2x):
    return NodeImpairments(Setup(Clock(10, begin_ms=100_000), v2x=settings(**v2x)), "me")


def packet(sender, elapsed):
    return Packet(sender, "beacon", b"0", 100 + elapsed)


def test_loss_bursts_and_delay_match_their_settings():
    radio = node(message_loss_rate=0.3, burst_length=4, time_delay=0.25)
    links = [radio.receive(packet("a", number / 10), 7, 0, 0) for number in range(20_000)]
    assert {(link.fate, link.received) for link in links} == {("delivered", 7.25), ("loss", None)}
    lost = [link.fate == "loss" for link in links]
    assert mean(lost) == pytest.approx(0.3, abs=0.02)
    lengths = [len(list(run)) for is_lost, run in itertools.groupby(lost) if is_lost]
    assert mean(lengths) == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize("burst", [None, 4])
def test_a_links_losses_depend_on_neither_other_packets_nor_its_own_times(burst):
    quiet, busy = (node(message_loss_rate=0.3, burst_length=burst) for _ in range(2))
    alone, among, others = [], [], []
    for number in range(300):
        alone.append(quiet.receive(packet("a", number / 10), 0, 0, 0).fate)
        others.append(busy.receive(packet("b", number / 10), 0, 0, 0).fate)
        busy.receive(Packet("a", "status", b"0", 100 + number / 10), 0, 0, 0)
        among.append(busy.receive(packet("a", number / 10 + 0.02), 0, 0, 0).fate)
    assert alone == among != others


def test_outages_apply_by_time_vehicle_and_area():
    area = {"start": 5, "position": {"x": 100, "y": 0}, "radius": 10}
    radio = node(outages=[{"start": 1, "end": 2}, {"start": 3, "end": 4, "vehicles": ["a"]}, area])

    def heard(sender, elapsed, x=0):
        return radio.receive(packet(sender, elapsed), 0, x, 0).fate != "outage"

    assert [heard("b", elapsed) for elapsed in (0.9, 1, 2, 3.5)] == [True, False, True, True]
    assert not heard("a", 3.5)
    assert [heard("b", 4.5, 95), heard("b", 6, 95), heard("b", 6, 85)] == [True, False, True]
    assert [radio.may_send(packet("me", 6), x, 0) for x in (95, 85)] == [False, True]


def test_only_what_a_real_radio_cannot_honour_is_refused():
    check_for_real_radios(settings(message_loss_rate=0.1, time_delay=1, loc_noise=1, outages=[{}]))
    names = "v2x.model, v2x.bandwidth_limit, v2x.platoon.leader_range;"
    with pytest.raises(InputError, match=names):
        check_for_real_radios(
            settings(model="cv2x", bandwidth_limit=1, platoon={"leader_range": 9})
        )


def test_it_needs_no_numerical_library():
    code = "import sys, colossumo_ros.radio.impairments.real\n"
    code += "print({'numpy', 'scipy'} & sys.modules.keys())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert done.stdout == "set()\n", done.stderr
