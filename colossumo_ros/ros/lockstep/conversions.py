"""Between the step exchange and its ROS messages. Rows become columns, which are far cheaper."""

import math
from array import array
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, get_args

import msgspec
from colossumo_msgs import msg

from colossumo_ros.code.fingerprints import fingerprint, manifest
from colossumo_ros.core.commands import parsed_command
from colossumo_ros.core.exchange import Arrival, Record, Setup, StepInput, StepOutput
from colossumo_ros.core.packets import DIRECT, Codec, Link, Listen, Packet, check_priority, to_json
from colossumo_ros.core.signals import Light, SignalState
from colossumo_ros.core.state import Fleet, Radar, Road, Snapshot, State
from colossumo_ros.encoding.payloads import from_text, shown_as_json, to_text
from colossumo_ros.encoding.sizes import payload_size
from colossumo_ros.ros.names import Names

_STATE_COLUMNS = State.__struct_fields__[1:]  # the time is the step's
_LANES = ("left_lane", "right_lane")
_CODECS = get_args(Codec)
_NO_RADAR = Radar(math.nan, math.nan)
_NO_LIGHT = Light("", -1, math.nan)
_setup_from = msgspec.json.Decoder(Setup).decode
_signal_from = msgspec.json.Decoder(SignalState).decode


def _floats(values: Iterable[float]) -> "array[float]":
    return array("d", values)


def _sparse(values: Sequence[float | None]) -> "array[float]":
    """Makes a column with NaN for None, or an empty one if it would hold nothing else."""
    if all(value is None for value in values):
        return _floats(())
    return _floats(math.nan if value is None else value for value in values)


def _from_sparse(column: Sequence[float], count: int) -> list[float | None]:
    return [None if math.isnan(value) else value for value in column] or [None] * count


@cache
def code_digest(application: str) -> str:
    """The fingerprint of a user's application on this machine. A bundled one has none."""
    return fingerprint(manifest(application)) if "." in application else ""


def fleet_message(fleet: Fleet) -> Any:
    numbers = {column: _floats(getattr(fleet, column)) for column in Fleet.__struct_fields__[2:]}
    return msg.Fleet(time=fleet.time, id=fleet.id, **numbers)


def packets_message(links: Sequence[Link]) -> Any:
    packets = [link.packet for link in links]
    return msg.Packets(
        sender=[packet.sender for packet in packets],
        receiver=[link.receiver for link in links],
        type=[packet.type for packet in packets],
        content=list(map(shown_as_json, packets)),
        sent=_floats([packet.sent for packet in packets]),
        received=_floats([math.nan if link.received is None else link.received for link in links]),
        fate=[link.fate for link in links],
    )


def input_message(given: StepInput, names: Names, run: int) -> Any:
    arrivals = [
        msg.Arrival(
            vehicle=arrival.vehicle,
            name=names[arrival.vehicle],
            kind=arrival.kind,
            application=arrival.application,
            sha256=code_digest(arrival.application),
            parameters=arrival.parameters,
            setup=to_json(arrival.setup),
        )
        for arrival in given.arrivals
    ]
    return msg.StepInput(
        run=run,
        step=given.step,
        time=given.time,
        arrivals=arrivals,
        departures=given.departures,
        states=_states_message(given.states),
        packets=packets_message(given.packets),
        fleet=fleet_message(given.fleet),
        last=given.last,
        last_states=_states_message(given.last_states),
        sent=_transmissions([link.packet for link in given.packets]),
        walls=_floats(given.walls),
        busy_ratios=_floats(given.busy_ratios.values()),
        rssi=_sparse([link.rssi for link in given.packets]),
        sinr=_sparse([link.sinr for link in given.packets]),
    )


def input_from(message: Any) -> StepInput:
    arrivals = [
        Arrival(a.vehicle, a.kind, a.application, a.parameters, _setup_from(a.setup))
        for a in message.arrivals
    ]
    rows = message.packets
    packets = _packets(rows, message.sent, rows.sent)
    signals = (_from_sparse(column, len(packets)) for column in (message.rssi, message.sinr))
    links = [
        Link(packet, receiver, received, rssi=rssi, sinr=sinr)
        for packet, receiver, received, rssi, sinr in _rows(
            packets, rows.receiver, rows.received, *signals
        )
    ]
    return StepInput(
        message.step,
        message.time,
        arrivals,
        message.departures,
        _states_from(message.states, message.fleet.time),
        links,
        Fleet(*[getattr(message.fleet, column) for column in Fleet.__struct_fields__]),
        message.last,
        _states_from(message.last_states, message.fleet.time),
        message.walls,
        dict(zip(message.states.vehicle, message.busy_ratios, strict=False)),
    )


def output_message(output: StepOutput, run: int, time: float) -> Any:
    commands, packets = output.commands, output.packets
    return msg.StepOutput(
        run=run,
        step=output.step,
        commands=msg.Commands(
            vehicle=[command.vehicle for command in commands],
            name=[command.name for command in commands],
            arguments=[to_json(command.arguments) for command in commands],
        ),
        packets=_transmissions(
            packets,
            sender=[packet.sender for packet in packets],
            type=[packet.type for packet in packets],
            content=list(map(shown_as_json, packets)),
        ),
        listens=[
            msg.Listen(
                vehicle=row.vehicle,
                type=row.type,
                from_anyone=row.senders is None,
                senders=row.senders or (),
            )
            for row in output.listens
        ],
        records=[msg.Record(**msgspec.structs.asdict(record)) for record in output.records],
        wake_vehicle=list(output.wakes),
        wake_millisecond=array("Q", output.wakes.values()),
        between_steps=True,
        time=time,
        error=output.error,
    )


def output_from(message: Any, time: float, step_ms: int) -> StepOutput:
    """Raises ValueError for a bad command or payload, and where columns differ in length."""
    commands = message.commands
    wakes = message.wake_millisecond or [step * step_ms for step in message.wake_step]
    rows = _rows(commands.vehicle, commands.name, commands.arguments)
    return StepOutput(
        message.step,
        [parsed_command(*row) for row in rows],
        packets_from(message.packets, time),
        [
            Listen(row.vehicle, row.type, None if row.from_anyone else tuple(row.senders))
            for row in message.listens
        ],
        [
            Record(row.vehicle, row.name, row.details, row.value, row.builtin)
            for row in message.records
        ],
        dict(_rows(message.wake_vehicle, wakes)),
        message.error,
    )


def packets_from(message: Any, time: float) -> list[Packet]:
    """Raises ValueError, as `output_from` does."""
    return _packets(message, message, [time] * len(message.sender))


def _transmissions(packets: Sequence[Packet], **first_columns: Any) -> Any:
    binary = any(packet.codec != "json" for packet in packets)
    ranked = any(packet.priority != "best_effort" for packet in packets)
    one_shots = any(packet.one_shot for packet in packets)
    cellular = any(packet.via != DIRECT for packet in packets)
    return msg.Transmissions(
        **first_columns,
        recipient=[packet.recipient for packet in packets],
        size=array("I", [packet.size for packet in packets]),
        from_leader=[packet.from_leader for packet in packets],
        codec=[packet.codec for packet in packets if binary],
        binary=["" if p.codec == "json" else to_text(p) for p in packets if binary],
        priority=[packet.priority for packet in packets if ranked],
        tx_power=_sparse([packet.tx_power for packet in packets]),
        data_rate=_sparse([packet.data_rate for packet in packets]),
        one_shot=[packet.one_shot for packet in packets if one_shots],
        via=[packet.via for packet in packets if cellular],
    )


def _packets(first: Any, rest: Any, times: Sequence[float]) -> list[Packet]:
    """`first` has the columns up to the content, and `rest` those that may be left empty."""
    count = len(times)
    optional = rest.recipient, rest.codec, rest.binary, rest.priority
    texts = (column or [""] * count for column in optional)
    more = rest.size or [0] * count, rest.from_leader or [False] * count
    radio = _from_sparse(rest.tx_power, count), _from_sparse(rest.data_rate, count)
    vias = [via or DIRECT for via in rest.via] or [DIRECT] * count
    controls = list(_rows(*radio, rest.one_shot or [False] * count, vias))
    rows = _rows(first.sender, first.type, first.content, times, *texts, *more, controls)
    packets = []
    for sender, kind, content, time, recipient, named, binary, rank, size, leads, control in rows:
        codec: Codec = named or "json"
        if codec not in _CODECS:
            raise ValueError(f"a codec is one of {', '.join(_CODECS)}, not {codec!r:.100}")
        payload = from_text(content if codec == "json" else binary, codec)
        size = size or payload_size(kind, payload, codec)
        told = sender, kind, payload, time, recipient, size, leads, codec
        packets.append(Packet(*told, check_priority(rank) if rank else "best_effort", *control))
    return packets


def _rows(*columns: Sequence[Any]) -> Iterable[Any]:
    if len(set(map(len, columns))) > 1:
        raise ValueError("its columns differ in length")
    return zip(*columns, strict=True)


def _states_message(states: dict[str, Snapshot]) -> Any:
    if not states:
        return msg.States()
    rows = [msgspec.structs.astuple(snapshot.state)[1:] for snapshot in states.values()]
    columns = {
        name: column if name == "edge" else array("i" if name == "lane" else "d", column)
        for name, column in zip(_STATE_COLUMNS, zip(*rows, strict=True), strict=True)
    }
    roads = zip(*(msgspec.structs.astuple(each.road) for each in states.values()), strict=True)
    for name, column in zip(Road.__struct_fields__, roads, strict=True):
        code, absent = ("i", -1) if name in _LANES else ("d", math.nan)
        columns[name] = array(code, [absent if value is None else value for value in column])
    radars = [snapshot.radar or _NO_RADAR for snapshot in states.values()]
    lights = [snapshot.light or _NO_LIGHT for snapshot in states.values()]
    return msg.States(
        vehicle=list(states),
        gap=_floats([radar.gap for radar in radars]),
        relative_speed=_floats([radar.relative_speed for radar in radars]),
        overridden=[snapshot.overridden for snapshot in states.values()],
        next_edges=[" ".join(snapshot.next_edges) for snapshot in states.values()],
        route=[" ".join(snapshot.route) for snapshot in states.values()],
        light_signal=[light.id for light in lights],
        light_link=array("i", [light.link for light in lights]),
        light_distance=_floats([light.distance for light in lights]),
        light_color=[light.color or "" for light in lights],
        signal=[to_json(each.signal) if each.signal else "" for each in states.values()],
        **columns,
    )


def _states_from(message: Any, time: float) -> dict[str, Snapshot]:
    times = [time] * len(message.vehicle)
    states = map(State, times, *[getattr(message, column) for column in _STATE_COLUMNS])
    radars = [
        None if math.isnan(gap) else Radar(gap, relative_speed)
        for gap, relative_speed in zip(message.gap, message.relative_speed, strict=True)
    ]
    roads = map(Road, *[_optional(name, getattr(message, name)) for name in Road.__struct_fields__])
    edges, routes = map(_edges, message.next_edges), map(_edges, message.route)
    seen = message.light_signal, message.light_link, message.light_distance, message.light_color
    lights = [
        Light(i, link, way, color or None) if i else None for i, link, way, color in _rows(*seen)
    ]
    signals = [_signal_from(text) if text else None for text in message.signal]
    rest = message.overridden, edges, routes, lights, signals
    snapshots = map(Snapshot, states, radars, roads, *rest)
    return dict(zip(message.vehicle, snapshots, strict=True))


def _edges(text: str) -> tuple[str, ...]:
    return tuple(text.split(" ")) if text else ()


def _optional(name: str, column: Iterable[Any]) -> list[Any]:
    if name in _LANES:
        return [None if lane < 0 else lane for lane in column]
    return [None if math.isnan(value) else value for value in column]
