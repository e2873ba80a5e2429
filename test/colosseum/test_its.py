"""ETSI's messages on testbed nodes, and with another stack. With --thorough, on Python 3.10."""

import socket
import time

import pytest

from colossumo_ros.its import geonetworking, uper
from colossumo_ros.its.records import CamRecord, DenmRecord, Frame
from its.capture import frames_in, needs_pycrate, signed
from support import Results, colossumo, thorough, write

pytestmark = [needs_pycrate, pytest.mark.xdist_group("python310")]

MINE = """
    from colossumo_ros import Application

    class Hearer(Application):
        def on_start(self):
            self.its.start_cams()
            self.its.send_denm("accident")

        def on_message(self, message):
            near = sorted(self.v2x.search())
            self.record("heard", sender=message.sender_id, content=message.content, near=near)
"""


def its_time():
    return round((time.time() - 1_072_915_200 + 5) * 1000)


@pytest.mark.parametrize("framing", ["btp", thorough("ethernet")])
def test_a_node_exchanges_messages_with_another_stack(client, relayed, node, tmp_path, framing):
    write(tmp_path / "mine.py", MINE)
    whole = framing == "ethernet"
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        other.settimeout(60)
        flags = ["--its-listen=127.0.0.1:0", "--its-send={}:{}".format(*other.getsockname())]
        node("--colosseumid", 0, "--application", "mine.py", *flags, "--its-framing", framing)
        node("--colosseumid", 1, "--application", "mine.py")
        changes = {"platoons.p.size": 2, "platoons.p.application": "mine.py", "time": 3}
        run = relayed(
            "sine", changes | {"sumo.origin": {"lon": 9, "lat": 48}}, start_when_ready=True
        )
        datagrams = [other.recvfrom(2000) for _ in range(2)]
        read = geonetworking.from_ethernet if whole else geonetworking.from_btp
        ours = {frame.type: frame.message for frame in (read(data) for data, _ in datagrams)}
        assert (ours["cam"].station, ours["cam"].speed, ours["denm"].cause) == (1001, 2778, 2)
        assert ours["denm"].detected == pytest.approx(its_time(), abs=10_000)

        now, place = its_time(), (480_000_000, 90_010_000)
        cam = CamRecord(7, 6, now % 2**32, *place, 0, 1234, 161, 0, 120, 25)
        denm = DenmRecord(7, 7, 1, 6, now, now, *place, 30, cause=3)
        if whole:
            frame = geonetworking.to_ethernet(Frame(cam), 7)
            sound = [frame[:14] + signed(frame[14:])]
            unknown, broken = frame[:12] + b"\x08\x00" + frame[14:], frame[:70]
        else:
            sound = [b"\x07\xd1\0\0" + uper.encode("cam", cam)]
            sound += [b"\x07\xd2\0\0" + uper.encode("denm", denm)] * 2
            unknown, broken = b"\x07\xd9\0\0\x02\x0e", sound[0][:20]
        for datagram in [unknown, broken, b"", *sound]:
            other.sendto(datagram, datagrams[0][1])
        results = run.finish()

    heard = results.events("heard", vehicle="p.0")
    first, *rest = [event for event in heard if event["sender"] == "its:7"]
    bus = first["content"]
    assert (bus["station_type"], bus["speed"], bus["acceleration"]) == ("bus", 12.34, None)
    assert (bus["x"], bus["y"], bus["yaw"]) == pytest.approx((74.625, 0, 1.5708), abs=0.001)
    assert abs(bus["time"] - first["time"]) < 3 and "its:7" in first["near"]
    assert [(e["content"]["cause"], e["content"]["expires"] - 30) for e in rest] == [
        ("roadworks", pytest.approx(bus["time"], abs=1.5))
    ] * (not whole)
    assert results.summary["colosseum"]["dropped"] == {"at nodes": 3}
    # The two nodes hear each other too.
    from_leader = [e["content"] for e in results.events("heard", vehicle="p.1")]
    assert [each["cause"] for each in from_leader if "cause" in each] == ["accident"]
    cams = [each for each in from_leader if "path" in each]
    assert len(cams) > 5 and {(cam["station"], cam["speed"]) for cam in cams} == {(1001, 27.78)}


@pytest.mark.thorough
def test_a_rehearsal_captures_what_the_nodes_sent(tmp_path):
    flags = ["--time=3", "--set=platoons.p.size=3", "--no-ros", "--no-report", "--pcap"]
    done = colossumo("testbed", "cam_platoon", *flags, "--out=out")
    assert done.returncode == 0, done.stderr
    summary = Results(tmp_path / "out").summary
    assert len(list(frames_in(tmp_path / "out/packets.pcap"))) == summary["packets_sent"] > 30
    assert summary["delivery_ratio"] == 1
