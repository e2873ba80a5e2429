"""Slips wild copies of a run's own packets in among the honest ones."""

import math
from collections import Counter
from random import Random

from msgspec.structs import replace

from colossumo_ros.core.packets import Link, Packet
from colossumo_ros.encoding.payloads import decode_payload, encode_payload
from colossumo_ros.its.records import HOP_LIMIT, frame_of
from colossumo_ros.vehicle.host import Host

NUMBERS = [math.nan, math.inf, -math.inf, 1e308, -1e308, 9e8, -9e8, 5e-324, 0.0, -1.0, 149.0]
WHOLE_NUMBERS = [10**400, 2**63 - 1, 2**43, -(2**43), 2**32 - 1, 86_400, 16_383, 161, 63, 0, -1]
TEXTS = ["", "ghost", "gh\0st", "\n", "x" * 1001, "x" * 59_000, "é"]
OTHERS = [None, True, [], {}, [[]], {"x": None}, b"\xff", ["ghost"], ["ghost", "ghost"]]
SHIFTS = [0.3, 2, 30, 100, 1e5, -0.3, -2, -100]  # s


def wild_value(value, random):
    """Mostly of the same type, since the others are refused at the first check."""
    if random.random() < 0.2 or value is None or isinstance(value, bool | list | dict):
        return random.choice(OTHERS + random.choice([NUMBERS, WHOLE_NUMBERS, TEXTS]))
    if isinstance(value, str):
        return random.choice(TEXTS)
    shift = random.choice(SHIFTS)
    if isinstance(value, int):
        return random.choice([random.choice(WHOLE_NUMBERS), value + round(1000 * shift), value + 1])
    return random.choice([random.choice(NUMBERS), random.choice(NUMBERS), value + shift])


def places(content):
    """Each container and key, at any depth."""
    if isinstance(content, dict | list):
        for key in content if isinstance(content, dict) else range(len(content)):
            yield content, key
            yield from places(content[key])


def wild_copy(packet, random):
    """The packet with one wild field, or with one left out, and perhaps with a wild stamp."""
    content = decode_payload(packet.payload, packet.codec)
    holder, key = random.choice(list(places(content)))
    if random.random() < 0.05:
        del holder[key]
    else:
        holder[key] = wild_value(holder[key], random)
    if random.random() < 0.1:  # bytes make it MessagePack, whose typed decoder lets NaN through
        content["padding"] = b""
    try:
        payload, codec = encode_payload(content)
    except OverflowError:
        return packet
    shift = random.choice(SHIFTS) if random.random() < 0.2 else 0
    return replace(packet, payload=payload, codec=codec, sent=packet.sent + shift)


def crafted(sender, message_type, content, sent):
    payload, codec = encode_payload(content)
    return Packet(sender, message_type, payload, sent, codec=codec)


def meddle(monkeypatch, extras):
    """Has every host also deliver the (packet, receiver) that `extras(step_input)` gives."""
    advance, counts = Host.advance, Counter()

    def with_extras(host, given):
        for packet, receiver in list(extras(given)):
            counts[packet.type] += 1
            given.packets.insert(0, Link(packet, receiver, given.time))
            given.packets.append(given.packets[0])  # before the honest ones, and after them too
        return advance(host, given)

    monkeypatch.setattr(Host, "advance", with_extras)
    return counts


def wild_copies(seed, start, end, copies=1):
    """For `meddle`: copies of each packet that arrives between these times."""
    random = Random(seed)

    def extras(given):
        for link in given.packets if start <= given.time < end else ():
            frame = frame_of(link.packet)
            if frame and frame.area and frame.area.hops < HOP_LIMIT:
                continue  # wild copies of the relays of wild copies would multiply without end
            for _ in range(copies):
                yield wild_copy(link.packet, random), link.receiver

    return extras
