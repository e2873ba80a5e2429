"""Reads the CSV file of time and speed that a leader replays."""

import bisect
import csv
import re
from pathlib import Path

from msgspec import Struct

from colossumo_ros.core.cells import number_in
from colossumo_ros.core.errors import InputError, naming
from colossumo_ros.traffic.demand.trace_units import speed_size, unit_size
from colossumo_ros.traffic.sumo.installation import existing

Named = tuple[str | None, str | None]  # the headings of time and speed, where they are given
_MOST_BYTES = 20_000_000
_FASTEST = 70.0  # m/s; beyond it the file is far more likely to be in km/h


class SpeedTrace(Struct, frozen=True):
    times: list[float]
    speeds: list[float]
    warnings: list[str] = []

    def speed(self, time: float) -> float:
        """Interpolates between the rows, and gives the nearest row's speed outside them."""
        after = bisect.bisect(self.times, time)
        if after in (0, len(self.times)):
            return self.speeds[max(after - 1, 0)]
        (t0, t1), (v0, v1) = self.times[after - 1 : after + 1], self.speeds[after - 1 : after + 1]
        return v0 + (v1 - v0) * (time - t0) / (t1 - t0)


def read_speed_trace(
    name: str,
    time_column: str | None = None,
    speed_column: str | None = None,
    speed_unit: str | None = None,
) -> SpeedTrace:
    """Reads a trace. An unnamed column is the one whose heading begins with `time` or `speed`."""
    file = existing(name)
    if file.stat().st_size > _MOST_BYTES:
        raise InputError(f"{file} is larger than the limit of {_MOST_BYTES} bytes")
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as CSV UTF-8") from None
    with naming(str(file), csv.Error):
        return _parse(lines, file, (time_column, speed_column), speed_unit)


def _parse(lines: list[str], file: Path, named: Named, speed_unit: str | None) -> SpeedTrace:
    start, delimiter, headings, columns = _header(lines, file, named)
    width = len(headings)
    trace = SpeedTrace([], [])
    with naming(str(file)):
        sizes = [
            unit_size("time", headings[columns[0]]),
            speed_size(speed_unit) if speed_unit else unit_size("speed", headings[columns[1]]),
        ]
    rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    blanks = 0
    for number, row in enumerate(rows, start + 2):
        if not "".join(row).strip():
            continue
        where = f"{file}, line {number}"
        if len(row) <= max(columns) or "".join(row[width:]).strip():
            raise InputError(f"{where} has {len(row)} cells, and the header has {width}")
        if named[1] and not row[columns[1]].strip():  # a recording of several cars has holes
            blanks += 1
            continue
        time, speed = (
            number_in(row[c], where) * size for c, size in zip(columns, sizes, strict=True)
        )
        if trace.times and time <= trace.times[-1]:
            raise InputError(f"{where}: the time {time:g} does not come after {trace.times[-1]:g}")
        if not 0 <= speed <= _FASTEST:
            raise InputError(
                f"{where}: a speed is from 0 to {_FASTEST:g} m/s, not {speed:g}; "
                "does the header give the right unit, as in 'speed (km/h)'? Or set speed_unit"
            )
        trace.times.append(time)
        trace.speeds.append(speed)
    if not trace.times:
        raise InputError(f"{file} has no rows under its header")
    if blanks:
        trace.warnings.append(f"{file} has no speed in {blanks} rows, which are passed over")
    return trace


def _header(lines: list[str], file: Path, named: Named) -> tuple[int, str, list[str], list[int]]:
    """Finds the header's line, the delimiter, the headings, and the columns of time and speed."""
    headings: list[str] = []
    for index, line in enumerate(lines[:50]):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            time, speed = _matches(cells, "time", named[0]), _matches(cells, "speed", named[1])
            if time and speed and len(time + speed) > 2:
                raise InputError(
                    f"{file} has more than one column of time or of speed; "
                    "name one with time_column or speed_column"
                )
            if time and speed:
                return index, delimiter, cells, time + speed
            if (time or speed) and len(cells) > len(headings):
                headings = cells
    wanted = f"{named[0] or 'time'} and {named[1] or 'speed'}"
    found = f"; it has {', '.join(map(str.strip, headings[:20]))}" if headings else ""
    raise InputError(
        f"{file} needs a header row with the columns {wanted}{found}. "
        "time_column and speed_column can name others"
    )


def _matches(cells: list[str], quantity: str, named: str | None) -> list[int]:
    names = [cell.strip().lower() for cell in cells]
    if named is None:
        names, named = [re.split(r"[^a-z]", name)[0] for name in names], quantity
    return [column for column, name in enumerate(names) if name == named.strip().lower()]
