"""An application gets what was sent, and only what it listens for, on every transport."""

import json
import math
from dataclasses import dataclass

import numpy as np
import pytest

from colossumo_ros.colosseum.protocol import udp_codec, wire
from colossumo_ros.colosseum.protocol.agent_wire import Peer, Transmission
from colossumo_ros.core.packets import MAX_CONTENT_BYTES, Packet, to_json
from colossumo_ros.encoding.payloads import decode_json, encode_json
from colossumo_ros.vehicle.messages import PlatoonCommand, Vector
from colossumo_ros.vehicle.radio import content_of
from support import FREEWAY, Results, colossumo, needs_ros, write

TRANSPORTS = ["call", pytest.param("ros", marks=needs_ros), "nodes"]


@pytest.fixture
def carry(tmp_path, folders):
    """Runs an application in three cars, on one of the transports."""

    def carry(transport, code, **v2x):
        write(tmp_path / "app.py", code)
        platoons = {"p": {"size": 3, "speed": 20, "application": "app.py"}}
        scenario = {"sumo": {"network": str(FREEWAY)}, "time": 2, "platoons": platoons, "v2x": v2x}
        file, out = write(tmp_path / "s.yaml", json.dumps(scenario)), next(folders)
        words = {"call": "run --no-ros", "ros": "run --hosts 2", "nodes": "testbed --no-ros"}
        done = colossumo(*words[transport].split(), file, "--no-report", "--out", out)
        assert done.returncode == 0, done.stderr
        return Results(out)

    return carry


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_nan_and_the_infinities_arrive_as_sent(carry, transport):
    code = """
        from math import inf, nan
        from colossumo_ros import Application

        ODD = {"odd": [nan, inf, -inf, None, "NaN", "null", 1.5]}
        FEED = dict.fromkeys("speed acceleration controller_acceleration x y time".split(), 1.0)
        SENT = [("NaN", ODD), ("bare", nan), ("beacon", FEED | ODD), ("beacon", FEED | {"x": inf})]

        def shown(content):
            return repr(sorted(content.items()) if isinstance(content, dict) else content)

        class Odd(Application):
            def on_start(self):
                if self.vehicle.id == "p.0":
                    self.after(0.5, self.speak)

            def speak(self):
                for kind, content in SENT:
                    self.v2x.send("p.1", kind, content)
                    self.record("sent", kind=kind, text=shown(content), value=nan)

            def on_message(self, message):
                self.record("got", kind=message.message_type, text=shown(message.content))
    """
    results = carry(transport, code)
    sent, got = ([(e["kind"], e["text"]) for e in results.events(name)] for name in ("sent", "got"))
    assert ("bare", "nan") in sent
    assert sorted(got) == sorted(sent)
    assert [event["value"] for event in results.events("sent")] == [None] * 4  # strict JSON


def test_they_survive_inside_arrays_and_classes():
    @dataclass
    class Reading:
        gap: float

    content = {1: np.array([np.nan]), "a": np.float32("inf"), "b": (Reading(-math.inf), 10**30)}
    expected = {"1": [math.nan], "a": math.inf, "b": [{"gap": -math.inf}, 10**30]}
    assert repr(decode_json(encode_json(content))) == repr(expected)


def test_other_contents_are_strict_json():
    content = {"none": None, "large": 1e20, "text": "NaN é"}
    assert encode_json(content) == to_json(content).encode()


def test_the_manager_takes_nan_in_a_users_plan_but_not_as_a_position():
    def read(content):
        return content_of(Packet("a", "t", encode_json(content), 0), type(content))

    command = PlatoonCommand("p", ("a",), 1, 20.0, {"until": math.inf})
    assert read(command) == command
    assert read(Vector(math.nan, 0.0)) is None


def test_the_largest_content_with_nan_fits_a_datagram():
    content = encode_json([math.nan, '"' * (MAX_CONTENT_BYTES // 2 - 4)]).decode()
    sent = Transmission("NaN", "Infinity", content, 1, 1.7e9, 7)
    ((datagram, _),) = udp_codec.datagrams(sent, [Peer("b", "127.0.0.1:9", True)])
    assert len(content) == MAX_CONTENT_BYTES
    assert len(datagram) <= 65_507
    assert udp_codec.read(datagram, "b") == sent


@pytest.mark.parametrize(
    ("content", "sent"),
    [("[NaN", 1), ("-NaN", 1), ('[NaN,"\\ud800"]', 1), ('"\\NaN",NaN', 1), ("NaN", "NaN")],
)
def test_a_datagram_with_nan_is_held_to_the_other_rules(content, sent):
    fields = '"sender":"a","type":"t","clock":1,"serial":1,"recipient":""'
    datagram = f'{{"type":"packet","content":{{{fields},"sent":{sent},"content":{content}}}}}'
    with pytest.raises(wire.Malformed):
        udp_codec.read(datagram.encode(), "b")


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_an_application_is_not_called_for_what_it_no_longer_listens_for(carry, transport):
    code = """
        from colossumo_ros import Application

        class Fickle(Application):
            def on_start(self):
                if self.vehicle.id != "p.2":
                    self.v2x.listen("nothing")
                    self.after(0.5, self.speak)
                    return
                for kind in ("stopped", "narrowed", "once"):
                    self.v2x.listen(kind)
                self.after(1.0, self.change)

            def speak(self):
                for kind in ("stopped", "narrowed", "once", "once"):
                    self.v2x.broadcast(kind, 0)

            def change(self):
                self.v2x.listen("stopped", [])
                self.v2x.listen("narrowed", ["p.0"])

            def on_message(self, message):
                self.record(message.message_type, sender=message.sender_id)
                if message.message_type == "once":
                    self.v2x.listen("once", [])
    """
    results = carry(transport, code, time_delay=1.0)
    assert results.events("stopped") == []
    assert [event["sender"] for event in results.events("narrowed")] == ["p.0"]
    assert len(results.events("once")) == 1
    assert results.summary["delivery_ratio"] == 1
    if transport != "nodes":  # a node's radio has had them, and the delay is added afterwards
        types = [row["type"] for row in results.rows("packets")]
        assert sorted(types) == ["narrowed", *["once"] * 4]
