"""Holds what other people's nodes send to the rules for our own applications.

Every check raises ValueError.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from colossumo_ros.core.commands import Kind, check_kind
from colossumo_ros.core.exchange import Record, Setup, StepOutput
from colossumo_ros.core.packets import (
    ANY_TYPE,
    MAX_CONTENT_BYTES,
    MOST_PACKETS_A_STEP,
    Packet,
    check_radio_control,
    check_type,
)
from colossumo_ros.encoding.payloads import check_payload


def check_output(output: StepOutput, kinds: Mapping[str, Kind], setup: Setup) -> None:
    """Whose vehicles it speaks for is left to the barrier."""
    for command in output.commands:
        check_kind(command, kinds.get(command.vehicle, "platoon"))
    check_packets(output.packets, setup)
    for listen in output.listens:
        if listen.type != ANY_TYPE:
            check_type(listen.type)
    for record in output.records:
        _check_record(record)


def check_packets(packets: Sequence[Packet], setup: Setup) -> None:
    for sender, count in Counter(packet.sender for packet in packets).most_common(1):
        if count > MOST_PACKETS_A_STEP:
            raise ValueError(f"{sender} may send {MOST_PACKETS_A_STEP} packets in one step")
    for packet in packets:
        check_type(packet.type)
        check_radio_control(packet.tx_power, packet.data_rate, setup.adjustable)
        setup.check_link(packet)
        what = f"the '{packet.type}' packet of {packet.sender}"
        if packet.codec == "json":
            _decoded(packet.payload, what)
        else:
            _check_length(packet.payload, what)
            check_payload(packet.payload, packet.codec)
        if packet.size > MAX_CONTENT_BYTES:
            raise ValueError(f"{what} has a size of more than {MAX_CONTENT_BYTES} bytes")


def _check_record(record: Record) -> None:
    if not record.name:
        raise ValueError(f"a record of {record.vehicle} has no name")
    what = f"the record '{record.name[:100]}' of {record.vehicle}"
    if record.details and not isinstance(_decoded(record.details.encode(), what), dict):
        raise ValueError(f"the details of {what} must be a JSON object")
    if not record.details and not math.isfinite(record.value):
        raise ValueError(f"{what} must be a finite number, not {record.value}")


def _check_length(data: bytes, what: str) -> None:
    if len(data) > MAX_CONTENT_BYTES:
        raise ValueError(f"{what} is {len(data)} bytes; the limit is {MAX_CONTENT_BYTES}")


def _decoded(data: bytes, what: str) -> Any:
    _check_length(data, what)
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"{what} is not JSON: {error}") from None
