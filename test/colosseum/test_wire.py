import contextlib
import json
from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from colossumo_ros.colosseum.protocol import agent_wire, udp_codec, wire
from colossumo_ros.colosseum.protocol.agent_wire import Peer, Transmission
from colossumo_ros.colosseum.protocol.limits import RateLimit
from colossumo_ros.colosseum.rehearsal.protocol_checker import ProtocolChecker
from colossumo_ros.core.commands import FEED_FIELDS
from colossumo_ros.core.packets import MAX_CONTENT_BYTES, to_json
from plain_mqtt import message
from support import third_party

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
names = st.text(min_size=1, max_size=12)
numbers = st.floats(-100, 100)
nodes = st.integers(0, 1000)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
values = st.recursive(
    scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(names, v, max_size=3), max_leaves=5
)
updates = st.lists(
    st.builds(wire.Time, numbers)
    | st.builds(wire.Position, nodes, numbers, numbers, names)
    | st.builds(wire.NewVehicle, names, nodes, st.none() | names, st.none() | names)
    | st.builds(wire.DeleteVehicle, names, nodes)
)
DATA = dict.fromkeys(FEED_FIELDS, 1) | {"sumo_id": "p.0", "sender": "p.0"}
REPORT = {"instance": "a", "serial": 0, "version": "1", "address": "10.0.0.1", "clock": 1}
PACKET = {"sender": "a", "type": "t", "content": "1", "sent": 0, "clock": 0, "serial": 0}
SAMPLES = [
    message("vehicle_data", **DATA, recipient="p.1", serial=1, sent=1, rest="{}", unicast=True),
    message("packet", **PACKET, recipient=""),
    message("api_call", sumo_id="p.0", api_code="ccvd", transaction_id=1, parameters=""),
    message("report", **REPORT, sent=[PACKET], records=[], listens={}),
    message("peers", peers=[]),
]
READERS = [
    wire.decode_update,
    wire.decode_signals,
    lambda payload: wire.decode(payload, wire.Call, agent_wire.Report, *agent_wire.ORDERS),
    lambda payload: udp_codec.read(payload, "p.1"),
]


def read_everywhere(payload):
    """How many readers take it. Any exception but Malformed fails the test."""
    taken = 0
    for reader in READERS:
        with contextlib.suppress(wire.Malformed):
            taken += bool(reader(payload))
    return taken


@seeded
@given(updates, st.sampled_from(["array", "envelope"]))
def test_an_update_comes_back_as_it_was(contents, dialect):
    assert wire.decode_update(wire.encode_update(contents, dialect)) == contents


@seeded
@given(st.binary(max_size=40))
def test_noise_is_refused(payload):
    assert read_everywhere(payload) == 0


@settings(seeded, max_examples=200)
@given(st.sampled_from(SAMPLES), st.integers(0, 99), values, st.integers(0, 300))
def test_a_damaged_message_is_read_or_refused_but_never_crashes(sample, place, value, cut):
    assert read_everywhere(json.dumps(sample).encode())
    key = sorted(sample["content"])[place % len(sample["content"])]
    payload = json.dumps(message(sample["type"], **sample["content"] | {key: value})).encode()
    read_everywhere(payload)
    assert read_everywhere(payload[: cut % len(payload)]) == 0


@pytest.mark.parametrize(
    "payload",
    [
        b'{"type": "vehicle_data", "content": ' + b"[" * 100_000,
        b'{"type": "api_call", "content": {"transaction_id": 1, "parameters": "\xff"}}',
        json.dumps(message("vehicle_data", **DATA | {"speed": float("nan")})).encode(),
        json.dumps(message("vehicle_data", **DATA | {"x": 1e300})).encode(),
        json.dumps(
            message("api_call", transaction_id=1, parameters="x" * wire.MOST_BYTES)
        ).encode(),
    ],
    ids=["deep", "not UTF-8", "NaN", "huge number", "oversized"],
)
def test_extremes_are_refused(payload):
    assert read_everywhere(payload) == 0


def test_a_rate_limit_holds_for_one_source_and_one_second(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 5.0)
    monkeypatch.setattr("colossumo_ros.colosseum.protocol.limits.time", clock)
    limit = RateLimit(2, "calls")
    for source in "aabb":
        limit.check(source)
    with pytest.raises(wire.Malformed, match="the limit is 2 calls a second"):
        limit.check("a")
    clock.monotonic = lambda: 6.0
    limit.check("a")


@seeded
@given(st.text(min_size=1) | st.text("#+/%2Fa", min_size=1))
def test_any_id_is_one_plain_level_of_a_topic(name):
    level = wire.topic_level(name)
    assert level.isascii() and level.isprintable() and not set(level) & set("#+/")
    assert wire.name_in(level) == name


def test_usual_ids_keep_colossumos_topics():
    assert wire.topic_level("p.0") + wire.topic_level("bus_1:2-a") == "p.0bus_1:2-a"


beacons = st.builds(
    dict.__or__,
    st.dictionaries(names | st.just("seqn") | st.just("recipient"), values, max_size=3),
    st.fixed_dictionaries(dict.fromkeys(FEED_FIELDS, numbers)),
)


@seeded
@given(st.sampled_from(["beacon", "hello"]), beacons | values, st.sampled_from(["", "b"]))
def test_any_packet_crosses_the_air_unchanged(kind, content, recipient):
    sent = Transmission("a", kind, to_json(content), 1.5, 1.7e9, 7, recipient)
    ((datagram, _),) = udp_codec.datagrams(
        sent, [Peer("a", "10.0.0.1", True), Peer("b", "10.0.0.2", True)]
    )
    heard = udp_codec.read(datagram, "b")
    assert json.loads(heard.content) == json.loads(sent.content)
    assert msgspec.structs.replace(heard, content=sent.content) == sent


def test_the_largest_packet_fits_a_datagram():
    sent = Transmission("a", "t" * 100, to_json('"' * (MAX_CONTENT_BYTES // 2 - 1)), 1, 1.7e9, 7)
    ((datagram, _),) = udp_codec.datagrams(sent, [Peer("b", "10.0.0.2", True)])
    assert len(datagram) <= 65507
    assert udp_codec.read(datagram, "b") == sent


def test_colossumos_applications_each_get_a_flat_copy_and_nothing_else():
    content = dict.fromkeys(FEED_FIELDS, 1.0) | {"nested": {"a": [1]}}
    sent = Transmission("a", "beacon", to_json(content), 1, 1.7e9, 7)
    peers = [Peer(name, f"10.0.0.{n}", name > "c") for n, name in enumerate("abcde")]
    copies = [(json.loads(d)["content"], to) for d, to in udp_codec.datagrams(sent, peers)]
    assert [(copy["recipient"], to) for copy, to in copies] == [
        (name, (f"10.0.0.{n}", 10000)) for n, name in enumerate("bcde", 1)
    ]
    assert copies[0][0].keys() >= {*DATA, "seqn", "ts"}
    assert not any(isinstance(value, dict | list) for value in copies[0][0].values())
    everywhere = udp_codec.datagrams(sent, peers, [("10.0.0.255", 10000)])
    assert [json.loads(d)["content"]["recipient"] for d, _ in everywhere] == ["", "b", "c"]
    hello = msgspec.structs.replace(sent, type="hello")
    assert [to[0] for _, to in udp_codec.datagrams(hello, peers)] == ["10.0.0.3", "10.0.0.4"]


def test_colossumos_own_traffic_is_read():
    lines = map(json.loads, third_party("colossumo-capture.jsonl").read_text().splitlines())
    kinds = set()
    for line in lines:
        payload = line["payload"].encode()
        if line["topic"] == wire.UPDATES:
            contents = wire.decode_update(payload)
            again = json.loads(wire.encode_update(contents, "envelope"))
            assert again == json.loads(payload)
        else:
            contents = [
                wire.decode(payload, wire.Call, wire.Return, wire.Beacon, wire.Start, wire.Stop)
            ]
        kinds |= {content.TYPE for content in contents}
    assert len(kinds) == 9


NEW = message("new_vehicle", sumo_id="a", colosseum_id=0, application=None, parameters=None)
CALL = message("api_call", sumo_id="a", api_code="ccvd", transaction_id=1, parameters="a")
ANSWER = message("api_return", sumo_id="a", api_code="ccvd", transaction_id=1, response="true")


def update(time, *more):
    return "sumo/update", [message("time", time=time), *more]


@pytest.mark.parametrize(
    ("traffic", "fault"),
    [
        ([update(3, NEW)], "already has a vehicle"),
        ([update(3), update(2)], "time went from 3"),
        ([update(2, message("update_position", colosseum_id=1, x=0, y=0, crs=""))], "no vehicle"),
        ([update(2, message("delete_vehicle", sumo_id="b", colosseum_id=0))], "not on node 0"),
        ([("sumo/update", [])], "does not delete"),
        ([("apicall/a", CALL), update(4)], "was not answered"),
        ([("apicall/a", CALL), *[("apiresponse/a", ANSWER)] * 2], "came twice"),
        ([("apicall/b", CALL)], "that of its topic"),
    ],
)
def test_the_checker_names_each_breach(traffic, fault):
    checker = ProtocolChecker(lambda: None)
    *fine, last = [
        (topic, json.dumps(value).encode()) for topic, value in [update(1, NEW), *traffic]
    ]
    for each in fine:
        checker.check(*each)
    with pytest.raises(wire.Malformed, match=fault):
        checker.check(*last)
