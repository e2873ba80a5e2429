"""Moves a message between the simulation's clock and the real one, which other stacks keep."""

import calendar
import time

from msgspec.structs import replace

from colossumo_ros.its import units
from colossumo_ros.its.records import (
    CamRecord,
    DenmRecord,
    EventRecord,
    Frame,
    Record,
    SpatemRecord,
    TimingRecord,
)

# Unix time, in ms, of the standard's time 0: 2004, less the five leap seconds since then.
_EPOCH = (1_072_915_200 - 5) * 1000


def to_wall(frame: Frame, offset: int) -> Frame:
    """Moves a frame's times to the real clock.

    `offset` is Unix time less the simulation's, in ms, and a whole number of tenths of a second.
    """
    year = calendar.timegm((time.gmtime(offset / 1000).tm_year, 1, 1, 0, 0, 0)) * 1000
    source = frame.source and replace(
        frame.source, time=(frame.source.time + offset - _EPOCH) % 2**32
    )
    message = _shifted(frame.message, offset - _EPOCH, offset - year)
    return Frame(message, source, frame.area)


def from_wall(record: Record, offset: int) -> Record:
    """Moves a received message's times to the simulation's clock. `offset` is as in `to_wall`."""
    return _shifted(record, _EPOCH - offset, -offset % units.HOUR)


def _shifted(record: Record, since_2004: int, in_year: int) -> Record:
    """Adds `since_2004` ms to a CAM's or a DENM's times, and `in_year` ms to a SPATEM's."""
    if isinstance(record, CamRecord):
        return replace(record, time=(record.time + since_2004) % 2**32)
    if isinstance(record, DenmRecord):
        detected, reference = record.detected + since_2004, record.reference + since_2004
        return replace(record, detected=detected, reference=reference)
    if isinstance(record, SpatemRecord):
        timings = tuple(_timing(each, in_year) for each in record.intersections)
        return replace(record, intersections=timings)
    return record


def _timing(record: TimingRecord, shift: int) -> TimingRecord:
    def mark(count: int) -> int:
        known = count < units.UNKNOWN_MARK
        return (count + shift // 100) % units.UNKNOWN_MARK if known else count

    def event(each: EventRecord) -> EventRecord:
        ends = (None if count is None else mark(count) for count in (each.latest, each.likely))
        return EventRecord(each.state, mark(each.earliest), *ends)

    groups = tuple((group, tuple(map(event, events))) for group, events in record.groups)
    return replace(record, time=None if record.time is None else record.time + shift, groups=groups)
