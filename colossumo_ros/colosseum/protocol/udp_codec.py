"""Packets as UDP datagrams. Beacons take ColosSUMO's form, so that its applications read them."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from colossumo_ros.colosseum.protocol import its_codec, wire
from colossumo_ros.colosseum.protocol.addresses import Address, parse_address
from colossumo_ros.colosseum.protocol.agent_wire import Count, Peer, Size, Transmission
from colossumo_ros.core.commands import FEED_FIELDS
from colossumo_ros.core.packets import DIRECT, Codec, Via
from colossumo_ros.encoding.payloads import as_strict_json, decode_json, encode_json, from_text

BEACON = "beacon"
_LONGEST_BEACON = 2014  # bytes; ColosSUMO's applications cut a longer datagram short, and crash


class UdpBeacon(wire.Beacon, frozen=True):
    """ColosSUMO's beacon with our own fields, which are flat because it fails on nested objects."""

    serial: Count | None = None
    sent: wire.Number | None = None
    unicast: bool = False
    size: Size = 0
    rest: str = "{}"  # the content's other keys, as JSON


class _Heading(wire.Content, frozen=True, omit_defaults=True, kw_only=True):
    """A Transmission's fields, other than its content."""

    sender: str
    type: str
    sent: float
    clock: float
    serial: int
    recipient: str
    size: int = 0
    via: Via = DIRECT


class UdpPacket(_Heading, frozen=True):
    """A Transmission whose content is not quoted, so that the largest still fits a datagram."""

    TYPE = "packet"
    content: msgspec.Raw


class UdpHeader(_Heading, frozen=True):
    """A Transmission that is not JSON. A NUL follows it, and then the payload as it is."""

    TYPE = "binary"
    codec: Codec


class UdpProbe(wire.Content, frozen=True):
    """The datagram that agents send each other when a checkup tests their radios."""

    TYPE = "knock"
    asker: wire.Name
    sender: wire.Name


def datagrams(
    sent: Transmission, peers: Sequence[Peer], addresses: Sequence[Address] = ()
) -> Iterator[tuple[bytes, Address]]:
    """Yields a packet's datagrams, each with the address to send it to.

    They go to each peer's own address or, given `addresses`, to all of those. A datagram that is
    shorter than the packet's size is filled up with spaces.
    """
    peers = [p for p in peers if p.vehicle != sent.sender and sent.recipient in ("", p.vehicle)]
    beacon = _as_beacon(sent, max((peer.vehicle for peer in peers), key=len, default=""))
    readers = [peer for peer in peers if beacon or peer.ours]
    standard = its_codec.as_datagram(sent) if sent.via == DIRECT else None
    whole = b"" if beacon else standard or _as_packet(sent)

    def copy_for(recipient: str) -> bytes:
        if whole:
            return whole
        copy = wire.encode(replace(beacon, recipient=recipient))
        return copy.ljust(min(sent.size, _LONGEST_BEACON))

    if not addresses:
        yield from ((copy_for(p.vehicle), parse_address(p.address)) for p in readers if p.address)
        return
    # Our agents all take the one copy. Each of ColosSUMO's applications needs its own.
    copies = [sent.recipient, *[p.vehicle for p in readers if not (p.ours or sent.recipient)]]
    yield from ((payload, to) for payload in map(copy_for, copies) for to in addresses)


def read(datagram: bytes, vehicle: str) -> Transmission | UdpProbe | None:
    """Decodes a datagram, or returns None for another vehicle's copy of a beacon.

    Raises Malformed.
    """
    try:
        if its_codec.is_packet(datagram):
            fields = its_codec.fields_of(datagram)
        elif b"\0" in datagram:
            header, payload = datagram.split(b"\0", 1)
            fields = asdict(wire.decode(header, UdpHeader))
            fields["content"] = base64.b64encode(payload).decode()
        elif isinstance(found := _from_json(datagram), UdpProbe):
            return found
        elif isinstance(found, UdpPacket):
            fields = asdict(found) | {"content": bytes(found.content).decode()}
        elif found.recipient in (None, "", vehicle):
            fields = _from_beacon(found)
        else:
            return None
        return msgspec.convert(fields, Transmission)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise wire.Malformed(str(error)) from None


def _from_json(datagram: bytes) -> Any:
    try:
        return wire.decode(datagram, UdpBeacon, UdpPacket, UdpProbe)
    except wire.Malformed as error:
        return _non_finite_packet(datagram, error)


def _non_finite_packet(datagram: bytes, refusal: wire.Malformed) -> UdpPacket:
    """Reads a packet whose content holds NaN or an infinity, or else raises `refusal`."""
    try:
        checked: UdpPacket = wire.decode(as_strict_json(datagram), UdpPacket)
        given = wire.parse_content(datagram.decode())["content"]
        names = {key: given[key] for key in ("sender", "type", "recipient")}
        content = msgspec.Raw(encode_json(given["content"]))
    except (ValueError, RecursionError):
        raise refusal from None
    return replace(checked, content=content, **names)


def _as_packet(sent: Transmission) -> bytes:
    fields = asdict(sent)
    content = fields.pop("content")
    if sent.codec == "json":
        del fields["codec"]
        return wire.encode(UdpPacket(**fields, content=msgspec.Raw(content))).ljust(sent.size)
    tail = b"\0" + from_text(content, sent.codec)
    return wire.encode(UdpHeader(**fields)).ljust(sent.size - len(tail)) + tail


def _as_beacon(sent: Transmission, longest_recipient: str) -> Any:
    """Returns the packet as a UdpBeacon, or None if ColosSUMO's form cannot hold it."""
    if (sent.type, sent.codec, sent.via) != (BEACON, "json", DIRECT):
        return None
    rest = decode_json(sent.content.encode())
    if not isinstance(rest, dict):
        return None
    fields = {name: rest.pop(name, None) for name in FEED_FIELDS}
    if type(rest.get("seqn")) is int:
        fields["seqn"] = rest.pop("seqn")
    fields |= {"sumo_id": sent.sender, "sender": sent.sender, "recipient": longest_recipient}
    fields |= {"ts": sent.clock, "serial": sent.serial, "sent": sent.sent, "size": sent.size}
    fields["rest"] = encode_json(rest).decode()
    try:
        beacon = msgspec.convert(fields | {"unicast": bool(sent.recipient)}, UdpBeacon)
    except msgspec.ValidationError:
        return None
    return beacon if len(wire.encode(beacon)) <= _LONGEST_BEACON else None


def _from_beacon(beacon: UdpBeacon) -> dict[str, Any]:
    rest = wire.parse_content(beacon.rest, dict[str, Any])
    return {
        "sender": beacon.sender or beacon.sumo_id,
        "type": BEACON,
        "content": encode_json(beacon_content(beacon) | rest).decode(),
        "sent": beacon.time if beacon.sent is None else beacon.sent,
        "clock": beacon.ts,
        "serial": beacon.serial,
        "size": beacon.size,
        "recipient": beacon.recipient if beacon.unicast else "",
    }


def beacon_content(data: wire.VehicleData) -> dict[str, Any]:
    """Turns ColosSUMO's vehicle data into the content that our applications are given."""
    content = {name: getattr(data, name) for name in FEED_FIELDS}
    return content if data.seqn is None else content | {"seqn": data.seqn}
