"""How long a packet takes between one radio and the network.

A leg's delay depends only on the radio, the direction and the moment. So it does not change with
what else is sent, and packets that set out together arrive together, in order.
"""

import csv
import math
from bisect import bisect_left
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import NormalDist, median_high
from typing import Literal

from colossumo_ros.core.cells import number_in
from colossumo_ros.core.cellular_settings import CellularSettings
from colossumo_ros.core.errors import InputError, naming
from colossumo_ros.core.settings import derive_seed

Direction = Literal["up", "down"]

_SENT, _DELAY = "pub_time(ms)", "delay(ms)"  # the columns of CICV5G's files that are read
_USUAL_INTERVAL = 50  # ms between rows, where a spreadsheet has rounded their times away
_PAUSE = 10  # usual intervals between two rows, beyond which the recording had been stopped
_LONGEST_ROUND_TRIP = 120_000  # ms, which bounds the packets in flight


def draw(seed: int, name: str) -> float:
    """Returns the uniform number that belongs to a name. It is neither 0 nor 1."""
    return ((derive_seed(seed, name) >> 12) + 0.5) * 2.0**-52


class ModelledLegs:
    """Gives log-normal delays. During a stall, a radio's packets wait for its end, both ways."""

    def __init__(self, settings: CellularSettings, seed: int) -> None:
        variance = math.log1p((settings.jitter / settings.delay) ** 2)
        self._log_median = math.log(settings.delay * 1000) - variance / 2
        self._log_spread = math.sqrt(variance)
        # Each radio's time is cut into slots as long as a stall, and this share of them are stalls.
        self._slot = round(settings.stall_duration * 1000)
        self._stalled = settings.stall_rate * settings.stall_duration
        self._seed = seed

    def end(self, radio: str, direction: Direction, moment: int) -> int:
        """Returns the moment at which a leg ends that begins at this one."""
        phase = derive_seed(self._seed, f"phase/{radio}") % self._slot
        while draw(self._seed, f"stall/{radio}/{(moment + phase) // self._slot}") < self._stalled:
            moment += self._slot - (moment + phase) % self._slot
        normal = NormalDist().inv_cdf(draw(self._seed, f"{direction}/{radio}/{moment}"))
        return moment + round(math.exp(self._log_median + self._log_spread * normal))


class RecordedLegs:
    """Plays recorded round trips in a loop, from each radio's own starting row.

    Each leg takes half of a round trip. The way down is looked up by when the recorded packet
    turned round, so that an echo gets both halves of one row, even in a stall.
    """

    def __init__(self, file: Path, seed: int) -> None:
        times, trips = zip(*_read_round_trips(file), strict=True)
        gaps = [later - earlier for earlier, later in pairwise(times)]
        usual = max(median_high(gaps or [0]), 0) or _USUAL_INTERVAL
        # A file may hold several drives, with hours between them.
        gaps = [gap if 0 < gap <= _PAUSE * usual else usual for gap in gaps]
        *self._starts, self._period = accumulate([0, *gaps, usual])
        rows = list(zip(self._starts, trips, strict=True))
        # For each direction: when each recorded leg began, and how long it took.
        self._legs: dict[Direction, list[tuple[int, int]]] = {
            "up": [(sent, trip // 2) for sent, trip in rows],
            "down": sorted(
                ((at + trip // 2) % self._period, trip - trip // 2) for at, trip in rows
            ),
        }
        self._seed = seed

    def end(self, radio: str, direction: Direction, moment: int) -> int:
        """Returns the moment at which a leg ends that begins at this one."""
        start = self._starts[derive_seed(self._seed, radio) % len(self._starts)]
        legs = self._legs[direction]
        following = bisect_left(legs, ((start + moment) % self._period, 0))
        return moment + legs[following % len(legs)][1]


def legs_of(settings: CellularSettings, seed: int) -> ModelledLegs | RecordedLegs:
    """Raises InputError for a trace that cannot be read."""
    if settings.trace:
        return RecordedLegs(Path(settings.trace), seed)
    return ModelledLegs(settings, seed)


def _read_round_trips(file: Path) -> list[tuple[int, int]]:
    """Returns when each packet was sent, and its round trip, in ms."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{file} is not UTF-8 text; save a spreadsheet as CSV") from None
    # Beside another separator, a comma is a spreadsheet's decimal point.
    separator = next((mark for mark in ";\t," if mark in text), " ")
    plain = (line.strip(" ").lower() for line in text.splitlines())
    table = csv.reader(plain, delimiter=separator, skipinitialspace=True)
    with naming(str(file), csv.Error):
        lines = [[cell.strip() for cell in cells] for cells in table]
    header = next(filter(any, lines), [])
    if _SENT not in header or _DELAY not in header:
        raise InputError(f"{file} must begin with a line that names {_SENT} and {_DELAY}")
    columns = header.index(_SENT), header.index(_DELAY)
    rows = []
    for number, cells in enumerate(lines, 1):
        if cells == header or not any(cells):
            continue
        where = f"{file}, line {number}"
        # CICV5G's own files have unnamed columns, but a comma too many may have split a number.
        if len(cells) <= max(columns) or (separator == "," and any(cells[len(header) :])):
            raise InputError(f"{where} has {len(cells)} cells, and the header has {len(header)}")
        sent, trip = (number_in(cells[column], where) for column in columns)
        if not 0 <= trip <= _LONGEST_ROUND_TRIP:
            raise InputError(f"{where}: a round trip is from 0 to 120,000 ms")
        rows.append((sent, trip))
    if not rows:
        raise InputError(f"{file} records no round trips")
    if any(0 < later - earlier < 1 for (earlier, _), (later, _) in pairwise(rows)):
        raise InputError(f"{file} has rows under 1 ms apart; is {_SENT} in seconds?")
    if median_high(trip for _, trip in rows) < 1:
        raise InputError(f"{file} has round trips mostly under 1 ms; is {_DELAY} in seconds?")
    return [(round(sent), round(trip)) for sent, trip in rows]
