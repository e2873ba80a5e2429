"""The standard's whole-number units (ETSI TS 102 894-2), and its clocks."""

from typing import NamedTuple


class Unit(NamedTuple):
    """A quantity's scale and range. A value outside the range is sent as the nearest inside it."""

    per_si: int  # counts in one SI unit or, for an angle, in one degree
    low: int
    high: int
    unavailable: int

    def count(self, value: float) -> int:
        count = round(value * self.per_si)
        return self.low if count < self.low else self.high if count > self.high else count

    def value(self, count: int) -> float | None:
        """Returns None for `unavailable`, and for any other count that the standard forbids."""
        return count / self.per_si if self.low <= count <= self.high else None


LATITUDE = Unit(10**7, -900_000_000, 900_000_000, 900_000_001)
LONGITUDE = Unit(10**7, -1_800_000_000, 1_800_000_000, 1_800_000_001)
HEADING = Unit(10, 0, 3600, 3601)
SPEED = Unit(100, 0, 16_382, 16_383)
ACCELERATION = Unit(10, -160, 160, 161)
YAW_RATE = Unit(100, -32_766, 32_766, 32_767)
LENGTH = Unit(10, 1, 1022, 1023)
WIDTH = Unit(10, 1, 61, 62)

CAM_CLOCK = 65_536  # ms, after which a CAM's time starts again
HOUR = 3_600_000  # ms, after which a SPATEM's time marks start again
UNKNOWN_MARK = 36_000  # this and higher time marks give no time


def heading_count(degrees: float) -> int:
    return round(degrees * HEADING.per_si) % HEADING.high


def milliseconds(time: float) -> int:
    """Converts a time. The simulation's time 0 stands for the standard's, the start of 2004."""
    return round(time * 1000)


def unwrapped(count: int, period: int, earliest: int) -> int:
    """Returns the first time from `earliest` on at which a clock of this period shows `count`."""
    return earliest + (count - earliest) % period


def time_mark(time: float) -> int:
    """Converts a time to tenths of a second into the hour, as a SPATEM counts it."""
    return round(time * 10) % (HOUR // 100)
