"""Relays geo-broadcasts by contention-based forwarding (ETSI EN 302 636-4-1).

The receiver that is farthest from a sender relays first, and the others drop their copies. In the
standard any second copy has that effect, so a relay to the east can silence the only station that
reaches the west, or a side street. Here only relays that stand in for a station silence it.
"""

import math
from collections import OrderedDict
from dataclasses import dataclass, field
from functools import lru_cache, partial

from msgspec.structs import replace

from colossumo_ros.its.contents import place_of
from colossumo_ros.its.earth import Earth
from colossumo_ros.its.records import HOP_LIMIT, Area, Frame, Record
from colossumo_ros.vehicle.its.transmitter import Transmitter

LIFETIME = 60.0  # s for which a second copy of a geo-broadcast is recognised
_LONGEST_WAIT, _SHORTEST_WAIT = 0.1, 0.001  # s, beside the sender and at `_FARTHEST`
_FARTHEST = 1000.0  # m
_ROAD_WIDTH = 15.0  # m from the line between two senders, within which a station is on their road
_ALONG = math.cos(math.radians(30))  # of the angle between that line and a vehicle on that road
_NEAR = 50.0  # m within which a sender reaches much the same stations as this one
_SECOND_WAIT = 0.1, 0.4  # s, at least and at most
_MOST_WAITING, _MOST_SENDERS = 1000, 50

Key = tuple[Record, int]  # a message, and the number of its source's geo-broadcast


@dataclass
class _Copy:
    """A geo-broadcast that this station may yet relay. Places are x + iy."""

    frame: Frame
    area: Area
    senders: list[complex] = field(default_factory=list)
    passed: bool = False  # whether it has been sent from both sides of this station
    near: bool = False  # whether it has been sent from nearby


def contention_time(distance: float) -> float:
    """Returns the seconds that a receiver waits, at this distance from the sender."""
    return _LONGEST_WAIT - (_LONGEST_WAIT - _SHORTEST_WAIT) * min(distance / _FARTHEST, 1)


def lies_between(here: complex, facing: complex | None, one: complex, other: complex) -> bool:
    """Says whether a station is on a straight road between two senders, and faces along it."""
    if not (length := abs(other - one)):
        return here == one
    way = (other - one) / length
    offset = (here - one) / way
    along = facing is None or abs((facing / way).real) >= _ALONG
    return along and 0 <= offset.real <= length and abs(offset.imag) <= _ROAD_WIDTH


class Forwarder:
    """Tells the first copy of a geo-broadcast from the later ones, and contends to relay it."""

    def __init__(self, transmitter: Transmitter) -> None:
        self._transmitter, self._context = transmitter, transmitter.context
        self._seen: OrderedDict[Key, float] = OrderedDict()  # when each came, oldest first
        self._waiting: dict[Key, _Copy] = {}
        self._random = self._context.random("forwarding")

    def accept(self, frame: Frame, area: Area) -> bool:
        """Takes a received copy. Returns False for a second one, or outside its area."""
        context, seen, key = self._context, self._seen, (frame.message, area.sequence)
        now = context.input.time
        while seen and now - next(iter(seen.values())) >= LIFETIME:
            seen.popitem(last=False)
        if key in seen:
            if copy := self._waiting.get(key):
                self._overhear(key, copy, frame, area)
            return False
        here = self._here()
        if abs(here - _place(area.lat, area.lon, self._transmitter.earth)) > area.radius:
            return False
        seen[key] = now
        if area.hops > 1 and len(self._waiting) < _MOST_WAITING:
            copy = self._waiting[key] = _Copy(frame, area)
            self._overhear(key, copy, frame, area)
            wait = contention_time(abs(here - copy.senders[0]) if copy.senders else 0)
            context.timers.add(wait, 0, partial(self._take_turn, key), exact=True)
        return True

    def _overhear(self, key: Key, copy: _Copy, frame: Frame, area: Area) -> None:
        """Notes where a copy was sent from, and drops ours once others have done its work."""
        if area.hops > copy.area.hops:  # The first copy need not have come the shortest way.
            copy.area = area
        if (position := frame.relay or frame.source) is None:
            return
        here, sender = self._here(), _place(position.lat, position.lon, self._transmitter.earth)
        if not copy.passed and len(copy.senders) < _MOST_SENDERS:
            facing = self._facing()
            copy.passed = any(lies_between(here, facing, each, sender) for each in copy.senders)
            copy.senders.append(sender)
        copy.near = copy.near or abs(sender - here) <= _NEAR
        if copy.passed and copy.near:
            del self._waiting[key]

    def _take_turn(self, key: Key) -> None:
        if (copy := self._waiting.get(key)) and copy.passed:
            # The warning has gone on, so there is no hurry. But it may have leapt over a junction,
            # or over stations that lost both copies, and so one station in such a gap relays it.
            wait = self._random.uniform(*_SECOND_WAIT)
            self._context.timers.add(wait, 0, partial(self._relay, key), exact=True)
        else:
            self._relay(key)

    def _relay(self, key: Key) -> None:
        copy = self._waiting.pop(key, None)
        if copy and self._transmitter.has_room:
            area = replace(copy.area, hops=min(copy.area.hops, HOP_LIMIT) - 1)
            self._transmitter.relay(replace(copy.frame, area=area))

    def _here(self) -> complex:
        state = self._context.snapshot.state
        return complex(state.x, state.y)

    def _facing(self) -> complex | None:
        if self._context.kind == "roadside":
            return None
        yaw = self._context.snapshot.state.yaw
        return complex(math.cos(yaw), math.sin(yaw))


@lru_cache(maxsize=4096)  # Every receiver of a packet asks for the same places.
def _place(lat: int, lon: int, earth: Earth) -> complex:
    return complex(*place_of(lat, lon, earth)[:2])
