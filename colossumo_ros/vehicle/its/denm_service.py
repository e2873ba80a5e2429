"""The service for hazard warnings (ETSI EN 302 637-3), and their relaying by GeoNetworking."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

from msgspec.structs import replace

from colossumo_ros.core.errors import suggestion
from colossumo_ros.core.events import WarningHeard, WarningSent, WarningUpdated
from colossumo_ros.its import units
from colossumo_ros.its.contents import CAUSES, Denm, place_of
from colossumo_ros.its.records import LONGEST_VALIDITY, Area, DenmRecord, Frame
from colossumo_ros.vehicle.its.forwarding import LIFETIME, Forwarder
from colossumo_ros.vehicle.its.transmitter import Transmitter
from colossumo_ros.vehicle.radio import CLOCK_ERROR
from colossumo_ros.vehicle.sealed import Sealed
from colossumo_ros.vehicle.timers import Timer

_CODES = {name: code for code, name in CAUSES.items()}
_RELEVANCES = (50, 100, 200, 500, 1000, 5000, 10_000)  # m
_MOST_KNOWN = 10_000
_MOST_AHEAD = 60.0  # s by which another stack's clock may be ahead


class _Known(NamedTuple):
    """What a station believes of another's event."""

    denm: Denm
    reference: int  # ms, by which its originator orders the versions
    heard: float

    def gives_way_to(self, other: "_Known", broadcast: float) -> bool:
        """Says whether another version replaces this. Its originator sent it at `broadcast`."""
        if (other.denm, other.reference) == (self.denm, self.reference):
            return False
        from_the_future = self.reference > units.milliseconds(self.heard + CLOCK_ERROR)
        # An originator never goes back, so its later word undoes a false one in its name.
        corrects = from_the_future or broadcast > self.heard + CLOCK_ERROR
        return corrects or other.reference > self.reference


class Event(Sealed):
    """An event that this station announces. `send_denm` returns it."""

    def __init__(
        self,
        service: "DenmService",
        record: DenmRecord,
        radius: int,
        position: Sequence[float] | None,
    ) -> None:
        self._service, self._context = service, service.transmitter.context
        self._record, self._radius = record, radius
        self._position = None if position is None else _point(position)
        self._timer: Timer | None = None
        self._announce(self._located(record))

    @property
    def active(self) -> bool:
        """False once it is cancelled, or its validity has run out."""
        return not self._record.cancelled and self._ms_left() > 0

    def update(
        self,
        cause: str | int | None = None,
        subcause: int | None = None,
        validity: float | None = None,
        position: Sequence[float] | None = None,
    ) -> None:
        """Sends the event anew, valid from now.

        What is not given stays as it was. An event that never had a `position` moves with the
        vehicle.
        """
        if not self.active:
            raise RuntimeError("this event is cancelled or has expired; send a new DENM")
        record = self._record
        record = replace(
            record,
            cause=record.cause if cause is None else _cause_code(cause),
            subcause=record.subcause if subcause is None else _byte(subcause, "a subcause"),
            validity=record.validity if validity is None else _validity(validity),
        )
        self._position = self._position if position is None else _point(position)
        self._announce(self._located(record))

    def cancel(self) -> None:
        """Announces that the event is over, and repeats that until it would have expired."""
        if self.active:
            unknown = {"speed": units.SPEED.unavailable, "heading": units.HEADING.unavailable}
            ending = replace(self._record, cancelled=True, cause=None, subcause=0, **unknown)
            self._announce(replace(ending, validity=math.ceil(self._ms_left() / 1000)))

    def _ms_left(self) -> int:
        """Returns the ms until the event expires."""
        now = units.milliseconds(self._context.input.time)
        return self._record.detected + 1000 * self._record.validity - now

    def _located(self, record: DenmRecord) -> DenmRecord:
        """Puts the event at its given position, or else where the vehicle is now."""
        transmitter = self._service.transmitter
        if self._position is not None:
            lat, lon = transmitter.position(*self._position)
            speed, heading = units.SPEED.unavailable, units.HEADING.unavailable
        else:
            own = transmitter.source(transmitter.reported_state())
            lat, lon, speed, heading = own.lat, own.lon, own.speed, own.heading
            if self._context.kind == "roadside":  # it faces no way
                heading = units.HEADING.unavailable
        return replace(record, lat=lat, lon=lon, speed=speed, heading=heading)

    def _announce(self, record: DenmRecord) -> None:
        context = self._context
        now = units.milliseconds(context.input.time)
        # Receivers know the newer of two by this time alone, even within one step.
        self._record = replace(record, detected=now, reference=max(now, record.reference + 1))
        self._service.broadcast(self._record, self._radius)
        self._report(self._record)
        if self._timer:
            self._timer.cancel()
        if record.interval:
            seconds = record.interval / 1000
            self._timer = context.timers.add(seconds, seconds, self._repeat, exact=True)

    def _report(self, record: DenmRecord) -> None:
        now = self._context.input.time
        x, y, *_ = place_of(record.lat, record.lon, self._service.transmitter.earth)
        area = round(x, 2), round(y, 2), self._radius
        if record.cause is None:
            cause, until = "cancelled", now
        else:
            cause, until = CAUSES.get(record.cause, str(record.cause)), now + record.validity
        self._context.note(WarningSent(_name_of(record), cause, now, round(until, 3), area))

    def _repeat(self) -> None:
        if self._ms_left() > 0:
            self._service.broadcast(self._record, self._radius)
        elif self._timer:
            self._timer.cancel()


class DenmService:
    """Sends a station's own events, relays those of others, and keeps the ones still valid."""

    def __init__(self, transmitter: Transmitter) -> None:
        self.transmitter = transmitter
        self._context = transmitter.context
        self._events, self._broadcasts = itertools.count(), itertools.count()
        self._known: dict[tuple[int, int], _Known] = {}
        self._room = 0  # for known events, before the old ones are next cleared out
        self._forwarder = Forwarder(transmitter)

    def send(
        self,
        cause: str | int,
        subcause: int,
        validity: float,
        repetition: float | None,
        radius: float,
        position: Sequence[float] | None,
    ) -> Event:
        if repetition is not None and not 0.001 <= repetition <= 10:
            raise ValueError(f"a repetition is from 0.001 to 10 s, or None, not {repetition}")
        if not 1 <= radius <= 65_535:
            raise ValueError(f"a radius is from 1 to 65,535 m, not {radius}")
        station = self.transmitter.station
        record = DenmRecord(
            station.id,
            station.id,
            next(self._events) % 2**16,
            station.type,
            detected=0,
            reference=-1,
            lat=0,
            lon=0,
            validity=_validity(validity),
            relevance=bisect_left(_RELEVANCES, radius),
            interval=None if repetition is None else units.milliseconds(repetition),
            cause=_cause_code(cause),
            subcause=_byte(subcause, "a subcause"),
        )
        return Event(self, record, math.ceil(radius), position)

    def broadcast(self, record: DenmRecord, radius: int) -> None:
        transmitter = self.transmitter
        area = Area(record.lat, record.lon, radius, next(self._broadcasts) % 2**16)
        source = transmitter.source(transmitter.reported_state())
        transmitter.send("denm", Frame(record, source, area))

    def hear(self, frame: Frame, denm: Denm, sent: float) -> bool:
        """Takes a received DENM, and relays it if it should.

        Returns True if it is news: a new event, an update or a cancellation.
        """
        record, now = frame.message, self._context.input.time
        assert isinstance(record, DenmRecord)
        if record.originator == self.transmitter.station.id or denm.expires <= now:
            return False
        if denm.time > now + _MOST_AHEAD:
            return False
        if frame.area and not self._forwarder.accept(frame, frame.area):
            return False
        key, heard = (denm.station, denm.sequence), _Known(denm, record.reference, now)
        if frame.source:  # the packet's own time may be a relay's
            sent = min(sent, frame.source.time / 1000)
        earlier = self._known.get(key)
        if earlier and not earlier.gives_way_to(heard, sent):
            return False
        self._known[key] = heard
        if len(self._known) > self._room:
            self._forget()
        if not denm.cancelled:
            event = WarningUpdated if earlier and not earlier.denm.cancelled else WarningHeard
            self._context.note(event(_name_of(record), now, round(denm.expires, 3)))
        # The end of an event that it never heard of is no news, but is kept against late copies.
        return not denm.cancelled or (earlier is not None and not earlier.denm.cancelled)

    def valid(self) -> list[Denm]:
        now = self._context.input.time
        return [d for d, _, _ in self._known.values() if not d.cancelled and d.expires > now]

    def _forget(self) -> None:
        """Drops the events that expired long ago, and the oldest if there are too many."""
        now = self._context.input.time
        kept = [item for item in self._known.items() if item[1].denm.expires + LIFETIME > now]
        self._known = dict(kept[-_MOST_KNOWN:])
        # Waiting for the table to grow by half keeps the cost for each event the same at any size.
        self._room = len(self._known) * 3 // 2


def _name_of(record: DenmRecord) -> str:
    return f"denm:{record.originator}:{record.sequence}"


def _cause_code(cause: str | int) -> int:
    if not isinstance(cause, str):
        return _byte(cause, "a cause's number")
    if cause not in _CODES:
        raise ValueError(f"no cause is named {cause!r}; {suggestion(cause, _CODES)}")
    return _CODES[cause]


def _byte(value: int, what: str) -> int:
    if not (isinstance(value, Integral) and 0 <= value <= 255):
        raise ValueError(f"{what} is a whole number from 0 to 255, not {value!r}")
    return int(value)


def _validity(seconds: float) -> int:
    if not 0 < seconds <= LONGEST_VALIDITY:
        raise ValueError(f"a validity is over 0 and up to 86,400 s, not {seconds}")
    return math.ceil(seconds)


def _point(position: Sequence[float]) -> tuple[float, float]:
    if len(position) != 2 or isinstance(position, dict) or not all(map(math.isfinite, position)):
        raise ValueError(f"a position is (x, y), not {position!r}")
    return float(position[0]), float(position[1])
