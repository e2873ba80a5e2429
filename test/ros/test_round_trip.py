"""A step means the same in the typed form, in the packed form and in a function call."""

import msgspec
from colossumo_msgs import msg
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.commands import checked_command
from colossumo_ros.core.exchange import Arrival, Record, Setup, StepInput, StepOutput
from colossumo_ros.core.packets import PRIORITIES, Link, Listen, Packet
from colossumo_ros.core.signals import Approach, Light, Phase, SignalState
from colossumo_ros.core.state import Fleet, Radar, Road, Snapshot, State
from colossumo_ros.encoding.payloads import encode_payload
from colossumo_ros.ros.lockstep import conversions, packed
from colossumo_ros.ros.names import Names

TIME = 1.5
names = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=5)
numbers = st.floats(-1e9, 1e9)
lanes = st.none() | st.integers(0, 63)
contents = st.recursive(
    st.none() | st.floats() | st.text(max_size=3) | st.binary(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=2),
    max_leaves=3,
)


def few(strategy):
    return st.lists(strategy, max_size=3)


@st.composite
def packets(draw):
    payload, codec = encode_payload(draw(contents))
    told = draw(names), draw(names), payload, TIME, draw(st.just("") | names)
    return Packet(
        *told,
        draw(st.integers(1, 60_000)),
        draw(st.booleans()),
        codec,
        draw(st.sampled_from(PRIORITIES)),
        draw(st.none() | st.floats(0, 33)),
        draw(st.none() | st.floats(3, 27)),
        draw(st.booleans()),
    )


states = st.builds(State, st.just(TIME), *[numbers] * 7, names, st.integers(-1, 63), *[numbers] * 2)
roads = st.builds(Road, st.none() | numbers, lanes, lanes, *[st.none() | numbers] * 5)
radars = st.none() | st.builds(Radar, numbers, numbers)
routes = few(names.filter(lambda name: " " not in name)).map(tuple)
counts = st.integers(0, 99)
lights = st.builds(Light, names, counts, numbers, st.sampled_from([None, "red", "green"]))
phases = few(st.builds(Phase, names, numbers, numbers, few(counts).map(tuple))).map(tuple)
ways = few(st.builds(Approach, counts, names, counts, names, *[numbers] * 3)).map(tuple)
timing = names, counts, names, numbers, numbers, st.booleans(), st.none() | counts
outlook = st.none() | numbers, st.none() | counts, st.none() | numbers, few(numbers).map(tuple)
signals = st.builds(SignalState, *timing, phases, ways, names, *outlook)
rest = st.booleans(), routes, routes, st.none() | lights, st.none() | signals
snapshots = st.dictionaries(names, st.builds(Snapshot, states, radars, roads, *rest), max_size=2)
arrivals = st.builds(
    Arrival, names, st.just("platoon"), st.just("cacc"), st.just("{}"), st.just(Setup(Clock(10, 0)))
)
inputs = st.builds(
    StepInput,
    st.integers(1, 10**12),
    st.just(TIME),
    few(arrivals),
    few(names),
    snapshots,
    few(
        st.builds(
            Link, packets(), names, numbers, rssi=st.none() | numbers, sinr=st.none() | numbers
        )
    ),
    st.builds(Fleet, numbers, few(names), *[few(numbers)] * 6),
    st.booleans(),
    snapshots,
    few(numbers),
)
arguments = {
    "release": st.just([]),
    "set_cruise_speed": st.tuples(st.floats(0, 150) | st.integers(0, 150)),
    "try_lane_change": st.tuples(st.integers(0, 63), few(names)),
    "set_route": st.lists(names, min_size=1, max_size=3),
    "set_spacing": st.tuples(st.none() | st.floats(1, 250), st.none()),
}
commands = st.one_of(
    st.builds(checked_command, names, st.just(name), values) for name, values in arguments.items()
)
outputs = st.builds(
    StepOutput,
    st.integers(1, 10**12),
    few(commands),
    few(packets()),
    few(st.builds(Listen, names, names, st.none() | few(names).map(tuple))),
    few(st.builds(Record, names, names, st.sampled_from(["", "{}"]), numbers, st.booleans())),
    st.dictionaries(names, st.integers(0, 10**12), max_size=2),
    st.just("") | names,
)


def plain(step):
    """The typed form has arrays where the others have lists."""
    return msgspec.to_builtins(step, enc_hook=list)


@given(inputs)
@settings(max_examples=60, deadline=None)
def test_an_input_comes_back_as_it_was(step):
    step = msgspec.structs.replace(step, fleet=msgspec.structs.replace(step.fleet, time=TIME))
    data = serialize_message(conversions.input_message(step, Names(), 1))
    assert plain(conversions.input_from(deserialize_message(data, msg.StepInput))) == plain(step)
    assert packed.unpack(packed.pack(packed.Step(step, [], []))).given == step


@given(outputs)
@settings(max_examples=60, deadline=None)
def test_an_output_comes_back_as_it_was(step):
    data = serialize_message(conversions.output_message(step, 1, TIME))
    assert conversions.output_from(deserialize_message(data, msg.StepOutput), TIME, 10) == step
    assert packed.unpack(packed.pack(packed.Answer(step))).output == step
