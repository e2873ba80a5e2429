"""Reads the CSV file of time and speed that a leader replays."""

import bisect
import csv
import math
import re
from pathlib import Path

from msgspec import Struct

from colossumo_ros.core.errors import InputError
from colossumo_ros.traffic.installation import existing
from colossumo_ros.traffic.trace_units import unit_size

_MOST_BYTES = 20_000_000
_FASTEST = 70.0  # m/s; beyond it the file is far more likely to be in km/h


class SpeedTrace(Struct, frozen=True):
    times: list[float]
    speeds: list[float]
    warnings: list[str] = []

    def speed(self, time: float) -> float:
        """Straight lines between the rows, and the nearest row's speed outside them."""
        after = bisect.bisect(self.times, time)
        if after in (0, len(self.times)):
            return self.speeds[max(after - 1, 0)]
        (t0, t1), (v0, v1) = self.times[after - 1 : after + 1], self.speeds[after - 1 : after + 1]
        return v0 + (v1 - v0) * (time - t0) / (t1 - t0)


def read_speed_trace(name: str) -> SpeedTrace:
    file = existing(name)
    if file.stat().st_size > _MOST_BYTES:
        raise InputError(f"{file} is larger than the limit of {_MOST_BYTES} bytes")
    try:
        return _parse(file.read_text(encoding="utf-8-sig").splitlines(), file)
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{file}: {error}") from None


def _parse(lines: list[str], file: Path) -> SpeedTrace:
    start, delimiter, columns = _header(lines, file)
    headings = next(csv.reader([lines[start]], delimiter=delimiter, skipinitialspace=True))
    width = len(headings)
    trace = SpeedTrace([], [])
    try:
        sizes = [
            unit_size(quantity, headings[column], trace.warnings)
            for quantity, column in zip(("time", "speed"), columns, strict=True)
        ]
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    for number, row in enumerate(rows, start + 2):
        if not "".join(row).strip():
            continue
        where = f"{file}, line {number}"
        if len(row) <= max(columns) or "".join(row[width:]).strip():
            raise InputError(f"{where} has {len(row)} cells, and the header has {width}")
        time, speed = (
            _number(row[c], where) * size for c, size in zip(columns, sizes, strict=True)
        )
        if trace.times and time <= trace.times[-1]:
            raise InputError(f"{where}: the time {time:g} does not come after {trace.times[-1]:g}")
        if not 0 <= speed <= _FASTEST:
            raise InputError(
                f"{where}: a speed is from 0 to {_FASTEST:g} m/s, not {speed:g}; "
                "does the header give the right unit, as in 'speed (km/h)'?"
            )
        trace.times.append(time)
        trace.speeds.append(speed)
    if not trace.times:
        raise InputError(f"{file} has no rows under its header")
    return trace


def _header(lines: list[str], file: Path) -> tuple[int, str, list[int]]:
    """The header's line, the delimiter, and the columns of time and speed."""
    for index, line in enumerate(lines[:50]):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [re.split(r"[^a-z]", cell.strip().lower())[0] for cell in cells]
            if "time" not in names or "speed" not in names:
                continue
            if names.count("time") + names.count("speed") > 2:
                raise InputError(f"{file} has more than one column of time or of speed")
            return index, delimiter, [names.index("time"), names.index("speed")]
    raise InputError(f"{file} needs a header row with the columns time and speed")


def _number(cell: str, where: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell.strip()):
        raise InputError(f"{where}: {cell} may be thousands or a decimal; use a decimal point")
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{where}: '{cell[:40]}' is not a number")
    return value
