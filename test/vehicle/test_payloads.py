"""Packets that carry bytes, their size on the air, and what is logged of them."""

import base64

import pytest

import colossumo_ros as cs
from colossumo_ros.colosseum.protocol import udp_codec
from colossumo_ros.colosseum.protocol.agent_wire import Peer, Transmission
from colossumo_ros.core.packets import MAX_CONTENT_BYTES
from support import Results, colossumo, needs_ros, write

SENDER = """
    from colossumo_ros import Application

    CONTENTS = [b"", b"\\0\\xff{", bytes(range(256)) * 234, {"key": [b"\\1", 2.5]}, "AP97"]

    class Sender(Application):
        def on_start(self):
            self.after(0.5, self.send)

        def send(self):
            for number, content in enumerate(CONTENTS * (self.vehicle.id == "p.0")):
                self.v2x.broadcast(str(number), content, size=1200 if number == 1 else None)

        def on_message(self, message):
            same = repr(message.content) == repr(CONTENTS[int(message.message_type)])
            self.record("heard", type=message.message_type, same=same)
"""
PEER = [Peer("b", "127.0.0.1:9", True)]


@pytest.mark.parametrize(
    "command",
    [["run", "--no-ros"], pytest.param(["run"], marks=needs_ros), ["testbed", "--no-ros"]],
)
def test_bytes_arrive_as_bytes(tmp_path, command):
    write(tmp_path / "sender.py", SENDER)
    changes = ["platoons.p.application=sender.py", "platoons.p.size=2", "packet_log=content"]
    flags = [f"--set={change}" for change in changes]
    done = colossumo(*command, "freeway", *flags, "--time=1.5", "--no-report", "--out=out")
    assert done.returncode == 0, done.stderr
    heard = Results(tmp_path / "out").events("heard")
    assert sorted((row["type"], row["same"]) for row in heard) == [(n, True) for n in "01234"]
    packets = cs.load_run("out").packets
    logged = dict(zip(packets["type"], packets["content"], strict=True))
    assert (base64.b64decode(logged["1"]), logged["3"]) == (b"\0\xff{", {"key": ["AQ==", 2.5]})
    assert packets["size"][packets["type"] == "1"].tolist() == [1200]


def test_a_stated_size_is_the_one_that_takes_time_on_the_air():
    class Heavy(cs.Application):
        def on_start(self):
            self.v2x.listen("map")
            if self.vehicle.id == "p.0":
                self.v2x.send("p.1", "map", b"x", size=50_000)

    changes = {"platoons.p.application": Heavy, "v2x.bandwidth_limit": 1}
    packets = cs.run("freeway", set=changes, time=1).packets
    assert packets["received"] - packets["sent"] == pytest.approx([0.01 + 50_000 * 8 / 1e6])


@pytest.mark.parametrize("size", [0, 60_001, 1.5, "big"])
def test_a_size_out_of_range_is_refused(size):
    class Odd(cs.Application):
        def on_start(self):
            self.v2x.broadcast("x", 1, size=size)

    with pytest.raises(cs.RunError, match="a size is from 1 to 60000 whole bytes"):
        cs.run("freeway", set={"platoons.p.application": Odd})


@pytest.mark.parametrize(("content", "codec"), [("[1]", "json"), ("AP97", "bytes")])
def test_a_datagram_is_filled_up_to_its_stated_size(content, codec):
    sent = Transmission("a", "t", content, 1, 1.7e9, 7, "", codec, 1200)
    ((datagram, _),) = udp_codec.datagrams(sent, PEER)
    assert len(datagram) == 1200
    assert udp_codec.read(datagram, "b") == sent


def test_the_most_bytes_fit_a_datagram():
    content = base64.b64encode(bytes(MAX_CONTENT_BYTES)).decode()
    sent = Transmission("a", "t" * 100, content, 1, 1.7e9, 7, "", "bytes")
    ((datagram, _),) = udp_codec.datagrams(sent, PEER)
    assert len(datagram) <= 65_507
    assert udp_codec.read(datagram, "b") == sent


def test_with_no_packet_log_the_figures_stay(run, simulate):
    flags = ["--set", "v2x.message_loss_rate=0.3", "--time", 2, "--no-ros"]
    bare = run("freeway", *flags, "--set", "packet_log=none", report=True)
    usual = simulate("freeway", {"v2x.message_loss_rate": 0.3, "time": 2})
    assert bare.rows("packets") == [] and (bare.folder / "report.html").exists()
    assert bare.summary | {"real_time_factor": 0} == usual.summary | {"real_time_factor": 0}
    with pytest.raises(cs.InputError, match="packet_log: none"):
        simulate("freeway", {"v2x.model": "trace", "v2x.trace": str(bare.folder)})
